//! A pretrained sentence encoder as a dense view.

mod choice;
mod files;
mod fitted;
mod load;
mod probe;
mod settings;
mod worth;

pub use fitted::FittedEncoder;
pub use settings::{Encoder, EncoderChoice};
pub use worth::Omission;
pub(crate) use worth::choose;
