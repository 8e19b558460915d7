//! The cells of a sheet as it shows them, in memory that follows what is filled.

use std::io::Cursor;

use calamine::{Data, DataRef, DataType as _, Dimensions, Reader, Sheets};
use quire_core::{Error, Result};

use super::header::Cells;

pub(super) type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
/// A row and a column, from 0.
pub(super) type Position = (u32, u32);

const MAX_CELLS: usize = 50_000_000;
const MAX_TEXT_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub position: Position,
    span: (u32, u32),
}

#[derive(Default)]
pub(super) struct SheetCells {
    /// Those that are not blank, row by row.
    pub cells: Vec<Cell>,
    /// A string that many cells share is here once.
    text: String,
    /// With each shared string counted in every cell that has it.
    text_bytes: usize,
    /// Cells that show an error such as #N/A, and are read as blank.
    pub errors: Vec<Position>,
    /// Whether any cell is stored with no value, as a formula without its result is.
    has_valueless: bool,
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("it is not a readable workbook: {cause}"))
        .hint("save it again as .xlsx or CSV; if it is a zip archive, unpack it")
}

pub(super) fn past_limit(limit: &str) -> Error {
    Error::data(format!("it is past a workbook's limit of {limit}"))
        .hint("save the table as CSV, which has no such limit")
}

impl SheetCells {
    pub fn read(workbook: &mut Workbook, title: &str) -> Result<Self> {
        let mut sheet = Self::default();
        if let Sheets::Xlsx(xlsx) = workbook {
            let mut reader = xlsx.worksheet_cells_reader(title).map_err(unreadable)?;
            let mut shared = foldhash::HashMap::default();
            while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
                let position = cell.get_position();
                let format = reader
                    .styles()
                    .get(style)
                    .and_then(|style| style.number_format.as_ref());
                match cell.get_value() {
                    DataRef::Empty => sheet.has_valueless = true,
                    DataRef::SharedString(text) => {
                        let span = *shared
                            .entry((text.as_ptr(), text.len()))
                            .or_insert_with(|| sheet.store(text));
                        sheet.push(Cell { position, span })?;
                    }
                    value => sheet.add(
                        position,
                        &value.clone().into(),
                        format.map_or("", |format| &format.format_code),
                    )?,
                }
            }
        } else {
            let range = workbook.worksheet_range(title).map_err(unreadable)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                sheet.add((top + row as u32, left + column as u32), value, "")?;
            }
        }
        sheet.cells.sort_by_key(|cell| cell.position);
        Ok(sheet)
    }

    fn add(&mut self, position: Position, value: &Data, format: &str) -> Result<()> {
        if let Data::Error(_) = value {
            self.errors.push(position);
            return Ok(());
        }
        let span = self.store(&spelled(value, format));
        self.push(Cell { position, span })
    }

    fn store(&mut self, text: &str) -> (u32, u32) {
        let start = self.text.len();
        self.text.push_str(if text.trim_start().is_empty() {
            ""
        } else {
            text
        });
        (start as u32, self.text.len() as u32)
    }

    fn push(&mut self, cell: Cell) -> Result<()> {
        self.text_bytes += (cell.span.1 - cell.span.0) as usize;
        if self.cells.len() == MAX_CELLS || self.text_bytes > MAX_TEXT_BYTES {
            return Err(past_limit("50 million cells or 1 GB of text in a sheet"));
        }
        self.cells
            .extend((cell.span.0 < cell.span.1).then_some(cell));
        Ok(())
    }

    pub fn text(&self, cell: &Cell) -> &str {
        &self.text[cell.span.0 as usize..cell.span.1 as usize]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.position.0 == b.position.0)
    }

    pub fn first_row(&self) -> u32 {
        self.cells.first().map_or(0, |cell| cell.position.0)
    }

    /// Up to `count` rows from the first that is filled, with blank rows and cells, from column A.
    pub fn top(&self, count: u32) -> Vec<Cells> {
        let (mut rows, first) = (Vec::new(), self.first_row());
        for cell in self
            .cells
            .iter()
            .take_while(|cell| cell.position.0 - first < count)
        {
            rows.resize((cell.position.0 - first) as usize + 1, Cells::new());
            let row = &mut rows[(cell.position.0 - first) as usize];
            row.resize(cell.position.1 as usize, String::new());
            row.push(self.text(cell).chars().take(1000).collect());
        }
        let widest = rows.iter().map(Vec::len).max().unwrap_or(0);
        rows.iter_mut()
            .for_each(|row| row.resize(widest.min(1000).max(row.len()), String::new()));
        rows
    }

    /// Gives a cell that is merged down several rows to each of them that holds anything.
    pub fn fill_merged(&mut self, workbook: &mut Workbook, title: &str) -> Result<()> {
        let merged = match workbook {
            Sheets::Xlsx(xlsx) => xlsx.merge_cells_by_sheet_name(title).map_err(unreadable)?,
            Sheets::Xls(xls) => xls.merge_cells_by_sheet_name(title).map_err(unreadable)?,
            _ => Vec::new(),
        };
        let (rows, stored) = (
            Vec::from_iter(self.rows().map(|row| row[0].position.0)),
            self.cells.len(),
        );
        for Dimensions { start, end } in merged {
            if let Ok(top) = self.cells[..stored].binary_search_by_key(&start, |cell| cell.position)
            {
                let below = &rows[rows.partition_point(|&row| row <= start.0)..];
                for &row in below.iter().take_while(|&&row| row <= end.0) {
                    self.push(Cell {
                        position: (row, start.1),
                        ..self.cells[top]
                    })?;
                }
            }
        }
        self.cells.sort_by_key(|cell| cell.position);
        self.cells.dedup_by_key(|cell| cell.position);
        Ok(())
    }

    /// Formulas that no spreadsheet has yet worked out.
    pub fn uncalculated(&self, workbook: &mut Workbook, title: &str) -> Result<Vec<Position>> {
        let mut found = Vec::new();
        if let (Sheets::Xlsx(xlsx), true) = (workbook, self.has_valueless) {
            let mut reader = xlsx.worksheet_cells_reader(title).map_err(unreadable)?;
            while let Some(cell) = reader
                .next_cell_with_formula_metadata()
                .map_err(unreadable)?
            {
                found.extend(
                    (cell.formula.is_some() && cell.value == DataRef::Empty).then_some(cell.pos),
                );
            }
        }
        Ok(found)
    }
}

/// As a spreadsheet calls it, such as B3.
pub(super) fn cell_name((row, column): Position) -> String {
    let places = std::iter::successors(Some(column), |column| (column / 26).checked_sub(1));
    let mut letters = Vec::from_iter(places.map(|place| char::from(b'A' + (place % 26) as u8)));
    letters.reverse();
    format!("{}{}", String::from_iter(letters), row + 1)
}

/// Every number is stored as a float, and Rust prints 5.0 as `5`.
fn spelled(cell: &Data, format: &str) -> String {
    match cell {
        Data::DateTime(moment) if moment.is_datetime() => cell.as_datetime().map_or_else(
            || cell.to_string(),
            |moment| moment.to_string().trim_end_matches(" 00:00:00").to_owned(),
        ),
        // The format 00000 shows 42 as 00042, and an id or a code is what the sheet shows.
        Data::Float(number)
            if number.fract() == 0.0
                && *number >= 0.0
                && format.bytes().all(|byte| byte == b'0') =>
        {
            format!("{number:0width$}", width = format.len().min(64))
        }
        other => other.to_string(),
    }
}
