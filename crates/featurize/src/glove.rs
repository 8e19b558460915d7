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
    #[command(flatten)]
    #[serde(flatten)]
    shared: Shared,
}

impl Settings {
    pub(crate) fn fit(&self, training: &Training) -> Result<Fitted> {
        self.shared.fit(training, 15, |words, dimensions, epochs, budget| {
            let grid = Grid::count(words, self.window, self.x_max as f32, budget.left(), training.seed)?;
            factorise::train(&grid, words.lexicon.len(), dimensions, epochs, self.rate as f32, training.seed)
        })
    }
}
