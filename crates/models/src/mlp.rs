//! `quire-train mlp`: dense layers over sparse or dense features.

use neural::{Activation, Input, Layer};
use serde::Serialize;
use tables::{Result, Shape, flags};

use crate::Common;
use crate::dataset::Dataset;
use crate::network::{self, ActivationFlag, Design, Options, Usual};
use crate::train::Trained;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// The units of each hidden layer, such as 512,256 [default: 256 for dense features, 64 for sparse]
    #[arg(long, value_name = "UNITS", value_delimiter = ',', value_parser = flags::count::<16384>)]
    hidden: Vec<usize>,
    /// Of the hidden layers
    #[arg(long, value_enum, default_value = "relu")]
    activation: ActivationFlag,
    /// Dropout after each hidden layer
    #[arg(long, value_name = "SHARE", default_value_t = 0.3, value_parser = flags::share_below_one)]
    dropout: f64,
    #[command(flatten)]
    #[serde(flatten)]
    options: Options,
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        let is_dense = data.inputs.views().iter().all(|view| view.shape == Shape::Dense);
        let (units, usual) = if is_dense {
            (256, Usual { rate: 0.005, epochs: 40, batch_size: 64 })
        } else {
            (64, Usual { rate: 0.003, epochs: 6, batch_size: 64 })
        };
        let hidden = if self.hidden.is_empty() { vec![units] } else { self.hidden.clone() };
        let (input, layers) = feed_forward(data, "an MLP", &hidden, self.activation.into(), self.dropout)?;
        network::train(data, common, &self.options, Design { input, layers, usual })
    }
}

pub(crate) fn feed_forward(
    data: &Dataset,
    model: &str,
    hidden: &[usize],
    activation: Activation,
    dropout: f64,
) -> Result<(Input, Vec<Layer>)> {
    let view = data.require_one(model, &[Shape::Sparse, Shape::Dense], "tfidf")?;
    let mut layers = network::head(data, hidden, activation, dropout);
    Ok(match layers[0] {
        Layer::Dense { units, activation } if view.shape == Shape::Sparse => {
            layers[0] = Layer::Bias { activation };
            (Input::Sparse { width: view.width, units }, layers)
        }
        _ => (Input::Dense { width: view.width }, layers),
    })
}
