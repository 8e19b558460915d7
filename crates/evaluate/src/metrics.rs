//! Everything that is measured on one split. This is what `metrics.json` holds.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use quire_metrics::{Averages, Bin, Estimate, Interval, Outcome, Tally};
use serde::Serialize;

use crate::automation::{Automation, automation};
use crate::baseline::Baseline;
use crate::headline::{Headline, headline};
use crate::pair_scores::PairScores;
use crate::predictions::{Pairs, Predictions};
use crate::slices::Slice;

/// Past this many classes the matrix is mostly zeros, and only its largest cells are listed.
const MATRIX_CLASSES: usize = 200;
const LISTED_CONFUSIONS: usize = 20;

/// Serialised, it is one split of `metrics.json`.
#[derive(Serialize)]
pub struct Metrics {
    /// Labelled rows, answered or not.
    pub rows: usize,
    #[serde(flatten)]
    pub scores: Headline<f64>,
    pub micro_precision: f64,
    pub micro_recall: f64,
    pub macro_precision: f64,
    pub macro_recall: f64,
    pub weighted_precision: f64,
    pub weighted_recall: f64,
    pub weighted_f1: f64,
    #[serde(flatten)]
    pub pairs: Option<PairScores>,
    /// The share of rows that were answered. Scores are over those, but for what a pair's score
    /// alone gives.
    pub coverage: f64,
    pub calibration_error: Option<f64>,
    pub intervals: Headline<Interval>,
    pub baseline: Baseline,
    pub seen_in_training: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_seen: Option<Headline<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against_best: Option<AgainstBest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub automation: Vec<Automation>,
    pub slices: IndexMap<String, Vec<Slice>>,
    pub classes: IndexMap<String, Class>,
    /// True classes down, predicted across, both in the order of `classes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confusion_matrix: Option<Vec<Vec<u64>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub most_confused: Vec<Confusion>,
    /// The numbers of the rows that were scored.
    #[serde(skip)]
    pub members: Vec<usize>,
    #[serde(skip)]
    pub calibration: Vec<Bin>,
}

fn calibration(predictions: &Predictions, rows: &[usize]) -> Vec<Bin> {
    let of_labels = |&row: &usize| {
        let (outcome, row_score) = (predictions.outcome(row)?, predictions.row_scores[row]);
        let is_right = if predictions.truth.multi_label {
            row_score.top_is_right
        } else {
            outcome.truth == outcome.predicted
        };
        Some((predictions.confidence.as_ref()?[row], is_right)).filter(|answer| !answer.0.is_nan())
    };
    quire_metrics::calibration_bins(&match &predictions.pairs {
        Some(pairs) => pairs.cases(&predictions.truth, rows),
        None => rows.iter().filter_map(of_labels).collect(),
    })
}

#[derive(Serialize)]
pub struct Class {
    #[serde(flatten)]
    pub scores: Averages,
    pub support: u64,
}

#[derive(Serialize)]
pub struct Confusion {
    pub label: String,
    pub predicted: String,
    pub rows: u64,
}

pub(crate) fn shares(predictions: &Predictions, rows: &[usize]) -> Vec<f32> {
    let mut counts = vec![0usize; predictions.classes().len()];
    rows.iter()
        .filter_map(|&row| predictions.truth.of(row))
        .flatten()
        .for_each(|&class| counts[class as usize] += 1);
    counts
        .into_iter()
        .map(|count| count as f32 / rows.len() as f32)
        .collect()
}

