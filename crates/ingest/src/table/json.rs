//! JSON Lines, or one array of objects, streamed either way into columns.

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

use super::flags::Carried;
use super::header::Wanted;
use super::json_objects::{CURE, Key, Scan, Within, null_for_nan, scan};
use super::json_wrapper;
use crate::limits::{MAX_COLUMNS, too_wide};
use crate::rows::{RowStream, Rows, SetAside};
use crate::window::{Window, count_lines};

pub(super) fn opens(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        [marks.next(), marks.next()],
        [Some(b'{'), Some(b'"')] | [Some(b'['), Some(b'{')]
    )
}

/// No key of a user's is spelled so.
pub const RECORD: &str = "\0record";

#[derive(Clone)]
pub(super) struct Json {
    pub schema: SchemaRef,
    /// The keys under which some row has an object.
    pub with_objects: Vec<String>,
    /// Where the rows start, in an object that wraps them.
    start: Option<usize>,
    carried: Carried,
}

impl Json {
    pub fn open(window: &mut Window, wanted: &Wanted) -> Result<Self> {
        null_for_nan(window);
        let mut json = Self {
            schema: Arc::new(Schema::empty()),
            with_objects: Vec::new(),
            start: json_wrapper::rows_start(window, wanted)?,
            carried: wanted.carried,
        };
        let within = json.enter(window);
        let (mut types, first_bad) = if window.is_piped() {
            first_types(window, within, wanted)?
        } else {
            json.all_types(window, within, wanted)?
        };
        if wanted.carried == Carried::Records && !types.is_empty() {
            types.insert(RECORD.into(), DataType::Utf8);
        }
        json.schema = finish(types, window, first_bad)?;
        Ok(json)
    }

    /// Moves a window that is at the top of the file to the rows.
    fn enter(&self, window: &mut Window) -> Within {
        if let Some(start) = self.start {
            window.consume(start, count_lines(&window.rest()[..start]));
        }
        self.within()
    }

    fn within(&self) -> Within {
        self.start.map_or(Within::Unknown, |_| Within::Wrapper)
    }

    /// Reads the whole file for its keys and their types, since any object may bring a new one.
    fn all_types(
        &mut self,
        window: &mut Window,
        mut within: Within,
        wanted: &Wanted,
    ) -> Result<(Types, Option<Error>)> {
        let (mut types, mut first_bad) = (Types::new(), None);
        loop {
            let scan = scan(window, &mut within)?;
            note_types(&scan, &mut types, &mut self.with_objects);
            if types.len() > MAX_COLUMNS {
                return Err(too_wide(window.place()));
            }
            let hides_rows = |(Key(key), value): &(Key, &RawValue)| {
                wanted.is_text_key(key)
                    && value.get().starts_with(['{', '['])
                    && value
                        .get()
                        .split_whitespace()
                        .collect::<String>()
                        .contains("[{")
            };
            let is_nested = |value: &&RawValue| value.get().starts_with(['{', '[']);
            if let [(line, only)] = scan.objects.as_slice()
                && window.ended
                && within.is_bare()
                && (only.0.iter().map(|entry| &entry.1).all(is_nested)
                    || only.0.iter().any(hides_rows))
            {
                return Err(Error::data(format!(
                    "{}: the file is one object of columns or lists, not rows",
                    window.place().lines_on(*line)
                ))
                .hint(
                    "name the columns as a row has them, or write an array of objects; in pandas, \
                     to_json(orient=\"records\")",
                ));
            }
            first_bad = first_bad.or(scan.set_aside.first().and_then(SetAside::error));
            let (length, lines) = (scan.length, scan.lines);
            window.consume(length, lines);
            if window.ended {
                return Ok((types, first_bad));
            }
            refill(window)?;
        }
    }

    /// `window` is where [`Json::open`] left a pipe, or else newly opened.
    pub fn rows(self, mut window: Window) -> Result<RowStream> {
        if !window.is_piped() {
            window.fill_first_line()?;
            null_for_nan(&mut window);
            self.enter(&mut window);
        }
        let (mut within, mut started, mut done) = (self.within(), false, false);
        let mut batch = move |done: &mut bool| {
            if std::mem::replace(&mut started, true) {
                refill(&mut window)?;
            }
            *done = window.ended;
            let scan = scan(&window, &mut within)?;
            let (length, lines) = (scan.length, scan.lines);
            let rows = self.tabulate(scan, &window)?;
            window.consume(length, lines);
            Ok(rows)
        };
        Ok(Box::new(std::iter::from_fn(move || {
            (!done).then(|| batch(&mut done))
        })))
    }

