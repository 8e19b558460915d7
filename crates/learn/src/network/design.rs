//! The layers that a kind of network asks for.

use quire_core::{Result, Shape};
use quire_neural::{Activation, Input, Layer};

use super::settings::{Defaults, TrainingSettings};
use crate::dataset::Dataset;

pub struct Design<'a> {
    pub input: Input,
    pub layers: Vec<Layer>,
    pub usual: Defaults,
    pub settings: &'a TrainingSettings,
    pub seed: u64,
}

/// Dense layers with dropout after each, and then the logits.
pub(crate) fn head(
    data: &Dataset,
    hidden: &[usize],
    activation: Activation,
    dropout: f64,
) -> Vec<Layer> {
    let hidden = hidden.iter().flat_map(|&units| {
        [
            Layer::Dense { units, activation },
            Layer::Dropout {
                rate: dropout as f32,
            },
        ]
    });
    hidden
        .chain([Layer::Dense {
            units: data.rows.labels.classes.len(),
            activation: Activation::None,
        }])
        .collect()
}

/// A [`head`] straight over the dataset's one view.
pub(crate) fn feed_forward(
    data: &Dataset,
    model: &str,
    hidden: &[usize],
    activation: Activation,
    dropout: f64,
) -> Result<(Input, Vec<Layer>)> {
    let view = data.require_one(model, &[Shape::Sparse, Shape::Dense], "tfidf")?;
    let mut layers = head(data, hidden, activation, dropout);
    Ok(match layers[0] {
        Layer::Dense { units, activation } if view.shape() == Shape::Sparse => {
            layers[0] = Layer::Bias { activation };
            (
                Input::Sparse {
                    width: view.width(),
                    units,
                },
                layers,
            )
        }
        _ => (
            Input::Dense {
                width: view.width(),
            },
            layers,
        ),
    })
}
