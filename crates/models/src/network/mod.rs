//! What the kinds of network share: their flags, their training, and their place in a model file.

mod checkpoint;
mod fit;
mod options;
mod repeats;
mod search;
mod tensorboard;

use featurize::View;
use neural::{Activation, Architecture, Epoch, Example, Input, Layer, Recipe};
use serde::{Deserialize, Serialize};
use tables::console::{counted, grid};
use tables::{Features, Tensor};

pub(crate) use self::fit::train;
pub(crate) use self::options::{ActivationFlag, Embedding, Options, Usual, Widths};
use crate::dataset::Dataset;
use crate::model::{Classify, Curves, Fitted};

/// What a kind of network asks for.
pub(crate) struct Design {
    pub input: Input,
    pub layers: Vec<Layer>,
    pub usual: Usual,
}

/// Dense layers with dropout after each, and then the logits.
pub(crate) fn head(data: &Dataset, hidden: &[usize], activation: Activation, dropout: f64) -> Vec<Layer> {
    let hidden = hidden
        .iter()
        .flat_map(|&units| [Layer::Dense { units, activation }, Layer::Dropout { rate: dropout as f32 }]);
    hidden.chain([Layer::Dense { units: data.labels.classes.len(), activation: Activation::None }]).collect()
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Network {
    architecture: Architecture,
    weights: Tensor<f32>,
    /// What the logits are divided by, so that validation rows are calibrated.
    temperature: f32,
    recipe: Recipe,
    history: Vec<Epoch>,
    /// The epoch whose weights these are, from 1.
    best_epoch: usize,
    /// From `--find-lr`: each rate with the loss there.
    rate_curve: Vec<(f32, f32)>,
}

/// The rows of some batches of one view.
fn examples(batches: &[Features]) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    for batch in batches {
        match batch {
            Features::Sparse(rows) => {
                examples.extend(rows.rows().map(|row| Example { indices: row.indices, values: row.values }))
            }
            Features::Dense(rows) => {
                examples.extend(rows.rows().map(|values| Example { indices: &[], values }))
            }
            Features::Sequence(rows) => {
                examples.extend(rows.rows().map(|indices| Example { indices, values: &[] }))
            }
        }
    }
    examples
}

fn probabilities(mut logits: Vec<f32>, architecture: &Architecture, temperature: f32) -> Vec<f32> {
    logits.iter_mut().for_each(|logit| *logit /= temperature);
    logits
        .chunks_mut(architecture.output_bias().columns)
        .for_each(|row| crate::decision::to_probabilities(row, architecture.several));
    logits
}

impl Classify for Network {
    fn probabilities(&self, _views: &[View], features: &[Features]) -> Vec<f32> {
        let logits = neural::logits(&self.architecture, &self.weights, &examples(features));
        probabilities(logits, &self.architecture, self.temperature)
    }
}

impl Fitted for Network {
    fn reads(&self, _column: &str) -> bool {
        true
    }

    fn curves(&self) -> Curves<'_> {
        Curves { epochs: &self.history, rates: &self.rate_curve }
    }

    fn describe(&self) -> String {
        let layers = [serde_json::json!(self.architecture.input)]
            .into_iter()
            .chain(self.architecture.layers.iter().map(|layer| serde_json::json!(layer)));
        let row = |layer: serde_json::Value| match layer.as_object().and_then(|kinds| kinds.iter().next()) {
            Some((kind, sizes)) => {
                vec![kind.replace('_', " "), tables::Step::new("", sizes, []).settings_in_words()]
            }
            None => vec![layer.as_str().unwrap_or_default().replace('_', " ")],
        };
        let opening = format!(
            "A network of {}, from epoch {} of {}",
            counted(self.weights.len(), "weight"),
            self.best_epoch,
            self.history.len()
        );
        format!("{opening}\n{}", grid(&layers.map(row).collect::<Vec<_>>(), 2))
    }
}
