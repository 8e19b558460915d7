//! Finds the JSON objects in a window of a file, and the lines that are none.

use std::borrow::Cow;
use std::sync::LazyLock;

use quire_core::{Error, Result};
use rayon::prelude::*;
use regex::bytes::Regex;
use serde_json::value::RawValue;

use crate::decode::{ENCODING_CURE, NOT_TEXT};
use crate::rows::{Place, SetAside};
use crate::window::{Window, count_lines};

const PIECE_BYTES: usize = 1 << 17;
pub(super) const CURE: &str =
    "each row must be one JSON object, on a line of its own or in one array";

#[derive(serde::Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Values stay as they were written, so that a long number loses no digits.
pub(super) struct Object<'a>(pub Vec<(Key<'a>, &'a RawValue)>);

impl Object<'_> {
    pub fn on_one_line(&self) -> String {
        let entry = |(Key(key), value): &(Key, &RawValue)| {
            // A line break can only stand between a value's parts.
            format!(
                "{}:{}",
                serde_json::Value::from(&**key),
                value.get().replace(['\n', '\r'], "")
            )
        };
        format!("{{{}}}", Vec::from_iter(self.0.iter().map(entry)).join(","))
    }
}

/// Python writes a missing number as a bare `NaN`, and an endless one as `Infinity`.
pub(super) fn null_for_nan(window: &mut Window) {
    static OUTSIDE_STRINGS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)"(?:[^"\\\n]|\\.)*"?|NaN|-?Infinity"#).expect("the pattern is valid")
    });
    let bytes = window.rest();
    if ["NaN", "Infinity"]
        .iter()
        .any(|word| memchr::memmem::find(bytes, word.as_bytes()).is_some())
    {
        let (mut mended, mut copied) = (Vec::with_capacity(bytes.len()), 0);
        for word in OUTSIDE_STRINGS
            .find_iter(bytes)
            .filter(|found| found.as_bytes()[0] != b'"')
        {
            mended.extend(
                [&bytes[copied..word.start()], b"null"]
                    .into_iter()
                    .flatten(),
            );
            copied = word.end();
        }
        mended.extend_from_slice(&bytes[copied..]);
        window.replace_rest(mended);
    }
}

impl<'de> serde::Deserialize<'de> for Object<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(8)))
    }
}

impl<'de> serde::de::Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Within {
    Unknown,
    Lines,
    /// Objects one after another, of which some have taken several lines.
    Spread,
    Array,
    ClosedArray,
    /// Before, inside and after the array of an object that wraps the rows.
    Wrapper,
    WrappedArray,
    ClosedWrapper,
}

impl Within {
    pub fn is_bare(self) -> bool {
        matches!(self, Self::Lines | Self::Spread)
    }
}

/// What follows the bytes in view.
#[derive(Clone, Copy, PartialEq)]
enum More {
    Nothing,
    File,
    /// Its writer may be waiting for an answer, so a line that is cut short cannot wait for the
    /// next.
    Pipe,
}

/// The objects in view.
pub(super) struct Scan<'a> {
    /// Each with the lines before it.
    pub objects: Vec<(u64, Object<'a>)>,
    pub set_aside: Vec<SetAside>,
    pub length: usize,
    pub lines: u64,
}

/// Scans pieces on all threads, cut where a line opens an object. If a cut was inside one, scans
/// the whole.
pub(super) fn scan<'a>(window: &'a Window, within: &mut Within) -> Result<Scan<'a>> {
    let (bytes, start, ended) = (window.rest(), window.place(), window.ended);
    let more = match (ended, window.is_piped()) {
        (true, _) => More::Nothing,
        (false, true) => More::Pipe,
        (false, false) => More::File,
    };
    // Half of a `NaN` is not yet an error.
    let half = bytes
        .iter()
        .rev()
        .take(9)
        .take_while(|byte| !ended && byte.is_ascii_alphabetic())
        .count();
    let bytes = &bytes[..bytes.len() - half];
    let whole = |within: &mut Within| scan_piece(bytes, start.clone(), more, within);
    let cut =
        |from: usize| memchr::memmem::find(&bytes[from..], b"}\n{").map(|found| from + found + 2);
    let mut cuts: Vec<usize> = [0]
        .into_iter()
        .chain(
            (PIECE_BYTES..bytes.len())
                .step_by(PIECE_BYTES)
                .map_while(cut),
        )
        .collect();
    cuts.dedup();
    if cuts.len() == 1 || !matches!(*within, Within::Unknown | Within::Lines | Within::Spread) {
        return whole(within);
    }
    let piece = |index: usize| {
        let (end, mut within) = (
            cuts.get(index + 1).copied(),
            if index == 0 { *within } else { Within::Lines },
        );
        let piece = &bytes[cuts[index]..end.unwrap_or(bytes.len())];
        let scan = scan_piece(
            piece,
            start.clone(),
            end.map_or(more, |_| More::File),
            &mut within,
        )
        .ok()?;
        (within.is_bare()
            && scan.set_aside.is_empty()
            && (end.is_none() || scan.length == piece.len()))
        .then_some(scan)
    };
    let Some(pieces) = (0..cuts.len())
        .into_par_iter()
        .map(piece)
        .collect::<Option<Vec<Scan>>>()
    else {
        return whole(within);
    };
    if *within == Within::Unknown {
        *within = Within::Lines;
    }
    let mut all = Scan {
        objects: Vec::new(),
        set_aside: Vec::new(),
        length: 0,
        lines: 0,
    };
    for piece in pieces {
        all.objects.extend(
            piece
                .objects
                .into_iter()
                .map(|(line, object)| (all.lines + line, object)),
        );
        all.length += piece.length;
        all.lines += piece.lines;
    }
    Ok(all)
}

