//! Multinomial naive Bayes, without the prior, which the combiner supplies.

use std::sync::Arc;

use quire_core::Result;
use quire_features::View;
use quire_numerics::{ln, vectorized};

use super::class_counts::{self, Counts, Fits, PerFit, per_fit};
use super::situation::{Effort, Offer, Situation};
use crate::stack::evidence::Scores;
use crate::stack::learner::{Learned, Learner};
use crate::stack::rows::Rows;
use crate::stack::task::Task;

struct NaiveBayes {
    /// Added to every count.
    alpha: f32,
}

pub(super) fn offers(situation: &Situation) -> Vec<Offer> {
    if situation.countable().is_none() || situation.is_side_view {
        return Vec::new();
    }
    vec![
        (Effort::Normal, Arc::new(NaiveBayes { alpha: 0.02 })),
        (Effort::Best, Arc::new(NaiveBayes { alpha: 0.2 })),
    ]
}

impl Learner for NaiveBayes {
    fn name(&self) -> String {
        format!("naive Bayes, alpha {}", self.alpha)
    }

    fn scores(&self) -> Scores {
        Scores::Relative
    }

    /// ln p(feature | class) = ln(1 + count / α) + ln(α / (total + α × width)), and the first term
    /// is sparse.
    fn learn(&self, rows: &Rows, view: &View, task: &Task) -> Result<Learned> {
        let rows = rows.sparse();
        class_counts::learn(
            rows,
            view.width(),
            task,
            |Counts {
                 features,
                 sums: mut weights,
                 ..
             }| {
                let mut totals = [0f64; size_of::<PerFit>() / 4];
                vectorized(
                    #[inline(always)]
                    || {
                        for counts in &mut weights {
                            totals
                                .iter_mut()
                                .zip(*counts)
                                .for_each(|(total, count)| *total += f64::from(count));
                            *counts = per_fit(
                                #[inline(always)]
                                |fit| ln(1.0 + counts[fit] / self.alpha),
                            );
                        }
                    },
                );
                let shared = per_fit(|fit| {
                    -(totals[fit] / f64::from(self.alpha) / view.width() as f64).ln_1p() as f32
                });
                Fits {
                    features,
                    weights,
                    shared,
                }
            },
        )
    }
}
