//! Members that each score rows on one view, and a small model that combines their out-of-fold
//! scores into calibrated probabilities.

mod combiner;
mod evidence;
mod fit;
mod fitted;
mod learner;
mod learners;
mod member;
mod member_kinds;
mod plan;
mod rows;
mod shortcut;
mod task;
mod weighting;
mod weights;

pub use evidence::Scores;
pub(crate) use fit::train;
pub(crate) use fitted::Stack;
pub use learner::{Learned, Learner, Reads};
pub use learners::Effort;
pub use member::Member;
pub use member_kinds::MemberKinds;
pub(crate) use plan::Plan;
pub use rows::Rows;
pub use task::Task;
