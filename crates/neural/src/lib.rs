//! A small engine for sequence and feed-forward classifiers. It knows nothing of text or files.
//!
//! Layers do no arithmetic. For each batch they write a [`program::Program`] of a few kinds of operation,
//! forward and backward, and an engine runs it. That list of operations is the one seam between them.

mod architecture;
mod batch;
mod cpu;
mod engine;
mod layers;
mod program;
mod schedule;
#[cfg(test)]
mod tests;
mod training;

pub use architecture::{Activation, Architecture, Cell, Input, Layer, Parameter};
pub use batch::Example;
pub use engine::{gradient, logits};
pub use schedule::{Optimizer, Schedule};
pub use training::{Diverged, Epoch, Examples, Progress, Recipe, Trainer};
