//! One sheet of an Excel or OpenDocument workbook, as a table.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::StringBuilder;
use calamine::{Reader, SheetType, SheetVisible};
use quire_core::wording::counted;
use quire_core::{Error, Fault, IoContext, Result, catching};
use quire_tables::{Job, columns};

use super::footer::Footer;
use super::header::{self, Header, Wanted};
use super::sheet_cells::{Cell, Position, SheetCells, Workbook, cell_name, past_limit, unreadable};
use crate::input::Input;
use crate::rows::{Place, RowStream, Rows, SetAside};
use crate::window::BLOCK_BYTES;

const SAMPLE_ROWS: u32 = 500;
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

pub(super) struct Sheet {
    name: Arc<str>,
    pub header: Header,
    /// The sheet's own position for each of the header's names.
    columns: Vec<u32>,
    cells: SheetCells,
}

impl Sheet {
    pub fn open(bytes: impl Read, input: &Input, wanted: &Wanted) -> Result<Self> {
        let mut content = Vec::new();
        bytes
            .take(MAX_UNPACKED_BYTES / 4)
            .read_to_end(&mut content)
            .reading(input.path())?;
        let (mut workbook, sheets) = decoding(input, || {
            read_sheets(&content, wanted.layout.sheet.is_some())
        })?;
        let (title, mut cells) = choose(sheets, &input.name, wanted)?;
        let uncalculated = decoding(input, || {
            cells.fill_merged(&mut workbook, &title)?;
            cells.uncalculated(&mut workbook, &title)
        })?;
        let name: Arc<str> = format!("{}, sheet \"{title}\"", input.name).into();
        let mut header = Header::find(&cells.top(SAMPLE_ROWS), &name, wanted, &input.job)?;
        // A note beside the table is a cell like any other: nothing can have overflowed into it.
        let (top, width) = (
            cells.first_row() + header.title_rows as u32,
            header.names.len() as u32,
        );
        let positions = cells.cells.iter().map(|cell| cell.position);
        let beside: BTreeSet<u32> = positions
            .filter(|&(row, column)| row >= top && column >= width)
            .map(|(_, column)| column)
            .collect();
        header
            .names
            .extend(beside.iter().map(|column| format!("column_{}", column + 1)));
        let sheet = Self {
            name,
            header,
            columns: (0..width).chain(beside).collect(),
            cells,
        };
        sheet.check_formulas(&uncalculated, wanted, &input.job)?;
        sheet.check_footer(&input.job);
        Ok(sheet)
    }

    fn check_formulas(&self, uncalculated: &[Position], wanted: &Wanted, job: &Job) -> Result<()> {
        let is_wanted = |&&(_, column): &&Position| {
            let name = self.header.names.get(column as usize);
            name.is_some_and(|name| {
                wanted.is_text(column as usize, name) || wanted.is_label(column as usize, name)
            })
        };
        if let Some(&position) = uncalculated.iter().find(is_wanted) {
            return Err(Error::data(format!(
                "{}: the formula in {} has no stored result",
                self.name,
                cell_name(position)
            ))
            .hint(
                "open the workbook in a spreadsheet and save it, or write values in place of \
                 formulas",
            ));
        }
        for (positions, what) in [
            (uncalculated, "a formula with no stored result"),
            (&self.cells.errors, "an error such as #N/A"),
        ] {
            if let Some(&first) = positions.first() {
                job.warn(format!(
                    "{}: read {} with {what} as blank; the first is {}",
                    self.name,
                    counted(positions.len(), "cell"),
                    cell_name(first)
                ));
            }
        }
        Ok(())
    }

    fn check_footer(&self, job: &Job) {
        let (mut footer, mut next) = (Footer::default(), self.first_data_row());
        for number in self
            .cells
            .rows()
            .map(|row| row[0].position.0)
            .filter(|&row| row >= self.first_data_row())
        {
            footer.blank(number > next);
            footer.row(&self.place(number));
            next = number + 1;
        }
        footer.warn(job);
    }

