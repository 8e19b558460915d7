//! Sixteen numbers worked on together: one cache line, and one or two vector registers.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

/// Runs `work` compiled for the widest vectors that this processor has. Only what is inlined into it gains.
/// Products and sums are never fused or reordered, so every processor gives the same bits.
#[inline(always)]
pub(super) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANES {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| f(self.0[lane]),
        )
    }

    #[inline(always)]
    pub fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| f(self.0[lane], other.0[lane]),
        )
    }

    /// `set` in the lanes whose bit is set, else `clear`.
    #[inline(always)]
    pub fn select(bits: u16, set: Self, clear: Self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| if u32::from(bits) & (1 << lane) != 0 { set.0[lane] } else { clear.0[lane] },
        )
    }

    #[inline(always)]
    pub fn any_above(self, threshold: f32) -> bool {
        self.0.iter().fold(false, |any, &value| any | (value > threshold))
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }

        impl $operator<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.zip(Self::splat(other), f32::$method)
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The natural logarithm of a positive normal number, to about 1e-6, in steps that vectorise:
/// ln(2^e m) = e ln 2 + 2 artanh((m - 1) / (m + 1)), with m near 1.
#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    let shifted = x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let exponent = shifted as i32 >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let square = z * z;
    exponent as f32 * std::f32::consts::LN_2
        + z * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

#[cfg(test)]
mod tests {
    #[test]
    fn ln_matches_the_standard_library() {
        for step in -600..600 {
            let x = 1.07f32.powi(step);
            assert!((super::ln(x) - x.ln()).abs() <= 2e-7 * x.ln().abs().max(1.0), "{x}");
        }
    }
}
