//! Examples, and how a batch of them is laid out.

/// Dense input has only `values`, a sequence has only `indices`, and sparse input has both.
#[derive(Clone, Copy, Debug, Default)]
pub struct Example<'a> {
    pub indices: &'a [u32],
    pub values: &'a [f32],
}

/// Sequences, longest first, stored step by step with no padding: a step holds only those that
/// reach it.
pub(crate) struct Packing {
    pub lengths: Vec<u32>,
    /// Each step's first row, and the end.
    pub starts: Vec<u32>,
}

impl Packing {
    pub fn new(lengths: Vec<u32>) -> Self {
        let mut starts = vec![0];
        for step in 0..lengths[0] {
            starts.push(
                starts[step as usize] + lengths.partition_point(|&length| length > step) as u32,
            );
        }
        Self { lengths, starts }
    }

    pub fn row(&self, sequence: usize, step: u32) -> u32 {
        self.starts[step as usize] + sequence as u32
    }

    /// Each row's sequence and step.
    pub fn rows(&self) -> impl Iterator<Item = (usize, u32)> {
        (0..).zip(self.starts.windows(2)).flat_map(|(step, ends)| {
            (0..(ends[1] - ends[0]) as usize).map(move |sequence| (sequence, step))
        })
    }
}

/// The distinct rows of the table in a batch, with each one's place among them.
pub(crate) struct Touched {
    pub rows: Vec<u32>,
    /// For each 64 rows of the table: a bit for each that is touched, and how many before them
    /// are.
    words: Vec<(u64, u32)>,
}

impl Touched {
    pub fn new(examples: &[Example], table_rows: usize) -> Self {
        let (mut words, mut rows) = (vec![(0u64, 0); table_rows.div_ceil(64)], Vec::new());
        examples
            .iter()
            .flat_map(|example| example.indices)
            .for_each(|&row| words[row as usize / 64].0 |= 1 << (row % 64));
        for (word, (bits, before)) in (0..).zip(&mut words) {
            *before = rows.len() as u32;
            let remaining =
                std::iter::successors(Some(*bits), |bits| Some(bits & bits.wrapping_sub(1)));
            rows.extend(
                remaining
                    .take_while(|&bits| bits != 0)
                    .map(|bits| word * 64 + bits.trailing_zeros()),
            );
        }
        Self { rows, words }
    }

    pub fn place(&self, row: u32) -> u32 {
        let (bits, before) = self.words[row as usize / 64];
        before + (bits & ((1 << (row % 64)) - 1)).count_ones()
    }
}
