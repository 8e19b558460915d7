//! Tables as people keep them: delimited text, JSON, workbooks and Parquet.

mod delimited;
mod dialect;
mod file;
mod footer;
mod header;
mod json;
mod json_objects;
mod mapping;
mod records;
mod workbook;

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use tables::{Error, Result, SourceColumns, columns};

pub use file::{Input, TableFile};
pub use header::Wanted;
pub(crate) use header::folded;
pub use mapping::Mapping;
pub(crate) use mapping::split_labels;

use crate::rows::{self, Documents, RowStream};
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

/// Which of the user's columns is which of ours. Each is a name, in any case, or a position from 1.
#[derive(Clone, Default, clap::Args, Serialize)]
pub struct ColumnFlags {
    /// The text column, by name or position from 1; repeat it to join several [default: text]
    #[arg(long, value_name = "COLUMN")]
    pub text: Vec<String>,
    /// The label column, which may hold lists [default: label or labels, if there is one]
    #[arg(long, value_name = "COLUMN", visible_alias = "labels")]
    pub label: Option<String>,
    /// What separates several labels in one cell
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub label_separator: Option<String>,
    /// The column of unique ids [default: id, if there is one, else row numbers]
    #[arg(long, value_name = "COLUMN")]
    pub id: Option<String>,
    /// Number the rows, even if there is a column named id
    #[arg(long, conflicts_with = "id")]
    pub row_numbers: bool,
    /// A column whose equal values must stay on one side of a split
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// A column that already says train, valid or test
    #[arg(long, value_name = "COLUMN")]
    pub split: Option<String>,
}

impl ColumnFlags {
    /// Fills in what no flag gave from the columns that a model was trained on, as far as `file` has them.
    /// A table that Quire wrote has them under our names instead.
    pub fn fall_back_on(&mut self, trained: &SourceColumns, file: &TableFile) {
        if file.metadata.steps().next().is_some() && file.find(columns::TEXT).is_some() {
            return;
        }
        let present = |column: &Option<String>| {
            column.clone().filter(|column| {
                file.find(column).is_some() && !(file.named && header::position(column).is_some())
            })
        };
        let has_trained_text = trained.text.iter().all(|column| file.find(column).is_some());
        let has_text = file.find(columns::TEXT).is_some();
        // A position means little in a file with a header of its own, or with other columns.
        let by_position = trained.text.iter().any(|column| header::position(column).is_some());
        if self.text.is_empty() && (!has_text || has_trained_text && !by_position) {
            let only_column = file.schema.fields().len() == 1 && by_position;
            self.text = if only_column { vec!["1".into()] } else { trained.text.clone() };
        }
        let is_text = |column: &String| {
            self.text
                .iter()
                .map(String::as_str)
                .chain([columns::TEXT])
                .any(|text| file.find(text) == file.find(column))
        };
        self.label = self.label.take().or(present(&trained.label).filter(|column| !is_text(column)));
        self.id = self.id.take().or(present(&trained.id));
        self.label_separator = self.label_separator.take().or(trained.label_separator.clone());
    }
}

/// Overrides for what is otherwise detected.
#[derive(Clone, Default, clap::Args, Serialize)]
pub struct LayoutFlags {
    /// The character between cells, or `tab` [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    pub delimiter: Option<char>,
    /// The first row names the columns [default: detected]
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// The first row is data; choose columns by position
    #[arg(long)]
    pub no_header: bool,
    /// The sheet of a workbook, by name or position [default: the one that has the columns]
    #[arg(long, value_name = "SHEET")]
    pub sheet: Option<String>,
}

fn delimiter(spelled: &str) -> Result<char, &'static str> {
    match spelled.as_bytes() {
        b"tab" | br"\t" => Ok('\t'),
        &[byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(byte.into()),
        _ => Err("give one ASCII character, or tab"),
    }
}

/// Opens one table and finds the columns that `flags` name.
fn open(
    input: Input,
    flags: &ColumnFlags,
    layout: &LayoutFlags,
    encoding: Option<TextEncoding>,
) -> Result<(TableFile, Mapping)> {
    let file = TableFile::open(input, &Wanted::new(flags, layout, encoding))?;
    let mapping = Mapping::new(&file, flags)?;
    for (name, flag) in [(columns::SPLIT, &flags.split), (columns::GROUP, &flags.group)] {
        if flag.is_none()
            && file
                .find(name)
                .is_some_and(|index| !mapping.is(index, columns::LABEL) && !mapping.is(index, columns::TEXT))
        {
            tables::console::notice_once(format!(
                "the column \"{name}\" is kept as source_{name}; pass --{name} {name} for quire-split to honour it"
            ));
        }
    }
    Ok((file, mapping))
}

impl Settings {
    pub(crate) fn open(&self, options: &Options) -> Result<Documents> {
        let mut opened = Vec::new();
        for path in &self.files {
            for input in Input::all_in(path)? {
                opened.push(Arc::new(open(input, &self.columns, &self.layout, options.encoding)?));
            }
        }
        let ((first, first_mapping), rest) = (&*opened[0], &opened[1..]);
        let mut schemas = opened.iter().map(|table| table.1.schema(&table.0)).collect::<Result<Vec<_>>>()?;
        if let Some(other) = rest.iter().find(|table| table.1.has_id() != first_mapping.has_id()) {
            return Err(Error::data(format!(
                "only one of {} and {} has an id column",
                first.name(),
                other.0.name()
            ))
            .hint("add it to the other, or pass --row-numbers"));
        }
        // One file's lists of labels make lists of every file's.
        let lists = schemas.iter().any(|schema| schema.index_of(columns::LABELS).is_ok());
        if lists {
            opened =
                opened.into_iter().map(|table| Arc::new((table.0.clone(), table.1.with_lists()))).collect();
            schemas = opened.iter().map(|table| table.1.schema(&table.0)).collect::<Result<_>>()?;
        }
        let fingerprints = opened.iter().map(|table| table.0.fingerprint()).collect::<Result<Vec<_>>>()?;
        let source_columns = opened[0].1.source_columns(&opened[0].0);
        let numbered_rows = opened.iter().any(|table| table.0.metadata.numbered_rows);
        let rows = move || {
            rows::one_after_another(opened.clone().into_iter(), |table| -> Result<RowStream> {
                Ok(Box::new(table.0.rows()?.map(move |rows| table.1.documents(rows?))))
            })
        };
        let documents = Documents::new(
            rows::names(&self.files),
            columns::union(schemas),
            move || fingerprints.clone(),
            rows,
        );
        Ok(Documents { columns: source_columns, numbered_rows, ..documents })
    }
}
