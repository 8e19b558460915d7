//! The arithmetic that featurizers, learners and networks share. Nothing here starts a thread, so a
//! result depends only on its arguments.

mod functions;
mod lanes;
mod matrix;

pub use functions::{exp, ln, sigmoid, tanh};
pub use lanes::{LANES, Lanes, sum_of_squares, vectorized};
pub use matrix::{Matrix, eigen, multiply, transpose};
