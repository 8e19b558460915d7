//! Recurrent layers over words or characters.

use quire_core::Result;
use quire_features::{FeaturizerSettings, Tokens};
use quire_neural::{Activation, Cell, Layer};
use serde::Serialize;

use super::network::{NetworkKind, check_recurrent};
use crate::dataset::Dataset;
use crate::estimator::Estimator;
use crate::model::Kind;
use crate::network::{self, Defaults, Design, EmbeddingSettings, TrainingSettings, Widths};

/// An LSTM over sequences of words or characters.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Lstm {
    /// The units of each LSTM layer
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().units))]
    pub units: usize,
    /// How many LSTM layers to stack
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().layers))]
    pub layers: usize,
    /// Read each text in both directions
    #[cfg_attr(feature = "clap", arg(long))]
    pub bidirectional: bool,
    /// Dropout of each LSTM layer's input, the same at every step
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().dropout))]
    pub dropout: f64,
    /// Dropout of the carried state, the same at every step
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().recurrent_dropout))]
    pub recurrent_dropout: f64,
    /// What stands for the whole text
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().pooling))]
    pub pooling: StepPooling,
    /// The units of each dense layer after the LSTM, such as 512,256, or none
    #[cfg_attr(feature = "clap", arg(long, value_name = "UNITS", default_value_t = Self::default().hidden))]
    pub hidden: Widths,
    /// Dropout after each dense layer, or where there is none, before the output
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

impl Default for Lstm {
    fn default() -> Self {
        Self {
            units: 100,
            layers: 1,
            bidirectional: false,
            dropout: 0.0,
            recurrent_dropout: 0.0,
            pooling: StepPooling::Max,
            hidden: Widths::default(),
            hidden_dropout: 0.2,
            embedding: EmbeddingSettings::default(),
            training: TrainingSettings::default(),
            seed: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum StepPooling {
    /// Each unit's largest value over the steps
    Max,
    /// The state after the last step
    Last,
}

impl Estimator for Lstm {
    fn check(&self) -> Result<()> {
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

impl NetworkKind for Lstm {
    const KIND: Kind = Kind::Lstm;

    fn design(&self, data: &Dataset) -> Result<Design<'_>> {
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
        layers.push(if self.pooling == StepPooling::Max {
            Layer::GlobalMaxPool
        } else {
            Layer::FinalState
        });
        layers.extend(self.hidden.0.is_empty().then_some(Layer::Dropout {
            rate: self.hidden_dropout as f32,
        }));
        layers.extend(network::head(
            data,
            &self.hidden.0,
            Activation::Relu,
            self.hidden_dropout,
        ));
        let usual = Defaults {
            rate: 0.005,
            epochs: 10,
            batch_size: 64,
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
