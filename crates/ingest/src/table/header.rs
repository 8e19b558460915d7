//! Finds the header among a table's first rows, or that it has none.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef};
use quire_core::{Context, Error, Result, SourceColumns};
use quire_tables::columns;
use quire_tables::formula::unguarded;

use super::flags::{Carried, ColumnFlags, LayoutFlags};
use crate::TextEncoding;
use crate::limits::{MAX_COLUMNS, too_wide};

pub(super) type Cells = Vec<String>;

/// How far down a header is looked for.
const TITLE_ROWS: usize = 50;
/// Words that mark a row as a header where columns are chosen by position.
const HEADER_WORDS: &str = "id text label labels name body subject title message comment review \
                            content sentence question queue category class tag tags topic author \
                            target intent sentiment description nationality country";

/// What the caller is looking for, which is the best clue to a file's layout.
pub struct Wanted {
    text: Vec<String>,
    label: Option<String>,
    pub(super) layout: LayoutFlags,
    pub(super) encoding: Option<TextEncoding>,
    /// Whether a .txt file or a pipe without the wanted header is one text a line.
    pub(super) or_lines: bool,
    /// Whether a header with just a `text` column will do as well.
    or_text: bool,
    /// What becomes of the values of JSON.
    pub carried: Carried,
}

/// A name as people mean it: without padding, case or a stray byte-order mark.
pub(crate) fn folded(name: &str) -> String {
    let name = quire_text::normalize::composed(name).replace('\u{feff}', "");
    name.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

pub(super) fn position(column: &str) -> Option<usize> {
    column.parse::<usize>().ok()?.checked_sub(1)
}

impl Wanted {
    pub fn new(flags: &ColumnFlags, layout: &LayoutFlags, encoding: Option<TextEncoding>) -> Self {
        let text = if flags.text.is_empty() {
            vec![columns::TEXT.to_owned()]
        } else {
            flags.text.clone()
        };
        Self {
            text,
            label: flags.label.first().cloned(),
            layout: layout.clone(),
            encoding,
            or_lines: false,
            or_text: false,
            carried: Carried::Typed,
        }
    }

    /// For a table to predict on: the columns that training read, or `text`, or one text a line.
    pub fn like_training(
        flags: &ColumnFlags,
        trained: &SourceColumns,
        layout: &LayoutFlags,
        encoding: Option<TextEncoding>,
    ) -> Self {
        let guessing = flags.text.is_empty();
        let flags = ColumnFlags {
            text: if guessing {
                trained.text.clone()
            } else {
                flags.text.clone()
            },
            ..ColumnFlags::default()
        };
        Self {
            or_lines: guessing,
            or_text: guessing,
            ..Self::new(&flags, layout, encoding)
        }
    }

    /// For a table of ids and true labels, which need have no text.
    pub fn labelled(flags: &ColumnFlags, trained: &SourceColumns, layout: &LayoutFlags) -> Self {
        let label = flags
            .label
            .first()
            .cloned()
            .or(trained
                .label
                .clone()
                .filter(|label| position(label).is_none()))
            .unwrap_or(columns::LABEL.into());
        Self::new(
            &ColumnFlags {
                text: vec![label.clone()],
                label: vec![label],
                ..ColumnFlags::default()
            },
            layout,
            None,
        )
    }

    /// The keys of a JSON object that hold the text, or lead to it.
    pub(super) fn text_keys(&self) -> impl Iterator<Item = &str> {
        self.text
            .iter()
            .filter_map(|column| column.split('.').next())
    }

    pub(super) fn is_text_key(&self, key: &str) -> bool {
        let keys = self.text_keys().chain(self.text.iter().map(String::as_str));
        keys.chain(self.or_text.then_some(columns::TEXT))
            .any(|wanted| folded(wanted) == folded(key))
    }

    pub(super) fn is_text(&self, index: usize, name: &str) -> bool {
        self.is_text_key(name)
            || self
                .text
                .iter()
                .any(|column| position(column) == Some(index))
    }

    pub(super) fn is_label(&self, index: usize, name: &str) -> bool {
        let label = self.label.as_deref().unwrap_or(columns::LABEL);
        folded(label) == folded(name) || position(label) == Some(index)
    }

    pub(super) fn by_position(&self) -> bool {
        self.text.iter().all(|column| position(column).is_some())
    }

    /// The row that names the wanted columns. A title may name one too, so the fullest match wins.
    pub(super) fn naming_row(&self, rows: &[Cells]) -> Option<usize> {
        let by_name = |column: &&String| position(column).is_none();
        let required: Vec<String> = self
            .text
            .iter()
            .filter(by_name)
            .map(|name| folded(name))
            .collect();
        let label = self.label.iter().find(by_name).map(|name| folded(name));
        let merit = |row: &Cells| {
            let cells: Vec<String> = row
                .iter()
                .filter(|cell| cell.len() < 1000)
                .map(|cell| folded(cell))
                .collect();
            // A path goes into the JSON that a column holds.
            let has = |name: &str| {
                cells.iter().any(|cell| {
                    name.strip_prefix(cell).is_some_and(|path| {
                        path.is_empty() || !cell.is_empty() && path.starts_with('.')
                    })
                })
            };
            let has_label = label.as_deref().is_some_and(has);
            let has_text = if required.is_empty() {
                has_label
            } else {
                required.iter().all(|name| has(name))
            };
            (has_text || self.or_text && has(columns::TEXT)).then_some((has_label, width(row) > 1))
        };
        // A row of data may hold a column's name, so only rows down to the first full one are
        // candidates.
        let full = commonest(rows.iter().map(|row| width(row)).filter(|&width| width > 0));
        let full_rows = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| width(row) >= full);
        let last = full_rows
            .map(|(index, _)| index)
            .nth(if full > 2 { 3 } else { 8 })
            .unwrap_or(TITLE_ROWS)
            .min(TITLE_ROWS);
        let merits = rows
            .iter()
            .take(last + 1)
            .enumerate()
            .filter_map(|(index, row)| Some((merit(row)?, index)));
        merits
            .max_by_key(|&(merit, index)| (merit, std::cmp::Reverse(index)))
            .map(|(_, index)| index)
    }
}

