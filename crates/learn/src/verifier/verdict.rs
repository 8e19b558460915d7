//! What both methods share: pairs of rows, and how sure a verdict must be.

use quire_core::Error;

use crate::dataset::Dataset;

/// Where training pairs were all easy, new ones may not be, and those this sure still get an
/// answer.
const MOST_RESERVE: f32 = 0.7;

/// The rows on each side of a pair.
pub(super) type Sides = [Vec<usize>; 2];

pub(super) fn too_few_texts(data: &Dataset) -> Error {
    Error::data(format!(
        "{}: a verifier needs two authors with two different training texts each",
        data.rows.name
    ))
    .hint("the labels must be authors; `quire-ingest --chunk N` cuts long texts into several")
}

/// Never quite 0 or 1.
pub(crate) fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds.clamp(-12.0, 12.0)).exp())
}

pub(crate) fn certainty(score: f32) -> f32 {
    score.max(1.0 - score)
}

/// The certainty below which leaving held-out pairs unanswered gives the best c@1.
pub(super) fn least_certainty(log_odds: &[f32], same: impl Iterator<Item = bool>) -> f32 {
    let answer = |(&log_odds, same): (&f32, bool)| quire_metrics::Answer {
        certainty: certainty(probability(log_odds)),
        given: 1,
        right: u32::from((log_odds > 0.0) == same),
    };
    let curve =
        quire_metrics::automation_curve(&Vec::from_iter(log_odds.iter().zip(same).map(answer)));
    let merit = |cut: &quire_metrics::Cut| {
        quire_metrics::c_at_1(
            cut.right as usize,
            log_odds.len() - cut.rows,
            log_odds.len(),
        )
    };
    let best = curve.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
    best.filter(|cut| cut.rows < log_odds.len())
        .map_or(0.0, |cut| cut.certainty.min(MOST_RESERVE))
}
