//! One Parquet file of a table, with the `key=value` folders above it.

use std::collections::HashSet;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::LogicalType;
use parquet::file::metadata::RowGroupMetaData;
use quire_core::{Error, Fault, Fingerprint, IoContext, Result, catching, format};

use crate::job::Job;
use crate::seal::{self, Seal};
use crate::{Batches, Metadata, columns, metadata};

/// Roughly the most that one batch holds once decoded. Small enough that one row group feeds
/// several threads.
const BATCH_BYTES: i64 = 3 << 20;
const BATCH_ROWS: i64 = 1 << 16;

#[derive(Clone)]
pub(crate) struct Part {
    pub path: PathBuf,
    job: Job,
    footer: ArrowReaderMetadata,
    partition: Vec<(String, Option<String>)>,
    pub metadata: Option<Metadata>,
    pub fingerprint: String,
}

impl Part {
    /// Opens `path`, which is `root` or lies under it.
    pub fn open(root: &Path, path: &Path, job: &Job) -> Result<Self> {
        let mut file = job.open(path)?;
        let mut magic = Vec::new();
        file.by_ref()
            .take(4)
            .read_to_end(&mut magic)
            .and_then(|_| file.rewind())
            .reading(path)?;
        if magic != b"PAR1" {
            let cause = if magic.is_empty() {
                "is empty"
            } else {
                "is not a Parquet file"
            };
            return Err(Error::data(format!("{} {cause}", path.display())).hint(
                "this stage reads Parquet; `quire-ingest table FILE -o docs.parquet` converts \
                 other tables",
            ));
        }
        // Without the writer's Arrow hints, large, view, dictionary and fixed-size types all read
        // as plain ones.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let footer = decoding(path, || ArrowReaderMetadata::load(&file, options))?;
        let footer = decoding(path, || with_spark_times(footer))?;
        let partition = partition(path.strip_prefix(root).unwrap_or(path));
        let mut part = Self {
            path: path.to_owned(),
            job: job.clone(),
            footer,
            partition,
            metadata: None,
            fingerprint: String::new(),
        };
        file.rewind().reading(path)?;
        part.verify(file)?;
        Ok(part)
    }

    /// Reads the description, checks the seal and takes the fingerprint, in one pass over the file.
    fn verify(&mut self, mut file: impl Read) -> Result<()> {
        let footer = self.footer.metadata().file_metadata();

        let (mut content, is_ours) = (
            Fingerprint::default(),
            footer.created_by() == Some(seal::CREATED_BY),
        );
        if let Some(json) = self.entry(format::KEY) {
            let name = self.path.display().to_string();
            let description = format::parse_table(json, &name)?;
            if is_ours {
                let (seal, mut rest): (Seal, _) = (
                    metadata::decode(&description[seal::KEY], &name)?,
                    Vec::new(),
                );
                content
                    .add_all(file.by_ref().take(seal.bytes))
                    .reading(&self.path)?;
                // A wrong length must not bring the whole file into memory.
                let most = 2 * self.footer.metadata().memory_size() as u64;
                file.by_ref()
                    .take(most)
                    .read_to_end(&mut rest)
                    .reading(&self.path)?;
                if !seal.holds(&content, &rest) || file.read(&mut [0]).reading(&self.path)? > 0 {
                    return Err(Error::damaged(
                        self.path.display(),
                        "its content does not match its checksum",
                    ));
                }
                content.add(&rest);
            }
            self.metadata = Some(metadata::decode(&description, &name)?);
        } else if is_ours {
            return Err(Error::damaged(
                self.path.display(),
                "its description is missing",
            ));
        }
        self.fingerprint = content.add_all(file).reading(&self.path)?.hex();
        Ok(())
    }

    pub fn entry(&self, key: &str) -> Option<&str> {
        let entries = self
            .footer
            .metadata()
            .file_metadata()
            .key_value_metadata()?;
        entries
            .iter()
            .find(|entry| entry.key == key)?
            .value
            .as_deref()
    }

