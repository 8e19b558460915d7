//! The plainest Parquet: zstd, no Arrow hints, and our description in the footer.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, RowGroupMetaData};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use quire_core::{Error, Fingerprint, IoContext, Result, format};

use crate::output::Output;
use crate::seal::{self, Seal};
use crate::{Metadata, columns};

/// Level 1 saves more on prose, but takes longer than all the rest of ingest.
const ZSTD_LEVEL: i32 = -5;
/// Features barely compress, and trying would take longer than computing them.
const ZSTD_LEVEL_OF_FEATURES: i32 = -30;

pub(crate) struct ParquetFile {
    path: PathBuf,
    file: SerializedFileWriter<Sealing>,
}

/// Turns batches into row groups, apart from the file so that many threads can use it.
pub(crate) struct RowGroupEncoder {
    path: PathBuf,
    factory: ArrowRowGroupWriterFactory,
}

pub(crate) type RowGroup = Vec<ArrowColumnChunk>;

impl ParquetFile {
    pub fn create(output: Output, schema: &SchemaRef) -> Result<(Self, RowGroupEncoder)> {
        let path = output.path().to_owned();
        let sink = Sealing {
            output,
            written: Fingerprint::default(),
            footer: None,
        };
        let open = || {
            let options = ArrowWriterOptions::new()
                .with_skip_arrow_metadata(true)
                .with_properties(properties(schema)?);
            ArrowWriter::try_new_with_options(sink, schema.clone(), options)?
                .into_serialized_writer()
        };
        let (file, factory) = open().map_err(|cause| failure(&path, cause))?;
        Ok((
            Self {
                path: path.clone(),
                file,
            },
            RowGroupEncoder { path, factory },
        ))
    }

    pub fn append(&mut self, chunks: RowGroup) -> Result<()> {
        let append = || {
            let mut group = self.file.next_row_group()?;
            chunks
                .into_iter()
                .try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close().map(drop)
        };
        append().map_err(|cause| failure(&self.path, cause))
    }

    /// Appends a row group of another file as it is stored there, and then `chunks`.
    pub fn append_copy(
        &mut self,
        file: &std::fs::File,
        stored: &RowGroupMetaData,
        chunks: RowGroup,
    ) -> Result<()> {
        let append = || {
            let mut group = self.file.next_row_group()?;
            for column in stored.columns() {
                let (bytes_written, rows_written) =
                    (column.compressed_size() as u64, stored.num_rows() as u64);
                let metadata = column.clone();
                group.append_column(
                    file,
                    ColumnCloseResult {
                        bytes_written,
                        rows_written,
                        metadata,
                        bloom_filter: None,
                        column_index: None,
                        offset_index: None,
                    },
                )?;
            }
            chunks
                .into_iter()
                .try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close().map(drop)
        };
        append().map_err(|cause| failure(&self.path, cause))
    }

    pub fn finish(mut self, metadata: &Metadata) -> Result<Output> {
        self.file.flush().writing(&self.path)?;
        let mut description = format::versioned(metadata);
        description[seal::KEY] = serde_json::json!(Seal::blank(self.file.bytes_written() as u64));
        self.file.inner_mut().footer = Some(Vec::new());
        self.file
            .append_key_value_metadata(KeyValue::new(format::KEY.into(), description.to_string()));
        let Sealing {
            mut output,
            written,
            footer,
        } = self
            .file
            .into_inner()
            .map_err(|cause| failure(&self.path, cause))?;
        let mut footer = footer.unwrap_or_default();
        Seal::fill(&written, &mut footer);
        output.put(&footer)?;
        Ok(output)
    }
}

impl RowGroupEncoder {
    /// The batch holds the file's columns from leaf `first` on.
    pub fn encode(&self, batch: &RecordBatch, first: usize) -> Result<RowGroup> {
        let encode = || {
            // The row group's index matters only to encryption.
            let mut writers = self
                .factory
                .create_column_writers(0)?
                .into_iter()
                .skip(first);
            let mut chunks = Vec::new();
            for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                for (leaf, mut writer) in compute_leaves(field, column)?
                    .into_iter()
                    .zip(writers.by_ref())
                {
                    writer.write(&leaf)?;
                    chunks.push(writer.close()?);
                }
            }
            Ok(chunks)
        };
        encode().map_err(|cause| failure(&self.path, cause))
    }
}

fn properties(schema: &Schema) -> Result<WriterProperties, ParquetError> {
    let mut properties = WriterProperties::builder()
        .set_created_by(seal::CREATED_BY.into())
        .set_coerce_types(true)
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL)?))
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_write_batch_size(1 << 13);
    for leaf in ArrowSchemaConverter::new()
        .with_coerce_types(true)
        .convert(schema)?
        .columns()
    {
        let name = leaf.path().parts()[0].as_str();
        if columns::is_features(name) || name == columns::PROBABILITIES {
            let fastest = Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL_OF_FEATURES)?);
            properties = properties.set_column_compression(leaf.path().clone(), fastest);
        } else if [
            columns::LABEL,
            columns::LABELS,
            columns::SPLIT,
            columns::PREDICTED,
        ]
        .contains(&name)
        {
            properties = properties.set_column_dictionary_enabled(leaf.path().clone(), true);
        }
    }
    Ok(properties.build())
}

fn failure(path: &Path, cause: ParquetError) -> Error {
    match &cause {
        ParquetError::External(inner) if let Some(cause) = inner.downcast_ref() => {
            Error::io("write", path, cause)
        }
        ParquetError::NYI(_) | ParquetError::ArrowError(_) => Error::data(format!(
            "a column cannot be stored in {}: {cause}",
            path.display()
        )),
        _ => Error::io("write", path, &io::Error::other(cause)),
    }
}

/// Hashes what passes through, for the seal.
struct Sealing {
    output: Output,
    written: Fingerprint,
    /// Once it begins, it waits here for its seal.
    footer: Option<Vec<u8>>,
}

impl Write for Sealing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(footer) = &mut self.footer {
            return footer.write(bytes);
        }
        let length = self.output.write(bytes)?;
        self.written.add(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