impl Metrics {
    pub(crate) fn new(
        predictions: &Predictions,
        rows: &[usize],
        training_shares: Option<&[f32]>,
        held_out: bool,
        seed: u64,
    ) -> Self {
        let (names, multi_label) = (predictions.classes(), predictions.truth.multi_label);
        let outcomes_where = |holds: &dyn Fn(usize) -> bool| -> Vec<Outcome> {
            rows.iter()
                .filter(|&&row| holds(row))
                .filter_map(|&row| predictions.outcome(row))
                .collect()
        };
        let outcomes = outcomes_where(&|_| true);
        let tally = Tally::of(&outcomes, names.len());
        let scores = tally.scores();
        let intervals = Headline::from_array(quire_metrics::intervals(
            &outcomes,
            names.len(),
            seed,
            headline,
        ));
        let seen_in_training = rows.iter().filter(|&&row| predictions.is_seen(row)).count();
        let without_seen = (held_out && (1..rows.len()).contains(&seen_in_training)).then(|| {
            Headline::from_array(headline(
                &Tally::of(
                    &outcomes_where(&|row| !predictions.is_seen(row)),
                    names.len(),
                )
                .scores(),
            ))
        });
        let calibration = calibration(predictions, rows);

        let present: Vec<usize> = (0..names.len())
            .filter(|&class| tally.classes[class].occurs())
            .collect();
        let class = |&class: &usize| {
            (
                names[class].clone(),
                Class {
                    scores: tally.classes[class].scores(),
                    support: tally.classes[class].support,
                },
            )
        };
        let mut cells: BTreeMap<(usize, usize), u64> = BTreeMap::new();
        for Outcome {
            truth, predicted, ..
        } in &outcomes
        {
            // With several labels, a confusion is one that was missed and another that was given in
            // its place.
            for &missed in truth
                .iter()
                .filter(|class| !multi_label || !predicted.contains(class))
            {
                for &given in predicted
                    .iter()
                    .filter(|class| !multi_label || !truth.contains(class))
                {
                    *cells.entry((missed as usize, given as usize)).or_default() += 1;
                }
            }
        }
        let matrix_row = |&truth: &usize| {
            present
                .iter()
                .map(|&predicted| cells.get(&(truth, predicted)).copied().unwrap_or(0))
                .collect()
        };
        let mut mistakes: Vec<_> = cells
            .iter()
            .filter(|((truth, predicted), _)| truth != predicted)
            .collect();
        mistakes.sort_by_key(|(_, rows)| std::cmp::Reverse(**rows));
        let confusion = |(&(truth, predicted), &rows): (&(usize, usize), &u64)| Confusion {
            label: names[truth].clone(),
            predicted: names[predicted].clone(),
            rows,
        };
        Self {
            rows: rows.len(),
            scores: Headline::from_array(headline(&scores)),
            micro_precision: scores.micro.precision,
            micro_recall: scores.micro.recall,
            macro_precision: scores.macro_.precision,
            macro_recall: scores.macro_.recall,
            weighted_precision: scores.weighted.precision,
            weighted_recall: scores.weighted.recall,
            weighted_f1: scores.weighted.f1,
            coverage: outcomes.len() as f64 / rows.len() as f64,
            calibration_error: (!multi_label && !calibration.is_empty())
                .then(|| quire_metrics::calibration_error(&calibration)),
            calibration,
            pairs: predictions
                .pairs
                .as_ref()
                .map(|pairs| PairScores::new(predictions, pairs, rows, &tally)),
            against_best: None,
            automation: automation(predictions, rows),
            slices: IndexMap::new(),
            members: rows.to_vec(),
            intervals: Headline {
                accuracy: quire_metrics::of_share(
                    scores.accuracy,
                    intervals.accuracy,
                    outcomes.len(),
                ),
                micro_f1: quire_metrics::of_share(
                    scores.micro.f1,
                    intervals.micro_f1,
                    outcomes.len(),
                ),
                macro_f1: quire_metrics::of_share(
                    scores.macro_.f1,
                    intervals.macro_f1,
                    outcomes.len(),
                ),
                ..intervals
            },
            baseline: Baseline::new(
                &outcomes,
                names,
                multi_label,
                &training_shares.map_or_else(|| shares(predictions, rows), <[f32]>::to_vec),
            ),
            seen_in_training,
            without_seen,
            classes: present.iter().map(class).collect(),
            confusion_matrix: (!multi_label && present.len() <= MATRIX_CLASSES)
                .then(|| present.iter().map(matrix_row).collect()),
            most_confused: mistakes
                .into_iter()
                .take(LISTED_CONFUSIONS)
                .map(confusion)
                .collect(),
        }
    }

    /// Every pair has a score, answered or not, and the intervals must allow for shared authors.
    pub(crate) fn score_pairs(&mut self, predictions: &Predictions, pairs: &Pairs) {
        let mean = |rows: &[usize], value: &dyn Fn(usize) -> f64| {
            Estimate::ratio(&Vec::from_iter(rows.iter().map(|&row| [value(row), 1.0])))
        };
        let (rows, loss_of) = (&self.members, |row: usize| predictions.row_scores[row].loss);
        let (auc, loss) = (predictions.primary(rows), mean(rows, &loss_of));
        let answered: Vec<usize> = rows
            .iter()
            .copied()
            .filter(|&row| predictions.outcome(row).is_some())
            .collect();
        let accuracy = mean(&answered, &|row| {
            f64::from(predictions.truth.of(row) == predictions.predicted.of(row))
        });
        (
            self.scores.auc,
            self.scores.log_loss,
            self.baseline.scores.auc,
        ) = (Some(auc.value), loss.value, Some(0.5));
        self.intervals.auc = Some(predictions.interval(&auc, rows));
        self.intervals.log_loss = predictions
            .spread(&loss, rows)
            .interval
            .map(|end| end.clamp(0.0, f64::MAX));
        self.intervals.accuracy = predictions.interval(&accuracy, &answered);
        self.intervals.micro_f1 = self.intervals.accuracy;
        if let Some(unseen) = &mut self.without_seen {
            let rows: Vec<usize> = rows
                .iter()
                .copied()
                .filter(|&row| !predictions.is_seen(row))
                .collect();
            (unseen.auc, unseen.log_loss) = (
                Some(pairs.ranking(&predictions.truth, &rows).auc()),
                mean(&rows, &loss_of).value,
            );
        }
    }
}

/// A paired test of the leading score, on the rows that both tables answered.
#[derive(Serialize)]
pub struct AgainstBest {
    pub best: String,
    /// This table's score less the best one's.
    pub difference: f64,
    pub interval: Interval,
    pub p_value: f64,
}

impl AgainstBest {
    pub fn is_clear(&self) -> bool {
        self.interval[1] < 0.0
    }
}
