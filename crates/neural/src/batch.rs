//! A batch of examples, cut into shards that each get a program.

use crate::layers::{self, Targets};
use crate::packing::{Example, Touched};
use crate::program::{Mat, Program};
use crate::{Architecture, Input};

pub(crate) struct Shard {
    pub program: Program,
    /// The logits, or when training each row's loss.
    pub result: Mat,
    /// The example behind each row of the result, by its place in the batch.
    pub members: Vec<usize>,
}

pub(crate) struct Batch {
    pub shards: Vec<Shard>,
    /// The rows of the table that the batch reads, rising.
    pub touched: Vec<u32>,
}

impl Batch {
    /// With `classes`, a program also works out the loss and its gradient; with a seed, it drops
    /// out.
    pub fn new(
        architecture: &Architecture,
        examples: &[Example],
        classes: Option<&[&[u32]]>,
        seed: Option<u64>,
        shards: usize,
    ) -> Self {
        let is_sequence = matches!(architecture.input, Input::Tokens { .. });
        let table_rows = architecture.table().rows;
        // An empty text reads as one unknown token, and a feature that training never saw as
        // nothing.
        let readable = |example: &Example<'_>| {
            example
                .indices
                .partition_point(|&index| is_sequence || (index as usize) < table_rows)
        };
        let examples: Vec<Example> = examples
            .iter()
            .map(|example| {
                if is_sequence && example.indices.is_empty() {
                    Example {
                        indices: &[0],
                        ..*example
                    }
                } else {
                    Example {
                        indices: &example.indices[..readable(example)],
                        ..*example
                    }
                }
            })
            .collect();
        let touched = Touched::new(&examples, table_rows);

        let mut order: Vec<usize> = (0..examples.len()).collect();
        order.sort_by_key(|&example| std::cmp::Reverse(examples[example].indices.len()));
        let count = shards.clamp(1, examples.len());
        let shard = |number: usize| {
            // Dealing in turn gives each shard the same mix of lengths.
            let members: Vec<usize> = order.iter().copied().skip(number).step_by(count).collect();
            let own: Vec<Example> = members.iter().map(|&member| examples[member]).collect();
            let truth = classes.map(|classes| Targets {
                classes: members.iter().map(|&member| classes[member]).collect(),
                scale: 1.0 / examples.len() as f32,
            });
            let (program, result) = layers::write(
                architecture,
                &own,
                &touched,
                truth,
                seed.map(|seed| seed.wrapping_add(number as u64)),
            );
            Shard {
                program,
                result,
                members,
            }
        };
        Self {
            shards: (0..count).map(shard).collect(),
            touched: touched.rows,
        }
    }
}
