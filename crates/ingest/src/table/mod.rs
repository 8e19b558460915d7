//! Tables as people keep them: delimited text, JSON, workbooks and Parquet.

mod delimited;
mod dialect;
mod field_path;
mod file;
mod find;
mod flags;
mod footer;
mod header;
mod json;
mod json_objects;
mod json_wrapper;
mod label_columns;
mod mapping;
mod records;
mod sheet_cells;
mod trained;
mod workbook;

use std::path::PathBuf;
use std::sync::Arc;

pub use file::TableFile;
pub use flags::{Carried, ColumnFlags, LayoutFlags};
pub use header::Wanted;
pub(crate) use header::folded;
pub use json::RECORD;
pub use mapping::Mapping;
use quire_core::{Error, Result};
use quire_tables::{Job, columns};
use serde::Serialize;

pub use crate::input::Input;
use crate::rows::{self, Opened, RowStream};
use crate::{Options, TextEncoding};

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// One or more tables, folders of Parquet parts, or - for standard input
    #[arg(required = true)]
    #[serde(skip)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    columns: ColumnFlags,
    #[command(flatten)]
    #[serde(flatten)]
    layout: LayoutFlags,
}

/// Opens one table and finds the columns that `flags` name.
fn open(
    input: Input,
    flags: &ColumnFlags,
    layout: &LayoutFlags,
    encoding: Option<TextEncoding>,
) -> Result<(TableFile, Mapping)> {
    let job = input.job.clone();
    let file = TableFile::open(input, &Wanted::new(flags, layout, encoding))?;
    let mapping = Mapping::new(&file, flags)?;
    for (name, flag) in [
        (columns::SPLIT, &flags.split),
        (columns::GROUP, &flags.group),
    ] {
        if flag.is_none()
            && file.find(name).is_some_and(|index| {
                !mapping.is(index, columns::LABEL) && !mapping.is(index, columns::TEXT)
            })
        {
            job.notice_once(format!(
                "the column \"{name}\" is kept as source_{name}; pass --{name} {name} for \
                 quire-split to honour it"
            ));
        }
    }
    Ok((file, mapping))
}

impl Settings {
    pub(crate) fn open(&self, options: &Options, job: &Job) -> Result<Opened> {
        let mut opened = Vec::new();
        for path in &self.files {
            for input in Input::all_in(path, job)? {
                let table = open(input, &self.columns, &self.layout, options.encoding)?;
                if !opened.is_empty() {
                    table.0.set_down();
                }
                opened.push(Arc::new(table));
            }
        }
        let ((first, first_mapping), rest) = (&*opened[0], &opened[1..]);
        let mut schemas = opened
            .iter()
            .map(|table| table.1.schema(&table.0))
            .collect::<Result<Vec<_>>>()?;
        if let Some(other) = rest
            .iter()
            .find(|table| table.1.has_id() != first_mapping.has_id())
        {
            return Err(Error::data(format!(
                "only one of {} and {} has an id column",
                first.name(),
                other.0.name()
            ))
            .hint("add it to the other, or pass --row-numbers"));
        }
        // One file's lists of labels make lists of every file's.
        let lists = schemas
            .iter()
            .any(|schema| schema.index_of(columns::LABELS).is_ok());
        if lists {
            opened = opened
                .into_iter()
                .map(|table| Arc::new((table.0.clone(), table.1.with_lists())))
                .collect();
            schemas = opened
                .iter()
                .map(|table| table.1.schema(&table.0))
                .collect::<Result<_>>()?;
        }
        let fingerprints = opened
            .iter()
            .map(|table| table.0.fingerprint())
            .collect::<Result<Vec<_>>>()?;
        let source_columns = opened[0].1.source_columns(&opened[0].0, &self.columns);
        let numbered_rows = opened.iter().any(|table| table.0.metadata.numbered_rows);
        let rows = move || {
            rows::one_after_another(opened.clone().into_iter(), |table| -> Result<RowStream> {
                Ok(Box::new(table.0.rows()?.map(move |rows| {
                    table
                        .1
                        .documents(rows?)
                        .map_err(|error| error.within(table.0.name()))
                })))
            })
        };
        let documents = Opened::new(
            rows::names(&self.files),
            columns::union(schemas),
            move || fingerprints.clone(),
            rows,
        );
        Ok(Opened {
            columns: source_columns,
            numbered_rows,
            ..documents
        })
    }
}
