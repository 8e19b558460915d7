//! One table file of any format, with its own columns under its own names.

use std::io::BufRead;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use quire_core::{Error, IoContext, Result};
use quire_tables::{ArrowStream, Batches, Job, Metadata, Table, columns, files};

use super::delimited::Delimited;
use super::flags::Carried;
use super::header::{Header, Wanted};
use super::json::{self, Json};
use super::workbook::Sheet;
use crate::decode::open_bytes;
use crate::input::{Input, PARQUET};
use crate::rows::{Place, RowStream, Rows};
use crate::window::Window;
use crate::{TextEncoding, lines};

const HUGGINGFACE: &str = "huggingface";
/// A zip file (.xlsx, .ods) and a compound file (.xls).
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

#[derive(Clone)]
pub struct TableFile {
    input: Input,
    pub schema: SchemaRef,
    /// What a table that Quire wrote says of itself.
    pub metadata: Metadata,
    /// What one that Hugging Face datasets wrote does.
    pub(super) huggingface: Option<String>,
    /// Whether the schema's names are the file's own, not numbers that stand in for a header.
    pub(super) named: bool,
    /// For each column whose name an earlier one has, the positions of both.
    pub(super) repeats: Vec<(usize, usize)>,
    encoding: Option<TextEncoding>,
    content: Content,
    /// What has begun to be read. A pipe cannot be opened again, and a file need not be.
    begun: Arc<Mutex<Option<Begun>>>,
}

#[derive(Clone)]
enum Content {
    Parquet(Box<Table>),
    Arrow,
    Sheet(Arc<Sheet>),
    Json(Json),
    Delimited(Delimited),
    Lines,
}

enum Begun {
    Text(Box<Window>),
    Arrow(Batches),
    /// The first rows, and the stream from the top.
    Sampled(RecordBatch, RowStream),
}

impl TableFile {
    pub fn open(input: Input, wanted: &Wanted) -> Result<Self> {
        let (path, job) = (input.path(), &input.job);
        let piped = files::is_pipe(path);
        let new = |schema, content, begun: Option<Begun>| Self {
            input: input.clone(),
            schema,
            metadata: Metadata::default(),
            huggingface: None,
            named: true,
            repeats: Vec::new(),
            encoding: wanted.encoding,
            content,
            begun: Arc::new(Mutex::new(begun.filter(|_| piped))),
        };
        let under = |header: &Header, content, begun| Self {
            named: header.named,
            repeats: header.repeats.clone(),
            ..new(header.schema(), content, begun)
        };
        let parquet = || {
            Table::open(path, job).map(|table| Self {
                metadata: table.metadata.clone(),
                huggingface: table.foreign_metadata(HUGGINGFACE),
                ..new(
                    table.schema.clone(),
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
        if opening.starts_with(&ArrowStream::OPENING) || input.has_extension(&["arrows"]) {
            let mut stream = ArrowStream::open(bytes, input.has_writer)?;
            return Ok(Self {
                metadata: stream.metadata,
                huggingface: stream.foreign_metadata.remove(HUGGINGFACE),
                ..new(
                    stream.schema,
                    Content::Arrow,
                    Some(Begun::Arrow(stream.batches)),
                )
            });
        }
        if WORKBOOKS.iter().any(|magic| opening.starts_with(magic)) {
            let sheet = Arc::new(Sheet::open(bytes, &input, wanted)?);
            return Ok(under(&sheet.header, Content::Sheet(sheet.clone()), None));
        }
        if opening.is_empty() && input.has_writer {
            return Err(ArrowStream::ended_early(&format!(
                "{} is empty",
                input.name
            )));
        }

        // A worker's first line may be cut short, or empty.
        let is_json = input.has_extension(&["json", "jsonl", "ndjson"])
            || json::opens(opening)
            || piped
                && wanted.carried == Carried::Records
                && matches!(
                    opening.trim_ascii(),
                    b"{" | [b'{', b'\n' | b'\r' | b'}', ..]
                );
        let encoding = wanted.encoding.or(is_json.then_some(TextEncoding::UTF_8));
        let mut window = Window::over(bytes, path, &input.name, encoding, job);
        window.fill_first_line()?;
        if window.rest().trim_ascii().is_empty() {
            return Err(Error::data(format!("{} is empty", input.name))
                .hint("give a table with a header and at least one row"));
        }
        let begun = |window| Some(Begun::Text(Box::new(window)));
        if is_json || json::opens(window.rest()) {
            let json = Json::open(&mut window, wanted)?;
            return Ok(Self {
                encoding,
                ..new(json.schema.clone(), Content::Json(json), begun(window))
            });
        }
        let may_be_lines = wanted.or_lines && (piped || input.has_extension(&["txt"]));
        Ok(
            match Delimited::detect(&window, &input.name, wanted, may_be_lines)? {
                Some(table) => under(
                    &table.header,
                    Content::Delimited(table.clone()),
                    begun(window),
                ),
                None => {
                    let schema = Schema::new(vec![Field::new(columns::TEXT, DataType::Utf8, true)]);
                    new(schema.into(), Content::Lines, begun(window))
                }
            },
        )
    }

    pub(super) fn job(&self) -> &Job {
        &self.input.job
    }

    /// Whether a stage wrote it.
    pub fn is_ours(&self) -> bool {
        self.metadata.content != quire_tables::Content::Unknown
    }

    pub fn is_json(&self) -> bool {
        matches!(self.content, Content::Json(_))
    }

    pub(super) fn holds_objects(&self, column: usize) -> bool {
        matches!(&self.content, Content::Json(json) if json.with_objects.contains(self.schema.field(column).name()))
    }

    fn begun(&self) -> MutexGuard<'_, Option<Begun>> {
        self.begun.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first batch, which [`TableFile::rows`] will give again at no cost. A pipe's is empty,
    /// since its rows cannot be waited for.
    pub(super) fn sample(&self) -> Result<RecordBatch> {
        let empty = || RecordBatch::new_empty(self.schema.clone());
        if files::is_pipe(self.input.path()) {
            return Ok(empty());
        }
        if let Some(Begun::Sampled(sample, _)) = &*self.begun() {
            return Ok(sample.clone());
        }
        let (mut rest, mut first) = (self.rows()?, Vec::new());
        let mut sample = empty();
        while sample.num_rows() == 0
            && let Some(rows) = rest.next().transpose()?
        {
            sample = rows.batch.clone();
            first.push(Ok(rows));
        }
        *self.begun() = Some(Begun::Sampled(
            sample.clone(),
            Box::new(first.into_iter().chain(rest)),
        ));
        Ok(sample)
    }

    /// Lets go of the sample, for a file that must wait its turn.
    pub(super) fn set_down(&self) {
        self.begun().take();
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
        let begun = match self.begun().take() {
            Some(Begun::Sampled(_, rows)) => return Ok(rows),
            begun => begun,
        };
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
                _ => {
                    ArrowStream::open(
                        open_bytes(self.input.path(), &self.input.job)?,
                        self.input.has_writer,
                    )?
                    .batches
                }
            }),
            Content::Sheet(sheet) => sheet.clone().rows(),
            Content::Json(json) => json.clone().rows(window(begun)?)?,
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
