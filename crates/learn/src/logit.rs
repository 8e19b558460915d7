//! Ridge logistic regression over each row's candidate classes, by Newton's method.
//!
//! One weight vector scores every candidate. With one label the candidates compete through a
//! softmax (McFadden's conditional logit), which linfa's one-vector-per-class models cannot
//! express.

use linfa_linalg::cholesky::InverseC;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

const RIDGE: f64 = 3.0;
/// The ridge that keeps weights in proportion.
const TIE: f64 = 100.0;
const MAX_STEPS: usize = 40;

/// A fixed piece of the rows. Pieces are summed in order, so the result is the same on any threads.
pub(crate) struct Piece {
    /// One row for each candidate.
    pub inputs: Array2<f32>,
    /// Where each row's candidates end.
    pub ends: Vec<usize>,
    pub is_true: Vec<bool>,
    /// How many classes each candidate stands for.
    pub stands_for: Vec<f32>,
}

pub(crate) struct Solution {
    pub weights: Array1<f64>,
    /// The inverse of the curvature at `weights`.
    pub covariance: Array2<f64>,
    /// Summed over the rows, without the ridge.
    pub loss: f64,
    /// Rows whose best-scored candidate is true.
    pub right: usize,
}

struct Sums {
    loss: f64,
    right: usize,
    gradient: Array1<f64>,
    curvature: Array2<f64>,
}

/// What the weights are taken to be before the data: a normal distribution.
pub(crate) struct Prior {
    pub mean: Array1<f64>,
    pub precision: Array2<f64>,
}

impl Prior {
    /// Each weight may stray on its own.
    pub fn loose(mean: Array1<f64>) -> Self {
        Self {
            precision: Array2::eye(mean.len()) * RIDGE,
            mean,
        }
    }

    /// The weights from `first` on may grow or shrink together, but keep their proportions unless
    /// the data insist.
    pub fn in_proportion(mean: Array1<f64>, first: usize) -> Self {
        let (mut prior, tied) = (Self::loose(mean), s![first.., first..]);
        let direction = prior.mean.slice(s![first..]).insert_axis(Axis(1));
        let along = direction.dot(&direction.t()) / direction.pow2().sum().max(f64::MIN_POSITIVE);
        let across = Array2::<f64>::eye(along.nrows()) - &along;
        prior
            .precision
            .slice_mut(tied)
            .assign(&(along * RIDGE + across * TIE));
        prior
    }
}

/// Fits the inputs in `columns`, from `start`, shrinking toward `prior`.
pub(crate) fn fit(
    pieces: &[Piece],
    columns: &[usize],
    multi_label: bool,
    prior: &Prior,
    start: Array1<f64>,
) -> Solution {
    let select = |piece: &Piece| {
        Array2::from_shape_fn((piece.inputs.nrows(), columns.len()), |(row, column)| {
            piece.inputs[(row, columns[column])]
        })
    };
    let narrowed: Option<Vec<_>> = pieces
        .first()
        .filter(|piece| piece.inputs.ncols() > columns.len())
        .map(|_| pieces.par_iter().map(select).collect());
    let measure = |weights: &Array1<f64>| {
        let narrow = weights.mapv(|weight| weight as f32);
        let inputs = |index: usize| {
            narrowed
                .as_ref()
                .map_or(&pieces[index].inputs, |narrowed| &narrowed[index])
                .view()
        };
        let parts: Vec<Sums> = (0..pieces.len())
            .into_par_iter()
            .map(|index| sums(&pieces[index], inputs(index), &narrow, multi_label))
            .collect();
        let offset = weights - &prior.mean;
        let pull = prior.precision.dot(&offset);
        let penalty = pull.dot(&offset) / 2.0;
        let ridge = Sums {
            loss: 0.0,
            right: 0,
            gradient: pull,
            curvature: prior.precision.clone(),
        };
        let add = |a: Sums, b: Sums| Sums {
            loss: a.loss + b.loss,
            right: a.right + b.right,
            gradient: a.gradient + b.gradient,
            curvature: a.curvature + b.curvature,
        };
        let total = parts.into_iter().fold(ridge, add);
        (total.loss + penalty, total)
    };
    let mut weights = start;
    let (mut objective, mut at) = measure(&weights);
    let mut covariance = invert(&at.curvature);
    for _ in 0..MAX_STEPS {
        let step = covariance.dot(&at.gradient);
        if step.dot(&at.gradient) < 0.05 + 1e-5 * objective {
            break;
        }
        let attempts = (0..12)
            .map(|halvings| &weights - &step * 0.5f64.powi(halvings))
            .map(|tried| (measure(&tried), tried));
        let Some(better) = attempts
            .into_iter()
            .find(|((tried, _), _)| *tried < objective)
        else {
            break;
        };
        ((objective, at), weights) = better;
        covariance = invert(&at.curvature);
    }
    Solution {
        weights,
        covariance,
        loss: at.loss,
        right: at.right,
    }
}

