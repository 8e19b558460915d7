//! Featurizers that look tokens up in a table: pooled vectors, or sequences of ids.

pub(crate) mod cooccurrence;
pub(crate) mod factorise;
mod fitted;
pub(crate) mod negative_sampling;
mod replicas;
mod settings;
mod tokenizing;
mod vector_file;
mod vectors;
mod words;

pub(crate) use fitted::FittedEmbedding;
pub use settings::{Pooling, VectorSettings};
pub use tokenizing::Tokenizing;
pub use vectors::Vectors;
pub(crate) use words::Words;
