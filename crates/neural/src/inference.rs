//! A trained network's answers.

use quire_core::Tensor;
use rayon::prelude::*;

use crate::architecture::Architecture;
use crate::batch::Batch;
use crate::device;
use crate::engine::Engine;
use crate::packing::Example;

/// Rows to predict at once: about a cache's worth.
const PREDICTED_ROWS: usize = 64;

/// Fixed weights on an engine.
pub struct Predictor {
    architecture: Architecture,
    engine: Box<dyn Engine>,
}

impl Predictor {
    pub fn new(architecture: &Architecture, weights: Tensor<f32>) -> Self {
        Self {
            architecture: architecture.clone(),
            engine: device::start(architecture, weights, Default::default()),
        }
    }

    /// The logits of `examples`, row after row.
    pub fn logits(&self, examples: &[Example]) -> Vec<f32> {
        logits(&*self.engine, &self.architecture, examples)
    }
}

pub(crate) fn logits(
    engine: &dyn Engine,
    architecture: &Architecture,
    examples: &[Example],
) -> Vec<f32> {
    // Rows of a length finish together, which keeps every step's product full.
    let mut order: Vec<usize> = (0..examples.len()).collect();
    order.sort_by_key(|&example| std::cmp::Reverse(examples[example].indices.len()));
    let run = |members: &[usize]| {
        let own: Vec<Example> = members.iter().map(|&member| examples[member]).collect();
        let shard = Batch::new(architecture, &own, None, None, 1)
            .shards
            .swap_remove(0);
        (engine.infer(&shard), shard.members)
    };
    let results: Vec<_> = order
        .par_chunks(PREDICTED_ROWS)
        .with_max_len(1)
        .map(run)
        .collect();
    let classes = architecture.output_bias().columns;
    let mut logits = vec![0.0; examples.len() * classes];
    for (members, (rows, places)) in order.chunks(PREDICTED_ROWS).zip(results) {
        for (place, row) in places.into_iter().zip(rows.chunks(classes)) {
            logits[members[place] * classes..][..classes].copy_from_slice(row);
        }
    }
    logits
}
