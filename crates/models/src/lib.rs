//! Learners, the model file, and prediction.

mod dataset;
mod decision;
mod explain;
mod inputs;
mod logit;
mod model;
mod network;
mod precisions;
pub mod predict;
mod stack;
mod train;

use std::path::PathBuf;

use serde::Serialize;
use tables::Result;

pub use inputs::Inputs;
pub use model::{Curves, Model};
pub use train::write;

/// A kind of model is one module, with a `Settings` that has `train`, and one line here.
macro_rules! kinds {
    ($($(#[$help:meta])* $variant:ident => $module:ident,)*) => {
        $(mod $module;)*

        #[derive(clap::Subcommand, Serialize)]
        #[serde(untagged)]
        pub enum Settings {
            $($(#[$help])* $variant($module::Settings),)*
        }

        impl Settings {
            fn kind(&self) -> String {
                match self {
                    $(Self::$variant(_) => stringify!($module).replace('_', "-"),)*
                }
            }

            fn train(&self, data: &dataset::Dataset, common: &Common) -> Result<train::Trained<model::Head>> {
                match self {
                    $(Self::$variant(settings) => settings.train(data, common).map(train::Trained::of_any_kind),)*
                }
            }
        }
    };
}

kinds! {
    /// A stack of SVMs, naive Bayes and language models, chosen by cross-validation
    Auto => auto,
    /// One linear classifier with calibrated probabilities
    Linear => linear,
    /// A network of one layer, over sparse or dense features
    Perceptron => perceptron,
    /// A network with hidden layers, over sparse or dense features
    Mlp => mlp,
    /// An LSTM over sequences of words or characters
    Lstm => lstm,
    /// A convolution and a bidirectional GRU over sequences of words or characters
    CnnGru => cnn_gru,
    /// Says whether one person wrote both sides of a pair; the labels are authors
    Verifier => verifier,
}

/// What every kind honours.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Options of every kind")]
pub struct Common {
    /// The featurizer that made the features [default: beside them, ending in .featurizer]
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    featurizer: Option<PathBuf>,
    /// Train on your own column of vectors; the model then predicts from that column
    #[arg(long, global = true, value_name = "COLUMN", conflicts_with = "featurizer")]
    features: Option<String>,
    /// Train the model to ship on all labelled rows, which leaves none to score it on
    #[arg(long, global = true)]
    refit: bool,
    /// Also write a predictions table of the training rows, each answered by a fit that did not see it
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    out_of_fold: Option<PathBuf>,
    /// The same seed gives the same model
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    #[serde(skip)]
    memory: tables::memory::MemoryFlag,
}
