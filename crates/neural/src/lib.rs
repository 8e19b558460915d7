//! A small engine for sequence and feed-forward classifiers. It knows nothing of text or files.
//!
//! Layers do no arithmetic. For each batch they write a program of a few kinds of operation,
//! forward and backward, and an engine runs it. That list of operations is the one seam between
//! them.
//!
//! An [`Architecture`] lists the layers, a [`Trainer`] fits their weights an epoch at a time, and a
//! [`Predictor`] gives logits. Both go through the engine, as does the [`Encoder`] of a pretrained
//! [`Transformer`].
//!
//! ```
//! use quire_neural::{Activation, Architecture, Example, Input, Layer, Predictor};
//!
//! let layers = vec![Layer::Dense {
//!     units: 1,
//!     activation: Activation::None,
//! }];
//! let architecture = Architecture {
//!     input: Input::Dense { width: 2 },
//!     layers,
//!     multi_label: true,
//! };
//! let predictor = Predictor::new(&architecture, vec![1.0, 2.0, 0.5].into());
//! assert_eq!(
//!     predictor.logits(&[Example {
//!         indices: &[],
//!         values: &[3.0, 4.0]
//!     }]),
//!     [11.5]
//! );
//! ```

mod architecture;
mod batch;
mod cpu;
mod device;
mod engine;
mod inference;
mod layers;
mod packing;
mod program;
mod quantized;
mod schedule;
#[cfg(test)]
mod tests;
mod training;
mod transformer;

pub use architecture::{Activation, Architecture, Cell, Input, Layer, Parameter};
pub use cpu::loss;
pub use inference::Predictor;
pub use packing::Example;
pub use quantized::Quantized;
pub use schedule::{Hyperparameters, Optimizer, Schedule};
pub use training::{Diverged, Epoch, Examples, Snapshot, Trainer, gradient};
pub use transformer::{BertConfig, Encoder, TensorSource, TokenPooling, Transformer};
