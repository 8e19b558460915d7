//! Everything that is measured on one split. This is what `metrics.json` holds.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use metrics::{Answer, Averages, Bin, Cut, Estimate, Interval, Outcome, Scores, Tally};
use serde::Serialize;
use tables::console::{self, counted};
use tables::{Error, Result, Side};

use crate::Settings;
use crate::comparison::AgainstBest;
use crate::pairs::{PairScores, Pairs};
use crate::predictions::{Belief, Predictions};
use crate::slices::{self, Slice};

/// Past this many classes the matrix is mostly zeros, and only its largest cells are listed.
const MATRIX_CLASSES: usize = 200;
const LISTED_CONFUSIONS: usize = 20;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Headline<T> {
    pub accuracy: T,
    pub log_loss: T,
    pub micro_f1: T,
    pub macro_f1: T,
    /// Only for pairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<T>,
}

impl<T: Copy> Headline<T> {
    fn from_array([accuracy, log_loss, micro_f1, macro_f1]: [T; 4]) -> Self {
        Self { accuracy, log_loss, micro_f1, macro_f1, auc: None }
    }

    /// The scores that suit the task, the leading one first.
    pub fn shown(&self, several: bool) -> Vec<(&'static str, T)> {
        if let Some(auc) = self.auc {
            vec![("AUC", auc), ("accuracy", self.accuracy), ("log loss", self.log_loss)]
        } else if several {
            vec![("micro-F1", self.micro_f1), ("macro-F1", self.macro_f1), ("exact match", self.accuracy)]
        } else {
            vec![("accuracy", self.accuracy), ("macro-F1", self.macro_f1), ("log loss", self.log_loss)]
        }
    }
}

fn headline(scores: &Scores) -> [f64; 4] {
    [scores.accuracy, scores.log_loss, scores.micro.f1, scores.macro_.f1]
}

#[derive(Serialize)]
pub(crate) struct Summary {
    /// Labelled rows, answered or not.
    pub rows: usize,
    #[serde(flatten)]
    pub scores: Headline<f64>,
    micro_precision: f64,
    micro_recall: f64,
    macro_precision: f64,
    macro_recall: f64,
    weighted_precision: f64,
    weighted_recall: f64,
    weighted_f1: f64,
    #[serde(flatten)]
    pub pairs: Option<PairScores>,
    /// The share of rows that were answered. Scores are over those, but for what a pair's score alone gives.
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
    #[serde(skip)]
    pub members: Vec<usize>,
    #[serde(skip)]
    pub calibration: Vec<Bin>,
}

/// What `quire-predict --min-precision` would do on these rows. Training rows chose its threshold.
#[derive(Serialize)]
pub(crate) struct Automation {
    pub min_precision: f64,
    pub threshold: Option<f32>,
    pub coverage: f64,
    pub precision: f64,
}

/// The certainty of each row that counts, with how right it was.
pub(crate) fn answers(predictions: &Predictions, rows: &[usize]) -> Vec<Answer> {
    let answer = |&row: &usize| {
        let Belief { certainty, top_is_right, .. } = predictions.beliefs[row];
        let of_pair =
            predictions.pairs.as_ref().map(|_| Answer { certainty, given: 1, right: top_is_right.into() });
        of_pair.or(predictions
            .outcome(row)
            .map(|outcome| Answer::new(certainty, outcome.truth, outcome.predicted)))
    };
    rows.iter().filter_map(answer).filter(|answer| !answer.certainty.is_nan()).collect()
}

fn automation(predictions: &Predictions, rows: &[usize]) -> Vec<Automation> {
    let answers = answers(predictions, rows);
    let outcome = |&(min_precision, threshold): &(f64, Option<f32>)| {
        let cut = Cut::at(&answers, threshold.unwrap_or(f32::INFINITY));
        Automation {
            min_precision,
            threshold,
            coverage: cut.rows as f64 / rows.len() as f64,
            precision: cut.precision(),
        }
    };
    predictions.table.metadata.thresholds.iter().filter(|_| !answers.is_empty()).map(outcome).collect()
}

fn calibration(predictions: &Predictions, rows: &[usize]) -> Vec<Bin> {
    let of_labels = |&row: &usize| {
        let (outcome, belief) = (predictions.outcome(row)?, predictions.beliefs[row]);
        let is_right =
            if predictions.truth.several { belief.top_is_right } else { outcome.truth == outcome.predicted };
        Some((predictions.confidence.as_ref()?[row], is_right)).filter(|answer| !answer.0.is_nan())
    };
    metrics::calibration_bins(&match &predictions.pairs {
        Some(pairs) => pairs.cases(&predictions.truth, rows),
        None => rows.iter().filter_map(of_labels).collect(),
    })
}

/// Always answering the commonest training class, with the training shares as probabilities.
#[derive(Serialize)]
pub(crate) struct Baseline {
    pub class: String,
    #[serde(flatten)]
    pub scores: Headline<f64>,
}