fn scan_piece<'a>(
    bytes: &'a [u8],
    start: Place,
    more: More,
    within: &mut Within,
) -> Result<Scan<'a>> {
    let ended = more == More::Nothing;
    let mut scan = Scan {
        objects: Vec::new(),
        set_aside: Vec::new(),
        length: 0,
        lines: 0,
    };
    loop {
        let (rest, line) = (&bytes[scan.length..], scan.lines);
        let place = || start.clone().lines_on(line);
        let length = match (rest.first(), *within) {
            (None, Within::Array | Within::WrappedArray) if ended => {
                return Err(Error::data(format!("{}: the array never closes", place()))
                    .hint("the file is cut short; copy it again"));
            }
            (None, _) => return Ok(scan),
            (Some(b'['), Within::Wrapper) => {
                *within = Within::WrappedArray;
                1
            }
            (Some(b']'), Within::WrappedArray) => {
                *within = Within::ClosedWrapper;

                1
            }
            // Values that were out of view when the rows were chosen, and large enough to be more
            // rows.
            (Some(_), Within::ClosedWrapper) if rest.len() > PIECE_BYTES => {
                return Err(several_lists(place()));
            }
            (Some(_), Within::ClosedWrapper) => rest.len(),
            (Some(b'\r'), _) if rest.len() == 1 && !ended => return Ok(scan),
            (Some(b'\r'), _) if rest.starts_with(b"\r\n") => 2,
            (Some(byte), _) if byte.is_ascii_whitespace() || *byte == b',' => 1,
            (Some(b'['), Within::Unknown | Within::ClosedArray) | (Some(b']'), Within::Array) => {
                *within = if *within == Within::Array {
                    Within::ClosedArray
                } else {
                    Within::Array
                };
                1
            }
            _ => {
                *within = if *within == Within::Unknown {
                    Within::Lines
                } else {
                    *within
                };
                let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<Object>();
                let first = values.next();
                // One line gets one answer, so anything but another object after it spoils the
                // whole.
                let after = rest[values.byte_offset()..]
                    .iter()
                    .find(|byte| !b" \t,".contains(byte));
                let is_spoiled =
                    *within == Within::Lines && after.is_some_and(|byte| !b"\r\n{".contains(byte));
                let spoil = |object| {
                    if is_spoiled {
                        Err(serde::de::Error::custom("more follows it on the line"))
                    } else {
                        Ok(object)
                    }
                };
                match first.map(|object| object.and_then(spoil)) {
                    Some(Ok(object)) => {
                        if more == More::Pipe
                            && *within == Within::Lines
                            && rest[..values.byte_offset()].contains(&b'\n')
                        {
                            *within = Within::Spread;
                        }
                        scan.objects.push((line, object));
                        values.byte_offset()
                    }
                    Some(Err(cause))
                        if !cause.is_eof()
                            || ended
                            || more == More::Pipe && *within == Within::Lines =>
                    {
                        let end =
                            memchr::memchr2(b'\n', b'\r', rest).or(ended.then_some(rest.len()));
                        // A record that is spread over lines ends where the next begins, and no
                        // object inside it is a row.
                        let spread = |end: usize| {
                            // On a pipe of single lines, a lone brace with nothing after it is cut
                            // short.
                            let is_awaited = more == More::Pipe
                                && *within == Within::Lines
                                && rest.trim_ascii() == b"{";
                            within.is_bare() && rest[..end].trim_ascii() == b"{" && !is_awaited
                        };
                        let next = || {
                            memchr::memchr_iter(b'{', rest)
                                .find(|&at| at > 0 && b"\r\n".contains(&rest[at - 1]))
                        };
                        let end = if end.is_some_and(spread) {
                            next().or(ended.then_some(rest.len()))
                        } else {
                            end
                        };
                        let Some(end) = end else { return Ok(scan) };
                        let bad = invalid(&cause, place(), &rest[..end]);
                        match bad
                            .error()
                            .filter(|_| !within.is_bare() && *within != Within::ClosedArray)
                        {
                            // An array has no line at which to pick up again.
                            Some(error) => return Err(error),
                            None => scan.set_aside.push(bad),
                        }
                        end
                    }
                    _ => return Ok(scan),
                }
            }
        };
        scan.lines += count_lines(&rest[..length]);
        scan.length += length;
    }
}

pub(super) fn several_lists(place: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "{place}: the file's object holds several lists of rows"
    ))
    .hint("save each as a file of its own, as `jq .train` does")
}

fn invalid(cause: &serde_json::Error, place: Place, line: &[u8]) -> SetAside {
    if crate::decode::checked(line).is_none() {
        return SetAside::bad(place, NOT_TEXT, ENCODING_CURE, line);
    }
    let cause = cause.to_string();
    SetAside::bad(
        place,
        format!(
            "not a JSON object ({})",
            cause.split(" at line ").next().unwrap_or_default()
        ),
        CURE,
        line,
    )
}