#[derive(Clone)]
pub(super) struct Header {
    pub names: Vec<String>,
    /// False where the names are made up.
    pub named: bool,
    /// How many rows stand above the header, or above the data where there is none.
    pub title_rows: usize,
    /// How many rows below the header describe the columns further.
    pub description_rows: usize,
    /// For each column whose name an earlier one has, the positions of both.
    pub repeats: Vec<(usize, usize)>,
    /// How many unnamed columns follow a last column of text, which may spill into them.
    pub spill: usize,
    /// The header row as the file has it.
    cells: Cells,
}

impl Header {
    pub fn find(rows: &[Cells], file: &str, wanted: &Wanted, context: &Context) -> Result<Self> {
        if rows.iter().any(|row| row.len() > MAX_COLUMNS) {
            return Err(too_wide(file));
        }
        let full = commonest(rows.iter().map(|row| width(row)).filter(|&width| width > 0));
        let is_title = |row: &Cells| {
            width(row) == 0
                || full > 1
                    && row.iter().filter(|cell| !cell.trim().is_empty()).count() == 1
                    && width(row) < full
        };
        let first_full = rows.iter().position(|row| !is_title(row));
        // A title with a separator in it fills a row, but what follows it is plainly a header.
        let is_plain_header = |row: &Cells| {
            width(row) > 1
                && row[..width(row)]
                    .iter()
                    .filter(|cell| is_header_word(cell))
                    .count()
                    * 2
                    >= width(row)
                && row.iter().all(|cell| cell.split_whitespace().count() <= 2)
        };
        let below_title = first_full.filter(|&first| {
            wanted.by_position()
                && !wanted.layout.no_header
                && rows[first]
                    .iter()
                    .any(|cell| cell.split_whitespace().count() > 3)
        });
        let first_full = below_title
            .and_then(|first| {
                (first..rows.len().min(first + 3)).find(|&row| {
                    is_plain_header(&rows[row])
                        && !rows[row + 1..].iter().take(20).any(is_plain_header)
                })
            })
            .or(first_full);
        let naming = wanted.naming_row(rows).filter(|_| !wanted.layout.no_header);
        let Some(top) = naming.or(first_full) else {
            return Err(Error::data(format!("{file} is empty"))
                .hint("give a table with a header and at least one row"));
        };
        let named = match wanted.layout {
            LayoutFlags {
                no_header: true, ..
            } => false,
            LayoutFlags { header: true, .. } => true,
            _ => {
                naming.is_some()
                    || !wanted.by_position()
                    || is_header(&rows[top..], file, wanted, context)?
            }
        };

        let mut names: Vec<String> = Vec::new();
        // An unnamed column at the end counts only where most rows fill it; else its cells are
        // overflow.
        let typical = commonest(
            rows[top..]
                .iter()
                .map(|row| width(row))
                .filter(|&width| width > 0),
        );
        let count = if named {
            width(&rows[top]).max(typical.min(rows[top].len()))
        } else {
            commonest(
                rows[top..]
                    .iter()
                    .filter(|row| width(row) > 0)
                    .map(Vec::len),
            )
        };
        for column in 0..count {
            let given = rows[top]
                .get(column)
                .map(|cell| cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
            names.push(given.filter(|name| named && !name.is_empty()).map_or_else(
                || format!("column_{}", column + 1),
                |name| unguarded(name).to_owned(),
            ));
        }
        let repeats = number_repeats(&mut names, file, wanted)?;
        let ends_in_text = names
            .last()
            .is_some_and(|name| named && wanted.is_text(count - 1, name));
        Ok(Self {
            names,
            repeats,
            description_rows: if named {
                description_rows(&rows[top..])
            } else {
                0
            },
            spill: if ends_in_text {
                rows[top].len() - count
            } else {
                0
            },
            named,
            title_rows: top,
            cells: rows[top].clone(),
        })
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(
            self.names
                .iter()
                .map(|name| Field::new(name, DataType::Utf8, true))
                .collect::<Vec<_>>(),
        ))
    }

