//! The arithmetic that featurizers, learners and networks share. Nothing here starts a thread, so a
//! result depends only on its arguments.
//!
//! [`Lanes`] is sixteen floats side by side. Code inside [`vectorized`] is compiled for each set of
//! vector instructions, and the processor's best is chosen at run time. [`multiply`] and [`eigen`]
//! are faer's, over plain slices. [`exp`], [`ln`], [`sigmoid`] and [`tanh`] are approximations that
//! vectorise.
//!
//! ```
//! use quire_numerics::{Matrix, multiply};
//!
//! let mut product = [0.0; 2];
//! multiply(
//!     Matrix::new(&[1.0, 2.0, 3.0, 4.0], 2, 2),
//!     Matrix::new(&[1.0, 1.0], 2, 1),
//!     &mut product,
//!     1,
//! );
//! assert_eq!(product, [3.0, 7.0]);
//! ```

#[cfg(target_arch = "x86_64")]
mod avx2;
mod functions;
mod integer_product;
mod lanes;
mod matrix;
mod rounding;

pub use functions::{exp, gelu, ln, rough_exp, sigmoid, tanh};
pub use integer_product::PackedWeights;
pub use lanes::{LANES, Lanes, dot, sum_of_squares, to_unit_length, vectorized};
pub use matrix::{Matrix, eigen, multiply, solve_positive, transpose};
pub use rounding::{range, to_bytes, to_integers, to_weights};
