//! Reads a Parquet file, or a folder of part files, whoever wrote it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use parquet::file::metadata::RowGroupMetaData;
use quire_core::scratch::Scratch;
use quire_core::{Error, Fingerprint, IoContext, Result};
use rayon::prelude::*;

use crate::batches::Batches;
use crate::job::Job;
use crate::parts::Part;
use crate::{ArrowStream, Content, Metadata, Output, TableWriter, columns, files};

#[derive(Clone)]
pub struct Table {
    path: PathBuf,
    parts: Arc<[Part]>,
    pub schema: SchemaRef,
    /// Empty for a table that Quire did not write.
    pub metadata: Metadata,
    pub fingerprint: String,
    /// Holds what came through a pipe, for stages that read their input more than once.
    _spool: Option<Arc<Scratch>>,
}

impl Table {
    pub fn open(path: &Path, job: &Job) -> Result<Self> {
        let table = if files::has_writer(path) || crate::Format::of(path) == crate::Format::Arrow {
            let spooled = |stream: ArrowStream| {
                Self::of_batches(path, &stream.schema, stream.metadata, stream.batches, job)
            };
            ArrowStream::at(path, job)
                .and_then(spooled)
                .map_err(|error| {
                    if files::is_pipe(path) {
                        error
                    } else {
                        error.within(path.display())
                    }
                })?
        } else {
            Self::open_parquet(path, job)?
        };
        job.note_input(path.display(), &table.fingerprint);
        Ok(table)
    }

    /// Copies what is read from `path` into a scratch file, so that it can be read more than once.
    pub fn of_batches(
        path: &Path,
        schema: &Schema,
        metadata: Metadata,
        batches: Batches,
        job: &Job,
    ) -> Result<Self> {
        let (spool, folder) = (Scratch::new()?, std::env::temp_dir());
        let output = Output::straight(&folder, Box::new(spool.file().writing(&folder)?));
        let mut writer = TableWriter::over(crate::Format::Parquet, output, schema, metadata)?;
        writer.write(crate::cut_by_text(batches, 16 << 20, 64), Ok)?;
        writer.finish()?.commit()?;
        let table = Self::open_parquet(spool.path(), job)?;
        Ok(Self {
            path: path.to_owned(),
            _spool: Some(Arc::new(spool)),
            ..table
        })
    }

    /// What another program says of it, under `key`.
    pub fn foreign_metadata(&self, key: &str) -> Option<String> {
        self.parts[0].entry(key).map(String::from)
    }

    /// For a reader that takes the first part's word on what the probabilities or features mean.
    pub fn refuse_mixed_parts(&self) -> Result<()> {
        let meaning = |part: &Part| {
            let metadata = part.metadata.as_ref()?;
            let is_answered = matches!(
                metadata.content,
                Content::Predictions { .. } | Content::OutOfFold
            );
            Some((
                is_answered.then(|| metadata.classes.clone()),
                metadata
                    .featurizer
                    .as_ref()
                    .map(|stamp| stamp.fingerprint.clone()),
            ))
        };
        match self
            .parts
            .iter()
            .find(|part| meaning(part) != meaning(&self.parts[0]))
        {
            None => Ok(()),
            Some(other) => Err(Error::data(format!(
                "{} and {} come from different featurizers, or from models with different classes",
                self.parts[0].path.display(),
                other.path.display()
            ))
            .hint("keep each one's files in a folder of their own")),
        }
    }

    fn open_parquet(path: &Path, job: &Job) -> Result<Self> {
        let paths = if path.is_dir() {
            Self::part_files(path)?
        } else {
            vec![path.to_owned()]
        };
        let parts = paths
            .iter()
            .map(|part| Part::open(path, part, job))
            .collect::<Result<Vec<_>>>()?;
        let fingerprint = match parts.as_slice() {
            [] => {
                return Err(Error::data(format!(
                    "{} holds no Parquet files",
                    path.display()
                )));
            }
            [only] => only.fingerprint.clone(),
            all => Fingerprint::default()
                .add(
                    all.iter()
                        .map(|part| &*part.fingerprint)
                        .collect::<String>()
                        .as_bytes(),
                )
                .hex(),
        };
        Ok(Self {
            path: path.to_owned(),
            schema: columns::union(parts.iter().map(Part::schema)),
            metadata: parts[0].metadata.clone().unwrap_or_default(),
            fingerprint,
            parts: parts.into(),
            _spool: None,
        })
    }

    /// Opens a table that must have `text`.
    pub fn open_documents(path: &Path, job: &Job) -> Result<Self> {
        let table = Self::open(path, job)?;
        table.require(
            columns::TEXT,
            "name the text column with `quire-ingest table FILE --text COLUMN`",
        )?;
        Ok(table)
    }

