//! Scores and intervals over plain slices. The definitions are scikit-learn's.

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
