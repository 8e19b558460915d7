//! A batch of rows in one view: sparse, dense or a sequence. The buffers are laid out as Arrow lays
//! them out.

use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// How a view holds a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Sparse,
    Dense,
    Sequence,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sparse => "sparse",
            Self::Dense => "dense",
            Self::Sequence => "sequence",
        }
    }
}

/// One row of a sparse matrix, in rising order of index.
#[derive(Clone, Copy, Debug, Default)]
pub struct SparseRow<'a> {
    pub indices: &'a [u32],
    pub values: &'a [f32],
}

impl<'a> SparseRow<'a> {
    #[inline(always)]
    pub fn entries(self) -> impl Iterator<Item = (usize, f32)> + 'a {
        self.indices
            .iter()
            .zip(self.values)
            .map(|(&index, &value)| (index as usize, value))
    }

    /// The entries in the first `width` columns.
    pub fn within(self, width: usize) -> Self {
        let length = self
            .indices
            .partition_point(|&index| (index as usize) < width);
        Self {
            indices: &self.indices[..length],
            values: &self.values[..length],
        }
    }
}

#[derive(Clone, Debug)]
pub struct SparseRows {
    offsets: OffsetBuffer<i32>,
    indices: ScalarBuffer<i32>,
    values: ScalarBuffer<f32>,
}

impl SparseRows {
    /// Row `n` has the entries from `offsets[n]` up to `offsets[n + 1]`. [`Features::check`] tells
    /// whether they do.
    pub fn from_parts(
        offsets: OffsetBuffer<i32>,
        indices: ScalarBuffer<i32>,
        values: ScalarBuffer<f32>,
    ) -> Self {
        Self {
            offsets,
            indices,
            values,
        }
    }

    pub fn into_parts(self) -> (OffsetBuffer<i32>, ScalarBuffer<i32>, ScalarBuffer<f32>) {
        (self.offsets, self.indices, self.values)
    }

    pub fn rows(&self) -> impl Iterator<Item = SparseRow<'_>> {
        let indices: &[u32] = bytemuck::cast_slice(&self.indices);
        spans(&self.offsets).map(|span| SparseRow {
            indices: &indices[span.clone()],
            values: &self.values[span],
        })
    }
}

/// Builds [`SparseRows`]: push onto `indices` and `values`, then end the row.
#[derive(Default)]
pub struct SparseBuilder {
    ends: Vec<i32>,
    pub indices: Vec<u32>,
    pub values: Vec<f32>,
}

impl SparseBuilder {
    pub fn end_row(&mut self) {
        self.ends
            .push(i32::try_from(self.indices.len()).expect("batches are bounded"));
    }

    pub fn finish(self) -> SparseRows {
        let offsets = OffsetBuffer::new([0].into_iter().chain(self.ends).collect());
        SparseRows {
            offsets,
            indices: bytemuck::cast_vec(self.indices).into(),
            values: self.values.into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct DenseRows {
    pub width: usize,
    /// Row after row.
    pub values: ScalarBuffer<f32>,
}

impl DenseRows {
    pub fn new(width: usize, values: Vec<f32>) -> Self {
        Self {
            width,
            values: values.into(),
        }
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width.max(1))
    }
}

#[derive(Clone, Debug)]
pub struct TokenRows {
    offsets: OffsetBuffer<i32>,
    ids: ScalarBuffer<i32>,
}

impl TokenRows {
    pub fn from_parts(offsets: OffsetBuffer<i32>, ids: ScalarBuffer<i32>) -> Self {
        Self { offsets, ids }
    }

    pub fn into_parts(self) -> (OffsetBuffer<i32>, ScalarBuffer<i32>) {
        (self.offsets, self.ids)
    }

    pub fn new(rows: &[Vec<u32>]) -> Self {
        let ids = rows.iter().flatten().map(|&id| id as i32).collect();
        Self {
            offsets: OffsetBuffer::from_lengths(rows.iter().map(Vec::len)),
            ids,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        spans(&self.offsets).map(|span| bytemuck::cast_slice(&self.ids[span]))
    }
}

/// One batch of one view.
#[derive(Clone, Debug)]
pub enum Features {
    Sparse(SparseRows),
    Dense(DenseRows),
    Sequence(TokenRows),
}

impl Features {
    /// Checks all that the kernels take for granted, in features that Quire did not make.
    pub fn check(&self) -> Result<()> {
        let check = |holds: bool, cause: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::data(cause))
            }
        };
        let finite = |values: &[f32]| {
            check(
                values
                    .iter()
                    .fold(true, |all, value| all & value.is_finite()),
                "a feature is NaN or infinite",
            )
        };
        let end = |offsets: &[i32]| offsets[offsets.len() - 1] as usize;
        match self {
            Self::Sparse(SparseRows {
                offsets,
                indices,
                values,
            }) => {
                check(
                    end(offsets) <= indices.len().min(values.len()),
                    "a row has more indices than values, or fewer",
                )?;
                let rising = |row: &[i32]| {
                    row.first().is_none_or(|&first| {
                        first >= 0
                            && row
                                .iter()
                                .zip(&row[1..])
                                .fold(true, |all, (a, b)| all & (a < b))
                    })
                };
                check(
                    spans(offsets).all(|span| rising(&indices[span])),
                    "a row's indices do not rise from zero or more",
                )?;
                finite(values)
            }
            Self::Dense(DenseRows { width, values }) => {
                check(
                    *width > 0 && values.len().is_multiple_of(*width),
                    "the vectors are empty or differ in length",
                )?;
                finite(values)
            }
            Self::Sequence(TokenRows { offsets, ids }) => {
                check(
                    end(offsets) <= ids.len(),
                    "a row has fewer token ids than it claims",
                )?;
                check(ids.iter().all(|&id| id >= 0), "a token id is negative")
            }
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Sparse(SparseRows { offsets, .. })
            | Self::Sequence(TokenRows { offsets, .. }) => offsets.len() - 1,
            Self::Dense(rows) => rows.rows().len(),
        }
    }

