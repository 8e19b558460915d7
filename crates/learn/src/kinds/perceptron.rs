//! A network of one layer.

use quire_core::Result;
use quire_features::{FeaturizerSettings, Tfidf};
use quire_neural::Activation;
use serde::Serialize;

use super::network::NetworkKind;
use crate::dataset::Dataset;
use crate::estimator::Estimator;
use crate::model::Kind;
use crate::network::{self, Defaults, Design, TrainingSettings};

/// A network of one layer, over sparse or dense features.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Perceptron {
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub training: TrainingSettings,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Estimator for Perceptron {
    fn check(&self) -> Result<()> {
        self.training.check()
    }

    fn usual_features(&self) -> FeaturizerSettings {
        Tfidf::default().into()
    }
}

impl NetworkKind for Perceptron {
    const KIND: Kind = Kind::Perceptron;

    fn design(&self, data: &Dataset) -> Result<Design<'_>> {
        let (input, layers) =
            network::feed_forward(data, "a perceptron", &[], Activation::None, 0.0)?;
        let usual = Defaults {
            rate: 0.03,
            epochs: 15,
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
