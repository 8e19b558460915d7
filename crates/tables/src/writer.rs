//! Writes a table in the format that its name asks for, encoding batches on all threads.

use std::io::Write;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema, SchemaRef};
use quire_core::{Error, Result, format};

use crate::csv_writer::{Cells, CsvRows};
use crate::job::Job;
use crate::output::Output;
use crate::parquet_writer::{ParquetFile, RowGroup, RowGroupEncoder};
use crate::seal::{self, Hashing};
use crate::{Metadata, columns, files, json, workers};

const COMPRESSED: &str = "gz zst zstd bz2 xz lz4 br zip 7z tar tgz";
const OTHER_FORMATS: &str =
    "xlsx xlsm xls ods json txt arrow feather ipc orc avro xml html db sqlite duckdb pkl npy npz";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Parquet,
    /// An Arrow IPC stream
    Arrow,
    /// In a file, text that a spreadsheet would run as a formula is made inert
    Csv,
    Tsv,
    /// CSV with every cell as it is.
    #[value(skip)]
    LiteralCsv,
    #[value(name = "jsonl")]
    JsonLines,
    /// The first column, one value a line.
    #[value(skip)]
    Lines,
}

impl Format {
    /// By extension; Arrow for a pipe, and otherwise Parquet.
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            _ if files::is_pipe(path) => Self::Arrow,
            Some("arrows") => Self::Arrow,
            Some("csv") => Self::Csv,
            Some("tsv") => Self::Tsv,
            Some("jsonl" | "ndjson") => Self::JsonLines,
            _ => Self::Parquet,
        }
    }

    /// Whether it has types and carries our description, so that the next stage can read it.
    pub fn is_typed(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow)
    }
}

pub struct TableWriter {
    schema: SchemaRef,
    pub(crate) encoder: Encoder,
    pub(crate) sink: Sink,
    pub(crate) rows: usize,
    /// Parquet writes it last, so a stage may complete it as it goes.
    pub metadata: Metadata,
}

pub(crate) enum Encoder {
    Parquet(RowGroupEncoder),
    Arrow,
    Csv(CsvRows),
    JsonLines,
    Lines,
}

enum Encoded {
    RowGroup(RowGroup),
    Batch(RecordBatch),
    Bytes(Vec<u8>),
}

pub(crate) enum Sink {
    Parquet(Box<ParquetFile>),
    Arrow(Box<StreamWriter<Hashing<Output>>>),
    Bytes(Box<Output>),
}

impl TableWriter {
    pub fn create(path: &Path, schema: &Schema, metadata: Metadata, job: &Job) -> Result<Self> {
        Self::create_as(Format::of(path), path, schema, metadata, job)
    }

    pub fn create_as(
        format: Format,
        path: &Path,
        schema: &Schema,
        metadata: Metadata,
        job: &Job,
    ) -> Result<Self> {
        // The next program will trust the name.
        let is_named = |extensions: &str| {
            extensions
                .split(' ')
                .any(|extension| files::has_extension(path, extension))
        };
        if is_named(COMPRESSED) || format == Format::Parquet && is_named(OTHER_FORMATS) {
            return Err(Error::usage(format!(
                "{} is not a kind of file that Quire writes",
                path.display()
            ))
            .hint(
                "end the name in .parquet, .arrows, .csv, .tsv or .jsonl; to compress, pipe from \
                 -o -",
            ));
        }
        Self::over(format, Output::create(path, job)?, schema, metadata)
    }

