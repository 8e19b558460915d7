//! The model file: everything between raw text and an answer.

use featurize::{Seen, View};
use serde::{Deserialize, Serialize};
use tables::saved::Saved;
use tables::{Features, Metadata, SourceColumns, Step};

use crate::Inputs;
use crate::decision::Decision;
use crate::network::Network;
use crate::stack::Stack;

#[derive(Serialize, Deserialize)]
pub struct Model {
    /// In byte order, which is the order of the probabilities.
    pub classes: Vec<String>,
    pub training_rows: usize,
    pub(crate) training_shares: Vec<f32>,
    pub source: Option<SourceColumns>,
    pub history: Vec<Step>,
    pub(crate) seen: Seen,
    pub inputs: Inputs,
    pub(crate) classifier: Classifier,
    pub(crate) decision: Decision,
}

impl Saved for Model {
    const KIND: &str = "model";
    const MADE_BY: &str = "quire-train";
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Classifier {
    Stack(Stack),
    Network(Network),
}

/// How a network's training went.
#[derive(Default)]
pub struct Curves<'a> {
    pub epochs: &'a [neural::Epoch],
    /// From `--find-lr`: each rate with the loss there.
    pub rates: &'a [(f32, f32)],
}

/// What every fitted classifier offers.
pub(crate) trait Classify: Sync {
    /// Each row's probability of each class, from one batch of each view.
    fn probabilities(&self, views: &[View], features: &[Features]) -> Vec<f32>;

    /// Whether it needs a features column.
    fn reads(&self, column: &str) -> bool;

    fn curves(&self) -> Curves<'_> {
        Curves::default()
    }

    /// Its make-up, for a terminal.
    fn describe(&self) -> String;
}

impl std::ops::Deref for Classifier {
    type Target = dyn Classify;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Stack(stack) => stack,
            Self::Network(network) => network,
        }
    }
}

impl Model {
    pub fn kind(&self) -> &str {
        self.history.last().and_then(|step| step.stage.strip_prefix("train ")).unwrap_or_default()
    }

    /// Whether it gives a row any number of labels.
    pub fn several(&self) -> bool {
        matches!(self.decision, Decision::Thresholds { .. })
    }

    pub fn describe(&self) -> String {
        self.classifier.describe()
    }

    pub fn curves(&self) -> Curves<'_> {
        self.classifier.curves()
    }

    /// The metadata of this model's predictions for a table that had `input`.
    pub(crate) fn describe_predictions(&self, input: &Metadata, step: Step) -> Metadata {
        Metadata {
            step,
            history: self.history.clone(),
            classes: self.classes.clone(),
            training_shares: self.training_shares.clone(),
            source: self.source.clone(),
            numbered_rows: input.numbered_rows,
            ..Metadata::default()
        }
    }
}
