//! One table file of any format, with its own columns under its own names.

use std::io::BufRead;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_schema::{DataType, Field, Schema, SchemaRef};
use quire_core::{Error, IoContext, Result};
use quire_tables::{ArrowStream, Batches, Metadata, Table, columns, files};

use super::delimited::Delimited;
use super::header::Wanted;
use super::json;
use super::workbook::Sheet;
use crate::decode::open_bytes;
use crate::input::{Input, PARQUET};
use crate::rows::{Place, RowStream, Rows};
use crate::window::Window;
use crate::{TextEncoding, lines};

/// A zip file (.xlsx, .ods) and a compound file (.xls).
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

#[derive(Clone)]
pub struct TableFile {
    input: Input,
    pub schema: SchemaRef,
    /// What a table that Quire wrote says of itself.
    pub metadata: Metadata,
    /// Whether the schema's names are the file's own, not numbers that stand in for a header.
    pub(super) named: bool,
    encoding: Option<TextEncoding>,
    content: Content,
    /// What opening a pipe has begun to read, since it cannot be opened again.
    begun: Arc<Mutex<Option<Begun>>>,
}

#[derive(Clone)]
enum Content {
    Parquet(Box<Table>),
    Arrow,
    Sheet(Arc<Sheet>),
    Json,
    Delimited(Delimited),
    Lines,
}

enum Begun {
    Text(Box<Window>),
    Arrow(Batches),
}

impl TableFile {
    pub fn open(input: Input, wanted: &Wanted) -> Result<Self> {
        let (path, job) = (input.path(), &input.job);
        let piped = files::is_pipe(path);
        let new = |schema, metadata, content, begun: Option<Begun>| Self {
            input: input.clone(),
            schema,
            metadata,
            named: true,
            encoding: wanted.encoding,
            content,
            begun: Arc::new(Mutex::new(begun.filter(|_| piped))),
        };
        let parquet = || {
            Table::open(path, job).map(|table| {
                new(
                    table.schema.clone(),
                    table.metadata.clone(),
                    Content::Parquet(Box::new(table)),
                    None,
                )
            })
        };
        if path.is_dir() || input.has_extension(&["parquet"]) {
            return parquet();
        }
        let mut bytes = open_bytes(path, job)?;
        let opening = bytes.fill_buf().reading(path)?;
        if opening.starts_with(PARQUET) {
            let piped_parquet = || {
                Error::usage("Parquet cannot be read as it arrives")
                    .hint("give its path, or pipe an Arrow IPC stream")
            };
            return if piped {
                Err(piped_parquet())
            } else {
                parquet()
            };
        }
        if opening.starts_with(&ArrowStream::OPENING) {
            let stream = ArrowStream::open(bytes)?;
            return Ok(new(
                stream.schema,
                stream.metadata,
                Content::Arrow,
                Some(Begun::Arrow(stream.batches)),
            ));
        }
        if WORKBOOKS.iter().any(|magic| opening.starts_with(magic)) {
            let sheet = Arc::new(Sheet::open(bytes, &input, wanted)?);
            let (schema, named) = (sheet.header.schema(), sheet.header.named);
            return Ok(Self {
                named,
                ..new(schema, Metadata::default(), Content::Sheet(sheet), None)
            });
        }

        let mut window = Window::over(bytes, path, &input.name, wanted.encoding, job);
        window.fill_first_line()?;
        if window.rest().trim_ascii().is_empty() {
            return Err(Error::data(format!("{} is empty", input.name))
                .hint("give a table with a header and at least one row"));
        }
        let (schema, named, content) =
            if input.has_extension(&["json", "jsonl", "ndjson"]) || json::opens(window.rest()) {
                let schema = if piped {
                    json::first_schema(&mut window)?
                } else {
                    json::schema(&mut window)?
                };
                (schema, true, Content::Json)
            } else {
                let may_be_lines = wanted.or_lines && (piped || input.has_extension(&["txt"]));
                match Delimited::detect(&window, &input.name, wanted, may_be_lines)? {
                    Some(table) => (
                        table.header.schema(),
                        table.header.named,
                        Content::Delimited(table),
                    ),
                    None => (
                        Arc::new(Schema::new(
                            [Field::new(columns::TEXT, DataType::Utf8, true)].map(Arc::new),
                        )),
                        true,
                        Content::Lines,
                    ),
                }
            };
        Ok(Self {
            named,
            ..new(
                schema,
                Metadata::default(),
                content,
                Some(Begun::Text(Box::new(window))),
            )
        })
    }

    pub fn name(&self) -> &Arc<str> {
        &self.input.name
    }

    /// Whether its columns have types, so that one named `split` or `label` may be taken as ours.
    pub fn is_typed(&self) -> bool {
        matches!(self.content, Content::Parquet(_) | Content::Arrow)
    }

    pub fn row_count(&self) -> Option<usize> {
        if let Content::Parquet(table) = &self.content {
            Some(table.rows())
        } else {
            None
        }
    }

    /// Leaves out columns that need not be read.
    pub fn drop_columns(&mut self, unwanted: impl Fn(&Field) -> bool) {
        if self.is_typed() {
            self.schema = Arc::new(Schema::new(
                self.schema
                    .fields()
                    .iter()
                    .filter(|field| !unwanted(field))
                    .cloned()
                    .collect::<Vec<_>>(),
            ));
        }
    }

    /// Of the file's content; a pipe's is not known in advance.
    pub fn fingerprint(&self) -> Result<String> {
        match &self.content {
            Content::Parquet(table) => Ok(table.fingerprint.clone()),
            _ if files::is_pipe(self.input.path()) => Ok("stream".into()),
            _ => self.input.job.fingerprint_of(self.input.path()),
        }
    }

    /// The rows from the top, in batches of bounded size.
    pub fn rows(&self) -> Result<RowStream> {
        let begun = self
            .begun
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        let window = |begun| match begun {
            Some(Begun::Text(window)) => Ok(*window),
            _ => Window::open(
                self.input.path(),
                self.name(),
                self.encoding,
                &self.input.job,
            ),
        };
        Ok(match &self.content {
            Content::Parquet(table) => self.numbered(table.stream(&columns::names(&self.schema))),
            Content::Arrow => self.numbered(match begun {
                Some(Begun::Arrow(batches)) => batches,
                _ => ArrowStream::open(open_bytes(self.input.path(), &self.input.job)?)?.batches,
            }),
            Content::Sheet(sheet) => sheet.clone().rows(),
            Content::Json => json::rows(window(begun)?, self.schema.clone()),
            Content::Delimited(table) => table.clone().rows(window(begun)?),
            Content::Lines => lines::answered(window(begun)?),
        })
    }

    fn numbered(&self, batches: Batches) -> RowStream {
        let (name, schema, mut rows) = (self.name().clone(), self.schema.clone(), 1..);
        Box::new(batches.map(move |batch| {
            let batch = columns::conform(&batch?, &schema)?;
            let places = rows
                .by_ref()
                .take(batch.num_rows())
                .map(|row| Place::Row(name.clone(), row))
                .collect();
            Ok(Rows {
                batch,
                places,
                set_aside: Vec::new(),
            })
        }))
    }
}
