//! Quire turns labelled text into a classifier that people can trust and ship. This crate is its
//! Rust API and, with the default feature `cli`, its commands. Both run the same code, and a model
//! that one saves opens in the other.
//!
//! ```
//! use quire::prelude::*;
//!
//! let texts = [
//!     "Refund my card",
//!     "I was charged twice",
//!     "The app crashes",
//!     "It crashes at login",
//! ];
//! let documents =
//!     Documents::new(&texts).with_labels(Labels::single(["billing", "billing", "bug", "bug"]));
//!
//! let context = Context::new().threads(2);
//! let model = Auto::default().fit(&documents, &context)?;
//! let answers = model.predict(&["My card was charged twice"], &context)?;
//! assert_eq!(answers.label(0), Some("billing"));
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("model.safetensors");
//! model.save(path)?;
//! # Ok::<(), quire::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Hold rows | [`Documents`], [`Labels`] |
//! | Set threads and memory, watch progress, cancel | [`Context`], [`Event`] |
//! | Hold out test rows | [`Holdout`] |
//! | Fit | [`Auto`] or another [`Estimator`] from [`learn`] |
//! | Choose the features | [`Featurizer`] with settings from [`features`], then [`Estimator::fit_with`] |
//! | Predict, abstain, explain, save and load | [`Model`] |
//! | Score, compare and report | [`Scoring`], [`evaluate`], [`report`] |
//! | Add a member to the stack | [`learn::Learner`], [`learn::Member`] |
//! | Work with linfa's datasets | [`LinfaEstimator`] |
//!
//! Nothing here prints, exits or keeps global state. The `examples` folder has whole programs.

mod linfa_adapter;

pub use linfa_adapter::{LinfaError, LinfaEstimator, LinfaModel};
pub use quire_core::{
    AsDocuments, Column, Context, DenseRows, Documents, Encoded, Error, Event, FORMAT_VERSION,
    Fault, Features, FileKind, Labels, LabelsBuilder, Result, SavedFile, Shape, Side,
    SourceColumns, SparseBuilder, SparseRow, SparseRows, Step, Tensor, TokenRows,
};
pub use quire_evaluate as evaluate;
pub use quire_evaluate::Scoring;
pub use quire_features as features;
pub use quire_features::Featurizer;
pub use quire_learn as learn;
pub use quire_learn::{Answers, Auto, Estimator, Model};
pub use quire_metrics as metrics;
pub use quire_report as report;
pub use quire_split as split;
pub use quire_split::Holdout;
pub use quire_text as text;

/// What most programs need.
pub mod prelude {
    pub use crate::{Auto, Context, Documents, Estimator, Holdout, Labels, Model, Scoring};
}
