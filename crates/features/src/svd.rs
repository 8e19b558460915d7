//! Randomised truncated SVD of a sparse matrix (Halko, Martinsson and Tropp 2011).
//!
//! The basis lives on the side of the rows, and each power step applies X Xᵀ one feature at a time.
//! So the tall matrix Xᵀ Q is never stored or orthogonalised, which is most of the usual cost.

use quire_core::{Context, Error, Result, SparseRow};
use quire_numerics::{LANES, Lanes, Matrix, multiply, vectorized};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::projection::Projection;

const OVERSAMPLING: usize = 16;
const POWER_STEPS: usize = 4;
/// The columns of the basis that one thread carries through the matrix at a time.
const STRIP: usize = 2 * LANES;
/// A direction with less than this share of the largest's squared length is rounding error.
const NOISE: f64 = 1e-6;
const PIECE_ROWS: usize = 1024;

/// The matrix feature by feature.
struct Columns {
    starts: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

/// Rows of `width`, a multiple of `STRIP`.
struct Basis {
    values: Vec<f32>,
    width: usize,
}

/// The projection onto at most `wanted` dimensions, and the share of the rows' variance that it
/// keeps.
pub(crate) fn fit(
    rows: &[SparseRow],
    features: usize,
    wanted: usize,
    seed: u64,
    context: &Context,
) -> Result<(Projection, f64)> {
    let columns = Columns::new(rows, features);
    let width = (wanted.min(rows.len()).min(features) + OVERSAMPLING).next_multiple_of(STRIP);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut image = columns.there_and_back(&Basis {
        values: (0..rows.len() * width)
            .map(|_| random.random::<f32>() - 0.5)
            .collect(),
        width,
    });
    let mut basis = image.orthonormal()?;
    for _ in 0..POWER_STEPS {
        context.check_cancelled()?;
        image = columns.there_and_back(&basis);
        basis = image.orthonormal()?;
    }
    image = columns.there_and_back(&basis);

    // Qᵀ X Xᵀ Q = W Σ² Wᵀ, and then the right singular vectors are Xᵀ Q W Σ⁻¹.
    let (rotation, rank) = inverse_roots(&basis.inner_products(&image), width, wanted, NOISE)?;
    let (dimensions, padded) = (rank, rank.next_multiple_of(STRIP));
    let coefficients = basis.times(&rotation, padded);
    let mut matrix = vec![0.0; features * dimensions];
    matrix
        .par_chunks_mut(dimensions)
        .enumerate()
        .with_min_len(64)
        .for_each(|(feature, sums)| {
            vectorized(
                #[inline(always)]
                || {
                    for &(row, value) in columns.of(feature) {
                        sums.iter_mut()
                            .zip(&coefficients.values[row as usize * padded..])
                            .for_each(|(sum, coefficient)| *sum += coefficient * value);
                    }
                },
            );
        });

    let projected = image.times(&rotation, padded);
    let kept: f64 = (0..dimensions)
        .into_par_iter()
        .map(|column| {
            scatter(
                projected.values[column..].iter().step_by(padded).copied(),
                rows.len(),
            )
        })
        .collect::<Vec<_>>()
        .iter()
        .sum();
    let total: f64 = (0..features)
        .map(|feature| scatter(columns.of(feature).iter().map(|entry| entry.1), rows.len()))
        .sum();
    Ok((
        Projection::new(dimensions, matrix),
        if total > 0.0 {
            (kept / total).min(1.0)
        } else {
            1.0
        },
    ))
}

/// The sum of squares about the mean, of a column whose other entries are zero.
fn scatter(values: impl Iterator<Item = f32>, rows: usize) -> f64 {
    let (sum, squares) = values
        .map(f64::from)
        .fold((0.0, 0.0), |(sum, squares), value| {
            (sum + value, squares + value * value)
        });
    squares - sum * sum / rows as f64
}

/// The leading eigenvectors over the roots of their eigenvalues, as the columns of a square matrix
/// whose other columns are zero, and how many there are.
fn inverse_roots(
    symmetric: &[f64],
    size: usize,
    most: usize,
    noise: f64,
) -> Result<(Vec<f32>, usize)> {
    let pairs = quire_numerics::eigen(symmetric, size).filter(|pairs| pairs[0].0 > 0.0);
    let pairs =
        pairs.ok_or_else(|| Error::data("the training rows have no features to decompose"))?;
    let rank = pairs
        .iter()
        .take(most)
        .take_while(|pair| pair.0 > noise * pairs[0].0)
        .count();
    let mut matrix = vec![0.0; size * size];
    for (column, (value, vector)) in pairs[..rank].iter().enumerate() {
        vector
            .iter()
            .enumerate()
            .for_each(|(row, entry)| matrix[row * size + column] = (entry / value.sqrt()) as f32);
    }
    Ok((matrix, rank))
}

impl Columns {
    fn new(rows: &[SparseRow], features: usize) -> Self {
        let mut starts = vec![0; features + 1];
        rows.iter()
            .flat_map(|row| row.indices)
            .for_each(|&feature| starts[feature as usize] += 1);
        let total = starts
            .iter_mut()
            .fold(0, |total, start| total + std::mem::replace(start, total));
        let (mut next, mut entries) = (starts.clone(), vec![(0, 0.0); total]);
        for (number, row) in (0..).zip(rows) {
            for (feature, value) in row.entries() {
                entries[next[feature]] = (number, value);
                next[feature] += 1;
            }
        }
        Self { starts, entries }
    }