    fn tabulate(&self, scan: Scan, window: &Window) -> Result<Rows> {
        let (objects, fields) = (&scan.objects, self.schema.fields());
        let names = columns::names(&self.schema);
        let positions: foldhash::HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let place = |line: u64| window.place().lines_on(line);
        let mut cells = vec![vec![None; objects.len()]; names.len()];
        for (row, (line, object)) in objects.iter().enumerate() {
            // Of repeated keys, the last counts. Most rows have the keys of the first, in order.
            for (likely, (Key(key), value)) in object.0.iter().enumerate() {
                let column = Some(likely).filter(|&likely| names.get(likely) == Some(&&**key));
                match column.or_else(|| positions.get(&**key).copied()) {
                    Some(column) => cells[column][row] = Some(*value),
                    None if self.carried == Carried::Records => {}
                    None => window.job.warn_once(format!(
                        "the key \"{key}\" is left out, because the first row of the pipe lacks \
                         it; give it there as null, or write JSON Lines"
                    )),
                }
            }
            if window.is_piped() && self.carried != Carried::Records {
                let misfit = fields.iter().zip(&cells).find(|(field, cells)| {
                    cells[row].is_some_and(|value| !fits(value, field.data_type()))
                });
                if let Some((field, _)) = misfit {
                    return Err(Error::data(format!(
                        "{}: \"{}\" has another type than in the first row",
                        place(*line),
                        field.name()
                    ))
                    .hint(
                        "keep to one type for each key, give a file and not a pipe, or write JSON \
                         Lines or CSV",
                    ));
                }
            }
        }
        let built = fields.par_iter().zip(&cells).map(|(field, values)| {
            let column = match field.name().as_str() {
                RECORD => Arc::new(StringArray::from_iter_values(
                    objects.iter().map(|(_, object)| object.on_one_line()),
                )),
                _ => build(values, field.data_type()),
            };
            (field.name(), column)
        });
        Ok(Rows {
            batch: columns::batch(objects.len(), built.collect::<Vec<_>>())?,
            places: objects.iter().map(|(line, _)| place(*line)).collect(),
            set_aside: scan.set_aside,
        })
    }
}

type Types = IndexMap<String, DataType>;

fn refill(window: &mut Window) -> Result<()> {
    window.refill()?;
    null_for_nan(window);
    Ok(())
}

fn fits(value: &RawValue, data_type: &DataType) -> bool {
    let found = type_of(value);
    *data_type == DataType::Utf8 || columns::wider(data_type.clone(), found) == *data_type
}

/// The keys of the first object, for a pipe, whose later rows cannot be waited for.
fn first_types(
    window: &mut Window,
    within: Within,
    wanted: &Wanted,
) -> Result<(Types, Option<Error>)> {
    loop {
        let (mut scan, mut types) = (scan(window, &mut { within })?, Types::new());
        scan.objects.truncate(1);
        note_types(&scan, &mut types, &mut Vec::new());
        let first_bad = scan.set_aside.first().and_then(SetAside::error);
        if types.is_empty()
            && (first_bad.is_some() || !scan.objects.is_empty())
            && wanted.carried == Carried::Records
        {
            types.extend(
                wanted
                    .text_keys()
                    .map(|key| (key.to_owned(), DataType::Utf8)),
            );
        }
        for (key, found) in &mut types {
            match found {
                // A vector's first row may happen to be whole numbers.
                DataType::List(item)
                    if item.data_type().is_integer() && wanted.carried != Carried::Typed =>
                {
                    *found = columns::list_of(DataType::Float64)
                }
                DataType::List(_) => {}
                _ if wanted.carried != Carried::Typed || wanted.is_text_key(key) => {
                    *found = DataType::Utf8
                }
                _ => {}
            }
        }
        if !types.is_empty() || window.ended || first_bad.is_some() {
            return Ok((types, first_bad));
        }
        refill(window)?;
    }
}

fn finish(types: Types, window: &Window, first_bad: Option<Error>) -> Result<SchemaRef> {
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

fn note_types(scan: &Scan, types: &mut Types, with_objects: &mut Vec<String>) {
    for (likely, (Key(key), value)) in scan
        .objects
        .iter()
        .flat_map(|(_, object)| object.0.iter().enumerate())
    {
        let found = type_of(value);
        if value.get().starts_with('{') && !with_objects.iter().any(|known| known == key) {
            with_objects.push(key.to_string());
        }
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
