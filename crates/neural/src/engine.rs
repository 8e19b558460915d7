//! What runs programs.

use rayon::prelude::*;

use crate::batch::Batch;
use crate::schedule::Update;
use crate::{Architecture, Example, cpu};

/// Rows to predict at once: about a cache's worth.
const PREDICTED_ROWS: usize = 64;

/// The weights, and Adam's two running moments of those that are trained.
pub(crate) type State = [Vec<f32>; 3];

/// A network's weights on some hardware, with a kernel for each [`crate::program::Op`].
pub(crate) trait Engine: Send {
    /// How many shards a batch of this size is cut into. It must not depend on the threads.
    fn shards(&self, rows: usize) -> usize;

    /// Runs a batch, adds its losses to the running sum, and updates the weights.
    fn learn(&mut self, batch: &Batch, update: Update);

    /// The sum of the rows' losses since the last call.
    fn take_loss(&mut self) -> f64;

    fn weights(&self) -> &[f32];

    fn state(&self) -> State;
}

pub(crate) fn start(architecture: &Architecture, state: State) -> Box<dyn Engine> {
    Box::new(cpu::Cpu::new(architecture, state))
}

/// The logits of `examples`, row after row.
pub fn logits(architecture: &Architecture, weights: &[f32], examples: &[Example]) -> Vec<f32> {
    // Rows of a length finish together, which keeps every step's product full.
    let mut order: Vec<usize> = (0..examples.len()).collect();
    order.sort_by_key(|&example| std::cmp::Reverse(examples[example].indices.len()));
    let run = |members: &[usize]| {
        let own: Vec<Example> = members.iter().map(|&member| examples[member]).collect();
        let shard = Batch::new(architecture, &own, None, None, 1).shards.swap_remove(0);
        (cpu::result(weights, &shard), shard.members)
    };
    let results: Vec<_> = order.par_chunks(PREDICTED_ROWS).with_max_len(1).map(run).collect();
    let classes = architecture.output_bias().columns;
    let mut logits = vec![0.0; examples.len() * classes];
    for (members, (rows, places)) in order.chunks(PREDICTED_ROWS).zip(results) {
        for (place, row) in places.into_iter().zip(rows.chunks(classes)) {
            logits[members[place] * classes..][..classes].copy_from_slice(row);
        }
    }
    logits
}

/// The mean loss of a batch and its gradient, as one step of plain SGD at rate 1 reveals it.
/// With a seed, dropout is on.
pub fn gradient(
    architecture: &Architecture,
    weights: &[f32],
    examples: &[Example],
    classes: &[&[u32]],
    seed: Option<u64>,
) -> (f64, Vec<f32>) {
    let mut engine = start(architecture, [weights.to_vec(), Vec::new(), Vec::new()]);
    let update =
        Update { adam: false, step_size: 1.0, root_correction: 1.0, shrink: 1.0, max_norm: f32::MAX };
    let batch = Batch::new(architecture, examples, Some(classes), seed, engine.shards(examples.len()));
    engine.learn(&batch, update);
    let slopes = weights.iter().zip(engine.weights()).map(|(before, after)| before - after).collect();
    (engine.take_loss() / examples.len() as f64, slopes)
}
