//! Sixteen numbers worked on together: one cache line, and one or two vector registers.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const LANES: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

/// Runs `work` compiled for the widest vectors that this processor has. Only what is inlined into
/// it gains.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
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
            |lane| {
                if u32::from(bits) & (1 << lane) != 0 {
                    set.0[lane]
                } else {
                    clear.0[lane]
                }
            },
        )
    }

    /// The first sixteen of `values`.
    #[inline(always)]
    pub fn load(values: &[f32]) -> Self {
        Self(
            *values
                .first_chunk()
                .expect("a buffer ends in a vector of slack"),
        )
    }

    /// Writes the first `count` lanes, or all sixteen if it is more. `values` must have room for
    /// sixteen.
    #[inline(always)]
    pub fn store(self, values: &mut [f32], count: usize) {
        let whole = values
            .first_chunk_mut()
            .expect("a buffer ends in a vector of slack");
        let bits = ((1u32 << count.min(LANES)) - 1) as u16;
        *whole = Self::select(bits, self, Self(*whole)).0;
    }

    /// `self × factor + addend`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| self.0[lane].mul_add(factor.0[lane], addend.0[lane]),
        )
    }

    /// Joins the lanes by halves, which takes four steps and not fifteen.
    #[inline(always)]
    pub fn reduce(self, join: impl Fn(f32, f32) -> f32) -> f32 {
        let eight: [f32; 8] = std::array::from_fn(
            #[inline(always)]
            |lane| join(self.0[lane], self.0[lane + 8]),
        );
        let four: [f32; 4] = std::array::from_fn(
            #[inline(always)]
            |lane| join(eight[lane], eight[lane + 4]),
        );
        join(join(four[0], four[2]), join(four[1], four[3]))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.reduce(f32::add)
    }

    #[inline(always)]
    pub fn dot(a: &[Self], b: &[Self]) -> f32 {
        let mut sum = Self::ZERO;
        for (&a, &b) in a.iter().zip(b) {
            sum = a.mul_add(b, sum);
            Self::end_of_step();
        }
        // Passing through memory keeps the compiler from narrowing the loop above to suit the
        // halving.
        std::hint::black_box(sum).sum()
    }

    /// Ends one step of a loop over slices of lanes. It costs nothing, and keeps the compiler from
    /// vectorising across steps, with gathers, what is already a vector.
    #[inline(always)]
    pub fn end_of_step() {
        std::hint::black_box(());
    }

    /// `sums += factor × terms`.
    #[inline(always)]
    pub fn add_scaled(sums: &mut [Self], factor: f32, terms: &[Self]) {
        for (sum, &term) in sums.iter_mut().zip(terms) {
            *sum = term.mul_add(Self::splat(factor), *sum);
            Self::end_of_step();
        }
    }

    #[inline(always)]
    pub fn any_above(self, threshold: f32) -> bool {
        self.0
            .iter()
            .fold(false, |any, &value| any | (value > threshold))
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

#[inline(always)]
pub fn sum_of_squares(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut squares = Lanes::ZERO;
    for &chunk in chunks {
        squares += Lanes(chunk) * Lanes(chunk);
    }
    squares.0.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()
}

/// Of two slices of one length.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sums = Lanes(a).mul_add(Lanes(b), sums);
        Lanes::end_of_step();
    }
    std::hint::black_box(sums).sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Zeros stay zeros.
#[inline(always)]
pub fn to_unit_length(row: &mut [f32]) {
    let factor = dot(row, row).sqrt().max(1e-12).recip();
    row.iter_mut().for_each(|value| *value *= factor);
}
