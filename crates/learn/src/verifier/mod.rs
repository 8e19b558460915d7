//! Whether one person wrote both sides of a pair.

mod domain;
mod evidence;
mod fitted;
pub(crate) mod mixture;
mod perceptron;
mod regression;
mod sample;
mod style_space;
mod verdict;

pub(crate) use fitted::FittedVerifier;
pub use perceptron::{Combine, PairNetwork};
pub(crate) use verdict::{certainty, probability};