#[derive(Serialize)]
pub(crate) struct Class {
    #[serde(flatten)]
    pub scores: Averages,
    pub support: u64,
}

#[derive(Serialize)]
pub(crate) struct Confusion {
    pub label: String,
    pub predicted: String,
    pub rows: u64,
}

pub(crate) fn by_split(
    predictions: &Predictions,
    settings: &Settings,
) -> Result<IndexMap<&'static str, Summary>> {
    let table = &predictions.table;
    let labelled = (0..table.rows()).filter(|&row| predictions.truth.of(row).is_some());
    let mut splits: BTreeMap<Option<Side>, Vec<usize>> = BTreeMap::new();
    labelled.for_each(|row| splits.entry(predictions.side(row)).or_default().push(row));
    if splits.is_empty() {
        return Err(Error::data(format!("{} has no labelled rows to score", table.name()))
            .hint("give the true labels with --truth FILE, and check that its label column is filled in"));
    }
    let shares = training_shares(predictions, splits.get(&Some(Side::Train)));
    let mut summaries = IndexMap::new();
    for (&side, rows) in &splits {
        // Rows that had no label at the split, and got one from --truth, are on no side.
        let name = side.map_or(if splits.len() == 1 { "all" } else { "unsplit" }, Side::name);
        let mut summary =
            Summary::new(predictions, rows, shares.as_deref(), side != Some(Side::Train), settings.seed);
        summary.slices = slices::all(predictions, rows, &settings.by)?;
        if let Some(pairs) = &predictions.pairs {
            summary.score_pairs(predictions, pairs);
        }
        if side != Some(Side::Train) && 2 * summary.seen_in_training > rows.len() {
            let finding = format!(
                "{}: the model was fitted on {} of the {}",
                table.name(),
                summary.seen_in_training,
                counted(rows.len(), &side.map_or("row".into(), |_| format!("{name} row")))
            );
            if side == Some(Side::Test) && !settings.allow_seen {
                return Err(Error::data(format!("{finding}, so their score would not be honest"))
                    .hint("this happens when an old model, or one trained with --refit, meets a new split: featurize and train again on this split")
                    .hint("if the texts truly recur in new data, pass --allow-seen"));
            }
            console::warn(format!("{finding}; their score says little about new text"));
        }
        summaries.insert(name, summary);
    }
    Ok(summaries)
}

/// Each class's share of the training rows, by the model's account or else the table's.
fn training_shares(predictions: &Predictions, training: Option<&Vec<usize>>) -> Option<Vec<f32>> {
    let metadata = &predictions.table.metadata;
    if metadata.training_shares.len() != metadata.classes.len() || metadata.classes.is_empty() {
        return training.map(|rows| shares(predictions, rows));
    }
    Some(
        predictions
            .classes()
            .iter()
            .map(|class| {
                metadata.classes.binary_search(class).map_or(0.0, |place| metadata.training_shares[place])
            })
            .collect(),
    )
}

fn shares(predictions: &Predictions, rows: &[usize]) -> Vec<f32> {
    let mut counts = vec![0usize; predictions.classes().len()];
    rows.iter()
        .filter_map(|&row| predictions.truth.of(row))
        .flatten()
        .for_each(|&class| counts[class as usize] += 1);
    counts.into_iter().map(|count| count as f32 / rows.len() as f32).collect()
}

