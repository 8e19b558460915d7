//! How a view's values are weighed before a learner sees them.

use featurize::{View, sublinear};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tables::{Features, Row, Tensor};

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
}

/// A view's rows, sparse or dense, as sparse rows.
pub(super) struct Given<'a> {
    batches: &'a [Features],
    every_column: Vec<u32>,
}

impl<'a> Given<'a> {
    pub fn new(batches: &'a [Features]) -> Self {
        let width = batches.iter().find_map(Features::dense).map_or(0, |dense| dense.width);
        Self { batches, every_column: (0..width as u32).collect() }
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for batch in self.batches {
            rows.extend(batch.sparse().into_iter().flat_map(|sparse| sparse.rows()));
            rows.extend(
                batch
                    .dense()
                    .into_iter()
                    .flat_map(|dense| dense.rows())
                    .map(|values| Row { indices: &self.every_column, values }),
            );
        }
        rows
    }
}

impl Weighting {
    /// Leaves rows of about unit length as they are; centres dense ones, and scales any others to that length.
    pub fn standard(view: &View, rows: &[Row]) -> Self {
        let dense = view.shape == tables::Shape::Dense;
        let mut centre = vec![0f64; if dense { view.width } else { 0 }];
        for row in rows {
            centre
                .iter_mut()
                .zip(row.values)
                .for_each(|(sum, &value)| *sum += f64::from(value) / rows.len() as f64);
        }
        let sample = rows.iter().step_by(rows.len().div_ceil(5000).max(1));
        let square = |row: &Row| {
            row.entries()
                .map(|(column, value)| (f64::from(value) - centre.get(column).unwrap_or(&0.0)).powi(2))
                .sum::<f64>()
        };
        let mean_square = sample.clone().map(square).sum::<f64>() / sample.count() as f64;
        if !dense && (0.5..1.5).contains(&mean_square) || mean_square == 0.0 {
            return Self::AsGiven;
        }
        Self::Scaled {
            centre: centre.into_iter().map(|mean| mean as f32).collect(),
            scale: mean_square.sqrt().recip() as f32,
        }
    }

    /// The weighed row, with its values in `buffer`, which is as long as the row.
    #[inline]
    fn apply<'a>(&self, view: &View, row: Row<'a>, buffer: &'a mut [f32]) -> Row<'a> {
        match (self, view.counts_of) {
            (Self::TfIdf, Some(terms)) if !row.indices.is_empty() => {
                let (idf, length) = (terms.idf(), row.values[0] as usize);
                let (row, buffer) =
                    (Row { indices: &row.indices[1..], values: &row.values[1..] }, &mut buffer[1..]);
                let (mut squares, mut known) = ([0f32; 4], 0);
                for (place, ((column, count), weighed)) in row.entries().zip(buffer.iter_mut()).enumerate() {
                    *weighed = sublinear(count as u32) * idf[column];
                    squares[place % 4] += *weighed * *weighed;
                    known += count as usize;
                }
                // A training row's length includes n-grams that only it has. Counting a new row's unknown
                // n-grams the same way keeps new rows on the scale of out-of-fold ones.
                let all: usize =
                    (0..terms.vocabulary.orders.longest).map(|shorter| length.saturating_sub(shorter)).sum();
                let unknown = all.saturating_sub(known) as f32 * terms.idf_at(1).powi(2);
                let scale = (squares.iter().sum::<f32>() + unknown).max(1.0).sqrt().recip();
                buffer.iter_mut().for_each(|value| *value *= scale);
                Row { indices: row.indices, values: buffer }
            }
            (Self::Scaled { centre, scale }, _) => {
                for ((column, value), weighed) in row.entries().zip(buffer.iter_mut()) {
                    *weighed = (value - centre.get(column).unwrap_or(&0.0)) * scale;
                }
                Row { indices: row.indices, values: buffer }
            }
            _ => row,
        }
    }

    /// All rows weighed, with their values in `store`.
    pub fn apply_to_all<'a>(
        &self,
        view: &View,
        rows: &[Row<'a>],
        store: &'a mut Vec<f32>,
        on_all_threads: bool,
    ) -> Vec<Row<'a>> {
        if matches!(self, Self::AsGiven) {
            return rows.to_vec();
        }
        *store = vec![0.0; rows.iter().map(|row| row.values.len()).sum()];
        let mut rest = store.as_mut_slice();
        let buffers: Vec<&mut [f32]> =
            rows.iter().map(|row| rest.split_off_mut(..row.values.len()).unwrap_or_default()).collect();
        let apply = |(&row, buffer): (&Row<'a>, &'a mut [f32])| self.apply(view, row, buffer);
        if on_all_threads {
            rows.par_iter().zip(buffers).map(apply).collect()
        } else {
            rows.iter().zip(buffers).map(apply).collect()
        }
    }
}
