//! Scores and intervals over plain slices. The definitions are scikit-learn's.

mod bootstrap;
mod calibration;
mod scores;

pub use bootstrap::{Interval, intervals};
pub use calibration::{Bin, calibration_bins, calibration_error};
pub use scores::{Averages, ClassCounts, Outcome, Scores, Tally, log_loss, log_loss_of_set};
