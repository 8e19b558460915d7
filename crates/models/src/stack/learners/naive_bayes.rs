//! Multinomial naive Bayes, without the prior, which the combiner supplies.

use featurize::View;
use tables::Row;

use super::class_counts::{self, Counts, Fits, PerFit, per_fit};
use super::{Effort, Learned, Learner, Occasion, Offer};
use crate::stack::evidence::Scores;
use crate::stack::task::Task;
use numerics::{ln, vectorized};

struct NaiveBayes {
    /// Added to every count.
    alpha: f32,
}

pub(super) fn offers(occasion: &Occasion) -> Vec<Offer> {
    if occasion.countable().is_none() || occasion.is_side_view {
        return Vec::new();
    }
    vec![
        (Effort::Normal, Box::new(NaiveBayes { alpha: 0.02 })),
        (Effort::Best, Box::new(NaiveBayes { alpha: 0.2 })),
    ]
}

impl Learner for NaiveBayes {
    fn name(&self) -> String {
        format!("naive Bayes, alpha {}", self.alpha)
    }

    fn scores(&self) -> Scores {
        Scores::Relative
    }

    /// ln p(feature | class) = ln(1 + count / α) + ln(α / (total + α × width)), and the first term is sparse.
    fn learn(&self, rows: &[Row], view: &View, task: &Task) -> Learned {
        class_counts::learn(rows, view.width, task, |Counts { features, sums: mut weights, .. }| {
            let mut totals = [0f64; size_of::<PerFit>() / 4];
            vectorized(
                #[inline(always)]
                || {
                    for counts in &mut weights {
                        totals.iter_mut().zip(*counts).for_each(|(total, count)| *total += f64::from(count));
                        *counts = per_fit(
                            #[inline(always)]
                            |fit| ln(1.0 + counts[fit] / self.alpha),
                        );
                    }
                },
            );
            let shared =
                per_fit(|fit| -(totals[fit] / f64::from(self.alpha) / view.width as f64).ln_1p() as f32);
            Fits { features, weights, shared }
        })
    }
}