    /// Whether a row repeats the header, as where files were joined end to end.
    pub fn is_repeated_by<S: AsRef<str>>(&self, row: impl Iterator<Item = S>) -> bool {
        let same =
            |(cell, name): (S, &String)| cell.as_ref().trim_start_matches('\u{feff}') == name;
        self.named && self.names.len() > 1 && row.zip(&self.cells).all(same)
    }
}

/// Qualtrics writes each question's wording under the names and then, in CSV, an object for each.
fn description_rows(rows: &[Cells]) -> usize {
    let is_import_ids = |row: &Cells| {
        row.first()
            .is_some_and(|cell| cell.starts_with('{') && cell.get(2..10) == Some("ImportId"))
    };
    let is_described = |(name, wording): (&String, &String)| {
        matches!(
            (name.as_str(), wording.as_str()),
            ("StartDate", "Start Date") | ("ResponseId", "Response ID")
        )
    };
    let has_wording = rows
        .get(1)
        .is_some_and(|below| rows[0].iter().zip(below).any(is_described));
    rows.iter()
        .take(3)
        .position(is_import_ids)
        .unwrap_or(has_wording.into())
}

/// Numbers repeated names. One that is wanted without having been asked for is ambiguous.
fn number_repeats(
    names: &mut [String],
    file: &str,
    wanted: &Wanted,
) -> Result<Vec<(usize, usize)>> {
    let (mut first_of, mut repeats) = (BTreeMap::new(), Vec::new());
    for (column, name) in names.iter_mut().enumerate() {
        if let Some(&first) = first_of.get(&folded(name)) {
            let is_text = folded(name) == columns::TEXT && wanted.is_text_key(name);
            if is_text || wanted.label.is_none() && folded(name) == columns::LABEL {
                return Err(
                    Error::data(format!("{file} has two columns named \"{name}\"")).hint(format!(
                        "rename one, or choose by position; the second is column {}",
                        column + 1
                    )),
                );
            }
            repeats.push((first, column));
        }
        while first_of.contains_key(&folded(name)) {
            *name = format!("{name}_{}", column + 1);
        }
        first_of.insert(folded(name), column);
    }
    Ok(repeats)
}

