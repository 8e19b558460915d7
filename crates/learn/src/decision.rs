//! From probabilities to labels.

use quire_core::Tensor;
use quire_metrics::{Outcome, Tally};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::probabilities::most_likely;

/// No threshold that is tried lies below this.
const LEAST_THRESHOLD: f32 = 0.02;
/// A class with this many training rows gets half of the discount that the rarest get.
const RARE_ROWS: f32 = 10.0;
/// How much macro-F1 counts beside micro-F1 in choosing thresholds.
const MACRO_SHARE: f64 = 0.25;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecisionRule {
    MostLikely,
    /// Every class whose probability reaches its threshold.
    Thresholds {
        thresholds: Tensor<f32>,
        at_least_one: bool,
    },
}

impl DecisionRule {
    /// Chooses thresholds on held-out rows. A threshold for each class would overfit the rare ones,
    /// so there are two numbers: a level, and how far it falls with rarity.
    pub fn choose(
        multi_label: bool,
        probabilities: &[f32],
        truth: &[&[u32]],
        rows_per_class: &[u64],
    ) -> Self {
        if !multi_label {
            return Self::MostLikely;
        }
        let classes = rows_per_class.len();
        let at_least_one =
            100 * truth.iter().filter(|labels| labels.is_empty()).count() <= truth.len();
        let rule = |level: f32, discount: f32| {
            let thresholds = rows_per_class
                .iter()
                .map(|&rows| level * (1.0 - discount / (1.0 + rows as f32 / RARE_ROWS)));
            Self::Thresholds {
                thresholds: thresholds.collect(),
                at_least_one,
            }
        };
        let in_reach = |row: &[f32]| {
            let best = most_likely(row);
            (0..classes)
                .filter(|&class| row[class] >= LEAST_THRESHOLD || class == best)
                .map(|class| (class, row[class]))
                .collect()
        };
        let rows: Vec<Vec<(usize, f32)>> =
            probabilities.par_chunks(classes).map(in_reach).collect();
        let merit = |rule: &Self| {
            let mut tally = Tally::new(classes);
            for (row, truth) in rows.iter().zip(truth) {
                tally.add(&Outcome {
                    truth,
                    predicted: &rule.among(row.iter().copied()),
                    loss: 0.0,
                });
            }
            let scores = tally.scores();
            scores.micro.f1 + MACRO_SHARE * scores.macro_.f1
        };
        let levels = [0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3, 0.25, 0.2, 0.15];
        let rules: Vec<Self> = [0.0, 0.3, 0.6, 0.8]
            .into_iter()
            .flat_map(|discount| levels.map(|level| rule(level, discount)))
            .collect();
        let merits: Vec<f32> = rules.par_iter().map(|rule| merit(rule) as f32).collect();
        rules
            .into_iter()
            .nth(most_likely(&merits))
            .expect("there are rules")
    }

    pub fn is_multi_label(&self) -> bool {
        matches!(self, Self::Thresholds { .. })
    }

    /// A row's classes, rising.
    pub fn classes(&self, probabilities: &[f32]) -> Vec<u32> {
        self.among(probabilities.iter().copied().enumerate())
    }

    fn among(&self, candidates: impl Iterator<Item = (usize, f32)> + Clone) -> Vec<u32> {
        let best = || {
            Vec::from_iter(
                candidates
                    .clone()
                    .reduce(|best, next| if next.1 > best.1 { next } else { best })
                    .map(|best| best.0 as u32),
            )
        };
        let Self::Thresholds {
            thresholds,
            at_least_one,
        } = self
        else {
            return best();
        };
        let chosen: Vec<u32> = candidates
            .clone()
            .filter(|&(class, probability)| probability >= thresholds[class])
            .map(|found| found.0 as u32)
            .collect();
        if chosen.is_empty() && *at_least_one {
            best()
        } else {
            chosen
        }
    }
}
