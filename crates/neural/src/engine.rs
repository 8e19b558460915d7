//! What runs programs.

use crate::batch::{Batch, Shard};
use crate::schedule::Update;

/// The weights, and Adam's two running moments of those that are trained.
pub(crate) type State = [Vec<f32>; 3];

/// A network's weights on some hardware, with a kernel for each [`crate::program::Op`].
pub(crate) trait Engine: Send + Sync {
    /// How many shards a batch of this size is cut into. It must not depend on the threads.
    fn shards(&self, rows: usize) -> usize;

    /// Runs a shard forward, and gives its logits. Several threads may call it at once.
    fn infer(&self, shard: &Shard) -> Vec<f32>;

    /// Runs a batch, adds its losses to the running sum, and updates the weights.
    fn learn(&mut self, batch: &Batch, update: Update);

    /// The sum of the rows' losses since the last call.
    fn take_loss(&mut self) -> f64;

    fn weights(&self) -> &[f32];

    fn state(&self) -> State;
}
