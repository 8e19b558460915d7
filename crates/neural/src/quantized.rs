//! A matrix that is kept as 8-bit integers.

use quire_core::Tensor;
use quire_numerics::{to_integers, to_weights, vectorized};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Each row is its integers times its scale.
#[derive(Clone, Serialize, Deserialize)]
pub struct Quantized {
    integers: Tensor<i8>,
    scales: Tensor<f32>,
}

impl Quantized {
    /// From rows of `columns` values.
    pub fn new(values: &[f32], columns: usize) -> Self {
        Self::rounded(values, columns, to_integers)
    }

    /// The same, for the weights of an integer product.
    pub fn of_weights(values: &[f32], columns: usize) -> Self {
        Self::rounded(values, columns, to_weights)
    }

    fn rounded(
        values: &[f32],
        columns: usize,
        round: impl Fn(&[f32], &mut [i8]) -> f32 + Sync,
    ) -> Self {
        let mut integers = vec![0; values.len()];
        let rows = values
            .par_chunks(columns)
            .zip(integers.par_chunks_mut(columns));
        let round = |(row, out)| {
            vectorized(
                #[inline(always)]
                || round(row, out),
            )
        };
        let scales: Vec<f32> = rows.with_min_len(256).map(round).collect();
        Self {
            integers: Tensor::new([scales.len(), columns], integers),
            scales: scales.into(),
        }
    }

    pub fn integers(&self) -> &Tensor<i8> {
        &self.integers
    }

    pub fn scales(&self) -> &[f32] {
        &self.scales
    }

    #[inline(always)]
    pub fn read_row(&self, row: usize, out: &mut [f32]) {
        let (integers, scale) = (&self.integers[row * out.len()..], self.scales[row]);
        for (out, &integer) in out.iter_mut().zip(integers) {
            *out = f32::from(integer) * scale;
        }
    }
}
