//! What the combiner is told about one class of one row. No input names a class, so the number of
//! parameters does not grow with the classes, and rare classes learn from common ones.

use quire_features::View;
use serde::{Deserialize, Serialize};

use super::rows::Rows;

/// What a member's scores mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scores {
    /// Above 0 for the class and below for the rest.
    Margins,
    /// Only their differences within a row matter.
    Relative,
    /// Relative, and summed over a text, so that differences grow with its length.
    LogLikelihoods,
}

/// A member's out-of-fold scores, and the size of each held-out row in its view.
pub(super) struct HeldOutScores {
    pub kind: Scores,
    /// Its learner's usual slope, where the view is an encoder's.
    pub encoder_slope: Option<f32>,
    pub scores: Vec<f32>,
    pub sizes: Vec<f32>,
}

/// How much a member has to go on in each row: a text's symbols where the view counts them, else
/// the row's entries.
pub(super) fn sizes(view: &View, rows: &Rows) -> Vec<f32> {
    match rows {
        Rows::Sparse(rows) if view.terms().is_some() => rows
            .iter()
            .map(|row| 1.0 + row.values.first().unwrap_or(&0.0))
            .collect(),
        Rows::Sparse(rows) => rows
            .iter()
            .map(|row| 1.0 + row.values.len() as f32)
            .collect(),
        Rows::Dense(rows) => vec![1.0 + view.width() as f32; rows.len()],
        Rows::Sequence(rows) => rows.iter().map(|row| 1.0 + row.len() as f32).collect(),
    }
}

/// Brings one member's scores to a common scale.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scale {
    pub kind: Scores,
    /// The typical spread of the likelier classes' scores in a row.
    pub spread: f32,
    pub mean_log_size: f32,
}

/// One member's scores for one row.
pub(super) struct RowScores<'a> {
    kind: Scores,
    scores: &'a [f32],
    factor: f32,
    best: f32,
    /// The sum of e^(2 × lead) over all classes.
    total: f32,
    log_size: f32,
}

/// Past this lead, a class's share of the softmax is nothing.
const HOPELESS: f32 = -6.0;

impl Scale {
    pub fn row_scores<'a>(&self, scores: &'a [f32], size: f32) -> RowScores<'a> {
        let factor = 1.0
            / self.spread
            / if self.kind == Scores::LogLikelihoods {
                size.sqrt()
            } else {
                1.0
            };
        let best = scores.iter().fold(
            f32::MIN,
            |best, &score| if score > best { score } else { best },
        );
        let total = scores
            .iter()
            .map(|&score| (score - best) * factor)
            .filter(|&lead| lead > HOPELESS)
            .map(|lead| (2.0 * lead).exp())
            .sum();
        RowScores {
            kind: self.kind,
            scores,
            factor,
            best,
            total,
            log_size: (size.ln() - self.mean_log_size).clamp(-3.0, 2.0),
        }
    }
}

/// Which inputs there are.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Design {
    pub multi_label: bool,
    /// With few rows, a member has one weight. With many, it also has a few that bend and
    /// condition it.
    pub rich: bool,
}

impl Design {
    /// The inputs that belong to no member, given the class's standardised log frequency.
    #[inline]
    pub fn shared(self, frequency: f32, mut input: impl FnMut(f32)) {
        input(frequency);
        if self.multi_label {
            input(1.0);
        }
        if self.rich {
            input(frequency * frequency);
        }
    }

    /// One member's inputs. The first alone would be a plain calibration of it.
    #[inline]
    pub fn member(
        self,
        row_scores: &RowScores,
        class: usize,
        frequency: f32,
        mut input: impl FnMut(f32),
    ) {
        let (score, is_margin) = (row_scores.scores[class], row_scores.kind == Scores::Margins);
        let lead = (score - row_scores.best) * row_scores.factor;
        let main = if self.multi_label && is_margin {
            score * row_scores.factor
        } else {
            lead
        };
        input(main);
        if !self.rich {
            return;
        }
        input(main * row_scores.log_size);
        input(main * frequency);
        input(if lead > HOPELESS {
            (2.0 * lead).exp() / row_scores.total
        } else {
            0.0
        });
        if is_margin {
            input(score.max(0.0) * row_scores.factor);
            input((score + 0.7).max(0.0) * row_scores.factor);
        }
        if self.multi_label && is_margin {
            input(lead);
        }
    }
}
