//! A transformer on an engine.

use rayon::prelude::*;

use super::model::Transformer;
use crate::device;
use crate::engine::Engine;

/// A batch's states should fit in a core's cache, and be enough to pay for reading the weights.
const BATCH_TOKENS: usize = 128;

pub struct Encoder {
    transformer: Transformer,
    engine: Box<dyn Engine>,
}

impl Encoder {
    pub fn new(transformer: &Transformer) -> Self {
        Self {
            engine: device::start_quantized(transformer.floats.clone(), &transformer.matrices),
            transformer: transformer.clone(),
        }
    }

    /// Each sequence's vector, which does not depend on the others. A sequence has from 1 to
    /// [`Transformer::longest`] ids, each under [`Transformer::vocabulary`].
    pub fn encode(&self, sequences: &[&[u32]]) -> Vec<f32> {
        let batches =
            quire_core::cut_by_cost(sequences.len(), BATCH_TOKENS, |row| sequences[row].len());
        let run = |rows: std::ops::Range<usize>| {
            self.engine.infer(&self.transformer.write(&sequences[rows]))
        };
        let vectors = batches.into_par_iter().with_max_len(1).map(run);
        vectors.collect::<Vec<_>>().concat()
    }
}
