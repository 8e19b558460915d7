//! A network's state after its last whole epoch.

use quire_core::{Result, Tensor};
use quire_neural::{Epoch, Snapshot};
use serde::{Deserialize, Serialize};

/// All that a run needs to go on as if it had never stopped.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// A fingerprint of the data and of every setting that shapes the run.
    pub run: String,
    pub history: Vec<Epoch>,
    state: [Tensor<f32>; 3],
    best: Tensor<f32>,
}

/// Keeps checkpoints for a caller who may be interrupted.
pub trait Checkpoints: Sync {
    /// The checkpoint from which to go on, which must be of this `run`.
    fn resume(&self, run: &str) -> Result<Option<Checkpoint>>;

    fn keep(&self, checkpoint: &Checkpoint) -> Result<()>;
}

impl Checkpoint {
    pub(crate) fn new(
        run: &str,
        Snapshot {
            history,
            state,
            best,
        }: Snapshot,
    ) -> Self {
        Self {
            run: run.to_owned(),
            history,
            state: state.map(Tensor::from),
            best: best.into(),
        }
    }

    pub(crate) fn into_snapshot(self) -> Snapshot {
        Snapshot {
            history: self.history,
            state: self.state.map(|values| values.to_vec()),
            best: self.best.to_vec(),
        }
    }
}
