//! A convolution and max-pooling, then a bidirectional GRU.

use quire_core::{Result, check};
use quire_features::{FeaturizerSettings, Tokens};
use quire_neural::{Activation, Cell, Layer};
use serde::Serialize;

use super::network::{NetworkKind, check_recurrent};
use crate::dataset::Dataset;
use crate::estimator::Estimator;
use crate::model::Kind;
use crate::network::{self, Defaults, Design, EmbeddingSettings, TrainingSettings, Widths};

/// A convolution and a bidirectional GRU over sequences of words or characters.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct CnnGru {
    /// The convolution's filters
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().filters))]
    pub filters: usize,
    /// How many tokens a filter sees
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().width))]
    pub width: usize,
    /// How many steps max-pooling makes into one
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().pool))]
    pub pool: usize,
    /// The GRU's units in each direction
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().units))]
    pub units: usize,
    /// How many GRU layers to stack
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().layers))]
    pub layers: usize,
    /// Dropout of each GRU layer's input, the same at every step
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().dropout))]
    pub dropout: f64,
    /// Dropout of the carried state, the same at every step
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().recurrent_dropout))]
    pub recurrent_dropout: f64,
    /// The units of each dense layer after the GRU, or none
    #[cfg_attr(feature = "clap", arg(long, value_name = "UNITS", default_value_t = Self::default().hidden))]
    pub hidden: Widths,
    /// Dropout after each dense layer
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().hidden_dropout))]
    pub hidden_dropout: f64,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub embedding: EmbeddingSettings,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub training: TrainingSettings,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for CnnGru {
    fn default() -> Self {
        Self {
            filters: 100,
            width: 4,
            pool: 4,
            units: 60,
            layers: 1,
            dropout: 0.2,
            recurrent_dropout: 0.0,
            hidden: Widths(vec![50]),
            hidden_dropout: 0.2,
            embedding: EmbeddingSettings::default(),
            training: TrainingSettings::default(),
            seed: 0,
        }
    }
}

impl Estimator for CnnGru {
    fn check(&self) -> Result<()> {
        check::count("--filters", self.filters, 4096)?;
        check::count("--width", self.width, 64)?;
        check::count("--pool", self.pool, 1024)?;
        let dropouts = [self.dropout, self.recurrent_dropout, self.hidden_dropout];
        check_recurrent(self.units, self.layers, dropouts)?;
        Widths::check(&self.hidden.0)?;
        self.embedding.check()?;
        self.training.check()
    }

    fn usual_features(&self) -> FeaturizerSettings {
        Tokens::default().into()
    }
}

impl NetworkKind for CnnGru {
    const KIND: Kind = Kind::CnnGru;

    fn design(&self, data: &Dataset) -> Result<Design<'_>> {
        let (input, spatial) = self.embedding.input(data, "a CNN and GRU")?;
        let mut layers = vec![
            Layer::SpatialDropout { rate: spatial },
            Layer::Convolution {
                filters: self.filters,
                width: self.width,
                activation: Activation::Relu,
            },
            Layer::MaxPool { width: self.pool },
        ];
        for _ in 0..self.layers {
            layers.push(Layer::SpatialDropout {
                rate: self.dropout as f32,
            });
            layers.push(Layer::Recurrent {
                cell: Cell::Gru,
                units: self.units,
                bidirectional: true,
                dropout: self.recurrent_dropout as f32,
            });
        }
        layers.push(Layer::GlobalMaxPool);
        layers.extend(network::head(
            data,
            &self.hidden.0,
            Activation::Relu,
            self.hidden_dropout,
        ));
        let usual = Defaults {
            rate: 0.003,
            epochs: 20,
            batch_size: 32,
        };
        Ok(Design {
            input,
            layers,
            usual,
            settings: &self.training,
            seed: self.seed,
        })
    }
}
