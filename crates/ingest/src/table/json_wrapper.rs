//! Finds the rows inside an API's answer: one object, with the table as one of its values.

use quire_core::{Error, Result};
use serde::de::IgnoredAny;

use super::header::Wanted;
use super::json_objects::{Key, Object};
use crate::window::Window;

/// The value that starts `bytes`, and what follows it and its colon or comma.
fn next<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Option<(T, &'a [u8])> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter();
    let value = values.next()?.ok()?;
    Some((
        value,
        match bytes[values.byte_offset()..].trim_ascii_start() {
            [b':' | b',', rest @ ..] => rest.trim_ascii_start(),
            rest => rest,
        },
    ))
}

/// Where the array of rows opens, if the file is such an object and not itself a row.
pub(super) fn rows_start(window: &Window, wanted: &Wanted) -> Result<Option<usize>> {
    let bytes = window.rest();
    let Some(mut rest) = bytes.trim_ascii_start().strip_prefix(b"{") else {
        return Ok(None);
    };
    // Each with its key, its place, and whether its first object has the text.
    let (mut arrays, mut has_text) = (Vec::new(), false);
    while let Some((Key(key), value)) = next(rest) {
        let first = value.strip_prefix(b"[").and_then(next::<Object>);
        has_text |= wanted.is_text_key(&key);
        if let Some((first, _)) = first {
            let is_table = first.0.iter().any(|(Key(key), _)| wanted.is_text_key(key));
            arrays.push((key, bytes.len() - value.len(), is_table));
        }
        rest = next::<IgnoredAny>(value).map_or(&[], |(_, rest)| rest);
    }
    let is_alone = rest.trim_ascii() == b"}" && window.ended || rest.is_empty() && !window.ended;
    if has_text || !is_alone || window.is_piped() && !arrays.iter().any(|array| array.2) {
        return Ok(None);
    }
    if arrays.iter().any(|array| array.2) {
        arrays.retain(|array| array.2);
    }
    match &arrays[..] {
        [] => Ok(None),
        [only] => Ok(Some(only.1)),
        _ => Err(several(window.place())),
    }
}

pub(super) fn several(place: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "{place}: the file's object holds several lists of rows"
    ))
    .hint("save each as a file of its own, as `jq .train` does")
}
