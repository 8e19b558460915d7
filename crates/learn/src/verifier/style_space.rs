//! A space in which texts by one person point the same way, whoever that is.
//!
//! From the counts of the commonest n-grams, it takes out what length explains, stretches the
//! columns that vary more between authors than within them, and damps the directions in which one
//! author varies most (a soft form of within-class covariance normalisation: Hatch, Kajarekar and
//! Stolcke 2006).

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};
use quire_core::{SparseRow, Tensor};
use quire_numerics::Matrix;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// The commonest n-grams of each view. Rarer ones say more of the topic than of the writer.
pub(super) const VIEW_COLUMNS: usize = 2000;
/// A polynomial in the log of the length, of this many terms, is taken out of every column.
const LENGTH_TERMS: usize = 3;
const DAMPED_DIRECTIONS: usize = 32;
/// A direction with this share of the variance within authors is damped by √2.
const DAMPED_SHARE: f32 = 0.02;

#[derive(Serialize, Deserialize)]
pub(super) struct StyleSpace {
    /// The mean and spread of the log length.
    length: [f32; 2],
    /// One row for each length term.
    trends: Tensor<f32>,
    scales: Tensor<f32>,
    /// One row for each; the damping is the square of its length.
    directions: Tensor<f32>,
}

/// One text's views side by side: fourth roots of the counts, each view at unit length.
pub(super) fn weigh<'a>(views: impl Iterator<Item = SparseRow<'a>>, weighed: &mut [f32]) {
    for (row, weighed) in views.zip(weighed.chunks_mut(VIEW_COLUMNS)) {
        let row = row.within(VIEW_COLUMNS);
        let scale = row
            .values
            .iter()
            .map(|count| count.sqrt())
            .sum::<f32>()
            .max(1.0)
            .sqrt()
            .recip();
        row.entries()
            .for_each(|(column, count)| weighed[column] = count.sqrt().sqrt() * scale);
    }
}

/// Held within the range of the training texts, outside which a trend means nothing.
pub(super) fn log_length(characters: usize, [shortest, longest]: [usize; 2]) -> f32 {
    (characters.clamp(shortest, longest) as f32 + 5.0).ln()
}

impl StyleSpace {
    /// Every author counts the same. Each is a range of the rows.
    pub fn fit(
        mut rows: Array2<f32>,
        log_lengths: &[f32],
        authors: &[std::ops::Range<usize>],
        seed: u64,
    ) -> Self {
        let weight = |author: &std::ops::Range<usize>| {
            std::iter::repeat_n(1.0 / (author.len() * authors.len()) as f32, author.len())
        };
        let weights: Array1<f32> = authors.iter().flat_map(weight).collect();
        let mean = weights.dot(&ArrayView1::from(log_lengths));
        let length = [
            mean,
            weights
                .dot(&(&ArrayView1::from(log_lengths) - mean).pow2())
                .sqrt()
                .max(0.1),
        ];

        let terms = length_terms(length, log_lengths);
        let weighted = &terms * &weights.view().insert_axis(Axis(1));
        let inverse = crate::logit::invert(
            &(weighted.t().dot(&terms).mapv(f64::from) + Array2::<f64>::eye(LENGTH_TERMS) * 1e-4),
        );
        let trends = inverse
            .mapv(|entry| entry as f32)
            .dot(&product(weighted.t(), rows.view()));
        subtract_product(&mut rows, terms.view(), trends.view());

        let (mut between, mut within) = (
            Array1::<f32>::zeros(rows.ncols()),
            Array1::<f32>::zeros(rows.ncols()),
        );
        for author in authors {
            let mut own = rows.slice_axis_mut(Axis(0), author.clone().into());
            let (centre, root_weight) = (
                own.sum_axis(Axis(0)) / author.len() as f32,
                weights[author.start].sqrt(),
            );
            for row in own.rows_mut() {
                Zip::from(row)
                    .and(&centre)
                    .and(&mut within)
                    .for_each(|value, centre, within| {
                        *value = (*value - centre) * root_weight;
                        *within += *value * *value;
                    });
            }
            between += &(centre.pow2() / authors.len() as f32);
        }
        let floor = 0.1 * within.mean().unwrap_or(0.0) + 1e-12;
        let ratios = between / (&within + floor);
        let scales = ((&ratios + 0.5 * ratios.mean().unwrap_or(0.0)) / (&within + floor)).sqrt();
        rows *= &scales;

        let total = scales.pow2().dot(&within).max(f32::MIN_POSITIVE);
        let (variances, mut directions) = leading_directions(&rows, seed);
        for (variance, mut direction) in variances.into_iter().zip(directions.rows_mut()) {
            direction *= (1.0 - (1.0 + variance / total / DAMPED_SHARE).sqrt().recip()).sqrt();
        }
        let [trends, directions] = [trends, directions]
            .map(|matrix| Tensor::new(matrix.shape(), matrix.iter().copied().collect()));
        Self {
            length,
            trends,
            scales: scales.to_vec().into(),
            directions,
        }
    }

