//! A pretrained transformer that turns a sequence of tokens into one vector.

mod bert;
mod encoder;
mod model;

pub use bert::{BertConfig, TensorSource};
pub use encoder::Encoder;
pub use model::{TokenPooling, Transformer};
