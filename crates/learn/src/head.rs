//! What a model does with features.

use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::decision::DecisionRule;
use crate::network::Network;
use crate::stack::Stack;
use crate::training::Fit;
use crate::verifier::FittedVerifier;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Head {
    Classifier { scorer: Scorer, rule: DecisionRule },
    Verifier(FittedVerifier),
}

/// What gives each class a probability.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scorer {
    Stack(Box<Stack>),
    Network(Box<Network>),
}

impl Scorer {
    /// Row after row.
    pub fn probabilities(&self, batch: &Batch) -> Vec<f32> {
        match self {
            Self::Stack(stack) => stack.probabilities(batch),
            Self::Network(network) => network.probabilities(&batch.features),
        }
    }
}

impl Head {
    pub fn of_stack(fit: Fit<(Stack, DecisionRule)>) -> Fit<Self> {
        fit.map(|(stack, rule)| Self::Classifier {
            scorer: Scorer::Stack(stack.into()),
            rule,
        })
    }

    pub fn of_network(fit: Fit<(Network, DecisionRule)>) -> Fit<Self> {
        fit.map(|(network, rule)| Self::Classifier {
            scorer: Scorer::Network(network.into()),
            rule,
        })
    }

    /// Whether it needs the view of this name.
    pub fn reads(&self, view: &str) -> bool {
        match self {
            Self::Classifier {
                scorer: Scorer::Stack(stack),
                ..
            } => stack.reads(view),
            Self::Classifier {
                scorer: Scorer::Network(_),
                ..
            } => true,
            Self::Verifier(verifier) => verifier.reads(view),
        }
    }

    pub fn stack_mut(&mut self) -> Option<&mut Stack> {
        match self {
            Self::Classifier {
                scorer: Scorer::Stack(stack),
                ..
            } => Some(stack),
            Self::Classifier {
                scorer: Scorer::Network(_),
                ..
            } => None,
            Self::Verifier(verifier) => verifier.stack_mut(),
        }
    }

    pub fn network(&self) -> Option<&Network> {
        match self {
            Self::Classifier {
                scorer: Scorer::Stack(_),
                ..
            } => None,
            Self::Classifier {
                scorer: Scorer::Network(network),
                ..
            } => Some(network),
            Self::Verifier(verifier) => verifier.network(),
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Classifier {
                scorer: Scorer::Stack(stack),
                ..
            } => stack.describe(),
            Self::Classifier {
                scorer: Scorer::Network(network),
                ..
            } => network.describe(),
            Self::Verifier(verifier) => verifier.describe(),
        }
    }
}
