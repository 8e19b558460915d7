//! Streams the rows of CSV, TSV and their kin.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::StringBuilder;
use quire_core::{Error, Result};
use quire_tables::columns;
use quire_tables::formula::unguarded;

use super::dialect;
use super::footer::Footer;
use super::header::{Header, Wanted};
use super::records::{Cell, Cut, Dialect, Quoting};
use crate::decode::{self, ENCODING_CURE, NOT_TEXT};
use crate::limits::{MAX_COLUMNS, too_wide};
use crate::rows::{Place, RowStream, Rows, SetAside};
use crate::window::Window;

#[derive(Clone)]
pub(super) struct Delimited {
    pub dialect: Dialect,
    pub header: Header,
}

impl Delimited {
    /// Gives nothing for a file that `may_be_lines` and has no header with the wanted columns.
    pub fn detect(
        window: &Window,
        file: &str,
        wanted: &Wanted,
        may_be_lines: bool,
    ) -> Result<Option<Self>> {
        if window
            .rest()
            .iter()
            .take(256)
            .filter(|&&byte| byte == 0)
            .count()
            > 1
        {
            return Err(Error::data(format!(
                "{file} is not a table in any format that Quire reads, or is UTF-16 without a \
                 byte-order mark"
            ))
            .hint(
                "give CSV, TSV, JSON, Parquet or a workbook; for UTF-16, pass --encoding utf-16le \
                 or utf-16be",
            ));
        }
        let mut sample = dialect::detect(window.rest(), window.ended, wanted);
        // Sentences hold commas, so a text file is a table only on better evidence than those.
        let layout = &wanted.layout;
        let surely = sample.dialect.delimiter == Some(b'\t')
            || layout.delimiter.is_some()
            || layout.header
            || layout.no_header;
        let is_table = wanted
            .naming_row(&sample.rows)
            .is_some_and(|row| row == 0 || surely)
            || wanted.by_position() && surely;
        if may_be_lines && !is_table {
            window.job.notice(format!(
                "{file} has no header with the text column, so each line is one text"
            ));
            return Ok(None);
        }
        if let Some(first) = sample
            .rows
            .first_mut()
            .filter(|row| row[0].to_lowercase().starts_with("sep=") && row[0].len() <= 5)
        {
            first.clear();
        }
        Ok(Some(Self {
            dialect: sample.dialect,
            header: Header::find(&sample.rows, file, wanted, &window.job)?,
        }))
    }

    pub fn rows(self, window: Window) -> RowStream {
        let above =
            self.header.title_rows + usize::from(self.header.named) + self.header.description_rows;
        let sizes = vec![0; self.header.names.len()];
        let mut reader = Reader {
            quoting: self.dialect.quoting,
            table: self,
            window,
            above,
            cells: Vec::new(),
            sizes,
            footer: Footer::default(),
        };
        Box::new(std::iter::from_fn(move || {
            (!reader.window.ended || !reader.window.rest().is_empty()).then(|| reader.batch())
        }))
    }
}

struct Reader {
    table: Delimited,
    window: Window,
    /// Rows still to pass before the data starts.
    above: usize,
    cells: Vec<Cell>,
    /// That of the record in view.
    quoting: Quoting,
    /// Each column's bytes in the last batch, as a guess at the next.
    sizes: Vec<usize>,
    footer: Footer,
}

