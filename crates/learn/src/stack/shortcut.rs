//! Skips the encoder on rows that the cheap members have settled.

use quire_core::Documents;
use quire_features::{Counted, View};
use serde::{Deserialize, Serialize};

use super::combiner::{Combiner, HeldOut};
use super::evidence::HeldOutScores;
use super::task::Task;
use crate::probabilities::most_likely;

/// Fewer held-out rows could not show a loss.
const LEAST_ROWS: usize = 1500;
/// The share by which it may raise their log loss. It may add no mistake.
const MOST_LOSS: f64 = 0.01;
/// It is not worth a second combiner to settle less than this share of them.
const LEAST_SETTLED: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub(super) struct Shortcut {
    /// What the combiner reads, by their places among the members that need no encoder.
    pub members: Vec<usize>,
    pub combiner: Combiner,
    least_confidence: f32,
    /// The share of held-out rows that were as sure as that.
    pub share: f32,
    /// The view whose vocabulary must have every word of a row.
    pub words: String,
}

impl Shortcut {
    /// Nothing where the held-out rows would lose by it. Otherwise their `probabilities` become
    /// what they would be with it.
    pub fn fit(
        task: &Task,
        views: &[View],
        kept: &[&HeldOutScores],
        probabilities: &mut [f32],
    ) -> Option<Self> {
        let cheap = Vec::from_iter(
            kept.iter()
                .copied()
                .filter(|held| held.encoder_slope.is_none()),
        );
        let words = views
            .iter()
            .find(|view| view.counted() == Some(Counted::Words))?;
        let (rows, classes) = (task.held_out.len(), task.classes());
        if task.multi_label || rows < LEAST_ROWS || cheap.is_empty() || cheap.len() == kept.len() {
            return None;
        }
        let (combiner, members) = HeldOut::new(task, &cheap).choose();
        let quick = combiner.out_of_fold(
            task,
            &Vec::from_iter(members.iter().map(|&member| cheap[member])),
        );
        let confidence = |row: usize| confidence(&quick[row * classes..][..classes]);
        // Whether the row is wrong, and its loss.
        let faults = |all: &[f32], row: usize| {
            let (own, truth) = (
                &all[row * classes..][..classes],
                task.labels[task.held_out[row] as usize][0] as usize,
            );
            (
                i64::from(most_likely(own) != truth),
                quire_metrics::log_loss(own[truth]),
            )
        };
        let allowed = MOST_LOSS
            * (0..rows)
                .map(|row| faults(probabilities, row).1)
                .sum::<f64>();
        let mut surest = Vec::from_iter(0..rows);
        surest.sort_by(|&a, &b| confidence(b).total_cmp(&confidence(a)));
        let (mut mistakes, mut loss, mut passed, mut settled) = (0, 0.0, 0, 0);
        for equals in surest.chunk_by(|&a, &b| confidence(a) == confidence(b)) {
            for &row in equals {
                let (with, without) = (faults(&quick, row), faults(probabilities, row));
                (mistakes, loss) = (mistakes + with.0 - without.0, loss + with.1 - without.1);
            }
            passed += equals.len();
            if mistakes <= 0 && loss <= allowed {
                settled = passed;
            }
        }
        if (settled as f64) < LEAST_SETTLED * rows as f64 {
            return None;
        }
        for &row in &surest[..settled] {
            probabilities[row * classes..][..classes]
                .copy_from_slice(&quick[row * classes..][..classes]);
        }
        Some(Self {
            members,
            combiner,
            least_confidence: confidence(surest[settled - 1]),
            share: settled as f32 / rows as f32,
            words: words.name().to_owned(),
        })
    }

    /// The n-grams can be sure of a text that they do not understand, so one with a new word is
    /// always encoded.
    pub fn settles(
        &self,
        probabilities: &[f32],
        words: &View,
        documents: &Documents,
        row: usize,
    ) -> bool {
        let is_familiar = || {
            let text = documents.text(words.source()).ok().zip(words.terms());
            text.is_some_and(|(texts, terms)| terms.vocabulary.knows_every_word(texts[row]))
        };
        confidence(probabilities) >= self.least_confidence && is_familiar()
    }
}

fn confidence(probabilities: &[f32]) -> f32 {
    probabilities[most_likely(probabilities)]
}
