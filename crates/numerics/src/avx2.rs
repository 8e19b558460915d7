//! Integer products for processors that have AVX2 and no VNNI.
//!
//! A usual kernel widens each pair of terms to 32 bits at once, which takes as long as multiplying
//! them. Our weights are bounded so that eight terms fit in 16 bits, and this widens a quarter as
//! often.

use std::arch::x86_64::*;

use crate::rounding::GROUP;

/// Two vectors of outputs.
const PANEL: usize = 16;
const ROWS: usize = 4;

/// For each panel of outputs and each group of inputs: four steps of four inputs, each two vectors.
pub struct Panels(Vec<[[__m256i; 2]; 4]>);

impl Panels {
    /// Nothing where the processor or the sizes do not suit.
    pub fn new(weights: &[i8], inputs: usize) -> Option<Self> {
        let suits = inputs.is_multiple_of(GROUP) && (weights.len() / inputs).is_multiple_of(PANEL);
        if !suits || !is_x86_feature_detected!("avx2") {
            return None;
        }
        let mut groups = Vec::with_capacity(weights.len() / GROUP / PANEL);
        for panel in weights.as_chunks::<4>().0.chunks(PANEL * inputs / 4) {
            for first in (0..inputs / 4).step_by(4) {
                let step =
                    |step| std::array::from_fn(|output| panel[output * inputs / 4 + first + step]);
                let group: [[[i8; 4]; PANEL]; 4] = std::array::from_fn(step);
                groups.push(bytemuck::cast(group));
            }
        }
        Some(Self(groups))
    }

    pub fn multiply(&self, bytes: &[u8], inputs: usize, out: &mut [i32]) {
        // SAFETY: `new` found AVX2.
        unsafe { self.multiply_with_avx2(bytes.as_chunks().0, inputs / GROUP, out) }
    }

    #[target_feature(enable = "avx2")]
    fn multiply_with_avx2(&self, bytes: &[[u8; GROUP]], groups: usize, out: &mut [i32]) {
        let (rows, outputs) = (bytes.len() / groups, self.0.len() / groups * PANEL);
        for (number, panel) in self.0.chunks_exact(groups).enumerate() {
            for first in (0..rows).step_by(ROWS) {
                // A short last tile repeats its last row.
                let mut own = [bytes; ROWS];
                for (row, own) in (first..).zip(&mut own) {
                    *own = &bytes[row.min(rows - 1) * groups..][..groups];
                }
                let sums = tile(own, panel);
                for (row, sums) in (first..rows).zip(&sums) {
                    out[row * outputs + number * PANEL..][..PANEL]
                        .copy_from_slice(bytemuck::cast_slice(sums));
                }
            }
        }
    }
}

/// The narrow sums fill the registers, so the wide ones stay in memory.
#[inline]
#[target_feature(enable = "avx2")]
fn tile(rows: [&[[u8; GROUP]]; ROWS], panel: &[[[__m256i; 2]; 4]]) -> [[__m256i; 2]; ROWS] {
    let mut wide = [[_mm256_setzero_si256(); 2]; ROWS];
    assert!(rows.iter().all(|row| row.len() == panel.len()));
    for (place, group) in panel.iter().enumerate() {
        let mut narrow = [[_mm256_setzero_si256(); 2]; ROWS];
        for (step, weights) in group.iter().enumerate() {
            for (sums, row) in narrow.iter_mut().zip(rows) {
                let four = _mm256_set1_epi32(i32::from_ne_bytes(row[place].as_chunks().0[step]));
                for (sum, &weights) in sums.iter_mut().zip(weights) {
                    *sum = settled(_mm256_add_epi16(*sum, _mm256_maddubs_epi16(four, weights)));
                }
            }
        }
        for (wide, &narrow) in wide
            .as_flattened_mut()
            .iter_mut()
            .zip(narrow.as_flattened())
        {
            *wide = _mm256_add_epi32(*wide, _mm256_madd_epi16(narrow, _mm256_set1_epi16(1)));
        }
        std::hint::black_box(&mut wide);
    }
    wide
}

/// Costs nothing, and keeps the compiler from regrouping sums into more than the registers hold.
#[inline]
#[target_feature(enable = "avx2")]
fn settled(mut sum: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("/* {0} */", inout(ymm_reg) sum, options(nostack, preserves_flags)) };
    sum
}