fn is_header_word(name: &str) -> bool {
    let name = folded(name);
    let words: Vec<&str> = name.split([' ', '_']).collect();
    words.len() <= 2
        && HEADER_WORDS
            .split_whitespace()
            .any(|known| words.last() == Some(&known))
}

/// Whether the first row is a header, where no column was asked for by name.
fn is_header(rows: &[Cells], file: &str, wanted: &Wanted, context: &Context) -> Result<bool> {
    let (first, below) = (&rows[0], &rows[1..]);
    let cell = |row: &Cells, column: usize| {
        row.get(column)
            .map(|cell| cell.trim().to_owned())
            .unwrap_or_default()
    };
    let label = wanted
        .label
        .as_deref()
        .and_then(position)
        .filter(|&column| column < first.len());
    let mut label_counts: BTreeMap<String, usize> = BTreeMap::new();
    for row in below.iter().filter(|row| width(row) > 0) {
        *label_counts
            .entry(label.map(|column| cell(row, column)).unwrap_or_default())
            .or_default() += 1;
    }
    let numbered_by_pandas = first.len() > 1
        && first
            .iter()
            .enumerate()
            .all(|(column, name)| *name == column.to_string());
    if label.is_some_and(|column| label_counts.contains_key(&cell(first, column)))
        && !numbered_by_pandas
    {
        return Ok(false);
    }
    let is_short =
        |name: &String| name.split_whitespace().count() <= 3 && !name.ends_with(['.', '?', '!']);
    if numbered_by_pandas
        || first.iter().all(is_short) && first.iter().any(|name| is_header_word(name))
    {
        return Ok(true);
    }
    // By Good-Turing, a row of data brings a new label about as often as labels occur once.
    if label.is_some() && below.len() >= 20 && label_counts.values().all(|&count| count > 1) {
        context.warn(format!(
            "{file}: took \"{}\" as the header; pass --no-header if it is data",
            quire_core::wording::excerpt(&first.join(", "), 60)
        ));
        return Ok(true);
    }
    // In a short file the same sign is too weak to act on, and too strong to pass over.
    let is_odd = label.is_some()
        && label_counts.values().all(|&count| count > 1)
        && !label_counts.is_empty()
        || label.is_some_and(|column| is_header_word(&first[column]));
    // Without labels to go by, the file is like the headerless one that a model was trained on.
    if !is_odd && !first.iter().all(is_short)
        || label.is_none() && wanted.or_text
        || first.iter().any(|name| name.trim().parse::<f64>().is_ok())
    {
        return Ok(false);
    }
    Err(Error::usage(format!(
        "{file}: cannot tell whether the first row is a header or data"
    ))
    .hint(format!("it reads: {}", quire_core::wording::listed(first)))
    .hint("pass --header or --no-header"))
}

/// The number of cells up to the last that is not blank.
pub(super) fn width(row: &[String]) -> usize {
    row.iter()
        .rposition(|cell| !cell.trim().is_empty())
        .map_or(0, |last| last + 1)
}

/// The most frequent value, the larger on a tie.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> usize {
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts
        .into_iter()
        .max_by_key(|&(value, count)| (count, value))
        .map_or(0, |(value, _)| value)
}
