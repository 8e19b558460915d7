//! Floats to 8-bit integers, a row at a time.

use crate::functions::ROUNDER;
use crate::lanes::{LANES, Lanes};

/// Without VNNI, terms are summed in 16 bits: of each this many inputs, every other pair.
pub(crate) const GROUP: usize = 16;
/// What the positive weights in such a sum may add up to, and the negative: 255 times it fits.
const LARGEST_SUM: f32 = 128.0;

/// Gives what the integers are to be multiplied by.
#[inline(always)]
pub fn to_integers(row: &[f32], out: &mut [i8]) -> f32 {
    let [least, most] = range(row);
    round(row, most.max(-least) / f32::from(i8::MAX), out)
}

/// As [`to_integers`], but small enough for [`PackedWeights`](crate::PackedWeights): no sum can
/// overflow, so every processor gives the same, exact products.
#[inline(always)]
pub fn to_weights(row: &[f32], out: &mut [i8]) -> f32 {
    let mut scale = round(row, largest_sum(row) / (LARGEST_SUM - 1.0), out);
    // Several weights of one sum may all have been rounded up.
    while largest_sum(out) > LARGEST_SUM {
        scale = round(row, scale * 1.01, out);
    }
    scale
}

#[inline(always)]
fn round(row: &[f32], scale: f32, out: &mut [i8]) -> f32 {
    let scale = scale.max(f32::MIN_POSITIVE);
    let factor = scale.recip();
    for (out, value) in out.iter_mut().zip(row) {
        *out = value.mul_add(factor, ROUNDER).to_bits() as i8;
    }
    scale
}

#[inline(always)]
fn largest_sum<T: Copy + Into<f32>>(weights: &[T]) -> f32 {
    let of_group = |group: &[T]| {
        let (mut above, mut below) = ([0.0; 4], [0.0; 4]);
        for (place, &weight) in group.iter().enumerate() {
            above[place % 4] += weight.into().max(0.0);
            below[place % 4] -= weight.into().min(0.0);
        }
        let [above, below] = [above, below].map(|sums| (sums[0] + sums[1]).max(sums[2] + sums[3]));
        above.max(below)
    };
    let (groups, rest) = weights.as_chunks::<GROUP>();
    groups
        .iter()
        .map(|group| of_group(group))
        .fold(of_group(rest), f32::max)
}

/// Rounds a row to bytes, and gives `[least, step]`: a value is about `least + step × byte`.
#[inline(always)]
pub fn to_bytes(row: &[f32], out: &mut [u8]) -> [f32; 2] {
    let [least, most] = range(row);
    let step = ((most - least) / 255.0).max(f32::MIN_POSITIVE);
    let factor = step.recip();
    for (out, value) in out.iter_mut().zip(row) {
        *out = (value - least).mul_add(factor, ROUNDER).to_bits() as u8;
    }
    [least, step]
}

/// The least value and the greatest.
#[inline(always)]
pub fn range(values: &[f32]) -> [f32; 2] {
    let lesser = |a: f32, b: f32| if a < b { a } else { b };
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    let (chunks, rest) = values.as_chunks::<LANES>();
    let (mut least, mut most) = (Lanes::splat(f32::MAX), Lanes::splat(f32::MIN));
    for &chunk in chunks {
        (least, most) = (
            least.zip(Lanes(chunk), lesser),
            most.zip(Lanes(chunk), greater),
        );
        Lanes::end_of_step();
    }
    let [least, most] = std::hint::black_box([least, most]);
    [
        rest.iter().copied().fold(least.reduce(lesser), lesser),
        rest.iter().copied().fold(most.reduce(greater), greater),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_is_within_half_a_step() {
        let row = Vec::from_iter((0..41).map(|place| (place as f32).sin() * 3.0 + 1.0));
        let (mut bytes, mut integers) = ([0; 41], [0; 41]);
        let [least, step] = to_bytes(&row, &mut bytes);
        for round in [to_integers, to_weights] {
            let scale = round(&row, &mut integers);
            for ((value, byte), integer) in row.iter().zip(bytes).zip(integers) {
                assert!((least + step * f32::from(byte) - value).abs() <= 0.501 * step);
                assert!((scale * f32::from(integer) - value).abs() <= 0.501 * scale);
            }
        }
        assert_eq!(to_bytes(&[2.0; 41], &mut bytes)[0], 2.0);
        assert_eq!(bytes, [0; 41]);
    }
}
