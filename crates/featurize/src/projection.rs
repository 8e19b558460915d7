//! A fitted linear map onto a few dimensions.

use numerics::vectorized;
use serde::{Deserialize, Serialize};
use tables::Tensor;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Projection {
    pub dimensions: usize,
    /// One row of `dimensions` for each input.
    pub matrix: Tensor<f32>,
}

impl Projection {
    /// Appends the image of one row.
    pub fn apply(&self, entries: impl Iterator<Item = (usize, f32)>, images: &mut Vec<f32>) {
        let start = images.len();
        images.resize(start + self.dimensions, 0.0);
        let (image, matrix) = (&mut images[start..], &*self.matrix);
        vectorized(
            #[inline(always)]
            || {
                for (input, value) in entries {
                    for (sum, weight) in
                        image.iter_mut().zip(&matrix[input * self.dimensions..][..self.dimensions])
                    {
                        *sum += weight * value;
                    }
                }
            },
        );
    }
}