    /// A copy of the chosen rows.
    pub fn select(&self, chosen: impl Iterator<Item = usize>) -> Self {
        let span = |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
        match self {
            Self::Sparse(SparseRows {
                offsets,
                indices,
                values,
            }) => {
                let mut rows = SparseBuilder::default();
                for span in chosen.map(|row| span(offsets, row)) {
                    rows.indices
                        .extend(bytemuck::cast_slice::<_, u32>(&indices[span.clone()]));
                    rows.values.extend(&values[span]);
                    rows.end_row();
                }
                Self::Sparse(rows.finish())
            }
            Self::Dense(DenseRows { width, values }) => {
                let values = chosen.flat_map(|row| &values[row * width..][..*width]);
                Self::Dense(DenseRows::new(*width, values.copied().collect()))
            }
            Self::Sequence(TokenRows { offsets, ids }) => {
                let rows =
                    chosen.map(|row| bytemuck::cast_slice(&ids[span(offsets, row)]).to_vec());
                Self::Sequence(TokenRows::new(&Vec::from_iter(rows)))
            }
        }
    }

    /// One more than the highest column or token id in use.
    pub fn width(&self) -> usize {
        match self {
            Self::Sparse(rows) => rows
                .rows()
                .filter_map(|row| row.indices.last())
                .max()
                .map_or(0, |&i| i as usize + 1),
            Self::Dense(rows) => rows.width,
            Self::Sequence(rows) => rows.rows().flatten().max().map_or(0, |&id| id as usize + 1),
        }
    }

    /// How many numbers it holds, not counting indices.
    pub fn entries(&self) -> usize {
        match self {
            Self::Sparse(rows) => rows.values.len(),
            Self::Dense(rows) => rows.values.len(),
            Self::Sequence(rows) => rows.ids.len(),
        }
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Sparse(_) => Shape::Sparse,
            Self::Dense(_) => Shape::Dense,
            Self::Sequence(_) => Shape::Sequence,
        }
    }

    pub fn sparse(&self) -> Option<&SparseRows> {
        if let Self::Sparse(rows) = self {
            Some(rows)
        } else {
            None
        }
    }

    pub fn dense(&self) -> Option<&DenseRows> {
        if let Self::Dense(rows) = self {
            Some(rows)
        } else {
            None
        }
    }

    pub fn sequence(&self) -> Option<&TokenRows> {
        if let Self::Sequence(rows) = self {
            Some(rows)
        } else {
            None
        }
    }
}

fn spans(offsets: &[i32]) -> impl Iterator<Item = std::ops::Range<usize>> + '_ {
    offsets
        .windows(2)
        .map(|ends| ends[0] as usize..ends[1] as usize)
}
