//! Cuts delimited text into records and cells.
//!
//! CSV libraries either refuse a stray quote or silently drop it, and let an unclosed one swallow
//! the rest of the file. Here a quote quotes only if it opens a cell and its partner closes that
//! cell.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};

use crate::limits::MAX_COLUMNS;
use crate::window::{count_lines, line_end};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialect {
    /// None where each line is one cell.
    pub delimiter: Option<u8>,
    pub quoting: Quoting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quoting {
    /// RFC 4180: a quote inside a quoted cell is doubled.
    Doubled,
    /// A quote inside a quoted cell follows a backslash, as Spark and MySQL write it.
    Backslashed,
    /// Quotes are text.
    None,
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub span: std::ops::Range<usize>,
    pub quoted: bool,
    escaped: bool,
}

impl Cell {
    pub fn text<'a>(&self, record: &'a str, quoting: Quoting) -> Cow<'a, str> {
        let text = &record[self.span.clone()];
        match quoting {
            _ if !self.escaped => text.into(),
            Quoting::Backslashed => text
                .split(r"\\")
                .map(|piece| piece.replace(r#"\""#, "\""))
                .collect::<Vec<_>>()
                .join(r"\")
                .into(),
            _ => {
                // Quotes come in pairs here, so every second piece is the second of a pair.
                let mut unescaped = String::with_capacity(text.len());
                unescaped.extend(text.split_inclusive('"').step_by(2));
                unescaped.into()
            }
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Cut {
    Record {
        length: usize,
        lines: u64,
    },
    /// More of the file is needed.
    Incomplete,
    /// The file ends inside quotes.
    Unclosed,
    /// A quote that opens a cell is closed in the middle of it.
    StrayQuote,
}

impl Dialect {
    pub fn unquoted(self) -> Self {
        Self {
            quoting: Quoting::None,
            ..self
        }
    }

    /// Finds the record that starts `bytes`, and its cells. `ended` says that nothing follows
    /// `bytes`.
    pub fn cut(self, bytes: &[u8], ended: bool, cells: &mut Vec<Cell>) -> Cut {
        let delimiter = self.delimiter.unwrap_or(b'\n');
        let skip_spaces = |from: usize| {
            from + bytes[from..]
                .iter()
                .take_while(|&&byte| byte == b' ' && delimiter != b' ')
                .count()
        };
        let (mut start, mut lines) = (0, 1);
        cells.clear();
        loop {
            // One cell too many is kept, to show that there were.
            cells.truncate(MAX_COLUMNS);
            let opening = skip_spaces(start);
            let end = if self.quoting != Quoting::None && bytes.get(opening) == Some(&b'"') {
                let Some((closing, escaped)) = self.closing_quote(bytes, opening + 1) else {
                    return if ended {
                        Cut::Unclosed
                    } else {
                        Cut::Incomplete
                    };
                };
                lines += count_lines(&bytes[opening..closing]);
                cells.push(Cell {
                    span: opening + 1..closing,
                    quoted: true,
                    escaped,
                });
                skip_spaces(closing + 1)
            } else {
                let end = memchr3(delimiter, b'\n', b'\r', &bytes[start..])
                    .map_or(bytes.len(), |length| start + length);
                cells.push(Cell {
                    span: start..end,
                    quoted: false,
                    escaped: false,
                });
                end
            };
            match bytes.get(end) {
                None if ended => return Cut::Record { length: end, lines },
                None => return Cut::Incomplete,
                Some(b'\n' | b'\r') => {
                    return line_end(&bytes[end..], ended).map_or(Cut::Incomplete, |length| {
                        Cut::Record {
                            length: end + length,
                            lines,
                        }
                    });
                }
                Some(&byte) if byte == delimiter => start = end + 1,
                Some(_) => return Cut::StrayQuote,
            }
        }
    }

    /// The place of the first quote that is not escaped, and whether there was an escape before it.
    fn closing_quote(self, bytes: &[u8], mut from: usize) -> Option<(usize, bool)> {
        let mut escaped = false;
        loop {
            let rest = bytes.get(from..)?;
            let found = from
                + if self.quoting == Quoting::Backslashed {
                    memchr2(b'"', b'\\', rest)
                } else {
                    memchr(b'"', rest)
                }?;
            let escapes = if self.quoting == Quoting::Backslashed {
                bytes[found] == b'\\'
            } else {
                bytes.get(found + 1) == Some(&b'"')
            };
            if !escapes {
                return Some((found, escaped));
            }
            (from, escaped) = (found + 2, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CSV: Dialect = Dialect {
        delimiter: Some(b','),
        quoting: Quoting::Doubled,
    };

    fn cells(dialect: Dialect, record: &str) -> Vec<String> {
        let mut cells = Vec::new();
        assert!(matches!(
            dialect.cut(record.as_bytes(), true, &mut cells),
            Cut::Record { .. }
        ));
        cells
            .iter()
            .map(|cell| cell.text(record, dialect.quoting).into_owned())
            .collect()
    }

    #[test]
    fn only_a_quote_that_opens_a_cell_quotes() {
        assert_eq!(
            cells(CSV, "5\" nail, \"a, \"\"b\"\"\r\nc\" ,\nnext"),
            ["5\" nail", "a, \"b\"\r\nc", ""]
        );
        assert_eq!(
            cells(
                Dialect {
                    quoting: Quoting::Backslashed,
                    ..CSV
                },
                r#""a \"b\", c\\",d"#
            ),
            [r#"a "b", c\"#, "d"]
        );
        assert_eq!(
            CSV.cut(b"\"Stop\" he said,a\n", true, &mut Vec::new()),
            Cut::StrayQuote
        );
        assert_eq!(
            CSV.cut(b"a,\"cut sho", true, &mut Vec::new()),
            Cut::Unclosed
        );
    }

    #[test]
    fn no_prefix_of_a_record_passes_for_a_record() {
        let record = b"a,\"b\"\"\nc\",d\r\n";
        for length in 0..record.len() {
            assert_eq!(
                CSV.cut(&record[..length], false, &mut Vec::new()),
                Cut::Incomplete,
                "{length}"
            );
        }
        assert_eq!(
            CSV.cut(record, false, &mut Vec::new()),
            Cut::Record {
                length: record.len(),
                lines: 2
            }
        );
    }
}
