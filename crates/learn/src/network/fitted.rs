//! A fitted network.

use std::sync::OnceLock;

use quire_core::wording::{counted, grid};
use quire_core::{Features, Tensor, in_words};
use quire_neural::{Architecture, Epoch, Example, Hyperparameters, Predictor};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Network {
    pub(super) architecture: Architecture,
    pub(super) weights: Tensor<f32>,
    /// What the logits are divided by, so that validation rows are calibrated.
    pub(super) temperature: f32,
    pub(super) hyperparameters: Hyperparameters,
    pub(super) history: Vec<Epoch>,
    /// The epoch whose weights these are, from 1.
    pub(super) best_epoch: usize,
    /// From `--find-lr`: each rate with the loss there.
    pub(super) rate_curve: Vec<(f32, f32)>,
    #[serde(skip)]
    pub(super) predictor: OnceLock<Predictor>,
}

/// How a network's training went.
pub struct Curves<'a> {
    pub epochs: &'a [Epoch],
    /// From `--find-lr`: each rate with the loss there.
    pub rates: &'a [(f32, f32)],
}

impl Network {
    /// Row after row, from batches of its one view.
    pub fn probabilities(&self, features: &[Features]) -> Vec<f32> {
        let predictor = self
            .predictor
            .get_or_init(|| Predictor::new(&self.architecture, self.weights.clone()));
        probabilities(
            predictor.logits(&examples(features)),
            &self.architecture,
            self.temperature,
        )
    }

    pub fn curves(&self) -> Curves<'_> {
        Curves {
            epochs: &self.history,
            rates: &self.rate_curve,
        }
    }

    pub fn describe(&self) -> String {
        let layers = [serde_json::json!(self.architecture.input)]
            .into_iter()
            .chain(
                self.architecture
                    .layers
                    .iter()
                    .map(|layer| serde_json::json!(layer)),
            );
        let row = |layer: serde_json::Value| match layer
            .as_object()
            .and_then(|kinds| kinds.iter().next())
        {
            Some((kind, sizes)) => {
                vec![kind.replace('_', " "), in_words(sizes)]
            }
            None => vec![layer.as_str().unwrap_or_default().replace('_', " ")],
        };
        let opening = format!(
            "A network of {}, from epoch {} of {}",
            counted(self.weights.len(), "weight"),
            self.best_epoch,
            self.history.len()
        );
        format!(
            "{opening}\n{}",
            grid(&layers.map(row).collect::<Vec<_>>(), 2)
        )
    }
}

/// The rows of some batches of one view.
pub(super) fn examples(batches: &[Features]) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    for batch in batches {
        match batch {
            Features::Sparse(rows) => examples.extend(rows.rows().map(|row| Example {
                indices: row.indices,
                values: row.values,
            })),
            Features::Dense(rows) => examples.extend(rows.rows().map(|values| Example {
                indices: &[],
                values,
            })),
            Features::Sequence(rows) => examples.extend(rows.rows().map(|indices| Example {
                indices,
                values: &[],
            })),
        }
    }
    examples
}

pub(super) fn probabilities(
    mut logits: Vec<f32>,
    architecture: &Architecture,
    temperature: f32,
) -> Vec<f32> {
    logits.iter_mut().for_each(|logit| *logit /= temperature);
    logits
        .chunks_mut(architecture.output_bias().columns)
        .for_each(|row| crate::probabilities::to_probabilities(row, architecture.multi_label));
    logits
}