    /// The data files of a folder that an engine wrote. Its bookkeeping starts with an underscore.
    pub fn part_files(folder: &Path) -> Result<Vec<PathBuf>> {
        let is_bookkeeping = |name: &std::ffi::OsStr| {
            name.to_str()
                .is_some_and(|name| name.starts_with('_') && !name.contains('='))
        };
        let mut paths = files::list(folder)?;
        paths.retain(|path| {
            !path
                .strip_prefix(folder)
                .unwrap_or(path)
                .iter()
                .any(is_bookkeeping)
        });
        crate::lakes::refuse(folder, &paths)?;
        Ok(paths)
    }

    pub fn name(&self) -> std::path::Display<'_> {
        if files::is_pipe(&self.path) {
            Path::new("standard input").display()
        } else {
            self.path.display()
        }
    }

    pub fn origin(&self) -> &Path {
        &self.path
    }

    pub fn rows(&self) -> usize {
        self.parts.iter().map(Part::rows).sum()
    }

    /// The values in a column, counting each in a list, and the bytes that it has before
    /// compression.
    pub fn size_of(&self, column: &str) -> (usize, usize) {
        self.parts
            .iter()
            .flat_map(|part| part.sizes_of(column))
            .fold((0, 0), |sum, size| {
                (sum.0.saturating_add(size.0), sum.1.saturating_add(size.1))
            })
    }

    pub fn has(&self, column: &str) -> bool {
        self.schema.index_of(column).is_ok()
    }

    pub fn column_names(&self) -> Vec<&str> {
        columns::names(&self.schema)
    }

    /// A user's own `features_…` column of strings or single numbers is not features, and is among
    /// these.
    pub fn names_without_features(&self) -> Vec<&str> {
        self.schema
            .fields()
            .iter()
            .filter(|field| !columns::holds_features(field))
            .map(|field| field.name().as_str())
            .collect()
    }

    pub fn require(&self, column: &str, cure: &str) -> Result<()> {
        if self.has(column) {
            return Ok(());
        }
        Err(
            Error::data(format!("{} has no column \"{column}\"", self.name()))
                .hint(format!(
                    "its columns are: {}",
                    quire_core::wording::listed(self.column_names())
                ))
                .hint(cure),
        )
    }

    /// The schema of those of `columns` that the table has, in the table's order.
    pub fn schema_of(&self, columns: &[&str]) -> SchemaRef {
        let columns: HashSet<&str> = columns.iter().copied().collect();
        let fields = self
            .schema
            .fields()
            .iter()
            .filter(|field| columns.contains(field.name().as_str()));
        Arc::new(Schema::new(fields.cloned().collect::<Vec<_>>()))
    }

    /// Streams those of `columns` that the table has, in bounded memory.
    pub fn stream(&self, columns: &[&str]) -> Batches {
        let (table, wanted) = (self.clone(), self.schema_of(columns));
        Box::new(
            self.row_groups()
                .into_iter()
                .flat_map(move |(part, group)| {
                    table.parts[part]
                        .read(group, wanted.clone())
                        .unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
                }),
        )
    }

    /// Reads those of `columns` that the table has, on all threads, keeping what `reduce` makes of
    /// each batch.
    pub fn scan<T: Send>(
        &self,
        columns: &[&str],
        reduce: impl Fn(RecordBatch) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let wanted = self.schema_of(columns);
        let reduce =
            |batch: Result<RecordBatch>| reduce(batch?).map_err(|error| error.within(self.name()));
        let groups: Vec<Result<Vec<T>>> = self
            .row_groups()
            .into_par_iter()
            .map(|(part, group)| {
                self.parts[part]
                    .read(group, wanted.clone())?
                    .map(reduce)
                    .collect()
            })
            .collect();
        Ok(groups
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The whole of one column as strings, batch by batch.
    pub fn strings(&self, column: &str) -> Result<Vec<arrow_array::StringArray>> {
        self.scan(&[column], |batch| columns::strings(&batch, column))
    }

    /// The file and its row groups, where it is one file that is already as we would write it.
    pub(crate) fn stored_by_a_stage(&self) -> Result<Option<(std::fs::File, &[RowGroupMetaData])>> {
        match &*self.parts {
            [only] => only.stored_by_a_stage(),
            _ => Ok(None),
        }
    }

    fn row_groups(&self) -> Vec<(usize, usize)> {
        let parts = self.parts.iter().enumerate();
        parts
            .flat_map(|(index, part)| (0..part.row_groups()).map(move |group| (index, group)))
            .collect()
    }
}