type Objection = (String, &'static str);

impl Reader {
    /// Every whole record in view.
    fn batch(&mut self) -> Result<Rows> {
        if !self.window.ended && self.cut().is_none() {
            self.window.refill()?;
        }
        let mut builders: Vec<_> = self
            .sizes
            .iter()
            .map(|&bytes| StringBuilder::with_capacity((bytes / 64).min(1024), bytes + bytes / 8))
            .collect();
        let (mut places, mut set_aside) = (Vec::new(), Vec::new());
        while let Some((length, lines, objection)) = self.cut() {
            let (record, place) = (&self.window.rest()[..length], self.window.place());
            if self.cells.len() > MAX_COLUMNS {
                return Err(too_wide(place));
            }
            let (above, described) = (self.above, self.table.header.description_rows);
            self.above = above.saturating_sub(1);
            match decode::checked(record) {
                // The end-of-file mark of DOS programs.
                Some("\x1a") => {}
                Some(record) if self.is_blank(record) => self.footer.blank(above == 0),
                _ if (1..=described + 1).contains(&above) && self.table.header.named => {}
                _ if above > 0 => set_aside.push(SetAside::by_design(
                    place,
                    "above the header",
                    String::from_utf8_lossy(record).trim(),
                )),
                None => set_aside.push(SetAside::bad(place, NOT_TEXT, ENCODING_CURE, record)),
                Some(record)
                    if self.cells.len() < self.sizes.len()
                        && self.footer.is_apart()
                        && self.is_last(length) =>
                {
                    set_aside.push(SetAside::by_design(place, "below the table", record.trim()));
                }
                Some(record) => match self.judge(record, objection, &place) {
                    Some(left_out) => set_aside.push(left_out),
                    None => {
                        self.append(record, &mut builders);
                        self.footer.row(&place);
                        places.push(place);
                    }
                },
            }
            self.window.consume(length, lines);
        }
        if self.window.ended {
            self.footer.warn(&self.window.job);
        }
        self.sizes = builders
            .iter()
            .map(|builder| builder.values_slice().len())
            .collect();
        let built = builders
            .into_iter()
            .map(|mut builder| Arc::new(builder.finish()) as ArrayRef);
        Ok(Rows {
            batch: columns::batch(places.len(), self.table.header.names.iter().zip(built))?,
            places,
            set_aside,
        })
    }

    fn append(&self, record: &str, builders: &mut [StringBuilder]) {
        let last = builders.len() - 1;
        for (column, (builder, cell)) in builders.iter_mut().zip(&self.cells).enumerate() {
            let mut text = cell.text(record, self.quoting);
            if column == last && self.table.header.spill > 0 {
                let spilled = self.cells[last + 1..]
                    .iter()
                    .map(|cell| cell.text(record, self.quoting));
                for piece in spilled.filter(|piece| !piece.trim().is_empty()) {
                    text.to_mut()
                        .extend(self.table.dialect.delimiter.map(char::from));
                    text.to_mut().push_str(&piece);
                }
            }
            builder.append_value(unguarded(&text));
        }
    }

    /// The next record's length and lines, with its cells. Where its quotes do not pair up, it is
    /// one line.
    fn cut(&mut self) -> Option<(usize, u64, Option<Objection>)> {
        let (dialect, rest, ended) = (self.table.dialect, self.window.rest(), self.window.ended);
        let is_tsv = dialect.delimiter == Some(b'\t');
        self.quoting = dialect.quoting;
        let objection = match dialect.cut(rest, ended, &mut self.cells) {
            _ if rest.is_empty() => return None,
            Cut::Incomplete => return None,
            Cut::Record { length, lines }
                if lines == 1 || !dialect::swallows_rows(dialect, &rest[..length]) =>
            {
                return Some((length, lines, None));
            }
            Cut::Unclosed if !is_tsv => Some((
                "a quote opens here and never closes".to_owned(),
                "the file may be cut short; copy it again, or close the quote",
            )),
            _ => None,
        };
        // The first quote inside a cell, which shows how they are escaped, may come at any row.
        let backslashed = Dialect {
            quoting: Quoting::Backslashed,
            ..dialect
        };
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        if dialect.quoting == Quoting::Doubled
            && (memchr::memmem::find(line, b"\\\"").is_some() || self.ends_in_backslash(rest))
        {
            match backslashed.cut(rest, ended, &mut self.cells) {
                Cut::Record { length, lines } if self.cells.len() == self.sizes.len() => {
                    self.quoting = Quoting::Backslashed;
                    return Some((length, lines, None));
                }
                Cut::Incomplete => return None,
                _ => {}
            }
        }
        match dialect.unquoted().cut(rest, ended, &mut self.cells) {
            Cut::Record { length, lines } => {
                // Reading quotes as text must not put them round a label or an id.
                let is_quoted = |cell: &Cell| matches!(rest[cell.span.clone()].trim_ascii(), [b'"', inner @ .., b'"'] if !inner.contains(&b'"'));
                let mixed = || {
                    (
                        "a quoted cell holds a quote that is not doubled".to_owned(),
                        "double any quote inside a quoted cell",
                    )
                };
                Some((
                    length,
                    lines,
                    objection.or(self.cells.iter().any(is_quoted).then(mixed)),
                ))
            }
            _ => None,
        }
    }

    fn ends_in_backslash(&self, record: &[u8]) -> bool {
        self.cells
            .last()
            .is_some_and(|cell| record[cell.span.clone()].ends_with(b"\\"))
    }

    /// Whether nothing follows the record in view, of `length` bytes.
    fn is_last(&self, length: usize) -> bool {
        self.window.ended
            && self.window.rest()[length..]
                .iter()
                .all(u8::is_ascii_whitespace)
    }

    /// In a file of one column, `""` is an empty text and not a blank line.
    fn is_blank(&self, record: &str) -> bool {
        let is_only_column = self.table.header.names.len() == 1;
        self.cells.iter().all(|cell| {
            record[cell.span.clone()].trim_start().is_empty() && !(cell.quoted && is_only_column)
        })
    }

    fn judge(&self, record: &str, objection: Option<Objection>, place: &Place) -> Option<SetAside> {
        let (header, found) = (&self.table.header, self.cells.len());
        let texts = self.cells.iter().map(|cell| &record[cell.span.clone()]);
        let wanted = header.names.len();
        let misfits = found < wanted
            || texts
                .clone()
                .skip(wanted + header.spill)
                .any(|extra| !extra.trim().is_empty());
        let misfit = || {
            let reason = format!(
                "the row has {} where the table has {wanted}",
                quire_core::wording::counted(found, "cell")
            );
            (
                reason,
                "put quotes round a cell that holds the separator or a line break, and double any \
                 quote inside it",
            )
        };
        match objection.or_else(|| misfits.then(misfit)) {
            Some((reason, cure)) => Some(SetAside::bad(
                place.clone(),
                reason,
                cure,
                record.trim_end().as_bytes(),
            )),
            None => header
                .is_repeated_by(texts)
                .then(|| SetAside::by_design(place.clone(), "repeats the header", record.trim())),
        }
    }
}
