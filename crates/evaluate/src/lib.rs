//! Scores with intervals and a baseline, comparisons between models, and an audit of the data.
//!
//! [`Scoring::score`] takes a model and labelled rows, and gives an [`Evaluation`]: the [`Metrics`] of each split.
//! It refuses a test set that the model was fitted on. [`Predictions`] from any other source are
//! scored the same way. [`rank`] tests several evaluations against the best of them, and a
//! [`Comparison`] adds the [`Audit`].
//!
//! ```
//! use quire_core::{Context, Labels};
//! use quire_evaluate::{Predictions, Scoring};
//!
//! let context = Context::new();
//! let (truth, predicted) = (
//!     Labels::single(["a", "a", "b", "b"]),
//!     Labels::single(["a", "b", "b", "b"]),
//! );
//! let predictions = Predictions::new("answers", &truth, &predicted, &[], &context);
//! let score = Scoring::default()
//!     .score_predictions("mine", predictions, &context)?
//!     .primary();
//! assert_eq!(
//!     (score.measure, score.score, score.baseline),
//!     ("accuracy", 0.75, 0.5)
//! );
//! # Ok::<(), quire_core::Error>(())
//! ```

mod audit;
mod automation;
mod baseline;
mod comparison;
mod documents;
mod evaluation;
mod headline;
mod maps;
mod markers;
mod metrics;
mod near_copies;
mod pair_scores;
mod predictions;
mod ranking;
mod slices;
pub mod wording;

pub use audit::{Audit, Finding, wrong_labels};
pub use automation::Automation;
pub use baseline::Baseline;
pub use comparison::Comparison;
pub use documents::Document;
pub use evaluation::{Evaluation, PrimaryScore, Scoring};
pub use headline::Headline;
pub use maps::{document_map, word_map};
pub use markers::Markers;
pub use metrics::{AgainstBest, Class, Confusion, Metrics};
pub use near_copies::LEAST_LIKENESS;
pub use pair_scores::PairScores;
pub use predictions::{Group, Pairs, Predictions, RowScore};
pub use ranking::rank;
pub use slices::{LENGTH, Slice};
