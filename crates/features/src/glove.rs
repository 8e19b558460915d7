//! GloVe's settings.

use quire_core::{Result, check};
use serde::{Deserialize, Serialize};

use crate::embedding::cooccurrence::Grid;
use crate::embedding::{FittedEmbedding, VectorSettings, factorise};
use crate::fitting::Fitting;

/// GloVe vectors, trained or given: pooled, or as sequences.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Glove {
    /// Words this far apart still co-occur, with weight 1 / distance
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().window))]
    pub window: usize,
    /// The count from which a pair has full weight in the loss
    #[cfg_attr(feature = "clap", arg(long, value_name = "COUNT", default_value_t = Self::default().x_max))]
    pub x_max: f64,
    /// AdaGrad's learning rate
    #[cfg_attr(feature = "clap", arg(long, visible_alias = "lr", default_value_t = Self::default().rate))]
    pub rate: f64,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub vectors: VectorSettings,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for Glove {
    fn default() -> Self {
        Self {
            window: 10,
            x_max: 10.0,
            rate: 0.05,
            vectors: VectorSettings::default(),
            seed: 0,
        }
    }
}

impl Glove {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--window", self.window, 100)?;
        check::positive("--x-max", self.x_max)?;
        check::positive("--rate", self.rate)?;
        self.vectors.check()
    }

    pub(crate) fn fit(&self, training: &Fitting) -> Result<FittedEmbedding> {
        self.vectors
            .fit(training, 15, |words, dimensions, epochs, context| {
                let grid = Grid::count(words, self.window, self.x_max as f32, self.seed, context)?;
                factorise::train(
                    &grid,
                    words.lexicon.len(),
                    dimensions,
                    epochs,
                    self.rate as f32,
                    self.seed,
                    context,
                )
            })
    }
}
