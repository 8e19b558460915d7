//! A small logistic model over a few numbers.

use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

use crate::logit::{self, Piece};

#[derive(Serialize, Deserialize)]
pub(super) struct Regression {
    weights: Vec<f32>,
    intercept: f32,
}

impl Regression {
    /// Each example is its terms, its truth and its weight. Terms are standardised, so that the
    /// ridge is fair.
    pub fn fit<const N: usize>(examples: &[([f32; N], bool, f32)]) -> Self {
        let terms = Array2::from_shape_fn((examples.len(), N), |(row, term)| examples[row].0[term]);
        let (means, spreads) = (
            terms.sum_axis(Axis(0)) / examples.len() as f32,
            terms.std_axis(Axis(0), 0.0) + 1e-3,
        );
        let standard = |(row, term): (usize, usize)| {
            if term < N {
                (terms[(row, term)] - means[term]) / spreads[term]
            } else {
                1.0
            }
        };
        let piece = Piece {
            inputs: Array2::from_shape_fn((examples.len(), N + 1), standard),
            ends: (1..=examples.len()).collect(),
            is_true: examples.iter().map(|example| example.1).collect(),
            stands_for: examples.iter().map(|example| example.2).collect(),
        };
        let fitted = logit::fit(
            &[piece],
            &Vec::from_iter(0..=N),
            true,
            &logit::Prior::loose(Array1::zeros(N + 1)),
            Array1::zeros(N + 1),
        )
        .weights;
        let weights: Vec<f32> = (0..N)
            .map(|term| fitted[term] as f32 / spreads[term])
            .collect();
        let shift: f32 = weights
            .iter()
            .zip(&means)
            .map(|(weight, mean)| weight * mean)
            .sum();
        Self {
            weights,
            intercept: fitted[N] as f32 - shift,
        }
    }

    pub fn probability<const N: usize>(&self, terms: [f32; N]) -> f32 {
        super::verdict::probability(
            self.intercept
                + self
                    .weights
                    .iter()
                    .zip(terms)
                    .map(|(weight, term)| weight * term)
                    .sum::<f32>(),
        )
    }
}