    pub(crate) fn over(
        format: Format,
        mut output: Output,
        schema: &Schema,
        metadata: Metadata,
    ) -> Result<Self> {
        let (schema, path) = (columns::union([schema.clone()]), &output.path().to_owned());
        let (encoder, sink) = match format {
            Format::Parquet => {
                let (file, encoder) = ParquetFile::create(output, &schema)?;
                (Encoder::Parquet(encoder), Sink::Parquet(Box::new(file)))
            }
            Format::Arrow => {
                let description = [(
                    format::KEY.to_owned(),
                    format::versioned(&metadata).to_string(),
                )];
                let described = schema
                    .as_ref()
                    .clone()
                    .with_metadata(std::collections::HashMap::from(description));
                let mut stream = StreamWriter::try_new(Hashing::new(output), &described)
                    .map_err(|cause| stream_failure(path, cause))?;
                stream.get_mut().inner.put(&[])?;
                (Encoder::Arrow, Sink::Arrow(Box::new(stream)))
            }
            Format::Csv | Format::Tsv | Format::LiteralCsv => {
                let literal = format == Format::LiteralCsv || files::is_pipe(path);
                let cells = if literal {
                    Cells::Literal
                } else {
                    Cells::Inert
                };
                let csv = CsvRows {
                    delimiter: if format == Format::Tsv { b'\t' } else { b',' },
                    cells,
                };
                output.put(&csv.header(&schema)?)?;
                (Encoder::Csv(csv), Sink::Bytes(output.into()))
            }
            Format::JsonLines => (Encoder::JsonLines, Sink::Bytes(output.into())),
            Format::Lines => (Encoder::Lines, Sink::Bytes(output.into())),
        };
        Ok(Self {
            schema,
            encoder,
            sink,
            rows: 0,
            metadata,
        })
    }

    /// Makes each item into a batch on some thread, and writes the batches in order, each as soon
    /// as it is ready. In Parquet a batch is a row group, so callers bound its size.
    pub fn write<I: Send>(
        &mut self,
        items: impl Iterator<Item = Result<I>> + Send,
        make_batch: impl Fn(I) -> Result<RecordBatch> + Sync,
    ) -> Result<()> {
        let Self {
            schema,
            encoder,
            sink,
            rows,
            ..
        } = self;
        let work = |item| {
            let batch = columns::conform(&make_batch(item)?, schema)?;
            Ok((batch.num_rows(), encoder.encode(batch)?))
        };
        workers::in_order(items, work, |(batch_rows, encoded)| {
            *rows += batch_rows;
            if batch_rows == 0 {
                Ok(())
            } else {
                sink.append(encoded)
            }
        })
    }

    pub fn write_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        self.rows += batch.num_rows();
        let encoded = self
            .encoder
            .encode(columns::conform(batch, &self.schema)?)?;
        if batch.num_rows() == 0 {
            Ok(())
        } else {
            self.sink.append(encoded)
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Completes the file, which appears when the output is committed.
    pub fn finish(self) -> Result<Output> {
        match self.sink {
            Sink::Parquet(file) => file.finish(&self.metadata),
            Sink::Arrow(stream) => {
                let path = stream.get_ref().inner.path().to_owned();
                let mut written = stream
                    .into_inner()
                    .map_err(|cause| stream_failure(&path, cause))?;
                written.inner.put(&seal::of_stream(&written.content))?;
                Ok(written.inner)
            }
            Sink::Bytes(output) => Ok(*output),
        }
    }
}

impl Encoder {
    fn encode(&self, batch: RecordBatch) -> Result<Encoded> {
        Ok(match self {
            Self::Parquet(encoder) => Encoded::RowGroup(encoder.encode(&batch, 0)?),
            Self::Arrow => Encoded::Batch(batch),
            Self::Csv(csv) => Encoded::Bytes(csv.rows(&batch)?),
            Self::JsonLines => Encoded::Bytes(json::lines(&batch)?),
            Self::Lines => {
                let values = columns::to_strings(batch.column(0))?;
                let lines =
                    columns::texts(&values).map(|value| value.replace(['\n', '\r'], " ") + "\n");
                Encoded::Bytes(lines.collect::<String>().into_bytes())
            }
        })
    }
}

impl Sink {
    fn append(&mut self, encoded: Encoded) -> Result<()> {
        match (self, encoded) {
            (Self::Parquet(file), Encoded::RowGroup(group)) => file.append(group),
            (Self::Arrow(stream), Encoded::Batch(batch)) => {
                let written = stream
                    .write(&batch)
                    .and_then(|()| stream.get_mut().inner.flush().map_err(ArrowError::from));
                written.map_err(|cause| stream_failure(stream.get_ref().inner.path(), cause))
            }
            (Self::Bytes(output), Encoded::Bytes(bytes)) => output.put(&bytes),
            _ => Err(Error::internal("a batch was encoded for another format")),
        }
    }
}

fn stream_failure(path: &Path, cause: ArrowError) -> Error {
    match cause {
        ArrowError::IoError(_, cause) => Error::io("write", path, &cause),
        other => other.into(),
    }
}
