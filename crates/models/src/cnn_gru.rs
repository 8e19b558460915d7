//! `quire-train cnn-gru`: a convolution and max-pooling, then a bidirectional GRU.

use neural::{Activation, Cell, Layer};
use serde::Serialize;
use tables::{Result, flags};

use crate::Common;
use crate::dataset::Dataset;
use crate::network::{self, Design, Embedding, Options, Usual, Widths};
use crate::train::Trained;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// The convolution's filters
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = flags::count::<4096>)]
    filters: usize,
    /// How many tokens a filter sees
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = flags::count::<64>)]
    width: usize,
    /// How many steps max-pooling makes into one
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = flags::count::<1024>)]
    pool: usize,
    /// The GRU's units in each direction
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = flags::count::<4096>)]
    units: usize,
    /// How many GRU layers to stack
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::count::<16>)]
    layers: usize,
    /// Dropout of each GRU layer's input, the same at every step
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = flags::share_below_one)]
    dropout: f64,
    /// Dropout of the carried state, the same at every step
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = flags::share_below_one)]
    recurrent_dropout: f64,
    /// The units of each dense layer after the GRU, or none
    #[arg(long, value_name = "UNITS", default_value = "50")]
    hidden: Widths,
    /// Dropout after each dense layer
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = flags::share_below_one)]
    hidden_dropout: f64,
    #[command(flatten)]
    #[serde(flatten)]
    embedding: Embedding,
    #[command(flatten)]
    #[serde(flatten)]
    options: Options,
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        let (input, spatial) = self.embedding.input(data, "a CNN and GRU")?;
        let mut layers = vec![
            Layer::SpatialDropout { rate: spatial },
            Layer::Convolution { filters: self.filters, width: self.width, activation: Activation::Relu },
            Layer::MaxPool { width: self.pool },
        ];
        for _ in 0..self.layers {
            layers.push(Layer::SpatialDropout { rate: self.dropout as f32 });
            layers.push(Layer::Recurrent {
                cell: Cell::Gru,
                units: self.units,
                bidirectional: true,
                dropout: self.recurrent_dropout as f32,
            });
        }
        layers.push(Layer::GlobalMaxPool);
        layers.extend(network::head(data, &self.hidden.0, Activation::Relu, self.hidden_dropout));
        network::train(
            data,
            common,
            &self.options,
            Design { input, layers, usual: Usual { rate: 0.003, epochs: 20, batch_size: 32 } },
        )
    }
}
