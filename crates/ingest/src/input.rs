//! A path to read a table from, more than once if need be.

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quire_core::scratch::Scratch;
use quire_core::{IoContext, Result};
use quire_tables::{Job, Table, files};

use crate::decode::open_bytes;
use crate::rows;

pub(crate) const PARQUET: &[u8] = b"PAR1";

/// A path to read, and what messages call it.
#[derive(Clone)]
pub struct Input {
    pub name: Arc<str>,
    pub(crate) job: Job,
    path: PathBuf,
    /// Whether another process was writing it, whose death could have cut it short.
    pub(crate) has_writer: bool,
    _spool: Option<Arc<Scratch>>,
}

impl Input {
    /// An input that is read once, as it arrives if it is standard input.
    pub fn streamed(path: &Path, job: &Job) -> Result<Self> {
        if files::is_pipe(path) {
            Ok(Self {
                name: rows::name(path),
                path: path.to_owned(),
                job: job.clone(),
                has_writer: files::has_writer(path),
                _spool: None,
            })
        } else {
            Self::rereadable(path, job)
        }
    }

    /// An input that can be read more than once: a pipe is first copied to a scratch file.
    pub fn rereadable(path: &Path, job: &Job) -> Result<Self> {
        let name = rows::name(path);
        if !files::is_pipe(path)
            && path
                .metadata()
                .map(|found| found.is_file() || found.is_dir())
                .reading(path)?
        {
            return Ok(Self {
                name,
                path: path.to_owned(),
                job: job.clone(),
                has_writer: files::has_writer(path),
                _spool: None,
            });
        }
        let (spool, folder) = (Scratch::new()?, std::env::temp_dir());
        std::io::copy(
            &mut open_bytes(path, job)?,
            &mut spool.file().writing(&folder)?,
        )
        .writing(&folder)?;
        Ok(Self {
            name,
            path: spool.path().to_owned(),
            job: job.clone(),
            has_writer: files::has_writer(path),
            _spool: Some(Arc::new(spool)),
        })
    }

    /// A folder of Parquet parts is one table; a folder of other files is one table a file.
    pub(crate) fn all_in(path: &Path, job: &Job) -> Result<Vec<Self>> {
        let parts = if path.is_dir() {
            Table::part_files(path)?
        } else {
            Vec::new()
        };
        match parts.first() {
            Some(first) if !starts_with(first, PARQUET, job)? => parts
                .iter()
                .map(|part| Self::rereadable(part, job))
                .collect(),
            _ => Ok(vec![Self::rereadable(path, job)?]),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn has_extension(&self, extensions: &[&str]) -> bool {
        let name = self.name.to_lowercase();
        extensions.iter().any(|extension| {
            files::has_extension(Path::new(name.trim_end_matches(".gz")), extension)
        })
    }
}

fn starts_with(path: &Path, magic: &[u8], job: &Job) -> Result<bool> {
    Ok(open_bytes(path, job)?
        .fill_buf()
        .reading(path)?
        .starts_with(magic))
}
