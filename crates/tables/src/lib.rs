//! The tables that stages hand each other: Parquet files and Arrow streams, and what they say of
//! themselves.
//!
//! A [`Table`] reads a file or a folder of parts, whoever wrote it, and checks the seal of one that
//! Quire wrote. A [`TableWriter`] encodes batches on all threads, in any [`Format`]. An [`Output`]
//! appears whole or not at all. All three work within a [`Job`], which keeps outputs off inputs and
//! counts rows.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arrow_array::{ArrayRef, StringArray};
//! use quire_tables::{Job, Metadata, Table, TableWriter, columns};
//!
//! let (folder, job) = (tempfile::tempdir().unwrap(), Job::default());
//! let path = folder.path().join("docs.parquet");
//! let batch = columns::batch(
//!     1,
//!     [(
//!         "text",
//!         Arc::new(StringArray::from(vec!["Hello"])) as ArrayRef,
//!     )],
//! )?;
//! let mut writer = TableWriter::create(&path, &batch.schema(), Metadata::default(), &job)?;
//! writer.write_batch(&batch)?;
//! writer.finish()?.commit()?;
//! assert_eq!(Table::open(&path, &job)?.rows(), 1);
//! # Ok::<(), quire_core::Error>(())
//! ```

mod add_column;
mod batches;
pub mod columns;
mod contract;
mod csv_writer;
mod destination;
pub mod features;
pub mod files;
pub mod formula;
mod job;
pub mod json;
mod lakes;
mod metadata;
mod output;
mod parquet_writer;
mod parts;
mod pipe;
mod reader;
mod seal;
pub mod workers;
mod writer;

pub use batches::{Batches, cut_by_text, numbered};
pub use contract::labels_of;
pub use destination::{Destination, required};
pub use job::{Account, Job, PredictionCounts};
pub use metadata::{Content, FeaturizerStamp, Metadata};
pub use output::{Output, also_in_use, commit_all};
pub use pipe::ArrowStream;
pub use reader::Table;
pub use writer::{Format, TableWriter};
