//! Logistic regression on a dense view: a softmax over the classes, or a sigmoid for each.

use std::sync::Arc;

use quire_core::Result;
use quire_features::View;
use quire_numerics::{Matrix, multiply};
use rayon::prelude::*;

use super::reference::balanced_sample;
use super::situation::{Effort, Offer, Situation};
use crate::lbfgs;
use crate::stack::evidence::Scores;
use crate::stack::learner::{Learned, Learner};
use crate::stack::rows::Rows;
use crate::stack::task::Task;
use crate::stack::weights::{ClassWeights, Weights};

/// Every step multiplies all rows by all classes. With more classes the SVM stands in, which reads
/// only the rows near each.
pub(super) const MOST_CLASSES: usize = 300;
/// A class has a few hundred weights, and gains little from more rows than these allow.
const MOST_ROWS: usize = 60_000;
const MOST_SCORES: usize = 4_000_000;
const STEPS: usize = 25;
const PIECE_ROWS: usize = 512;
/// An input that is always this stands for the intercept. Rows are of about unit length, so at 1
/// it would curve the loss far more than any other, and slow the descent.
const CONSTANT: f32 = 0.3;

struct Logistic {
    /// The cost of a mistake against the size of the weights.
    cost: f32,
    multi_label: bool,
}

pub(super) fn offers(situation: &Situation) -> Vec<Offer> {
    // The more classes there are, the fewer rows speak for each weight.
    let cost = (situation.classes as f32 / 3.0).clamp(2.0, 20.0);
    let offer = || {
        (
            Effort::Normal,
            Arc::new(Logistic {
                cost,
                multi_label: situation.multi_label,
            }) as _,
        )
    };
    let suits =
        situation.view.shape() == quire_core::Shape::Dense && situation.classes <= MOST_CLASSES;
    Vec::from_iter(suits.then(offer))
}

impl Learner for Logistic {
    fn name(&self) -> String {
        "logistic regression".into()
    }

    fn scores(&self) -> Scores {
        if self.multi_label {
            Scores::Margins
        } else {
            Scores::Relative
        }
    }

    fn usual_slope(&self) -> f32 {
        0.4
    }

    fn learn(&self, rows: &Rows, _: &View, task: &Task) -> Result<Learned> {
        Learned::cross_fit(rows, task, |rows, labels| {
            self.fit(rows.dense(), labels, task)
        })
    }
}

impl Logistic {
    fn fit(&self, rows: &[&[f32]], labels: &[&[u32]], task: &Task) -> Result<Weights> {
        let (classes, width) = (task.classes(), rows[0].len() + 1);
        let kept = balanced_sample(labels, MOST_ROWS.min(MOST_SCORES / classes));
        let inputs = Vec::from_iter(
            kept.iter()
                .flat_map(|&row| rows[row].iter().copied().chain([CONSTANT])),
        );
        let of_piece = |weights: &[f32], inputs: &[f32], kept: &[usize]| {
            let (inputs, mut logits) = (
                Matrix::new(inputs, kept.len(), width),
                vec![0.0; kept.len() * classes],
            );
            multiply(
                inputs,
                Matrix::new(weights, width, classes),
                &mut logits,
                classes,
            );
            let (mut slopes, mut gradient) = (vec![0.0; logits.len()], vec![0.0; weights.len()]);
            let rows = logits
                .chunks(classes)
                .zip(slopes.chunks_mut(classes))
                .zip(kept);
            let losses = rows.map(|((logits, slopes), &row)| {
                quire_neural::loss(logits, labels[row], self.multi_label, slopes)
            });
            let loss: f64 = losses.map(f64::from).sum();
            multiply(
                inputs.t(),
                Matrix::new(&slopes, kept.len(), classes),
                &mut gradient,
                classes,
            );
            (loss, gradient)
        };
        let weights = lbfgs::minimise(vec![0.0; width * classes], STEPS, |weights| {
            task.context.check_cancelled()?;
            let pieces = inputs
                .par_chunks(PIECE_ROWS * width)
                .zip(kept.par_chunks(PIECE_ROWS));
            let pieces: Vec<_> = pieces
                .map(|(inputs, kept)| of_piece(weights, inputs, kept))
                .collect();
            let mut loss = f64::from(quire_numerics::dot(weights, weights) / self.cost / 2.0);
            let mut gradient = Vec::from_iter(weights.iter().map(|weight| weight / self.cost));
            for (own_loss, own) in pieces {
                loss += own_loss;
                gradient
                    .iter_mut()
                    .zip(own)
                    .for_each(|(sum, term)| *sum += term);
            }
            Ok((loss, gradient))
        })?;
        let of_class = |class: usize| {
            let mut own = Vec::from_iter(weights[class..].iter().step_by(classes).copied());
            ClassWeights {
                intercept: CONSTANT * own.pop().unwrap_or_default(),
                features: Vec::from_iter(0..own.len() as u32),
                weights: own,
                shared: 0.0,
            }
        };
        Ok(Weights::new(&Vec::from_iter((0..classes).map(of_class))))
    }
}
