//! Features as an Arrow column, without copying.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Int32Type};
use arrow_array::{Array, ArrayRef, Float32Array, Int32Array, RecordBatch, StructArray};
use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};
use quire_core::{DenseRows, Error, Features, Result, Shape, SparseRows, TokenRows};

use crate::columns::{self, list, list_of};

pub fn to_column(features: Features) -> ArrayRef {
    match features {
        Features::Sparse(rows) => {
            let (offsets, indices, values) = rows.into_parts();
            let field = |name, item| Arc::new(Field::new(name, list_of(item), true));
            Arc::new(StructArray::from(vec![
                (
                    field("indices", DataType::Int32),
                    list(offsets.clone(), Int32Array::new(indices, None)),
                ),
                (
                    field("values", DataType::Float32),
                    list(offsets, Float32Array::new(values, None)),
                ),
            ]))
        }
        Features::Dense(dense) => list(
            OffsetBuffer::from_lengths(dense.rows().map(<[f32]>::len)),
            Float32Array::new(dense.values, None),
        ),
        Features::Sequence(rows) => {
            let (offsets, ids) = rows.into_parts();
            list(offsets, Int32Array::new(ids, None))
        }
    }
}

/// Views and checks the column `name`, which any engine may have written.
/// Lists of whole numbers are vectors, unless a sequence is `expected`.
pub fn read(batch: &RecordBatch, name: &str, expected: Shape) -> Result<Features> {
    let features = view(columns::get(batch, name)?, expected)
        .and_then(|features| features.check().map(|()| features));
    features.map_err(|error| error.within(format!("column \"{name}\"")))
}

fn view(column: &ArrayRef, expected: Shape) -> Result<Features> {
    let check = |holds: bool, cause: &str| {
        if holds {
            Ok(())
        } else {
            Err(Error::data(cause))
        }
    };
    check(column.null_count() == 0, "a row's features are null")?;
    let shape = columns::shape_of(column.data_type());
    match shape.map(|shape| {
        if shape == Shape::Sequence && expected == Shape::Dense {
            expected
        } else {
            shape
        }
    }) {
        Some(Shape::Sparse) => {
            let part = |name| {
                column
                    .as_struct()
                    .column_by_name(name)
                    .expect("the shape has both parts")
            };
            let (offsets, indices) = numbers::<Int32Type>(part("indices"))?;
            let (value_offsets, values) = numbers::<Float32Type>(part("values"))?;
            check(
                offsets == value_offsets,
                "a row has more indices than values, or fewer",
            )?;
            Ok(Features::Sparse(SparseRows::from_parts(
                offsets, indices, values,
            )))
        }
        Some(Shape::Dense) => {
            let (offsets, values) = numbers::<Float32Type>(column)?;
            let width = offsets.lengths().next().unwrap_or(1);
            check(
                offsets.lengths().all(|length| length == width),
                "the vectors are empty or differ in length",
            )?;
            Ok(Features::Dense(DenseRows {
                width,
                values: values.slice(offsets[0] as usize, width * column.len()),
            }))
        }
        Some(Shape::Sequence) => {
            let (offsets, ids) = numbers::<Int32Type>(column)?;
            Ok(Features::Sequence(TokenRows::from_parts(offsets, ids)))
        }
        None => Err(Error::data(format!(
            "it holds {}, not features",
            columns::type_name(column.data_type())
        ))),
    }
}

fn numbers<T: ArrowPrimitiveType>(
    column: &ArrayRef,
) -> Result<(OffsetBuffer<i32>, ScalarBuffer<T::Native>)> {
    let lists = column
        .as_list_opt::<i32>()
        .ok_or_else(|| Error::data("features must be lists of numbers"))?;
    let values = arrow_cast::cast(lists.values(), &T::DATA_TYPE)?;
    if values.null_count() > 0 {
        return Err(Error::data("a feature is null or out of range"));
    }
    Ok((
        lists.offsets().clone(),
        values.as_primitive::<T>().values().clone(),
    ))
}
