//! What a table says of itself, as JSON under the `quire` key.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result};

/// The version of tables, featurizers and models that this build writes.
pub const FORMAT_VERSION: u64 = 1;
pub(crate) const KEY: &str = "quire";

/// One run of a stage.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub stage: String,
    pub settings: Value,
    /// Fingerprints of the content that it read.
    pub inputs: Vec<String>,
}

impl Step {
    pub fn new(stage: &str, settings: &impl Serialize, inputs: impl IntoIterator<Item = String>) -> Self {
        let settings = serde_json::to_value(settings).expect("settings are plain data");
        Self { stage: stage.to_owned(), settings, inputs: inputs.into_iter().collect() }
    }

    /// The settings as `name=value` words, without those left unset.
    pub fn settings_in_words(&self) -> String {
        fn words(name: &str, value: &Value) -> Vec<String> {
            match value {
                Value::Null | Value::Bool(false) => Vec::new(),
                Value::Object(fields) => fields.iter().flat_map(|(name, value)| words(name, value)).collect(),
                Value::Array(values) => values.iter().flat_map(|value| words(name, value)).collect(),
                Value::String(text) => vec![format!("{name}={text}")],
                other => vec![format!("{name}={other}")],
            }
        }
        words("kind", &self.settings).join(" ")
    }
}

/// Where the user's own table kept each of our columns, so that predict can read a new one like it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceColumns {
    pub text: Vec<String>,
    pub label: Option<String>,
    pub id: Option<String>,
    pub label_separator: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeaturizerStamp {
    pub fingerprint: String,
    /// Whether it was fitted on rows of this table.
    pub fitted_here: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metadata {
    #[serde(flatten)]
    pub step: Step,
    /// The steps before this one, oldest first.
    #[serde(default)]
    pub history: Vec<Step>,
    /// In byte order. In a predictions table they are the model's, and name the probabilities.
    #[serde(default)]
    pub classes: Vec<String>,
    /// In a predictions table, the share of the model's training rows that have each class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub training_shares: Vec<f32>,
    /// In a predictions table: some precisions, each with the certainty from which held-out training rows had it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thresholds: Vec<(f64, Option<f32>)>,
    /// Whether `id` holds row numbers, which are no key for joining two files.
    #[serde(default)]
    pub numbered_rows: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceColumns>,
    /// The column that `quire-split --group` kept together, which folds must keep together too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group_column: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub featurizer: Option<FeaturizerStamp>,
}

impl Metadata {
    /// The metadata of a table that `step` makes from this one.
    pub fn followed_by(&self, step: Step) -> Self {
        Self { step, history: self.steps().cloned().collect(), ..self.clone() }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.history.iter().chain([&self.step]).filter(|step| !step.stage.is_empty())
    }
}

/// `content`, a struct, as JSON that opens with the format version.
pub(crate) fn versioned(content: &impl Serialize) -> Value {
    #[derive(Serialize)]
    struct Versioned<T> {
        format_version: u64,
        #[serde(flatten)]
        content: T,
    }
    serde_json::to_value(Versioned { format_version: FORMAT_VERSION, content })
        .expect("descriptions are plain data")
}

/// Parses a description, refusing a version that this build does not know before looking further.
pub(crate) fn parse_versioned(json: &str, path: &Path) -> Result<Value> {
    let description: Value = serde_json::from_str(json).map_err(|cause| damaged(path, cause))?;
    match &description["format_version"] {
        version if version.as_u64() == Some(FORMAT_VERSION) => Ok(description),
        Value::Null => Err(damaged(path, "its description has no format version")),
        version => Err(Error::data(format!(
            "{} has format version {version}, and this build of Quire reads version {FORMAT_VERSION}",
            path.display()
        ))
        .hint("upgrade Quire to the release that wrote the file")),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(description: &Value, path: &Path) -> Result<T> {
    T::deserialize(description).map_err(|cause| damaged(path, cause))
}

pub(crate) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::data(format!("{} is damaged or cut short: {cause}", path.display()))
        .hint("copy it again, or rerun the step that wrote it")
}
