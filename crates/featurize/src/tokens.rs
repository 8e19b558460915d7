//! Word or character ids, for a network that learns its own vectors.

use serde::{Deserialize, Serialize};
use tables::{Result, flags};

use crate::Training;
pub(crate) use crate::embedding::Fitted;
use crate::embedding::{Reading, Vectors, Words};

#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Settings {
    /// Rarer tokens share the id 0, which is how a network learns what to make of new ones
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = flags::count::<1_000_000_000>)]
    min_count: usize,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
}

impl Settings {
    pub(crate) fn fit(&self, training: &Training) -> Result<Fitted> {
        training.take(self.reading.memory(training), "use fewer rows")?;
        let analyzer = self.reading.analyzer();
        let words = Words::count(&analyzer, training.texts, self.min_count, self.reading.max_words)?;
        Ok(self.reading.sequences(
            analyzer,
            Vectors::new(words.lexicon, 0, Vec::new()),
            &words.lengths,
            words.tokens.len(),
        ))
    }
}