    /// The columns of UUIDs, which are stored as 16 bytes and read as they are spelled.
    fn uuids(&self) -> Vec<String> {
        let roots = self
            .footer
            .parquet_schema()
            .root_schema()
            .get_fields()
            .iter();
        let uuids = roots
            .filter(|root| root.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid));
        uuids.map(|root| root.name().to_owned()).collect()
    }

    pub fn schema(&self) -> Schema {
        let uuids = self.uuids();
        let stored =
            self.footer
                .schema()
                .fields()
                .iter()
                .map(|field| match uuids.contains(field.name()) {
                    true => Field::new(field.name(), DataType::Utf8, true),
                    false => field.as_ref().clone(),
                });
        let from_folders = self
            .partition
            .iter()
            .map(|(name, _)| Field::new(name, DataType::Utf8, true));
        Schema::new(stored.chain(from_folders).collect::<Vec<_>>())
    }

    pub fn rows(&self) -> usize {
        self.footer
            .metadata()
            .row_groups()
            .iter()
            .map(|group| group.num_rows().max(0) as usize)
            .sum()
    }

    pub fn sizes_of(&self, column: &str) -> impl Iterator<Item = (usize, usize)> {
        let chunks = self
            .footer
            .metadata()
            .row_groups()
            .iter()
            .flat_map(|group| group.columns());
        let own = chunks.filter(move |chunk| chunk.column_path().parts()[0] == column);
        own.map(|chunk| {
            (
                chunk.num_values().max(0) as usize,
                chunk.uncompressed_size().max(0) as usize,
            )
        })
    }

    pub fn stored_by_a_stage(&self) -> Result<Option<(std::fs::File, &[RowGroupMetaData])>> {
        let stored = self.footer.metadata();
        let is_ours = self.metadata.is_some()
            && stored.file_metadata().created_by() == Some(seal::CREATED_BY)
            && self.partition.is_empty();
        is_ours
            .then(|| Ok((self.job.open(&self.path)?, stored.row_groups())))
            .transpose()
    }

    pub fn row_groups(&self) -> usize {
        self.footer.metadata().num_row_groups()
    }

    /// Streams the columns of `wanted` from one row group.
    pub fn read(&self, row_group: usize, wanted: SchemaRef) -> Result<Batches> {
        let stored = self.footer.schema().fields().iter().enumerate();
        let names: HashSet<&str> = columns::names(&wanted).into_iter().collect();
        let roots = stored
            .filter(|(_, field)| names.contains(field.name().as_str()))
            .map(|(root, _)| root);
        let mask = ProjectionMask::roots(self.footer.parquet_schema(), roots);
        let group = self.footer.metadata().row_group(row_group);
        let batch_rows = group
            .num_rows()
            .saturating_mul(BATCH_BYTES.max((wanted.fields().len() as i64) << 12))
            / group.total_byte_size().max(1);
        let file = self.job.open(&self.path)?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.footer.clone())
            .with_projection(mask)
            .with_row_groups(vec![row_group])
            .with_batch_size(batch_rows.clamp(1, BATCH_ROWS) as usize);
        let mut reader = decoding(&self.path, || builder.build())?;
        let (path, partition, uuids) = (self.path.clone(), self.partition.clone(), self.uuids());
        Ok(Box::new(std::iter::from_fn(move || {
            let batch = decoding(&path, || reader.next().transpose()).transpose()?;
            Some(batch.and_then(|batch| {
                columns::conform(
                    &with_partition(with_spelled_uuids(batch, &uuids)?, &partition)?,
                    &wanted,
                )
            }))
        })))
    }
}

/// Spark writes instants as INT96. Read as nanoseconds, the default, far dates wrap round, and
/// Spark cannot read the result.
fn with_spark_times(footer: ArrowReaderMetadata) -> parquet::errors::Result<ArrowReaderMetadata> {
    fn retyped(field: &Field, is_int96: &mut dyn Iterator<Item = bool>) -> Field {
        let mut inner = |field: &FieldRef| Arc::new(retyped(field, is_int96));
        field.clone().with_data_type(match field.data_type() {
            DataType::List(item) => DataType::List(inner(item)),
            DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
            _ if is_int96.next() == Some(true) => {
                DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            other => other.clone(),
        })
    }
    let mut leaves = footer
        .parquet_schema()
        .columns()
        .iter()
        .map(|leaf| leaf.physical_type() == parquet::basic::Type::INT96);
    if !leaves.clone().any(|is_int96| is_int96) {
        return Ok(footer);
    }
    let schema = Schema::new(Vec::from_iter(
        footer
            .schema()
            .fields()
            .iter()
            .map(|field| retyped(field, &mut leaves)),
    ));
    ArrowReaderMetadata::try_new(
        footer.metadata().clone(),
        ArrowReaderOptions::new().with_schema(Arc::new(schema)),
    )
}

/// The decoder panics on some damaged files, where it returns an error on others.
fn decoding<T, E: std::fmt::Display>(
    path: &Path,
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    catching(|| decode().map_err(|cause| Error::damaged(path.display(), cause))).map_err(|error| {
        if error.fault == Fault::Internal {
            Error::damaged(path.display(), "it cannot be decoded")
        } else {
            error
        }
    })
}

fn partition(relative: &Path) -> Vec<(String, Option<String>)> {
    let decode = |escaped: &str| {
        percent_encoding::percent_decode_str(escaped)
            .decode_utf8_lossy()
            .into_owned()
    };
    let folders = relative
        .parent()
        .into_iter()
        .flatten()
        .filter_map(|folder| folder.to_str()?.split_once('='));
    folders
        .map(|(key, value)| {
            (
                decode(key),
                (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value)),
            )
        })
        .collect()
}

fn with_spelled_uuids(mut batch: RecordBatch, uuids: &[String]) -> Result<RecordBatch> {
    for name in uuids {
        if let Some(column) = batch
            .column_by_name(name)
            .and_then(|column| column.as_fixed_size_binary_opt())
        {
            let spell = |bytes: Option<&[u8]>| {
                let hex = format!("{:032x}", u128::from_be_bytes(bytes?.try_into().ok()?));
                Some(
                    [0..8, 8..12, 12..16, 16..20, 20..32]
                        .map(|part| &hex[part])
                        .join("-"),
                )
            };
            let spelled: StringArray = column.iter().map(spell).collect();
            batch = columns::with(&batch, [(name.as_str(), Arc::new(spelled) as ArrayRef)])?;
        }
    }
    Ok(batch)
}

fn with_partition(
    mut batch: RecordBatch,
    partition: &[(String, Option<String>)],
) -> Result<RecordBatch> {
    for (name, value) in partition {
        if batch.column_by_name(name).is_none() {
            let values: StringArray =
                std::iter::repeat_n(value.as_deref(), batch.num_rows()).collect();
            batch = columns::with(&batch, [(name.as_str(), Arc::new(values) as ArrayRef)])?;
        }
    }
    Ok(batch)
}
