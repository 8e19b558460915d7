//! The contract's column names, and reshaping batches to fit them.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{
    Array, ArrayRef, ListArray, RecordBatch, RecordBatchOptions, StringArray, new_null_array,
};
use arrow_buffer::OffsetBuffer;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_cast::{CastOptions, cast, cast_with_options};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use indexmap::IndexMap;
use quire_core::{Error, Result, Shape};

pub const ID: &str = "id";
pub const TEXT: &str = quire_core::TEXT;
pub const LABEL: &str = "label";
pub const LABELS: &str = "labels";
pub const GROUP: &str = "group";
pub const SPLIT: &str = "split";
pub const FEATURES: &str = "features";
pub const PREDICTED: &str = "predicted";
pub const CONFIDENCE: &str = "confidence";
pub const PROBABILITIES: &str = "probabilities";
pub const SEEN: &str = "seen_in_training";
pub const EXPLANATION: &str = "explanation";
pub const TOP: &str = "top";
/// The two sides of a pairs table, and whose they are where that is known.
pub const SIDES: [&str; 2] = ["text_a", "text_b"];
pub const AUTHORS: [&str; 2] = ["label_a", "label_b"];
pub const SAME: &str = "same";
pub const SCORE: &str = "score";

/// `features`, or a view such as `features_words`.
pub fn is_features(name: &str) -> bool {
    name.strip_prefix(FEATURES)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}

/// Whether a column has both the name and the shape of features.
pub fn holds_features(field: &Field) -> bool {
    is_features(field.name()) && shape_of(field.data_type()).is_some()
}

/// The shape of features that a column of this type can hold.
pub fn shape_of(data_type: &DataType) -> Option<Shape> {
    match data_type {
        DataType::Struct(fields) if fields.find("indices").and(fields.find("values")).is_some() => {
            Some(Shape::Sparse)
        }
        DataType::List(item) if item.data_type().is_integer() => Some(Shape::Sequence),
        DataType::List(item) if item.data_type().is_numeric() => Some(Shape::Dense),
        _ => None,
    }
}

pub fn names(schema: &Schema) -> Vec<&str> {
    schema
        .fields()
        .iter()
        .map(|field| field.name().as_str())
        .collect()
}

pub fn element(data_type: DataType) -> FieldRef {
    Arc::new(Field::new("element", data_type, true))
}

pub fn list_of(data_type: DataType) -> DataType {
    DataType::List(element(data_type))
}

pub fn list(offsets: OffsetBuffer<i32>, values: impl Array + 'static) -> ArrayRef {
    Arc::new(ListArray::new(
        element(values.data_type().clone()),
        offsets,
        Arc::new(values),
        None,
    ))
}

/// A list-of-string column, from rows that may be null.
pub fn string_lists<S: AsRef<str>>(
    rows: impl IntoIterator<Item = Option<impl IntoIterator<Item = S>>>,
) -> ArrayRef {
    use arrow_array::builder::{ListBuilder, StringBuilder};
    let mut lists = ListBuilder::new(StringBuilder::new()).with_field(element(DataType::Utf8));
    rows.into_iter()
        .for_each(|row| lists.append_option(row.map(|row| row.into_iter().map(Some))));
    Arc::new(lists.finish())
}

/// The type that every engine reads: signed integers, plain strings and lists.
fn plain(data_type: &DataType) -> DataType {
    use DataType::*;
    match data_type {
        UInt8 => Int16,
        UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        Null | LargeUtf8 | Utf8View => Utf8,
        LargeBinary | BinaryView => Binary,
        Dictionary(_, values) => plain(values),
        List(item) | LargeList(item) | FixedSizeList(item, _) => list_of(plain(item.data_type())),
        Struct(fields) => Struct(
            fields
                .iter()
                .map(|field| Field::new(field.name(), plain(field.data_type()), true))
                .collect(),
        ),
        other => other.clone(),
    }
}

/// A type that holds the values of both.
pub fn wider(a: DataType, b: DataType) -> DataType {
    match (a, b) {
        (DataType::Null, other) | (other, DataType::Null) => other,
        (a, b) if a == b => a,
        (DataType::List(a), DataType::List(b)) => {
            list_of(wider(a.data_type().clone(), b.data_type().clone()))
        }
        (DataType::List(item), other) | (other, DataType::List(item)) => {
            list_of(wider(item.data_type().clone(), other))
        }
        (a, b) if a.is_integer() && b.is_integer() => DataType::Int64,
        (a, b) if a.is_numeric() && b.is_numeric() => DataType::Float64,
        _ => DataType::Utf8,
    }
}

/// Every column of any of the schemas, in plain types wide enough for all of them.
pub fn union(schemas: impl IntoIterator<Item = Schema>) -> SchemaRef {
    let mut types: IndexMap<String, DataType> = IndexMap::new();
    for schema in schemas {
        for field in schema.fields() {
            let known = types.entry(field.name().clone()).or_insert(DataType::Null);
            if !field.data_type().is_null() {
                *known = wider(known.clone(), plain(field.data_type()));
            }
        }
    }
    Arc::new(Schema::new(
        types
            .iter()
            .map(|(name, found)| Field::new(name, plain(found), true))
            .collect::<Vec<_>>(),
    ))
}

