//! Each kind's flags, and those that all kinds share.

use std::path::PathBuf;

use quire_learn::{Auto, CnnGru, Estimator, Linear, Lstm, Mlp, Perceptron, Verifier};
use serde::Serialize;

use crate::memory::MemoryFlag;

#[derive(clap::Subcommand)]
pub(super) enum Kind {
    /// A stack of SVMs, naive Bayes and language models, chosen by cross-validation
    Auto(Auto),
    /// One linear classifier with calibrated probabilities
    Linear(Linear),
    /// A network of one layer, over sparse or dense features
    Perceptron(WithRunFiles<Perceptron>),
    /// A network with hidden layers, over sparse or dense features
    Mlp(WithRunFiles<Mlp>),
    /// An LSTM over sequences of words or characters
    Lstm(WithRunFiles<Lstm>),
    /// A convolution and a bidirectional GRU over sequences of words or characters
    CnnGru(WithRunFiles<CnnGru>),
    /// Says whether one person wrote both sides of a pair; the labels are authors
    Verifier(WithRunFiles<Verifier>),
}

#[derive(clap::Args)]
pub(super) struct WithRunFiles<S: clap::Args> {
    #[command(flatten)]
    settings: S,
    #[command(flatten)]
    files: RunFiles,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub(super) struct RunFiles {
    /// Go on from MODEL.checkpoint, which each epoch writes and a finished run removes
    #[arg(long)]
    pub resume: bool,
    /// Write each epoch's figures into DIR, for TensorBoard
    #[arg(long, value_name = "DIR")]
    pub tensorboard: Option<PathBuf>,
}

impl Kind {
    /// The settings and, for a kind that may train a network, its files.
    pub fn parts(&self) -> (&dyn Estimator, Option<&RunFiles>) {
        match self {
            Self::Auto(auto) => (auto, None),
            Self::Linear(linear) => (linear, None),
            Self::Perceptron(WithRunFiles { settings, files }) => (settings, Some(files)),
            Self::Mlp(WithRunFiles { settings, files }) => (settings, Some(files)),
            Self::Lstm(WithRunFiles { settings, files }) => (settings, Some(files)),
            Self::CnnGru(WithRunFiles { settings, files }) => (settings, Some(files)),
            Self::Verifier(WithRunFiles { settings, files }) => (settings, Some(files)),
        }
    }
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Options of every kind")]
pub(super) struct Common {
    /// The featurizer that made the features [default: beside them, ending in .featurizer]
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    pub featurizer: Option<PathBuf>,
    /// Train on your own column of vectors; the model then predicts from that column
    #[arg(
        long,
        global = true,
        value_name = "COLUMN",
        conflicts_with = "featurizer"
    )]
    pub features: Option<String>,
    /// Train the model to ship on all labelled rows, which leaves none to score it on
    #[arg(long, global = true)]
    pub refit: bool,
    /// Also write a predictions table of the training rows, each answered by a fit that did not
    /// see it
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    pub out_of_fold: Option<PathBuf>,
    /// The same seed gives the same model
    #[arg(long, global = true, default_value_t = 0)]
    #[serde(skip)]
    pub seed: u64,
    #[command(flatten)]
    #[serde(skip)]
    pub memory: MemoryFlag,
}
