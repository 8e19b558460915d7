//! One sheet of an Excel or OpenDocument workbook.

use std::io::{Cursor, Read};
use std::sync::Arc;

use calamine::{Data, DataType as _, Range, Reader, SheetVisible};
use quire_core::{Error, IoContext, Result, catching};
use quire_tables::columns;

use super::header::{self, Cells, Header, Wanted};
use crate::input::Input;
use crate::rows::{Place, RowStream, Rows, SetAside, column};

const ROWS_AT_ONCE: usize = 8192;

pub(super) struct Sheet {
    name: Arc<str>,
    pub header: Header,
    /// The sheet's own number for the first of `rows`.
    first_row: u64,
    rows: Vec<Cells>,
}

impl Sheet {
    pub fn open(mut bytes: impl Read, input: &Input, wanted: &Wanted) -> Result<Self> {
        let mut content = Vec::new();
        bytes.read_to_end(&mut content).reading(input.path())?;
        let sheets =
            catching(|| read_sheets(&content, wanted.layout.sheet.is_some())).map_err(|error| {
                Error::data(format!(
                    "{} is not a readable workbook: {}",
                    input.name, error.message
                ))
                .hint("save it again as .xlsx or CSV; if it is a zip archive, unpack it")
            })?;
        let (title, first_row, rows) = choose(sheets, &input.name, wanted)?;
        let name: Arc<str> = format!("{}, sheet \"{title}\"", input.name).into();
        let mut header = Header::find(&rows[..rows.len().min(500)], &name, wanted, &input.job)?;
        // A note beside the table is a cell like any other: nothing can have overflowed into it.
        let widest = rows[header.title_rows..]
            .iter()
            .map(|row| header::width(row))
            .max()
            .unwrap_or(0);
        header
            .names
            .extend((header.names.len()..widest).map(|column| format!("column_{}", column + 1)));
        Ok(Self {
            name,
            header,
            first_row,
            rows,
        })
    }

    pub fn rows(self: Arc<Self>) -> RowStream {
        Box::new(
            (0..self.rows.len())
                .step_by(ROWS_AT_ONCE)
                .map(move |start| {
                    let (mut kept, mut places, mut set_aside) =
                        (Vec::new(), Vec::new(), Vec::new());
                    for (index, row) in self.rows.iter().enumerate().skip(start).take(ROWS_AT_ONCE)
                    {
                        let place = Place::Row(self.name.clone(), self.first_row + index as u64);
                        if header::width(row) == 0
                            || self.header.named && index == self.header.title_rows
                        {
                            continue;
                        } else if index < self.header.title_rows {
                            set_aside.push(SetAside::by_design(
                                place,
                                "above the header",
                                row.join(" ").trim(),
                            ));
                        } else if self.header.is_repeated_by(row.iter()) {
                            set_aside.push(SetAside::by_design(
                                place,
                                "repeats the header",
                                row.join(" ").trim(),
                            ));
                        } else {
                            kept.push(row);
                            places.push(place);
                        }
                    }
                    let cells = self
                        .header
                        .names
                        .iter()
                        .enumerate()
                        .map(|(index, name)| (name, column(&kept, |row| row.get(index))));
                    Ok(Rows {
                        batch: columns::batch(kept.len(), cells)?,
                        places,
                        set_aside,
                    })
                }),
        )
    }
}

type RawSheet = (String, u64, Vec<Cells>);

fn read_sheets(content: &[u8], hidden_too: bool) -> Result<Vec<RawSheet>> {
    let unreadable = |cause: calamine::Error| Error::data(cause.to_string());
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(content)).map_err(unreadable)?;
    let shown = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| hidden_too || sheet.visible == SheetVisible::Visible);
    let titles: Vec<String> = shown
        .filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet)
        .map(|sheet| sheet.name.clone())
        .collect();
    let read = |title: String| {
        let range: Range<Data> = workbook.worksheet_range(&title).map_err(unreadable)?;
        // Positions count from column A, as in the CSV that the sheet would be saved as.
        let margin = std::iter::repeat_n(
            String::new(),
            range.start().map_or(0, |(_, column)| column as usize),
        );
        let rows = range
            .rows()
            .map(|row| margin.clone().chain(row.iter().map(spelled)).collect())
            .collect();
        Ok((
            title,
            range.start().map_or(1, |(row, _)| u64::from(row) + 1),
            rows,
        ))
    };
    titles.into_iter().map(read).collect()
}

fn choose(mut sheets: Vec<RawSheet>, file: &str, wanted: &Wanted) -> Result<RawSheet> {
    let titles = quire_core::wording::listed(sheets.iter().map(|sheet| &sheet.0));
    if let Some(asked) = &wanted.layout.sheet {
        let by_name = sheets
            .iter()
            .position(|sheet| header::folded(&sheet.0) == header::folded(asked));
        return match by_name.or(header::position(asked).filter(|&index| index < sheets.len())) {
            Some(index) => Ok(sheets.swap_remove(index)),
            None => Err(Error::usage(format!("{file} has no sheet \"{asked}\""))
                .hint(format!("its sheets are: {titles}"))),
        };
    }
    sheets.retain(|sheet| !sheet.2.is_empty());
    let has_columns = |sheet: &RawSheet| wanted.naming_row(&sheet.2).is_some();
    if sheets.iter().any(has_columns) {
        sheets.retain(has_columns);
    }
    if sheets.len() > 1 {
        return Err(
            Error::usage(format!("{file} has several sheets that could be the table")).hint(
                format!(
                    "choose one with --sheet: {}",
                    quire_core::wording::listed(sheets.iter().map(|sheet| &sheet.0))
                ),
            ),
        );
    }
    sheets.pop().ok_or_else(|| {
        Error::data(format!("{file} is empty"))
            .hint("give a table with a header and at least one row")
    })
}

/// A cell as the sheet shows it. Every number is stored as a float, and Rust prints 5.0 as `5`.
fn spelled(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) if moment.is_datetime() => cell.as_datetime().map_or_else(
            || cell.to_string(),
            |moment| moment.to_string().trim_end_matches(" 00:00:00").to_owned(),
        ),
        other => other.to_string(),
    }
}