/// The batch with exactly the columns and types of `schema`; those that it lacks are null.
pub fn conform(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    // Searching for each name in turn would be quadratic in the columns.
    let given = names(batch.schema_ref()).into_iter().zip(batch.columns());
    let given: std::collections::HashMap<&str, &ArrayRef> = given.rev().collect();
    let column = |field: &FieldRef| match given.get(field.name().as_str()).copied() {
        None => Ok(new_null_array(field.data_type(), batch.num_rows())),
        Some(column) if column.data_type() == field.data_type() => Ok(column.clone()),
        Some(column) => cast_with_options(
            column,
            field.data_type(),
            &CastOptions {
                safe: false,
                ..Default::default()
            },
        )
        .map_err(|cause| Error::data(format!("column \"{}\": {cause}", field.name()))),
    };
    assemble(
        schema.clone(),
        schema.fields().iter().map(column).collect::<Result<_>>()?,
        batch.num_rows(),
    )
}

fn assemble(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(
        schema,
        columns,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )?)
}

pub fn batch<S: Into<String>>(
    rows: usize,
    columns: impl IntoIterator<Item = (S, ArrayRef)>,
) -> Result<RecordBatch> {
    let (fields, columns): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .map(|(name, column)| (Field::new(name, column.data_type().clone(), true), column))
        .unzip();
    assemble(Arc::new(Schema::new(fields)), columns, rows)
}

/// The batch with more columns, each taking the place of one of its name or going last.
pub fn with<'a>(
    base: &'a RecordBatch,
    added: impl IntoIterator<Item = (&'a str, ArrayRef)>,
) -> Result<RecordBatch> {
    let existing = names(base.schema_ref())
        .into_iter()
        .zip(base.columns().iter().cloned());
    batch(
        base.num_rows(),
        existing.chain(added).collect::<IndexMap<_, _>>(),
    )
}

pub fn get<'a>(batch: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef> {
    batch
        .column_by_name(name)
        .ok_or_else(|| Error::data(format!("there is no column \"{name}\"")))
}

pub fn strings(batch: &RecordBatch, name: &str) -> Result<StringArray> {
    to_strings(get(batch, name)?).map_err(|error| error.within(format!("column \"{name}\"")))
}

/// Values as a person would write them. pandas stores whole numbers with gaps as floats, so 5.0 is
/// `5` and NaN is null.
pub fn to_strings(column: &ArrayRef) -> Result<StringArray> {
    if column.data_type().is_nested() {
        return Err(Error::data(format!(
            "it holds {} where one value a row is needed",
            type_name(column.data_type())
        )));
    }
    let strict = CastOptions {
        safe: false,
        ..Default::default()
    };
    let strings = cast_with_options(column, &DataType::Utf8, &strict)?
        .as_string::<i32>()
        .clone();
    if !column.data_type().is_floating() {
        return Ok(strings);
    }
    let numbers = cast(column, &DataType::Float64)?;
    let values = strings
        .iter()
        .zip(numbers.as_primitive::<Float64Type>().values());
    Ok(values
        .map(|(text, number)| {
            text.filter(|_| !number.is_nan())
                .map(|t| t.strip_suffix(".0").unwrap_or(t))
        })
        .collect())
}

/// What `read` makes of each value of a column of any type, spelled out. A null is empty.
pub fn spelled<T>(column: &ArrayRef, read: impl Fn(&str) -> T) -> Result<Vec<T>> {
    let (formatter, mut value) = (
        ArrayFormatter::try_new(column, &FormatOptions::new())?,
        String::new(),
    );
    let spell = |row| {
        value.clear();
        formatter.value(row).write(&mut value)?;
        Ok(read(&value))
    };
    (0..column.len()).map(spell).collect()
}

/// The texts of a batch, a null as the empty text.
pub fn texts(strings: &StringArray) -> impl Iterator<Item = &str> {
    strings.iter().map(Option::unwrap_or_default)
}

/// A column of strings or of lists of strings, as a list for each row.
pub struct TextLists {
    strings: StringArray,
    offsets: Option<OffsetBuffer<i32>>,
}

impl TextLists {
    pub fn new(batch: &RecordBatch, name: &str) -> Result<Self> {
        let column = get(batch, name)?;
        let lists = column.as_list_opt::<i32>();
        let strings = to_strings(lists.map_or(column, |lists| lists.values()))
            .map_err(|error| error.within(format!("column \"{name}\"")))?;
        Ok(Self {
            strings,
            offsets: lists.map(|lists| lists.offsets().clone()),
        })
    }

    /// A row's texts, without nulls.
    pub fn of(&self, row: usize) -> Vec<&str> {
        let cells = self.offsets.as_ref().map_or(row..row + 1, |ends| {
            ends[row] as usize..ends[row + 1] as usize
        });
        cells
            .filter(|&cell| self.strings.is_valid(cell))
            .map(|cell| self.strings.value(cell))
            .collect()
    }
}

/// A list-of-struct column, from each row's length and the fields of all rows end to end.
pub fn struct_lists<const N: usize>(
    lengths: impl IntoIterator<Item = usize>,
    fields: [(&str, ArrayRef); N],
) -> ArrayRef {
    let fields = fields.map(|(name, values)| {
        (
            Arc::new(Field::new(name, values.data_type().clone(), true)),
            values,
        )
    });
    list(
        OffsetBuffer::from_lengths(lengths),
        arrow_array::StructArray::from(fields.to_vec()),
    )
}

/// A type in the words of the manual.
pub fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Utf8 => "string".into(),
        DataType::List(item) => format!("list of {}", type_name(item.data_type())),
        DataType::Struct(fields) => {
            format!(
                "struct of {}",
                fields
                    .iter()
                    .map(|field| field.name().as_str())
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        other => other.to_string().to_lowercase(),
    }
}
