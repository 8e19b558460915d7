//! How a view's values are weighed before a learner sees them.

use quire_core::{SparseRow, Tensor};
use quire_features::{Terms, View, sublinear};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::rows::{Rows, Vector};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Weighting {
    AsGiven,
    /// Sublinear TF-IDF of n-gram counts, at unit length.
    TfIdf,
    /// (value - centre) × scale, for features that are not known to lie near the unit sphere.
    Scaled {
        centre: Tensor<f32>,
        scale: f32,
    },
    /// The same with a scale for each column, for the caller's own columns in unlike units.
    Standardised {
        centre: Tensor<f32>,
        scales: Tensor<f32>,
    },
}

/// Columns whose spreads differ by more than this are in unlike units. An embedding's do not.
const UNLIKE_SPREAD: f64 = 30.0;

impl Weighting {
    /// The weighting that brings these rows to about unit length.
    pub fn fit(view: &View, rows: &Rows) -> Self {
        match rows {
            Rows::Sparse(_) if view.terms().is_some() => Self::TfIdf,
            Rows::Sparse(rows) => Self::scaled(view, rows, 0),
            Rows::Dense(rows) => Self::scaled(view, rows, view.width()),
            Rows::Sequence(_) => Self::AsGiven,
        }
    }

    /// Centres the first `centred` columns. Sparse rows that are near unit length already are left
    /// as they are.
    fn scaled<V: Vector>(view: &View, rows: &[V], centred: usize) -> Self {
        let mut centre = vec![0f64; centred];
        for row in rows {
            centre
                .iter_mut()
                .zip(row.values())
                .for_each(|(sum, &value)| *sum += f64::from(value) / rows.len() as f64);
        }
        if !view.reads_text()
            && let Some(standardised) = Self::standardised(rows, &centre, view.width())
        {
            return standardised;
        }
        let sample = rows.iter().step_by(rows.len().div_ceil(5000).max(1));
        let square = |row: &V| {
            row.entries()
                .map(|(column, value)| {
                    (f64::from(value) - centre.get(column).unwrap_or(&0.0)).powi(2)
                })
                .sum::<f64>()
        };
        let mean_square = sample.clone().map(square).sum::<f64>() / sample.count() as f64;
        if centred == 0 && (0.5..1.5).contains(&mean_square) || mean_square == 0.0 {
            return Self::AsGiven;
        }
        Self::Scaled {
            centre: centre.into_iter().map(|mean| mean as f32).collect(),
            scale: mean_square.sqrt().recip() as f32,
        }
    }

    /// Nothing where the columns' spreads are alike. A sparse column's is that of the values it
    /// has.
    fn standardised<V: Vector>(rows: &[V], centre: &[f64], width: usize) -> Option<Self> {
        let mut squares = vec![(0f64, 0usize); width];
        for (column, value) in rows.iter().flat_map(|row| row.entries()) {
            squares[column].0 += (f64::from(value) - centre.get(column).unwrap_or(&0.0)).powi(2);
            squares[column].1 += 1;
        }
        // A constant column's spread is rounding error.
        let spread = |(column, &(sum, count)): (usize, &(f64, usize))| {
            Some((sum / count as f64).sqrt())
                .filter(|&spread| spread > 1e-9 * centre.get(column).unwrap_or(&0.0).abs())
        };
        let spreads = Vec::from_iter(squares.iter().enumerate().map(spread));
        let varying = || spreads.iter().flatten().copied();
        let entries: usize = squares
            .iter()
            .zip(&spreads)
            .filter(|(_, spread)| spread.is_some())
            .map(|(sums, _)| sums.1)
            .sum();
        let length = (entries as f64 / rows.len() as f64).sqrt();
        (varying().reduce(f64::max)? > UNLIKE_SPREAD * varying().reduce(f64::min)?).then(|| {
            Self::Standardised {
                centre: centre.iter().map(|&mean| mean as f32).collect(),
                scales: spreads
                    .iter()
                    .map(|spread| spread.map_or(0.0, |spread| (spread * length).recip() as f32))
                    .collect(),
            }
        })
    }

