//! How a table or a model was made. It is there for people to read, and decides nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One run of a stage.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub stage: String,
    pub settings: Value,
    /// Fingerprints of the content that it read.
    pub inputs: Vec<String>,
}

impl Step {
    pub fn new(
        stage: &str,
        settings: &impl Serialize,
        inputs: impl IntoIterator<Item = String>,
    ) -> Self {
        let settings = serde_json::to_value(settings).expect("settings are plain data");
        Self {
            stage: stage.to_owned(),
            settings,
            inputs: inputs.into_iter().collect(),
        }
    }

    pub fn settings_in_words(&self) -> String {
        in_words(&self.settings)
    }
}

/// Settings as `name=value` words, without those left unset.
pub fn in_words(settings: &Value) -> String {
    fn words(name: &str, value: &Value) -> Vec<String> {
        match value {
            Value::Null | Value::Bool(false) => Vec::new(),
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(name, value)| words(name, value))
                .collect(),
            Value::Array(values) => values.iter().flat_map(|value| words(name, value)).collect(),
            Value::String(text) => vec![format!("{name}={text}")],
            other => vec![format!("{name}={other}")],
        }
    }
    words("kind", settings).join(" ")
}
