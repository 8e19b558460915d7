//! The scores that are particular to a verifier.

use quire_metrics::{ClassCounts, Ranking};
use serde::Serialize;

use crate::predictions::{ONE_AUTHOR, Pairs, Predictions};

#[derive(Serialize)]
pub struct PairScores {
    /// Of the answer "one author", on answered pairs.
    #[serde(flatten)]
    pub answered: quire_metrics::Averages,
    pub equal_error_rate: f64,
    pub brier: f64,
    pub c_at_1: f64,
}

impl PairScores {
    pub(crate) fn new(
        predictions: &Predictions,
        pairs: &Pairs,
        rows: &[usize],
        tally: &quire_metrics::Tally,
    ) -> Self {
        let cases = pairs.cases(&predictions.truth, rows);
        let squares: f64 = cases
            .iter()
            .map(|&(score, same)| (f64::from(score) - f64::from(same)).powi(2))
            .sum();
        Self {
            answered: ClassCounts::scores(tally.classes[ONE_AUTHOR[0] as usize]),
            equal_error_rate: Ranking::new(&cases).equal_error_rate(),
            brier: squares / rows.len() as f64,
            c_at_1: quire_metrics::c_at_1(
                tally.exact as usize,
                rows.len() - tally.rows as usize,
                rows.len(),
            ),
        }
    }

    pub fn shown(&self) -> [(&'static str, f64); 6] {
        [
            ("precision", self.answered.precision),
            ("recall", self.answered.recall),
            ("F1", self.answered.f1),
            ("equal error rate", self.equal_error_rate),
            ("Brier score", self.brier),
            ("c@1", self.c_at_1),
        ]
    }
}
