//! The three shapes of a features column, as views of its Arrow buffers.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Int32Type};
use arrow_array::{Array, ArrayRef, Float32Array, Int32Array, StructArray};
use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};
use serde::{Deserialize, Serialize};

use crate::columns::{self, list, list_of};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Sparse,
    Dense,
    Sequence,
}

impl Shape {
    pub fn of(data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::Struct(fields) if fields.find("indices").and(fields.find("values")).is_some() => {
                Some(Self::Sparse)
            }
            DataType::List(item) if item.data_type().is_floating() => Some(Self::Dense),
            DataType::List(item) if item.data_type().is_integer() => Some(Self::Sequence),
            _ => None,
        }
    }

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
pub struct Row<'a> {
    pub indices: &'a [u32],
    pub values: &'a [f32],
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn entries(self) -> impl Iterator<Item = (usize, f32)> + 'a {
        self.indices.iter().zip(self.values).map(|(&index, &value)| (index as usize, value))
    }

    /// The entries in the first `width` columns.
    pub fn within(self, width: usize) -> Self {
        let length = self.indices.partition_point(|&index| (index as usize) < width);
        Self { indices: &self.indices[..length], values: &self.values[..length] }
    }
}

#[derive(Clone, Debug)]
pub struct SparseRows {
    offsets: OffsetBuffer<i32>,
    indices: ScalarBuffer<i32>,
    values: ScalarBuffer<f32>,
}

impl SparseRows {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let indices: &[u32] = bytemuck::cast_slice(&self.indices);
        spans(&self.offsets).map(|span| Row { indices: &indices[span.clone()], values: &self.values[span] })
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
        self.ends.push(i32::try_from(self.indices.len()).expect("batches are bounded"));
    }

    pub fn finish(self) -> SparseRows {
        let offsets = OffsetBuffer::new([0].into_iter().chain(self.ends).collect());
        SparseRows { offsets, indices: bytemuck::cast_vec(self.indices).into(), values: self.values.into() }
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
        Self { width, values: values.into() }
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
    pub fn new(rows: &[Vec<u32>]) -> Self {
        let ids = rows.iter().flatten().map(|&id| id as i32).collect();
        Self { offsets: OffsetBuffer::from_lengths(rows.iter().map(Vec::len)), ids }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        spans(&self.offsets).map(|span| bytemuck::cast_slice(&self.ids[span]))
    }
}

/// One batch of one features column.
#[derive(Clone, Debug)]
pub enum Features {
    Sparse(SparseRows),
    Dense(DenseRows),
    Sequence(TokenRows),
}

impl Features {
    pub fn into_column(self) -> ArrayRef {
        match self {
            Self::Sparse(SparseRows { offsets, indices, values }) => {
                let field = |name, item| Arc::new(Field::new(name, list_of(item), true));
                Arc::new(StructArray::from(vec![
                    (
                        field("indices", DataType::Int32),
                        list(offsets.clone(), Int32Array::new(indices, None)),
                    ),
                    (field("values", DataType::Float32), list(offsets, Float32Array::new(values, None))),
                ]))
            }
            Self::Dense(dense) => list(
                OffsetBuffer::from_lengths(dense.rows().map(<[f32]>::len)),
                Float32Array::new(dense.values, None),
            ),
            Self::Sequence(TokenRows { offsets, ids }) => list(offsets, Int32Array::new(ids, None)),
        }
    }

    /// Views a column that any engine wrote, checking all that the kernels take for granted.
    pub fn from_column(column: &ArrayRef) -> Result<Self> {
        let check = |holds: bool, cause: &str| if holds { Ok(()) } else { Err(Error::data(cause)) };
        let finite = |values: &[f32]| {
            check(
                values.iter().fold(true, |all, value| all & value.is_finite()),
                "a feature is NaN or infinite",
            )
        };
        check(column.null_count() == 0, "a row's features are null")?;
        match Shape::of(column.data_type()) {
            Some(Shape::Sparse) => {
                let part = |name| column.as_struct().column_by_name(name).expect("the shape has both parts");
                let (offsets, indices) = numbers::<Int32Type>(part("indices"))?;
                let (value_offsets, values) = numbers::<Float32Type>(part("values"))?;
                check(offsets == value_offsets, "a row has more indices than values, or fewer")?;
                let rising = |row: &[i32]| {
                    row.first().is_none_or(|&first| {
                        first >= 0 && row.iter().zip(&row[1..]).fold(true, |all, (a, b)| all & (a < b))
                    })
                };
                check(
                    spans(&offsets).all(|span| rising(&indices[span])),
                    "a row's indices do not rise from zero or more",
                )?;
                finite(&values)?;
                Ok(Self::Sparse(SparseRows { offsets, indices, values }))
            }
            Some(Shape::Dense) => {
                let (offsets, values) = numbers::<Float32Type>(column)?;
                let width = spans(&offsets).next().map_or(1, |span| span.len());
                check(
                    width > 0 && spans(&offsets).all(|span| span.len() == width),
                    "the vectors are empty or differ in length",
                )?;
                let values = values.slice(offsets[0] as usize, width * column.len());
                finite(&values)?;
                Ok(Self::Dense(DenseRows { width, values }))
            }
            Some(Shape::Sequence) => {
                let (offsets, ids) = numbers::<Int32Type>(column)?;
                check(ids.iter().all(|&id| id >= 0), "a token id is negative")?;
                Ok(Self::Sequence(TokenRows { offsets, ids }))
            }
            None => {
                Err(Error::data(format!("it holds {}, not features", columns::type_name(column.data_type()))))
            }
        }
    }

    /// One more than the highest column or token id in use.
    pub fn width(&self) -> usize {
        match self {
            Self::Sparse(rows) => {
                rows.rows().filter_map(|row| row.indices.last()).max().map_or(0, |&i| i as usize + 1)
            }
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
        if let Self::Sparse(rows) = self { Some(rows) } else { None }
    }

    pub fn dense(&self) -> Option<&DenseRows> {
        if let Self::Dense(rows) = self { Some(rows) } else { None }
    }

    pub fn sequence(&self) -> Option<&TokenRows> {
        if let Self::Sequence(rows) = self { Some(rows) } else { None }
    }
}

fn spans(offsets: &[i32]) -> impl Iterator<Item = std::ops::Range<usize>> + '_ {
    offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

fn numbers<T: ArrowPrimitiveType>(column: &ArrayRef) -> Result<(OffsetBuffer<i32>, ScalarBuffer<T::Native>)> {
    let lists =
        column.as_list_opt::<i32>().ok_or_else(|| Error::data("features must be lists of numbers"))?;
    let values = arrow_cast::cast(lists.values(), &T::DATA_TYPE)?;
    if values.null_count() > 0 {
        return Err(Error::data("a feature is null or out of range"));
    }
    Ok((lists.offsets().clone(), values.as_primitive::<T>().values().clone()))
}
