//! A verifier's answers for some pairs.

use crate::abstention::Abstention;
use crate::verifier::{certainty, probability};

/// The texts on each side of a pair. All those of a side are by one author.
pub type Pair<'a> = [Vec<&'a str>; 2];

/// Whether one person wrote both sides of each pair. Pairs are numbered from 0.
#[derive(Clone, Debug)]
pub struct Verdicts {
    /// Of one author. A side with nothing on it gives nothing.
    pub(crate) log_odds: Vec<Option<f32>>,
    pub(crate) abstention: Abstention,
}

impl Verdicts {
    /// With this in place of the verifier's own rule for "cannot tell".
    pub fn abstaining(self, abstention: Abstention) -> Self {
        Self { abstention, ..self }
    }

    pub fn len(&self) -> usize {
        self.log_odds.len()
    }

    pub fn is_empty(&self) -> bool {
        self.log_odds.is_empty()
    }

    /// The probability of one author, from even odds.
    pub fn score(&self, pair: usize) -> f32 {
        probability(self.log_odds[pair].unwrap_or(0.0))
    }

    /// The probability of the likelier answer.
    pub fn confidence(&self, pair: usize) -> f32 {
        certainty(self.score(pair))
    }

    /// Nothing for "cannot tell".
    pub fn same_author(&self, pair: usize) -> Option<bool> {
        let is_answered =
            self.log_odds[pair].is_some() && self.abstention.answers(self.confidence(pair));
        is_answered.then(|| self.score(pair) > 0.5)
    }
}
