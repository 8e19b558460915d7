//! What a table says of itself, as JSON under the `quire` key.

use quire_core::{Error, Result, SourceColumns, Step};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a table's rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// Another program wrote it.
    #[default]
    Unknown,
    /// Split or not, and with features or not.
    Documents,
    Pairs,
    /// With whether its `top` and `explanation` columns are predict's own.
    Predictions {
        top: bool,
        explanation: bool,
    },
    OutOfFold,
    Audit,
}

/// The featurizer that made a table's features.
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
    #[serde(default)]
    pub content: Content,
    /// Whether `quire-split` drew the `split` column, so that it is not the source's own.
    #[serde(default)]
    pub split_drawn: bool,
    /// Of the sides as they were drawn, which shows whether someone has edited them since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split_checksum: Option<String>,
    /// In byte order. In a predictions table they are the model's, and name the probabilities.
    #[serde(default)]
    pub classes: Vec<String>,
    /// In a predictions table, the share of the model's training rows that have each class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub training_shares: Vec<f32>,
    /// In a predictions table: some precisions, each with the certainty from which held-out
    /// training rows had it.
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
    /// The metadata of the documents that `step` makes by adding columns to this table.
    pub fn followed_by(&self, step: Step) -> Self {
        Self {
            step,
            history: self.steps().cloned().collect(),
            content: Content::Documents,
            ..self.clone()
        }
    }

    /// The metadata of a table with other rows, which `step` makes from this one.
    pub fn giving(&self, step: Step, content: Content) -> Self {
        Self {
            step,
            history: self.steps().cloned().collect(),
            content,
            ..Self::default()
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.history
            .iter()
            .chain([&self.step])
            .filter(|step| !step.stage.is_empty())
    }
}

pub(crate) fn decode<T: DeserializeOwned>(description: &Value, name: &str) -> Result<T> {
    T::deserialize(description).map_err(|cause| Error::damaged(name, cause))
}
