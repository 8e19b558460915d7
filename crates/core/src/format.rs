//! The version that tables, featurizers and models share.

use serde::Serialize;
use serde_json::Value;

use crate::error::{Error, Result};

/// The version that this build writes. It reads every earlier one too.
pub const FORMAT_VERSION: u64 = 2;

/// Where a file's header or footer keeps its description.
pub const KEY: &str = "quire";

/// `content`, a struct, as JSON that opens with the format version.
pub fn versioned(content: &impl Serialize) -> Value {
    #[derive(Serialize)]
    struct Versioned<T> {
        format_version: u64,
        #[serde(flatten)]
        content: T,
    }
    serde_json::to_value(Versioned {
        format_version: FORMAT_VERSION,
        content,
    })
    .expect("descriptions are plain data")
}

/// The description of the file `name` and its version, unless that is one that this build does not
/// know.
pub(crate) fn parse(json: &str, name: &str) -> Result<(Value, u64)> {
    let description: Value =
        serde_json::from_str(json).map_err(|cause| Error::damaged(name, cause))?;
    let version = &description["format_version"];
    match version.as_u64() {
        Some(version @ 1..=FORMAT_VERSION) => Ok((description, version)),
        _ if version.is_null() => Err(Error::damaged(
            name,
            "its description has no format version",
        )),
        _ => Err(Error::data(format!(
            "{name} has format version {version}, and this build of Quire reads up to version \
             {FORMAT_VERSION}"
        ))
        .hint("upgrade Quire to the release that wrote the file")),
    }
}

/// A table's description, in today's layout.
pub fn parse_table(json: &str, name: &str) -> Result<Value> {
    let (mut description, version) = parse(json, name)?;
    crate::migration::table(&mut description, version);
    Ok(description)
}
