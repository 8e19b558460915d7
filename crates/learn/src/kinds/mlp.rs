//! Dense layers over sparse or dense features.

use quire_core::{Result, Shape, check};
use quire_features::{FeaturizerSettings, Tfidf};
use serde::Serialize;

use super::network::NetworkKind;
use crate::dataset::Dataset;
use crate::estimator::Estimator;
use crate::model::Kind;
use crate::network::{self, Activation, Defaults, Design, TrainingSettings, Widths};

/// A network with hidden layers, over sparse or dense features.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Mlp {
    /// The units of each hidden layer, such as 512,256 [default: 256 for dense features, 64 for
    /// sparse]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "UNITS", value_delimiter = ',')
    )]
    pub hidden: Vec<usize>,
    /// Of the hidden layers
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().activation))]
    pub activation: Activation,
    /// Dropout after each hidden layer
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().dropout))]
    pub dropout: f64,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub training: TrainingSettings,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for Mlp {
    fn default() -> Self {
        Self {
            hidden: Vec::new(),
            activation: Activation::Relu,
            dropout: 0.3,
            training: TrainingSettings::default(),
            seed: 0,
        }
    }
}

impl Estimator for Mlp {
    fn check(&self) -> Result<()> {
        Widths::check(&self.hidden)?;
        check::share_below_one("--dropout", self.dropout)?;
        self.training.check()
    }

    fn usual_features(&self) -> FeaturizerSettings {
        Tfidf::default().into()
    }
}

impl NetworkKind for Mlp {
    const KIND: Kind = Kind::Mlp;

    fn design(&self, data: &Dataset) -> Result<Design<'_>> {
        let is_dense = data.views().iter().all(|view| view.shape() == Shape::Dense);
        let (units, usual) = if is_dense {
            (
                256,
                Defaults {
                    rate: 0.005,
                    epochs: 40,
                    batch_size: 64,
                },
            )
        } else {
            (
                64,
                Defaults {
                    rate: 0.003,
                    epochs: 6,
                    batch_size: 64,
                },
            )
        };
        let hidden = if self.hidden.is_empty() {
            vec![units]
        } else {
            self.hidden.clone()
        };
        let (input, layers) = network::feed_forward(
            data,
            "an MLP",
            &hidden,
            self.activation.into(),
            self.dropout,
        )?;
        Ok(Design {
            input,
            layers,
            usual,
            settings: &self.training,
            seed: self.seed,
        })
    }
}
