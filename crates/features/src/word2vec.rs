//! word2vec's settings.

use quire_core::{Result, check};
use serde::{Deserialize, Serialize};

use crate::embedding::negative_sampling::{self, Objective};
use crate::embedding::{FittedEmbedding, VectorSettings};
use crate::fitting::Fitting;

/// word2vec vectors, trained or given: pooled, or as sequences.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Word2vec {
    /// Predict a word from the mean of its neighbours, not from each of them (skip-gram)
    #[cfg_attr(feature = "clap", arg(long))]
    pub cbow: bool,
    /// The most words on each side that count as neighbours
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().window))]
    pub window: usize,
    /// Noise words for each true one
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().negatives))]
    pub negatives: usize,
    /// Words commoner than this share of the text are skipped at random; 0 skips none
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().sample))]
    pub sample: f64,
    /// The first learning rate, which falls in a line
    #[cfg_attr(feature = "clap", arg(long, visible_alias = "lr", default_value_t = Self::default().rate))]
    pub rate: f64,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub vectors: VectorSettings,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for Word2vec {
    fn default() -> Self {
        Self {
            cbow: false,
            window: 5,
            negatives: 5,
            sample: 1e-3,
            rate: 0.025,
            vectors: VectorSettings::default(),
            seed: 0,
        }
    }
}

impl Word2vec {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--window", self.window, 100)?;
        check::count("--negatives", self.negatives, 15)?;
        check::share("--sample", self.sample)?;
        check::positive("--rate", self.rate)?;
        self.vectors.check()
    }

    pub(crate) fn fit(&self, training: &Fitting) -> Result<FittedEmbedding> {
        let objective = Objective {
            cbow: self.cbow,
            window: self.window,
            negatives: self.negatives,
            sample: self.sample,
            rate: self.rate as f32,
        };
        self.vectors
            .fit(training, 5, |words, dimensions, epochs, context| {
                negative_sampling::train(words, &objective, dimensions, epochs, self.seed, context)
            })
    }
}
