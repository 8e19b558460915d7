//! `quire-train perceptron`: one layer.

use serde::Serialize;
use tables::Result;

use crate::dataset::Dataset;
use crate::network::{self, Design, Options, Usual};
use crate::train::Trained;
use crate::{Common, mlp};

#[derive(clap::Args, Serialize)]
pub struct Settings {
    #[command(flatten)]
    #[serde(flatten)]
    options: Options,
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        let (input, layers) = mlp::feed_forward(data, "a perceptron", &[], neural::Activation::None, 0.0)?;
        network::train(
            data,
            common,
            &self.options,
            Design { input, layers, usual: Usual { rate: 0.03, epochs: 15, batch_size: 64 } },
        )
    }
}
