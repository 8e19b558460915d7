//! Word or character ids, for a network that learns its own vectors.

use quire_core::{Result, check};
use serde::{Deserialize, Serialize};

use crate::embedding::{FittedEmbedding, Tokenizing, Vectors, Words};
use crate::fitting::Fitting;

/// Word or character ids, for a network that learns its own vectors.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Tokens {
    /// Rarer tokens share the id 0, which is how a network learns what to make of new ones
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().min_count))]
    pub min_count: usize,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub tokenizing: Tokenizing,
}

impl Default for Tokens {
    fn default() -> Self {
        Self {
            min_count: 2,
            tokenizing: Tokenizing::default(),
        }
    }
}

impl Tokens {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--min-count", self.min_count, 1_000_000_000)?;
        self.tokenizing.check()
    }

    pub(crate) fn fit(&self, training: &Fitting) -> Result<FittedEmbedding> {
        training.reserve(self.tokenizing.memory(training), "use fewer rows")?;
        let words = Words::count(
            &self.tokenizing,
            training.texts,
            self.min_count,
            training.context,
        )?;
        let max_length = self
            .tokenizing
            .cut(&words.lengths, words.tokens.len(), training.context);
        let vectors = Vectors::new(words.lexicon, 0, Vec::new());
        Ok(FittedEmbedding::sequences(
            self.tokenizing.analyzer(),
            vectors,
            max_length,
        ))
    }
}
