//! Ridge regression with a Gaussian kernel, onto 1 for a row's classes and 0 for the others.
//!
//! The exact solution costs the cube of the rows. So past a few thousand, each new row gets a
//! regression of its own on its nearest rows (Bottou and Vapnik 1992), which scores nearly as well.

use std::sync::Arc;

use quire_core::{Result, Shape, Tensor};
use quire_features::View;
use quire_numerics::{dot, exp, solve_positive, vectorized};
use serde::{Deserialize, Serialize};

use super::reference::Reference;
use super::situation::{Effort, Offer, Situation};
use crate::stack::evidence::Scores;
use crate::stack::learner::{Learned, Learner};
use crate::stack::member::Member;
use crate::stack::rows::Rows;
use crate::stack::task::Task;

const MOST_EXACT: usize = 2500;
const NEAREST: usize = 40;
const RIDGE: f32 = 0.2;

struct KernelRidge;

#[derive(Serialize, Deserialize)]
pub(crate) struct FittedKernelRidge {
    reference: Reference,
    /// For each class, each row's weight. Empty where each row gets its own regression.
    weights: Tensor<f32>,
}

pub(super) fn offers(situation: &Situation) -> Vec<Offer> {
    let offer = || (Effort::Fast, Arc::new(KernelRidge) as _);
    Vec::from_iter((situation.view.shape() == Shape::Dense).then(offer))
}

/// e^(−|a − b|²) for rows of unit length, from their cosines.
fn to_kernel(cosines: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            for cosine in cosines {
                *cosine = exp(2.0 * (*cosine - 1.0));
            }
        },
    );
}

/// Solves (kernel + ridge) x = b among `rows`, for each row `b` of `sides`.
fn solve(reference: &Reference, rows: impl ExactSizeIterator<Item = usize>, sides: &mut [f32]) {
    let (count, mut kernel) = (rows.len(), reference.gram(rows));
    to_kernel(&mut kernel);
    kernel
        .iter_mut()
        .step_by(count + 1)
        .for_each(|own| *own += RIDGE);
    if solve_positive(&kernel, count, sides).is_none() {
        // Only numbers that are not finite get here, and the stack refuses their scores.
        sides.fill(f32::NAN);
    }
}

impl Learner for KernelRidge {
    fn name(&self) -> String {
        "kernel ridge".into()
    }

    fn scores(&self) -> Scores {
        Scores::Margins
    }

    fn usual_slope(&self) -> f32 {
        3.0
    }

    fn learn(&self, rows: &Rows, _: &View, task: &Task) -> Result<Learned> {
        // The folds must be fitted as the whole is.
        let classes = if rows.len() <= MOST_EXACT {
            task.classes()
        } else {
            0
        };
        Learned::cross_fit(rows, task, |rows, labels| {
            let reference = Reference::new(rows.dense(), labels);
            let mut weights = vec![0.0; classes * reference.len()];
            if classes > 0 {
                for (row, classes) in labels.iter().enumerate() {
                    classes
                        .iter()
                        .for_each(|&class| weights[class as usize * labels.len() + row] = 1.0);
                }
                solve(&reference, 0..labels.len(), &mut weights);
            }
            Ok(FittedKernelRidge {
                weights: Tensor::new([classes, reference.len()], weights),
                reference,
            })
        })
    }
}

impl FittedKernelRidge {
    fn score_locally(&self, cosines: &[f32], scores: &mut [f32]) {
        let nearest = greatest(cosines);
        let mut shares = Vec::from_iter(nearest.iter().map(|&row| cosines[row]));
        to_kernel(&mut shares);
        solve(&self.reference, nearest.iter().copied(), &mut shares);
        for (row, share) in nearest.into_iter().zip(shares) {
            self.reference
                .classes_of(row)
                .iter()
                .for_each(|&class| scores[class as usize] += share);
        }
    }
}

/// The places of the [`NEAREST`] greatest values. Of equal ones, the first.
fn greatest(values: &[f32]) -> Vec<usize> {
    let (mut found, mut bar) = (Vec::with_capacity(4 * NEAREST), f32::MIN);
    let trim = |found: &mut Vec<usize>| {
        found.sort_unstable_by(|&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
        found.truncate(NEAREST);
    };
    for (place, &value) in values.iter().enumerate() {
        if value > bar || found.is_empty() {
            found.push(place);
            if found.len() == 2 * NEAREST {
                trim(&mut found);
                bar = values[found[NEAREST - 1]];
            }
        }
    }
    trim(&mut found);
    found
}

impl Member for FittedKernelRidge {
    const KIND: &str = "kernel ridge";

    fn score(&self, rows: &Rows, scores: &mut [f32]) {
        self.reference
            .compare(rows.dense(), scores, |cosines, scores| {
                if self.weights.is_empty() {
                    self.score_locally(cosines, scores);
                } else {
                    to_kernel(cosines);
                    for (score, weights) in scores.iter_mut().zip(self.weights.rows()) {
                        *score = vectorized(
                            #[inline(always)]
                            || dot(cosines, weights),
                        );
                    }
                }
                scores
                    .iter_mut()
                    .for_each(|score| *score = 2.0 * *score - 1.0);
            });
    }

    fn parameters(&self) -> usize {
        self.reference.len() * self.reference.width() + self.weights.len()
    }
}
