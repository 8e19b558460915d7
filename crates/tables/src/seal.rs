//! The checksum that lets a reader refuse a table whose bytes changed after a stage wrote it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::Fingerprint;

/// Marks our files, since other engines copy metadata into files whose bytes rightly differ.
pub(crate) const CREATED_BY: &str = "quire";
pub(crate) const KEY: &str = "seal";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seal {
    /// The length of the file up to the end of its last row group.
    pub bytes: u64,
    pub checksum: String,
}

impl Seal {
    /// Covers the data, the description, and what the footer says of the columns and rows.
    pub fn new(bytes: u64, data: &Fingerprint, description: &Value, columns: &[&str], rows: usize) -> Self {
        let outline = serde_json::json!([description, columns, rows]).to_string();
        Self { bytes, checksum: data.clone().add(outline.as_bytes()).hex() }
    }
}