/// Rounding can leave a sum of squares not quite positive, which a larger diagonal mends.
pub(crate) fn invert(matrix: &Array2<f64>) -> Array2<f64> {
    let damped = |damping: f64| {
        (matrix + Array2::from_diag(&(&matrix.diag() * damping)))
            .invc()
            .ok()
    };
    [0.0, 1e-5, 1e-3, 0.1]
        .into_iter()
        .find_map(damped)
        .unwrap_or_else(|| Array2::zeros(matrix.dim()))
}

fn sums(piece: &Piece, inputs: ArrayView2<f32>, weights: &Array1<f32>, multi_label: bool) -> Sums {
    let logits = inputs.dot(weights);
    let logits = logits.as_slice().expect("a fresh vector is contiguous");
    let (mut loss, mut right, mut start) = (0.0, 0, 0);
    let mut residuals = Array1::<f32>::zeros(logits.len());
    // The curvature is this matrix's transpose times itself.
    let mut root = inputs.to_owned();
    for &end in &piece.ends {
        let best = start + crate::probabilities::most_likely(&logits[start..end]);
        right += usize::from(piece.is_true[best]);
        let odds = |candidate: usize| {
            piece.stands_for[candidate] * (logits[candidate] - logits[best]).exp()
        };
        let total: f32 = if multi_label {
            1.0
        } else {
            (start..end).map(odds).sum()
        };
        let mut mean = Array1::<f32>::zeros(if multi_label { 0 } else { weights.len() });
        let mut spreads = Vec::with_capacity(end - start);
        for candidate in start..end {
            let (logit, truth, count) = (
                logits[candidate],
                f32::from(piece.is_true[candidate]),
                piece.stands_for[candidate],
            );
            if multi_label {
                let probability = 1.0 / (1.0 + (-logit).exp());
                loss += f64::from(
                    count * (logit.max(0.0) + (-logit.abs()).exp().ln_1p() - truth * logit),
                );
                residuals[candidate] = count * (probability - truth);
                spreads.push(count * probability * (1.0 - probability));
            } else {
                let probability = odds(candidate) / total;
                loss += f64::from(truth * (total.ln() + logits[best] - logit));
                residuals[candidate] = probability - truth;
                spreads.push(probability);
                mean.scaled_add(probability, &inputs.row(candidate));
            }
        }
        for (mut row, spread) in root
            .slice_mut(s![start..end, ..])
            .axis_iter_mut(Axis(0))
            .zip(spreads)
        {
            if !multi_label {
                row -= &mean;
            }
            // Products of tiny numbers are subnormal, and a hundred times slower.
            row *= if spread < 1e-10 { 0.0 } else { spread.sqrt() };
        }
        start = end;
    }
    let mut gradient = Array1::<f32>::zeros(weights.len());
    inputs
        .rows()
        .into_iter()
        .zip(&residuals)
        .filter(|(_, residual)| residual.abs() > 1e-10)
        .for_each(|(row, &residual)| gradient.scaled_add(residual, &row));
    Sums {
        loss,
        right,
        gradient: gradient.mapv(f64::from),
        curvature: root.t().dot(&root).mapv(f64::from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With one binary input, the best weight is the log odds, whether the candidates compete or
    /// not.
    #[test]
    fn the_weight_is_the_log_odds() {
        let rows = 8000;
        let inputs = Array2::from_shape_fn((2 * rows, 1), |(candidate, _)| {
            f32::from(candidate % 2 == 0)
        });
        let is_true = (0..rows)
            .flat_map(|row| [row % 4 != 0, row % 4 == 0])
            .collect();
        let pieces = [Piece {
            inputs,
            ends: (1..=rows).map(|row| 2 * row).collect(),
            is_true,
            stands_for: vec![1.0; 2 * rows],
        }];
        for multi_label in [false, true] {
            let solution = fit(
                &pieces,
                &[0],
                multi_label,
                &Prior::loose(Array1::zeros(1)),
                Array1::zeros(1),
            );
            assert!(
                (solution.weights[0] - 3f64.ln()).abs() < 0.02,
                "{}",
                solution.weights
            );
            assert_eq!(solution.right, 6000);
        }
    }
}
