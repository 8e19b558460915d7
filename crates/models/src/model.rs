//! The model file: everything between raw text and an answer.

use featurize::{Seen, View};
use serde::{Deserialize, Serialize};
use tables::saved::Saved;
use tables::{Features, Metadata, SourceColumns, Step};

use crate::Inputs;
use crate::decision::Decision;
use crate::network::Network;
use crate::precisions::Precisions;
use crate::stack::Stack;
use crate::verifier::Verifier;

#[derive(Serialize, Deserialize)]
pub struct Model {
    /// In byte order, which is the order of the probabilities.
    pub classes: Vec<String>,
    pub training_rows: usize,
    pub training_shares: Vec<f32>,
    pub source: Option<SourceColumns>,
    pub history: Vec<Step>,
    pub(crate) seen: Seen,
    pub inputs: Inputs,
    pub(crate) head: Head,
    pub(crate) precisions: Precisions,
}

/// What a model does with features.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Head {
    Labels(Box<Labeller>),
    Pairs(Box<Verifier>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Labeller {
    pub classifier: Classifier,
    pub decision: Decision,
}

impl From<Labeller> for Head {
    fn from(labeller: Labeller) -> Self {
        Self::Labels(Box::new(labeller))
    }
}

impl From<Verifier> for Head {
    fn from(verifier: Verifier) -> Self {
        Self::Pairs(Box::new(verifier))
    }
}

impl std::ops::Deref for Head {
    type Target = dyn Fitted;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Labels(labeller) => &*labeller.classifier,
            Self::Pairs(verifier) => &**verifier,
        }
    }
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
pub(crate) trait Classify: Fitted {
    /// Each row's probability of each class, from one batch of each view.
    fn probabilities(&self, views: &[View], features: &[Features]) -> Vec<f32>;
}

/// What every fitted model offers.
pub(crate) trait Fitted: Sync {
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
        matches!(&self.head, Head::Labels(labeller) if matches!(labeller.decision, Decision::Thresholds { .. }))
    }

    /// Whether it compares pairs, and gives no labels.
    pub fn is_verifier(&self) -> bool {
        matches!(self.head, Head::Pairs(_))
    }

    /// Each text's probability of each class, from a model that labels text.
    pub fn probabilities(&self, texts: &[&str]) -> Option<Vec<f32>> {
        let Head::Labels(labeller) = &self.head else { return None };
        Some(
            labeller
                .classifier
                .probabilities(&self.inputs.views(), &self.inputs.featurizer()?.transform(texts)),
        )
    }

    pub fn describe(&self) -> String {
        self.head.describe()
    }

    pub fn curves(&self) -> Curves<'_> {
        self.head.curves()
    }

    /// The metadata of this model's predictions for a table that had `input`.
    pub(crate) fn describe_predictions(&self, input: &Metadata, step: Step) -> Metadata {
        let drawing = input.steps().filter(|step| step.stage == "pair");
        let common = Metadata {
            step,
            history: self.history.iter().chain(drawing).cloned().collect(),
            thresholds: self.precisions.usual_thresholds(),
            numbered_rows: input.numbered_rows,
            ..Metadata::default()
        };
        if self.is_verifier() {
            return common;
        }
        Metadata {
            classes: self.classes.clone(),
            training_shares: self.training_shares.clone(),
            source: self.source.clone(),
            ..common
        }
    }
}
