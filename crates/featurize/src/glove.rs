//! `quire-featurize glove`.

use serde::{Deserialize, Serialize};
use tables::{Result, flags};

use crate::Training;
pub(crate) use crate::embedding::Fitted;
use crate::embedding::cooccurrence::Grid;
use crate::embedding::{Shared, factorise};

#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Settings {
    /// Words this far apart still co-occur, with weight 1 / distance
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = flags::count::<100>)]
    window: usize,
    /// The count from which a pair has full weight in the loss
    #[arg(long, value_name = "COUNT", default_value_t = 10.0, value_parser = flags::positive)]
    x_max: f64,
    /// AdaGrad's learning rate
    #[arg(long, visible_alias = "lr", default_value_t = 0.05, value_parser = flags::positive)]
    rate: f64,
    /// Counts beyond this size, such as 500M, wait in a temporary file; the result is the same
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = flags::bytes)]
    #[serde(skip, default = "default_memory")]
    memory: usize,
    #[command(flatten)]
    #[serde(flatten)]
    shared: Shared,
}

fn default_memory() -> usize {
    2 << 30
}

impl Settings {
    pub(crate) fn fit(&self, training: &Training) -> Result<Fitted> {
        self.shared.fit(training, 15, |words, dimensions, epochs| {
            let grid = Grid::count(words, self.window, self.x_max as f32, self.memory, training.seed)?;
            factorise::train(&grid, words.lexicon.len(), dimensions, epochs, self.rate as f32, training.seed)
        })
    }
}
