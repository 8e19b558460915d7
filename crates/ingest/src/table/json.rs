//! JSON Lines, or one array of objects, streamed either way.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, StringArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use indexmap::IndexMap;
use quire_core::{Error, Result};
use quire_tables::columns;
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::json_objects::{CURE, Key, Scan, Within, scan};
use crate::rows::{RowStream, Rows, SetAside};
use crate::window::Window;

pub(super) fn opens(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        [marks.next(), marks.next()],
        [Some(b'{'), Some(b'"')] | [Some(b'['), Some(b'{')]
    )
}

/// Reads the whole file for its keys and their types, since any object may bring a new one.
pub(super) fn schema(window: &mut Window) -> Result<SchemaRef> {
    let (mut within, mut types, mut first_bad) = (Within::Unknown, IndexMap::new(), None);
    loop {
        let scan = scan(window, &mut within)?;
        note_types(&scan, &mut types);
        let is_nested = |value: &&RawValue| value.get().starts_with(['{', '[']);
        if let [(line, only)] = scan.objects.as_slice()
            && window.ended
            && within == Within::Lines
            && only.0.iter().map(|entry| &entry.1).all(is_nested)
        {
            return Err(Error::data(format!(
                "{}: the file is one object of columns or lists, not rows",
                window.place().lines_on(*line)
            ))
            .hint("write an array of objects; in pandas, to_json(orient=\"records\")"));
        }
        first_bad = first_bad.or(scan.set_aside.first().and_then(SetAside::error));
        let (length, lines) = (scan.length, scan.lines);
        window.consume(length, lines);
        if window.ended {
            return finish(types, window, first_bad);
        }
        window.refill()?;
    }
}

/// The keys of the first object, for a pipe, whose later rows cannot be waited for.
pub(super) fn first_schema(window: &mut Window) -> Result<SchemaRef> {
    loop {
        let (mut scan, mut types) = (scan(window, &mut Within::Unknown)?, IndexMap::new());
        scan.objects.truncate(1);
        note_types(&scan, &mut types);
        let first_bad = scan.set_aside.first().and_then(SetAside::error);
        if !types.is_empty() || window.ended || first_bad.is_some() {
            return finish(types, window, first_bad);
        }
        window.refill()?;
    }
}

fn finish(
    types: IndexMap<String, DataType>,
    window: &Window,
    first_bad: Option<Error>,
) -> Result<SchemaRef> {
    if types.is_empty() {
        return Err(first_bad.unwrap_or_else(|| {
            Error::data(format!("{}: the file ends without a row", window.place())).hint(CURE)
        }));
    }
    Ok(columns::union([Schema::new(
        types
            .into_iter()
            .map(|(name, found)| Field::new(name, found, true))
            .collect::<Vec<_>>(),
    )]))
}

fn note_types(scan: &Scan, types: &mut IndexMap<String, DataType>) {
    for (likely, (Key(key), value)) in scan
        .objects
        .iter()
        .flat_map(|(_, object)| object.0.iter().enumerate())
    {
        let found = type_of(value);
        if types
            .get_index(likely)
            .is_some_and(|(name, known)| name == key && *known == found)
        {
            continue;
        }
        match types.get_mut(key.as_ref()) {
            Some(known) if *known == found => {}
            Some(known) => *known = columns::wider(known.clone(), found),
            None => drop(types.insert(key.to_string(), found)),
        }
    }
}

/// Objects, inner lists and integers past 64 bits are kept as their JSON text.
fn type_of(value: &RawValue) -> DataType {
    let json = value.get();
    match json.as_bytes()[0] {
        b'n' => DataType::Null,
        b't' | b'f' => DataType::Boolean,
        b'[' => columns::list_of(
            items(value)
                .into_iter()
                .map(flat_type_of)
                .fold(DataType::Null, columns::wider),
        ),
        b'"' | b'{' => DataType::Utf8,
        _ if json.contains(['.', 'e', 'E']) => DataType::Float64,
        _ if json.parse::<i64>().is_ok() => DataType::Int64,
        _ => DataType::Utf8,
    }
}