    #[inline(always)]
    fn of(&self, feature: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[feature]..self.starts[feature + 1]]
    }

    /// X Xᵀ Q.
    fn there_and_back(&self, basis: &Basis) -> Basis {
        let strip = |first: usize| {
            let pair = |row: &[f32]| {
                [0, LANES].map(|offset| Lanes::from_fn(|lane| row[first + offset + lane]))
            };
            let source: Vec<[Lanes; 2]> = basis.values.chunks(basis.width).map(pair).collect();
            let mut image = vec![[Lanes::ZERO; 2]; source.len()];
            vectorized(
                #[inline(always)]
                || {
                    for feature in 0..self.starts.len() - 1 {
                        let (mut left, mut right) = (Lanes::ZERO, Lanes::ZERO);
                        for &(row, value) in self.of(feature) {
                            left += source[row as usize][0] * value;
                            right += source[row as usize][1] * value;
                        }
                        for &(row, value) in self.of(feature) {
                            image[row as usize][0] += left * value;
                            image[row as usize][1] += right * value;
                        }
                    }
                },
            );
            image
        };
        let strips: Vec<_> = (0..basis.width / STRIP)
            .into_par_iter()
            .map(|number| strip(number * STRIP))
            .collect();
        let mut values = vec![0.0; basis.values.len()];
        values
            .par_chunks_mut(basis.width)
            .enumerate()
            .for_each(|(row, values)| {
                values
                    .chunks_mut(STRIP)
                    .zip(&strips)
                    .for_each(|(values, strip)| {
                        values.copy_from_slice(bytemuck::cast_slice(&strip[row]))
                    });
            });
        Basis {
            values,
            width: basis.width,
        }
    }
}

impl Basis {
    /// Selfᵀ other.
    fn inner_products(&self, other: &Self) -> Vec<f64> {
        let width = self.width;
        let piece = |(a, b): (&[f32], &[f32])| {
            let mut products = vec![0.0; width * width];
            multiply(
                Matrix::new(a, a.len() / width, width).t(),
                Matrix::new(b, b.len() / width, width),
                &mut products,
                width,
            );
            products
        };
        // At most 64 partial sums, however many rows there are.
        let length = PIECE_ROWS.max((self.values.len() / width).div_ceil(64)) * width;
        let pieces: Vec<Vec<f32>> = self
            .values
            .par_chunks(length)
            .zip(other.values.par_chunks(length))
            .map(piece)
            .collect();
        (0..width * width)
            .map(|place| pieces.iter().map(|piece| f64::from(piece[place])).sum())
            .collect()
    }

    /// Self times the first `columns` columns of a square matrix.
    fn times(&self, square: &[f32], columns: usize) -> Self {
        let mut values = vec![0.0; self.values.len() / self.width * columns];
        values
            .par_chunks_mut(PIECE_ROWS * columns)
            .zip(self.values.par_chunks(PIECE_ROWS * self.width))
            .for_each(|(out, rows)| {
                multiply(
                    Matrix::new(rows, rows.len() / self.width, self.width),
                    Matrix::strided(square, self.width, columns, self.width),
                    out,
                    columns,
                );
            });
        Self {
            values,
            width: columns,
        }
    }

    /// An orthonormal basis of the columns' span. Scaling them to unit length first keeps weak
    /// directions above the rounding error of strong ones.
    fn orthonormal(&self) -> Result<Self> {
        let (width, mut products) = (self.width, self.inner_products(self));
        let scales: Vec<f64> = (0..width)
            .map(|column| products[column * width + column])
            .map(|square| {
                if square > 0.0 {
                    square.sqrt().recip()
                } else {
                    0.0
                }
            })
            .collect();
        products
            .iter_mut()
            .enumerate()
            .for_each(|(place, product)| *product *= scales[place / width] * scales[place % width]);
        let (mut whitening, _) = inverse_roots(&products, width, width, NOISE / 10.0)?;
        whitening
            .iter_mut()
            .enumerate()
            .for_each(|(place, entry)| *entry *= scales[place / width] as f32);
        Ok(self.times(&whitening, width))
    }
}
