//! The rows of one view, as a member sees them.

use quire_core::{DenseRows, Features, Shape, SparseRow, SparseRows, TokenRows};

/// Each row borrows its numbers from the batch that holds them.
#[derive(Clone, Debug)]
pub enum Rows<'a> {
    Sparse(Vec<SparseRow<'a>>),
    Dense(Vec<&'a [f32]>),
    Sequence(Vec<&'a [u32]>),
}

impl<'a> Rows<'a> {
    pub(crate) fn new(shape: Shape, batches: &'a [Features]) -> Self {
        let batches = batches.iter();
        match shape {
            Shape::Sparse => Self::Sparse(
                batches
                    .filter_map(Features::sparse)
                    .flat_map(SparseRows::rows)
                    .collect(),
            ),
            Shape::Dense => Self::Dense(
                batches
                    .filter_map(Features::dense)
                    .flat_map(DenseRows::rows)
                    .collect(),
            ),
            Shape::Sequence => Self::Sequence(
                batches
                    .filter_map(Features::sequence)
                    .flat_map(TokenRows::rows)
                    .collect(),
            ),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Sparse(rows) => rows.len(),
            Self::Dense(rows) => rows.len(),
            Self::Sequence(rows) => rows.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The chosen rows, in that order.
    pub fn select(&self, chosen: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Sparse(rows) => Self::Sparse(chosen.map(|row| rows[row]).collect()),
            Self::Dense(rows) => Self::Dense(chosen.map(|row| rows[row]).collect()),
            Self::Sequence(rows) => Self::Sequence(chosen.map(|row| rows[row]).collect()),
        }
    }

    /// The rows if they are sparse, and otherwise none.
    pub fn sparse(&self) -> &[SparseRow<'a>] {
        if let Self::Sparse(rows) = self {
            rows
        } else {
            &[]
        }
    }

    /// The rows if they are dense, and otherwise none.
    pub fn dense(&self) -> &[&'a [f32]] {
        if let Self::Dense(rows) = self {
            rows
        } else {
            &[]
        }
    }
}

/// A sparse or a dense row, so that a linear kernel is written once and compiled for each.
pub(crate) trait Vector: Copy + Send + Sync {
    /// Columns, rising, with their values.
    fn entries(self) -> impl Iterator<Item = (usize, f32)>;

    fn values(&self) -> &[f32];

    /// The entries in the first `width` columns.
    fn within(self, width: usize) -> Self;
}

impl Vector for SparseRow<'_> {
    #[inline(always)]
    fn entries(self) -> impl Iterator<Item = (usize, f32)> {
        SparseRow::entries(self)
    }

    #[inline(always)]
    fn values(&self) -> &[f32] {
        self.values
    }

    #[inline(always)]
    fn within(self, width: usize) -> Self {
        SparseRow::within(self, width)
    }
}

impl Vector for &[f32] {
    #[inline(always)]
    fn entries(self) -> impl Iterator<Item = (usize, f32)> {
        self.iter().copied().enumerate()
    }

    #[inline(always)]
    fn values(&self) -> &[f32] {
        self
    }

    #[inline(always)]
    fn within(self, width: usize) -> Self {
        &self[..width.min(self.len())]
    }
}
