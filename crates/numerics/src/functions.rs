//! Elementary functions without branches or calls, so that loops over them vectorise.

/// Adding this to a small float leaves the nearest integer in its low bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// The natural logarithm of a positive normal number, to about 1e-6, in steps that vectorise:
/// ln(2^e m) = e ln 2 + 2 artanh((m - 1) / (m + 1)), with m near 1.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let shifted = x
        .to_bits()
        .wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let exponent = shifted as i32 >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let square = z * z;
    exponent as f32 * std::f32::consts::LN_2
        + z * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

/// e^x to about 2e-7: 2^n e^r, with |r| ≤ ½ ln 2. The argument is clamped to ±80.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp_unclamped(x.clamp(-80.0, 80.0))
}

#[inline(always)]
fn exp_unclamped(x: f32) -> f32 {
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let n = shifted - ROUNDER;
    // ln 2 in two parts, the first exact in a product with n.
    let r = n.mul_add(2.121_944_4e-4, n.mul_add(-0.693_359_4, x));
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]
        .into_iter()
        .fold(
            1.0 / 720.0,
            #[inline(always)]
            |sum: f32, term| sum.mul_add(r, term),
        );
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp_unclamped((-x).clamp(-30.0, 30.0)))
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    sigmoid(2.0 * x).mul_add(2.0, -1.0)
}

/// e^x to about 1e-4, in half the time, for x ≤ 0. It stays well above the subnormal numbers.
#[inline(always)]
pub fn rough_exp(x: f32) -> f32 {
    let power = if x > -40.0 { x } else { -40.0 } * std::f32::consts::LOG2_E;
    let shifted = power + ROUNDER;
    let r = power - (shifted - ROUNDER);
    let series = r
        .mul_add(0.055_171_6, 0.242_611_1)
        .mul_add(r, 0.693_261)
        .mul_add(r, 0.999_928);
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// x Φ(x), to about 1e-4. Φ is an odd polynomial that was fitted to reach 0 and 1 at ±4.2.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 8] = [
        -4.897_239e-9,
        2.100_543_3e-7,
        -5.329_751e-6,
        9.015_093e-5,
        -1.087_754_8e-3,
        9.743_24e-3,
        -6.622_242e-2,
        0.398_832_73,
    ];
    let near = x.clamp(-4.2, 4.2);
    let series = TERMS.into_iter().fold(
        5.072_823e-11,
        #[inline(always)]
        |sum: f32, term| sum.mul_add(near * near, term),
    );
    x.max(-4.2) * series.mul_add(near, 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_matches_pytorch() {
        let known = [
            (-50.0, 0.0),
            (-3.0, -0.004_05),
            (-1.0, -0.158_655),
            (0.5, 0.345_731),
            (2.0, 1.954_5),
            (9.0, 9.0),
        ];
        for (x, expected) in known {
            assert!((gelu(x) - expected).abs() < 1e-4, "{x}");
        }
    }

    #[test]
    fn all_match_the_standard_library() {
        for step in -600..600 {
            let (positive, x) = (1.07f32.powi(step), step as f32 / 17.0);
            assert!(
                (ln(positive) - positive.ln()).abs() <= 3e-7 * positive.ln().abs().max(1.0),
                "{positive}"
            );
            assert!((exp(x) / x.exp() - 1.0).abs() < 5e-7, "{x}");
            assert!(
                (rough_exp(-x.abs()) / (-x.abs()).exp() - 1.0).abs() < 1e-4,
                "{x}"
            );
            assert!((tanh(x) - x.tanh()).abs() < 5e-7, "{x}");
        }
    }
}
