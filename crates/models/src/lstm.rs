//! `quire-train lstm`: recurrent layers over words or characters.

use neural::{Activation, Cell, Layer};
use serde::Serialize;
use tables::{Result, flags};

use crate::Common;
use crate::dataset::Dataset;
use crate::network::{self, Design, Embedding, Options, Usual, Widths};
use crate::train::Trained;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// The units of each LSTM layer
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = flags::count::<4096>)]
    units: usize,
    /// How many LSTM layers to stack
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::count::<16>)]
    layers: usize,
    /// Read each text in both directions
    #[arg(long)]
    bidirectional: bool,
    /// Dropout of each LSTM layer's input, the same at every step
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = flags::share_below_one)]
    dropout: f64,
    /// Dropout of the carried state, the same at every step
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = flags::share_below_one)]
    recurrent_dropout: f64,
    /// What stands for the whole text
    #[arg(long, value_enum, default_value = "max")]
    pooling: Pooling,
    /// The units of each dense layer after the LSTM, such as 512,256, or none
    #[arg(long, value_name = "UNITS", default_value = "none")]
    hidden: Widths,
    /// Dropout after each dense layer, or where there is none, before the output
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = flags::share_below_one)]
    hidden_dropout: f64,
    #[command(flatten)]
    #[serde(flatten)]
    embedding: Embedding,
    #[command(flatten)]
    #[serde(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Pooling {
    /// Each unit's largest value over the steps
    Max,
    /// The state after the last step
    Last,
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        let (input, spatial) = self.embedding.input(data, "an LSTM")?;
        let mut layers = Vec::new();
        for layer in 0..self.layers {
            // Two masks in a row are one mask at their joint rate.
            let kept = (1.0 - self.dropout as f32) * if layer == 0 { 1.0 - spatial } else { 1.0 };
            layers.push(Layer::SpatialDropout { rate: 1.0 - kept });
            layers.push(Layer::Recurrent {
                cell: Cell::Lstm,
                units: self.units,
                bidirectional: self.bidirectional,
                dropout: self.recurrent_dropout as f32,
            });
        }
        layers.push(if self.pooling == Pooling::Max { Layer::GlobalMaxPool } else { Layer::FinalState });
        layers
            .extend(self.hidden.0.is_empty().then_some(Layer::Dropout { rate: self.hidden_dropout as f32 }));
        layers.extend(network::head(data, &self.hidden.0, Activation::Relu, self.hidden_dropout));
        network::train(
            data,
            common,
            &self.options,
            Design { input, layers, usual: Usual { rate: 0.005, epochs: 10, batch_size: 64 } },
        )
    }
}