    fn header_row(&self) -> u32 {
        self.cells.first_row() + self.header.title_rows as u32
    }

    fn first_data_row(&self) -> u32 {
        self.header_row() + u32::from(self.header.named) + self.header.description_rows as u32
    }

    fn place(&self, row: u32) -> Place {
        Place::Row(self.name.clone(), u64::from(row) + 1)
    }

    /// A text for each column.
    fn spread<'a>(&'a self, row: &'a [Cell]) -> impl Iterator<Item = &'a str> {
        let mut cells = row.iter().peekable();
        self.columns.iter().map(move |&column| {
            cells
                .next_if(|cell| cell.position.1 == column)
                .map_or("", |cell| self.cells.text(cell))
        })
    }

    pub fn rows(self: Arc<Self>) -> RowStream {
        let mut next = 0;
        Box::new(std::iter::from_fn(move || {
            (next < self.cells.cells.len()).then(|| self.batch(&mut next))
        }))
    }

    /// The rows from the cell `next`, which it moves past them.
    fn batch(&self, next: &mut usize) -> Result<Rows> {
        let mut builders = Vec::from_iter(
            self.columns
                .iter()
                .map(|_| StringBuilder::with_capacity(0, 0)),
        );
        let (mut places, mut set_aside, mut bytes) = (Vec::new(), Vec::new(), 0);
        for row in self.cells.cells[*next..].chunk_by(|a, b| a.position.0 == b.position.0) {
            *next += row.len();
            let number = row[0].position.0;
            let mut leave_out = |reason| {
                let content =
                    Vec::from_iter(row.iter().map(|cell| self.cells.text(cell))).join(" ");
                set_aside.push(SetAside::by_design(self.place(number), reason, content));
            };
            if number < self.header_row() {
                leave_out("above the header");
            } else if number < self.first_data_row() {
                continue;
            } else if self.header.is_repeated_by(self.spread(row)) {
                leave_out("repeats the header");
            } else {
                for (builder, text) in builders.iter_mut().zip(self.spread(row)) {
                    builder.append_value(text);
                    bytes += text.len() + 1;
                }
                places.push(self.place(number));
            }
            if bytes > BLOCK_BYTES {
                break;
            }
        }
        let built = builders
            .iter_mut()
            .map(|builder| Arc::new(builder.finish()) as ArrayRef);
        Ok(Rows {
            batch: columns::batch(places.len(), self.header.names.iter().zip(built))?,
            places,
            set_aside,
        })
    }
}

/// The library panics on some damaged files.
fn decoding<T>(input: &Input, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catching(decode).map_err(|error| {
        let error = if error.fault == Fault::Internal {
            unreadable("it cannot be decoded")
        } else {
            error
        };
        error.within(&input.name)
    })
}

type RawSheet = (String, SheetCells);

fn read_sheets(content: &[u8], hidden_too: bool) -> Result<(Workbook<'_>, Vec<RawSheet>)> {
    let unpacked = zip::ZipArchive::new(Cursor::new(content))
        .ok()
        .and_then(|archive| archive.decompressed_size());
    if content.len() as u64 == MAX_UNPACKED_BYTES / 4 || unpacked > Some(MAX_UNPACKED_BYTES.into())
    {
        return Err(past_limit("1 GB, or 4 GB unpacked"));
    }
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(content)).map_err(unreadable)?;
    let shown = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| hidden_too || sheet.visible == SheetVisible::Visible);
    let titles: Vec<String> = shown
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .map(|sheet| sheet.name.clone())
        .collect();
    let read = |title: String| SheetCells::read(&mut workbook, &title).map(|cells| (title, cells));
    let sheets = titles.into_iter().map(read).collect::<Result<_>>()?;
    Ok((workbook, sheets))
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
    sheets.retain(|sheet| !sheet.1.cells.is_empty());
    let has_columns = |sheet: &RawSheet| wanted.naming_row(&sheet.1.top(SAMPLE_ROWS)).is_some();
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
