//! A batch of examples, cut into shards that each get a program.

use crate::layers::{self, Lesson};
use crate::program::{Mat, Program};
use crate::{Architecture, Input};

/// Dense input has only `values`, a sequence has only `indices`, and sparse input has both.
#[derive(Clone, Copy, Debug, Default)]
pub struct Example<'a> {
    pub indices: &'a [u32],
    pub values: &'a [f32],
}

/// Sequences, longest first, stored step by step with no padding: a step holds only those that reach it.
pub(crate) struct Packing {
    pub lengths: Vec<u32>,
    /// Each step's first row, and the end.
    pub starts: Vec<u32>,
}

impl Packing {
    pub fn new(lengths: Vec<u32>) -> Self {
        let mut starts = vec![0];
        for step in 0..lengths[0] {
            starts.push(starts[step as usize] + lengths.partition_point(|&length| length > step) as u32);
        }
        Self { lengths, starts }
    }

    pub fn row(&self, sequence: usize, step: u32) -> u32 {
        self.starts[step as usize] + sequence as u32
    }

    /// Each row's sequence and step.
    pub fn rows(&self) -> impl Iterator<Item = (usize, u32)> {
        (0..)
            .zip(self.starts.windows(2))
            .flat_map(|(step, ends)| (0..(ends[1] - ends[0]) as usize).map(move |sequence| (sequence, step)))
    }
}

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
    /// With `classes`, a program also works out the loss and its gradient; with a seed, it drops out.
    pub fn new(
        architecture: &Architecture,
        examples: &[Example],
        classes: Option<&[&[u32]]>,
        seed: Option<u64>,
        shards: usize,
    ) -> Self {
        let is_sequence = matches!(architecture.input, Input::Tokens { .. });
        let table_rows = architecture.table().rows;
        // An empty text reads as one unknown token, and a feature that training never saw as nothing.
        let readable = |example: &Example<'_>| {
            example.indices.partition_point(|&index| is_sequence || (index as usize) < table_rows)
        };
        let examples: Vec<Example> = examples
            .iter()
            .map(|example| {
                if is_sequence && example.indices.is_empty() {
                    Example { indices: &[0], ..*example }
                } else {
                    Example { indices: &example.indices[..readable(example)], ..*example }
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
            let lesson = classes.map(|classes| Lesson {
                classes: members.iter().map(|&member| classes[member]).collect(),
                scale: 1.0 / examples.len() as f32,
            });
            let (program, result) = layers::write(
                architecture,
                &own,
                &touched,
                lesson,
                seed.map(|seed| seed.wrapping_add(number as u64)),
            );
            Shard { program, result, members }
        };
        Self { shards: (0..count).map(shard).collect(), touched: touched.rows }
    }
}

/// The distinct rows of the table in a batch, with each one's place among them.
pub(crate) struct Touched {
    pub rows: Vec<u32>,
    /// For each 64 rows of the table: a bit for each that is touched, and how many before them are.
    words: Vec<(u64, u32)>,
}

impl Touched {
    fn new(examples: &[Example], table_rows: usize) -> Self {
        let (mut words, mut rows) = (vec![(0u64, 0); table_rows.div_ceil(64)], Vec::new());
        examples
            .iter()
            .flat_map(|example| example.indices)
            .for_each(|&row| words[row as usize / 64].0 |= 1 << (row % 64));
        for (word, (bits, before)) in (0..).zip(&mut words) {
            *before = rows.len() as u32;
            let remaining = std::iter::successors(Some(*bits), |bits| Some(bits & bits.wrapping_sub(1)));
            rows.extend(
                remaining.take_while(|&bits| bits != 0).map(|bits| word * 64 + bits.trailing_zeros()),
            );
        }
        Self { rows, words }
    }

    pub fn place(&self, row: u32) -> u32 {
        let (bits, before) = self.words[row as usize / 64];
        before + (bits & ((1 << (row % 64)) - 1)).count_ones()
    }
}