impl Summary {
    fn new(
        predictions: &Predictions,
        rows: &[usize],
        training_shares: Option<&[f32]>,
        held_out: bool,
        seed: u64,
    ) -> Self {
        let (names, several) = (predictions.classes(), predictions.truth.several);
        let outcomes_where = |holds: &dyn Fn(usize) -> bool| -> Vec<Outcome> {
            rows.iter().filter(|&&row| holds(row)).filter_map(|&row| predictions.outcome(row)).collect()
        };
        let outcomes = outcomes_where(&|_| true);
        let tally = Tally::of(&outcomes, names.len());
        let scores = tally.scores();
        let intervals = Headline::from_array(metrics::intervals(&outcomes, names.len(), seed, headline));
        let seen_in_training = rows.iter().filter(|&&row| predictions.is_seen(row)).count();
        let without_seen = (held_out && (1..rows.len()).contains(&seen_in_training)).then(|| {
            Headline::from_array(headline(
                &Tally::of(&outcomes_where(&|row| !predictions.is_seen(row)), names.len()).scores(),
            ))
        });
        let calibration = calibration(predictions, rows);

        let present: Vec<usize> = (0..names.len()).filter(|&class| tally.classes[class].occurs()).collect();
        let class = |&class: &usize| {
            (
                names[class].clone(),
                Class { scores: tally.classes[class].scores(), support: tally.classes[class].support },
            )
        };
        let mut cells: BTreeMap<(usize, usize), u64> = BTreeMap::new();
        for Outcome { truth, predicted, .. } in &outcomes {
            // With several labels, a confusion is one that was missed and another that was given in its place.
            for &missed in truth.iter().filter(|class| !several || !predicted.contains(class)) {
                for &given in predicted.iter().filter(|class| !several || !truth.contains(class)) {
                    *cells.entry((missed as usize, given as usize)).or_default() += 1;
                }
            }
        }
        let matrix_row = |&truth: &usize| {
            present.iter().map(|&predicted| cells.get(&(truth, predicted)).copied().unwrap_or(0)).collect()
        };
        let mut mistakes: Vec<_> =
            cells.iter().filter(|((truth, predicted), _)| truth != predicted).collect();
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
            calibration_error: (!several && !calibration.is_empty())
                .then(|| metrics::calibration_error(&calibration)),
            calibration,
            pairs: predictions.pairs.as_ref().map(|pairs| PairScores::new(predictions, pairs, rows, &tally)),
            against_best: None,
            automation: automation(predictions, rows),
            slices: IndexMap::new(),
            members: rows.to_vec(),
            intervals: Headline {
                accuracy: metrics::of_share(scores.accuracy, intervals.accuracy, outcomes.len()),
                micro_f1: metrics::of_share(scores.micro.f1, intervals.micro_f1, outcomes.len()),
                macro_f1: metrics::of_share(scores.macro_.f1, intervals.macro_f1, outcomes.len()),
                ..intervals
            },
            baseline: Baseline::new(
                &outcomes,
                names,
                several,
                &training_shares.map_or_else(|| shares(predictions, rows), <[f32]>::to_vec),
            ),
            seen_in_training,
            without_seen,
            classes: present.iter().map(class).collect(),
            confusion_matrix: (!several && present.len() <= MATRIX_CLASSES)
                .then(|| present.iter().map(matrix_row).collect()),
            most_confused: mistakes.into_iter().take(LISTED_CONFUSIONS).map(confusion).collect(),
        }
    }

    /// Every pair has a score, answered or not, and the intervals must allow for shared authors.
    fn score_pairs(&mut self, predictions: &Predictions, pairs: &Pairs) {
        let mean = |rows: &[usize], value: &dyn Fn(usize) -> f64| {
            Estimate::ratio(&Vec::from_iter(rows.iter().map(|&row| [value(row), 1.0])))
        };
        let (rows, loss_of) = (&self.members, |row: usize| predictions.beliefs[row].loss);
        let (auc, loss) = (predictions.lead(rows), mean(rows, &loss_of));
        let answered: Vec<usize> =
            rows.iter().copied().filter(|&row| predictions.outcome(row).is_some()).collect();
        let accuracy =
            mean(&answered, &|row| f64::from(predictions.truth.of(row) == predictions.predicted.of(row)));
        (self.scores.auc, self.scores.log_loss, self.baseline.scores.auc) =
            (Some(auc.value), loss.value, Some(0.5));
        self.intervals.auc = Some(predictions.interval(&auc, rows));
        self.intervals.log_loss =
            predictions.spread(&loss, rows).interval.map(|end| end.clamp(0.0, f64::MAX));
        self.intervals.accuracy = predictions.interval(&accuracy, &answered);
        self.intervals.micro_f1 = self.intervals.accuracy;
        if let Some(unseen) = &mut self.without_seen {
            let rows: Vec<usize> = rows.iter().copied().filter(|&row| !predictions.is_seen(row)).collect();
            (unseen.auc, unseen.log_loss) =
                (Some(pairs.ranking(&predictions.truth, &rows).auc()), mean(&rows, &loss_of).value);
        }
    }
}

impl Baseline {
    fn new(outcomes: &[Outcome], names: &[String], several: bool, shares: &[f32]) -> Self {
        let commonest = (0..shares.len()).rev().max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let answer = Vec::from_iter(commonest.map(|class| class as u32));
        let (mut tally, mut losses) = (Tally::new(names.len()), foldhash::HashMap::default());
        for outcome in outcomes {
            let loss = || {
                if several {
                    metrics::log_loss_of_set(shares, outcome.truth)
                } else {
                    metrics::log_loss(shares[outcome.truth[0] as usize])
                }
            };
            tally.add(&Outcome {
                truth: outcome.truth,
                predicted: &answer,
                loss: *losses.entry(outcome.truth).or_insert_with(loss),
            });
        }
        Self {
            class: commonest.map(|class| names[class].clone()).unwrap_or_default(),
            scores: Headline::from_array(headline(&tally.scores())),
        }
    }
}

/// A score as tables show it.
pub(crate) fn figure(score: f64) -> String {
    if score.is_nan() { "–".into() } else { format!("{score:.3}") }
}

pub(crate) fn range([low, high]: Interval) -> String {
    if low.is_nan() { String::new() } else { format!("{low:.3} to {high:.3}") }
}

pub(crate) fn percent(share: f64) -> String {
    if share.is_nan() { "–".into() } else { format!("{:.1}%", 100.0 * share) }
}

pub(crate) fn p_value(chance: f64) -> String {
    if chance < 0.001 { "p < 0.001".into() } else { format!("p = {}", figure(chance)) }
}
