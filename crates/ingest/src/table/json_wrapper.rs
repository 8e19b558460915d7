//! Finds the rows inside an API's answer: one object, with the table as one of its values.

use quire_core::Result;
use serde::de::IgnoredAny;

use super::header::Wanted;
use super::json_objects::{Key, Object, several_lists};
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

const DEEPEST: usize = 3;

/// An array of objects.
struct Array {
    /// The bytes in view from where it opens.
    to_end: usize,
    /// Whether its first object has the text.
    has_text: bool,
}

/// Adds the arrays among an object's entries and in the objects below. Gives what follows the
/// entries, and whether they have the text themselves.
fn search<'a>(
    mut rest: &'a [u8],
    wanted: &Wanted,
    depth: usize,
    arrays: &mut Vec<Array>,
) -> (&'a [u8], bool) {
    let mut has_text = false;
    while let Some((Key(key), value)) = next(rest) {
        has_text |= wanted.is_text_key(&key);
        if let Some((first, _)) = value.strip_prefix(b"[").and_then(next::<Object>) {
            let has_text = first.0.iter().any(|(Key(key), _)| wanted.is_text_key(key));
            arrays.push(Array {
                to_end: value.len(),
                has_text,
            });
        } else if let (Some(entries), 1..) = (value.strip_prefix(b"{"), depth) {
            search(entries, wanted, depth - 1, arrays);
        }
        rest = next::<IgnoredAny>(value).map_or(&[], |(_, rest)| rest);
    }
    (rest, has_text)
}

/// Where the array of rows opens, if the file is such an object and not itself a row.
pub(super) fn rows_start(window: &Window, wanted: &Wanted) -> Result<Option<usize>> {
    let bytes = window.rest();
    let Some(entries) = bytes.trim_ascii_start().strip_prefix(b"{") else {
        return Ok(None);
    };
    let mut arrays = Vec::new();
    let (rest, has_text) = search(entries, wanted, DEEPEST, &mut arrays);
    let is_alone = rest.trim_ascii() == b"}" && window.ended || rest.is_empty() && !window.ended;
    if has_text || !is_alone || window.is_piped() && !arrays.iter().any(|array| array.has_text) {
        return Ok(None);
    }
    if arrays.iter().any(|array| array.has_text) {
        arrays.retain(|array| array.has_text);
    }
    match &arrays[..] {
        [] => Ok(None),
        [only] => Ok(Some(bytes.len() - only.to_end)),
        _ => Err(several_lists(window.place())),
    }
}