    /// The places of weighed rows. They are not of unit length: a text that says more counts for
    /// more in a sum.
    pub fn place(&self, mut rows: Array2<f32>, log_lengths: &[f32]) -> Array2<f32> {
        let [trends, directions] = [&self.trends, &self.directions].map(|values| {
            ArrayView2::from_shape((values.shape()[0], values.columns()), values)
                .expect("the rows are whole")
        });
        subtract_product(
            &mut rows,
            length_terms(self.length, log_lengths).view(),
            trends,
        );
        rows *= &ArrayView1::from(&*self.scales);
        let along = product(rows.view(), directions.t());
        subtract_product(&mut rows, along.view(), directions);
        rows
    }
}

fn length_terms([mean, spread]: [f32; 2], log_lengths: &[f32]) -> Array2<f32> {
    Array2::from_shape_fn((log_lengths.len(), LENGTH_TERMS), |(row, power)| {
        ((log_lengths[row] - mean) / spread)
            .clamp(-2.5, 2.5)
            .powi(power as i32)
    })
}

/// ndarray's own product is several times slower.
fn product(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    fn matrix(view: ArrayView2<'_, f32>) -> Matrix<'_> {
        let (rows, columns) = view.dim();
        let values = view
            .to_slice_memory_order()
            .expect("the matrices are whole");
        if view.is_standard_layout() {
            Matrix::new(values, rows, columns)
        } else {
            Matrix::new(values, columns, rows).t()
        }
    }
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    if !a.is_empty() && !b.is_empty() {
        quire_numerics::multiply(
            matrix(a),
            matrix(b),
            out.as_slice_mut().expect("a fresh matrix is whole"),
            b.ncols(),
        );
    }
    out
}

/// In bands that stay in the cache.
fn subtract_product(rows: &mut Array2<f32>, a: ArrayView2<f32>, b: ArrayView2<f32>) {
    let a = a.as_standard_layout();
    for (mut rows, a) in rows
        .axis_chunks_iter_mut(Axis(0), 32)
        .zip(a.axis_chunks_iter(Axis(0), 32))
    {
        rows -= &product(a, b);
    }
}

/// About the largest squared singular values of `rows`, with their unit directions, by two steps of
/// subspace iteration.
fn leading_directions(rows: &Array2<f32>, seed: u64) -> (Vec<f32>, Array2<f32>) {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut directions = Array2::from_shape_simple_fn((DAMPED_DIRECTIONS, rows.ncols()), || {
        random.random::<f32>() - 0.5
    });
    let mut variances = Vec::new();
    for _ in 0..2 {
        let basis = orthonormal(product(directions.view(), rows.t())).1;
        (variances, directions) = orthonormal(product(basis.view(), rows.view()));
    }
    (variances, directions)
}

/// The squared singular values of a few rows, and the unit rows that go with them, less any lost in
/// rounding.
fn orthonormal(rows: Array2<f32>) -> (Vec<f32>, Array2<f32>) {
    let gram: Vec<f64> = product(rows.view(), rows.t())
        .into_iter()
        .map(f64::from)
        .collect();
    let mut pairs = quire_numerics::eigen(&gram, rows.nrows()).unwrap_or_default();
    let least = pairs.first().map_or(0.0, |largest| largest.0 * 1e-5);
    pairs.retain(|pair| pair.0 > least.max(1e-20));
    let rotation = Array2::from_shape_fn((pairs.len(), rows.nrows()), |(kept, row)| {
        (pairs[kept].1[row] / pairs[kept].0.sqrt()) as f32
    });
    (
        pairs.iter().map(|pair| pair.0 as f32).collect(),
        product(rotation.view(), rows.view()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leading_directions_of_a_diagonal_are_its_axes() {
        let rows =
            Array2::from_shape_fn(
                (5, 40),
                |(row, column)| if row == column { (5 - row) as f32 } else { 0.0 },
            );
        let (variances, directions) = leading_directions(&rows, 0);
        assert_eq!(variances.len(), 5);
        for (axis, variance) in variances.into_iter().enumerate() {
            assert!(
                (variance.sqrt() - (5 - axis) as f32).abs() < 1e-3
                    && directions[(axis, axis)].abs() > 0.999
            );
        }
    }
}
