//! What the kinds of network share: their settings, their training, and their place in a model.

mod design;
mod fit;
mod fitted;
mod repeats;
mod search;
mod settings;

pub(crate) use design::{Design, feed_forward, head};
pub(crate) use fit::train;
pub use fitted::Curves;
pub(crate) use fitted::Network;
pub(crate) use settings::Defaults;
pub use settings::{Activation, EmbeddingSettings, Optimizer, Schedule, TrainingSettings, Widths};