    /// The rows weighed, with their values in `store`.
    pub fn apply<'a>(
        &self,
        view: &View,
        rows: &Rows<'a>,
        store: &'a mut Vec<f32>,
        on_all_threads: bool,
    ) -> Rows<'a> {
        match (self, rows, view.terms()) {
            (Self::TfIdf, Rows::Sparse(rows), Some(terms)) => {
                Rows::Sparse(weigh_each(rows, store, on_all_threads, |row, buffer| {
                    tf_idf(terms, row, buffer)
                }))
            }
            (Self::Scaled { centre, scale }, ..) => {
                shifted(rows, centre, |_| *scale, store, on_all_threads)
            }
            (Self::Standardised { centre, scales }, ..) => {
                shifted(rows, centre, |column| scales[column], store, on_all_threads)
            }
            _ => rows.clone(),
        }
    }
}

/// Gives `weigh` each row, with a piece of `store` that is as long.
fn weigh_each<'a, V: Vector>(
    rows: &[V],
    store: &'a mut Vec<f32>,
    on_all_threads: bool,
    weigh: impl Fn(V, &'a mut [f32]) -> V + Sync,
) -> Vec<V> {
    *store = vec![0.0; rows.iter().map(|row| row.values().len()).sum()];
    let mut rest = store.as_mut_slice();
    let buffers: Vec<&mut [f32]> = rows
        .iter()
        .map(|row| rest.split_off_mut(..row.values().len()).unwrap_or_default())
        .collect();
    let weigh = |(&row, buffer): (&V, &'a mut [f32])| weigh(row, buffer);
    if on_all_threads {
        rows.par_iter().zip(buffers).map(weigh).collect()
    } else {
        rows.iter().zip(buffers).map(weigh).collect()
    }
}

fn shifted<'a>(
    rows: &Rows<'a>,
    centre: &[f32],
    scale: impl Fn(usize) -> f32 + Sync,
    store: &'a mut Vec<f32>,
    on_all_threads: bool,
) -> Rows<'a> {
    match rows {
        Rows::Sparse(rows) => {
            Rows::Sparse(weigh_each(rows, store, on_all_threads, |row, buffer| {
                SparseRow {
                    values: shift(row, centre, &scale, buffer),
                    ..row
                }
            }))
        }
        Rows::Dense(rows) => Rows::Dense(weigh_each(rows, store, on_all_threads, |row, buffer| {
            shift(row, centre, &scale, buffer)
        })),
        Rows::Sequence(_) => rows.clone(),
    }
}

#[inline]
fn shift<'a>(
    row: impl Vector,
    centre: &[f32],
    scale: impl Fn(usize) -> f32,
    buffer: &'a mut [f32],
) -> &'a [f32] {
    for ((column, value), weighed) in row.entries().zip(buffer.iter_mut()) {
        *weighed = (value - centre.get(column).unwrap_or(&0.0)) * scale(column);
    }
    buffer
}

/// The first entry of a row of counts is the text's length, and is left out.
#[inline]
fn tf_idf<'a>(terms: &Terms, row: SparseRow<'a>, buffer: &'a mut [f32]) -> SparseRow<'a> {
    if row.indices.is_empty() {
        return row;
    }
    let (idf, length) = (terms.idf(), row.values[0] as usize);
    let (row, buffer) = (
        SparseRow {
            indices: &row.indices[1..],
            values: &row.values[1..],
        },
        &mut buffer[1..],
    );
    let (mut squares, mut known) = ([0f32; 4], 0);
    for (place, ((column, count), weighed)) in row.entries().zip(buffer.iter_mut()).enumerate() {
        *weighed = sublinear(count as u32) * idf[column];
        squares[place % 4] += *weighed * *weighed;
        known += count as usize;
    }
    // A training row's length includes n-grams that only it has. Counting a new row's unknown
    // n-grams the same way keeps new rows on the scale of out-of-fold ones.
    let all: usize = (0..terms.vocabulary.orders.longest)
        .map(|shorter| length.saturating_sub(shorter))
        .sum();
    let unknown = all.saturating_sub(known) as f32 * terms.idf_at(1).powi(2);
    let scale = (squares.iter().sum::<f32>() + unknown)
        .max(1.0)
        .sqrt()
        .recip();
    buffer.iter_mut().for_each(|value| *value *= scale);
    SparseRow {
        indices: row.indices,
        values: buffer,
    }
}
