//! Works out a delimited file's separator and quoting from its first rows.

use super::header::{self, Cells, Wanted};
use super::records::{Cut, Dialect, Quoting};
use crate::limits::MAX_COLUMNS;

const SAMPLE_ROWS: usize = 500;
const SAMPLE_BYTES: usize = 1 << 19;
/// Rarest in prose first, which settles ties.
const DELIMITERS: [u8; 4] = [b'\t', b'|', b';', b','];

pub(super) struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<Cells>,
    /// Records whose quotes did not pair up, and were read as text.
    misquoted: usize,
    /// Cells in quotes that hold what would otherwise end them, which shows that the writer
    /// quotes.
    needed_quotes: usize,
}

/// The dialect that reads `start` best, with the rows that it gives.
pub(super) fn detect(start: &[u8], ended: bool, wanted: &Wanted) -> Sample {
    let read = |delimiter| best_quoting(start, ended, delimiter);
    if let Some(delimiter) = wanted
        .layout
        .delimiter
        .map(|c| c as u8)
        .or_else(|| announced(start))
    {
        return read(Some(delimiter));
    }
    let mut samples: Vec<Sample> = DELIMITERS
        .into_iter()
        .map(Some)
        .chain([None])
        .map(read)
        .collect();
    let merit = |sample: &Sample| {
        let widths = || {
            sample
                .rows
                .iter()
                .filter(|row| header::width(row) > 0)
                .map(Vec::len)
        };
        let width = header::commonest(widths());
        let agreement = widths().filter(|&found| found == width).count() as f64
            / widths().count().max(1) as f64;
        let named = wanted
            .naming_row(&sample.rows)
            .map(|row| sample.rows[row].len());
        match sample.dialect.delimiter {
            // So that it is refused for that, and not read as one endless name.
            Some(_)
                if !wanted.or_lines
                    && sample
                        .rows
                        .first()
                        .is_some_and(|row| row.len() > MAX_COLUMNS) =>
            {
                1.0
            }
            Some(_) if named.is_some_and(|cells| cells > 1) => 3.0 + agreement,
            Some(_) => agreement * f64::from(u8::from(width > 1)),
            None if named.is_some() => 2.0,
            None => 0.45,
        }
    };
    let best = (0..samples.len())
        .rev()
        .max_by(|&a, &b| merit(&samples[a]).total_cmp(&merit(&samples[b])));
    samples.swap_remove(best.unwrap_or_default())
}

/// Excel's `sep=;` line.
fn announced(start: &[u8]) -> Option<u8> {
    match start.strip_prefix(b"\"").unwrap_or(start) {
        [
            b's' | b'S',
            b'e' | b'E',
            b'p' | b'P',
            b'=',
            delimiter,
            b'\r' | b'\n' | b'"',
            ..,
        ] if delimiter.is_ascii() => Some(*delimiter),
        _ => None,
    }
}

fn best_quoting(start: &[u8], ended: bool, delimiter: Option<u8>) -> Sample {
    let read = |quoting| Sample::read(start, ended, Dialect { delimiter, quoting });
    let doubled = read(Quoting::Doubled);
    if doubled.misquoted == 0 {
        return doubled;
    }
    let backslashed = read(Quoting::Backslashed);
    if backslashed.misquoted == 0 {
        return backslashed;
    }
    // Writers of TSV often do not quote at all, and then a cell wholly in quotes is speech.
    if delimiter == Some(b'\t') && doubled.needed_quotes == 0 {
        read(Quoting::None)
    } else {
        doubled
    }
}

impl Sample {
    fn read(start: &[u8], ended: bool, dialect: Dialect) -> Self {
        let mut sample = Self {
            dialect,
            rows: Vec::new(),
            misquoted: 0,
            needed_quotes: 0,
        };
        let (mut rest, mut cells) = (start, Vec::new());
        while !rest.is_empty()
            && sample.rows.len() < SAMPLE_ROWS
            && (start.len() - rest.len() < SAMPLE_BYTES || sample.rows.len() < 5)
        {
            let mut cut = dialect.cut(rest, ended, &mut cells);
            let swallows = matches!(cut, Cut::Record { length, lines: 2.. } if swallows_rows(dialect, &rest[..length]));
            if swallows || matches!(cut, Cut::Unclosed | Cut::StrayQuote) {
                sample.misquoted += 1;
                cut = dialect.unquoted().cut(rest, ended, &mut cells);
            }
            let Cut::Record { length, .. } = cut else {
                break;
            };
            if cells.len() > MAX_COLUMNS && !sample.rows.is_empty() {
                break;
            }
            let record: String = rest[..length]
                .utf8_chunks()
                .map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()))
                .collect();
            let needs_quotes =
                |text: &str| text.contains(['\t', '\n', '\r']) || text.contains("\"\"");
            sample.needed_quotes += cells
                .iter()
                .filter(|cell| cell.quoted && needs_quotes(&record[cell.span.clone()]))
                .count();
            sample.rows.push(
                cells
                    .iter()
                    .map(|cell| cell.text(&record, dialect.quoting).into_owned())
                    .collect(),
            );
            rest = &rest[length..];
        }
        sample
    }
}

/// Whether a quoted cell of a TSV record only seems to span lines, each of which is a full row of
/// its own.
pub(super) fn swallows_rows(dialect: Dialect, record: &[u8]) -> bool {
    let lines = record
        .split(|&byte| byte == b'\n' || byte == b'\r')
        .filter(|line| !line.is_empty());
    let mut tabs = lines.map(|line| memchr::memchr_iter(b'\t', line).count());
    let mut cells = Vec::new();
    dialect.delimiter == Some(b'\t') && {
        dialect.cut(record, true, &mut cells);
        cells.len() > 1 && tabs.all(|tabs| tabs + 1 == cells.len())
    }
}
