//! `quire-featurize word2vec`.

use serde::{Deserialize, Serialize};
use tables::{Result, flags};

use crate::Training;
pub(crate) use crate::embedding::Fitted;
use crate::embedding::Shared;
use crate::embedding::negative_sampling::{self, Objective};

#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Settings {
    /// Predict a word from the mean of its neighbours, not from each of them (skip-gram)
    #[arg(long)]
    cbow: bool,
    /// The most words on each side that count as neighbours
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = flags::count::<100>)]
    window: usize,
    /// Noise words for each true one
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = flags::count::<15>)]
    negatives: usize,
    /// Words commoner than this share of the text are skipped at random; 0 skips none
    #[arg(long, value_name = "SHARE", default_value_t = 1e-3, value_parser = flags::share)]
    sample: f64,
    /// The first learning rate, which falls in a line
    #[arg(long, visible_alias = "lr", default_value_t = 0.025, value_parser = flags::positive)]
    rate: f64,
    #[command(flatten)]
    #[serde(flatten)]
    shared: Shared,
}

impl Settings {
    pub(crate) fn fit(&self, training: &Training) -> Result<Fitted> {
        let objective = Objective {
            cbow: self.cbow,
            window: self.window,
            negatives: self.negatives,
            sample: self.sample,
            rate: self.rate as f32,
        };
        self.shared.fit(training, 5, |words, dimensions, epochs, _| {
            Ok(negative_sampling::train(words, &objective, dimensions, epochs, training.seed))
        })
    }
}
