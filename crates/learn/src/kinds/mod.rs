//! The settings of each kind of model.

mod auto;
mod cnn_gru;
mod linear;
mod lstm;
mod mlp;
mod network;
mod perceptron;

mod verifier;

pub use auto::Auto;
pub use cnn_gru::CnnGru;
pub use linear::{ClassWeight, Linear};
pub use lstm::{Lstm, StepPooling};
pub use mlp::Mlp;
pub use perceptron::Perceptron;
pub use verifier::{Verifier, VerifierMethod};
