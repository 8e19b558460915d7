//! Products of bytes and 8-bit weights.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

#[cfg(target_arch = "x86_64")]
use crate::avx2::Panels;

/// Weights laid out for this processor's integer products.
pub struct PackedWeights {
    layout: Layout,
    inputs: usize,
    /// Of each output's weights.
    sums: Vec<f32>,
}

enum Layout {
    /// rten-gemm chooses among VNNI, Arm's dot products and plainer instructions.
    Library(PackedBMatrix<i8>),
    #[cfg(target_arch = "x86_64")]
    Avx2(Panels),
}

impl Layout {
    fn fastest(weights: &[i8], inputs: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if !is_x86_feature_detected!("avx512vnni")
            && let Some(panels) = Panels::new(weights, inputs)
        {
            return Self::Avx2(panels);
        }
        Self::library(weights, inputs)
    }

    fn library(weights: &[i8], inputs: usize) -> Self {
        let rows = NdTensorView::from_data([weights.len() / inputs, inputs], weights);
        Self::Library(GemmExecutor::<u8, i8, i32>::new().prepack_b(rows.transposed()))
    }

    fn multiply(&self, bytes: &[u8], inputs: usize, out: &mut [i32]) {
        match self {
            Self::Library(packed) => {
                let rows = NdTensorView::from_data([bytes.len() / inputs, inputs], bytes);
                GemmExecutor::<u8, i8, i32>::new()
                    .gemm(
                        out,
                        GemmInputA::Unpacked(rows),
                        GemmInputB::Packed(packed),
                        GemmOptions::default(),
                    )
                    .expect("the shapes agree");
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(panels) => panels.multiply(bytes, inputs, out),
        }
    }
}

impl PackedWeights {
    /// `weights` has a row of `inputs` for each output, from [`to_weights`](crate::to_weights).
    pub fn new(weights: &[i8], inputs: usize) -> Self {
        let sum = |row: &[i8]| row.iter().map(|&weight| i32::from(weight)).sum::<i32>() as f32;
        Self {
            layout: Layout::fastest(weights, inputs),
            inputs,
            sums: weights.chunks(inputs).map(sum).collect(),
        }
    }

    /// For each row of `bytes`, its product with each output's weights.
    pub fn multiply(&self, bytes: &[u8], out: &mut [i32]) {
        self.layout.multiply(bytes, self.inputs, out);
    }

    /// Turns the bits of one row's products into what they stand for. With x ≈ least + step × byte
    /// and w = scale × integer, x · w = scale (step Σ byte × integer + least Σ integer).
    #[inline(always)]
    pub fn to_floats(&self, products: &mut [f32], [least, step]: [f32; 2], scales: &[f32]) {
        for ((value, sum), scale) in products.iter_mut().zip(&self.sums).zip(scales) {
            *value = (value.to_bits() as i32 as f32).mul_add(step, least * sum) * scale;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first row of bytes, and the first rows of weights, make the largest sums that there are.
    #[test]
    fn every_kernel_is_exact_at_the_extremes() {
        for (rows, inputs, outputs) in [(1, 3, 1), (9, 384, 32), (70, 1537, 50), (3, 1536, 16)] {
            let byte = |place: usize| {
                if place < inputs {
                    255
                } else {
                    (place * 89 % 256) as u8
                }
            };
            let bytes = Vec::from_iter((0..rows * inputs).map(byte));
            let mut weights = vec![0; outputs * inputs];
            for (output, row) in weights.chunks_mut(inputs).enumerate() {
                let value = |input: usize| match output {
                    0 => 1.0,
                    1 => -1.0,
                    2 => f32::from(input % 16 < 2),
                    _ => ((input * output) as f32).sin().powi(3),
                };
                crate::to_weights(&Vec::from_iter((0..inputs).map(value)), row);
            }
            let dot = |a: &[u8], b: &[i8]| {
                a.iter()
                    .zip(b)
                    .map(|(&a, &b)| i32::from(a) * i32::from(b))
                    .sum()
            };
            let expected: Vec<i32> = bytes
                .chunks(inputs)
                .flat_map(|a| weights.chunks(inputs).map(move |b| dot(a, b)))
                .collect();
            let layouts = [
                Some(Layout::library(&weights, inputs)),
                #[cfg(target_arch = "x86_64")]
                Panels::new(&weights, inputs).map(Layout::Avx2),
            ];
            for layout in layouts.into_iter().flatten() {
                let mut found = vec![7; rows * outputs];
                layout.multiply(&bytes, inputs, &mut found);
                assert_eq!(found, expected);
            }
        }
    }
}
