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

mod functions;
mod lanes;
mod matrix;

pub use functions::{exp, ln, sigmoid, tanh};
pub use lanes::{LANES, Lanes, sum_of_squares, vectorized};
pub use matrix::{Matrix, eigen, multiply, transpose};