fn flat_type_of(item: &RawValue) -> DataType {
    if item.get().starts_with('[') {
        DataType::Utf8
    } else {
        type_of(item)
    }
}

/// A list's items; any other value is a list of itself.
fn items(value: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value])
}

pub(super) fn rows(mut window: Window, schema: SchemaRef) -> RowStream {
    let (mut within, mut started, mut done) = (Within::Unknown, false, false);
    let mut batch = move |done: &mut bool| {
        if std::mem::replace(&mut started, true) {
            window.refill()?;
        }
        *done = window.ended;
        let Scan {
            objects,
            set_aside,
            length,
            lines,
        } = scan(&window, &mut within)?;
        let names = columns::names(&schema);
        let regular: Vec<bool> = objects
            .par_iter()
            .map(|(_, object)| object.is_laid_out_as(&names))
            .collect();
        let built = schema
            .fields()
            .par_iter()
            .enumerate()
            .map(|(index, field)| {
                let rows = objects.iter().zip(&regular);
                let values: Vec<_> = rows
                    .map(|((_, object), &regular)| {
                        if regular {
                            Some(object.0[index].1)
                        } else {
                            object.get(field.name())
                        }
                    })
                    .collect();
                (field.name(), build(&values, field.data_type()))
            });
        let batch = columns::batch(objects.len(), built.collect::<Vec<_>>())?;
        let places = objects
            .into_iter()
            .map(|(line, _)| window.place().lines_on(line))
            .collect();
        window.consume(length, lines);
        Ok(Rows {
            batch,
            places,
            set_aside,
        })
    };
    Box::new(std::iter::from_fn(move || {
        (!done).then(|| batch(&mut done))
    }))
}

fn build(values: &[Option<&RawValue>], data_type: &DataType) -> ArrayRef {
    let values = values
        .iter()
        .map(|value| value.filter(|value| value.get() != "null"));
    let spelled = values.clone().map(|value| value.map(RawValue::get));
    match data_type {
        DataType::Boolean => Arc::new(
            spelled
                .map(|json| json?.parse().ok())
                .collect::<BooleanArray>(),
        ),
        DataType::Int64 => Arc::new(
            spelled
                .map(|json| json?.parse::<i64>().ok())
                .collect::<Int64Array>(),
        ),
        DataType::Float64 => Arc::new(
            spelled
                .map(|json| json?.parse::<f64>().ok())
                .collect::<Float64Array>(),
        ),
        DataType::List(item) => {
            let lists: Vec<Vec<&RawValue>> = values
                .clone()
                .map(|value| value.map(items).unwrap_or_default())
                .collect();
            let flat: Vec<_> = lists.iter().flatten().copied().map(Some).collect();
            let (offsets, known) = (
                OffsetBuffer::from_lengths(lists.iter().map(Vec::len)),
                values.map(|value| value.is_some()),
            );
            Arc::new(ListArray::new(
                item.clone(),
                offsets,
                build(&flat, item.data_type()),
                Some(known.collect()),
            ))
        }
        _ => Arc::new(
            spelled
                .map(|json| json.map(string))
                .collect::<StringArray>(),
        ),
    }
}

/// A string's content, and any other value as it was written.
fn string(json: &str) -> Cow<'_, str> {
    match json.strip_prefix('"') {
        None => json.into(),
        Some(quoted) if !quoted.contains('\\') => quoted[..quoted.len() - 1].into(),
        // Read as bytes, because exports cut emoji in half, and half a surrogate pair is no string.
        Some(_) => serde::Deserializer::deserialize_bytes(
            &mut serde_json::Deserializer::from_str(json),
            Lossy,
        )
        .map_or(json.into(), Cow::Owned),
    }
}

struct Lossy;

impl serde::de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
