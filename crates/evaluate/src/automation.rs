//! How many rows a model can answer at a given precision.

use quire_learn::Abstention;
use quire_metrics::{Answer, Cut};
use serde::Serialize;

use crate::predictions::{Predictions, RowScore};

/// What `quire-predict --min-precision` would do on these rows. Training rows chose its threshold.
#[derive(Serialize)]
pub struct Automation {
    pub min_precision: f64,
    pub threshold: Option<f32>,
    pub coverage: f64,
    pub precision: f64,
}

/// The certainty of each row that counts, with how right it was.
pub(crate) fn answers(predictions: &Predictions, rows: &[usize]) -> Vec<Answer> {
    let answer = |&row: &usize| {
        let RowScore {
            certainty,
            top_is_right,
            ..
        } = predictions.row_scores[row];
        let of_pair = predictions.pairs.as_ref().map(|_| Answer {
            certainty,
            given: 1,
            right: top_is_right.into(),
        });
        of_pair.or(predictions
            .outcome(row)
            .map(|outcome| Answer::new(certainty, outcome.truth, outcome.predicted)))
    };
    rows.iter()
        .filter_map(answer)
        .filter(|answer| !answer.certainty.is_nan())
        .collect()
}

pub(crate) fn automation(predictions: &Predictions, rows: &[usize]) -> Vec<Automation> {
    let answers = answers(predictions, rows);
    let outcome = |&(min_precision, threshold): &(f64, Option<f32>)| {
        let cut = Cut::of(
            answers
                .iter()
                .filter(|answer| Abstention::below(threshold).answers(answer.certainty)),
        );
        Automation {
            min_precision,
            threshold,
            coverage: cut.rows as f64 / rows.len() as f64,
            precision: cut.precision(),
        }
    };
    predictions
        .thresholds
        .iter()
        .filter(|_| !answers.is_empty())
        .map(outcome)
        .collect()
}
