//! A fitted linear map onto a few dimensions.

use quire_core::Tensor;
use quire_numerics::vectorized;
use serde::{Deserialize, Serialize};

/// A matrix with one row for each input.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Projection(pub Tensor<f32>);

impl Projection {
    pub fn new(dimensions: usize, matrix: Vec<f32>) -> Self {
        Self(Tensor::new(
            [
                matrix.len().checked_div(dimensions).unwrap_or(0),
                dimensions,
            ],
            matrix,
        ))
    }

    pub fn dimensions(&self) -> usize {
        self.0.columns()
    }

    /// Appends the image of one row.
    pub fn apply(&self, entries: impl Iterator<Item = (usize, f32)>, images: &mut Vec<f32>) {
        let (start, dimensions) = (images.len(), self.dimensions());
        images.resize(start + dimensions, 0.0);
        let (image, matrix) = (&mut images[start..], &*self.0);
        vectorized(
            #[inline(always)]
            || {
                for (input, value) in entries {
                    for (sum, weight) in image
                        .iter_mut()
                        .zip(&matrix[input * dimensions..][..dimensions])
                    {
                        *sum += weight * value;
                    }
                }
            },
        );
    }
}
