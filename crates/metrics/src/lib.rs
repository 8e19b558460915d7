//! Scores and intervals over plain slices. The definitions are scikit-learn's.
//!
//! It lies below both `quire-learn`, which chooses thresholds by these scores, and
//! `quire-evaluate`, which reports them. A [`Tally`] of [`Outcome`]s gives accuracy and F1,
//! [`intervals`] bootstraps them, an [`Estimate`] compares two scores on the same rows, a
//! [`Ranking`] gives AUC, and [`automation_curve`] gives precision against coverage.
//!
//! ```
//! use quire_metrics::{Outcome, Tally};
//!
//! let outcomes = [&[0], &[1]].map(|truth| Outcome {
//!     truth,
//!     predicted: &[0],
//!     loss: 0.0,
//! });
//! assert_eq!(Tally::of(&outcomes, 2).scores().accuracy, 0.5);
//! ```

mod automation;
mod bootstrap;
mod calibration;
mod estimate;
mod ranking;
mod scores;

pub use automation::{Answer, Cut, automation_curve, certainty};
pub use bootstrap::{Interval, intervals};
pub use calibration::{Bin, calibration_bins, calibration_error};
pub use estimate::{Estimate, Spread, of_share};
pub use ranking::{Ranking, c_at_1};
pub use scores::{Averages, ClassCounts, Outcome, Scores, Tally, log_loss, log_loss_of_set};
