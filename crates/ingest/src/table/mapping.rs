//! Which of a file's columns become ours.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use arrow_schema::Schema;
use indexmap::IndexSet;
use quire_core::{Error, Result, Side, SourceColumns};
use quire_tables::columns::{
    self, CONFIDENCE, GROUP, ID, LABEL, LABELS, PREDICTED, PROBABILITIES, SEEN, SPLIT, TEXT,
};
use quire_text::normalize::composed;

use super::file::TableFile;
use super::flags::ColumnFlags;
use super::header::{folded, position};
use crate::rows::{Rows, SetAside, split_labels};

/// Whether a user's column of this name would be taken for one of the contract's. Engines ignore
/// case.
fn is_ours(name: &str) -> bool {
    [
        ID,
        TEXT,
        LABEL,
        LABELS,
        GROUP,
        SPLIT,
        PREDICTED,
        CONFIDENCE,
        PROBABILITIES,
        SEEN,
    ]
    .contains(&folded(name).as_str())
}

/// Each field is a position among the file's columns.
#[derive(Clone)]
pub struct Mapping {
    text: Vec<usize>,
    label: Option<usize>,
    id: Option<usize>,
    group: Option<usize>,
    split: Option<usize>,
    label_separator: Option<String>,
    /// Whether the label column becomes `labels`.
    lists: bool,
}

impl TableFile {
    /// The position of a column given by name, in any case, or by position.
    pub fn find(&self, column: &str) -> Option<usize> {
        let names = columns::names(&self.schema);
        let by_name = |same: &dyn Fn(&str) -> bool| names.iter().position(|name| same(name));
        let at_position = position(column).filter(|&index| index < names.len());
        at_position
            .or_else(|| by_name(&|name| name == column))
            .or_else(|| by_name(&|name| folded(name) == folded(column)))
    }

    fn require(&self, column: &str, flag: &str) -> Result<usize> {
        self.find(column).ok_or_else(|| self.missing(column, flag))
    }

    pub fn missing(&self, column: &str, flag: &str) -> Error {
        let names = columns::names(&self.schema);
        let cure = match quire_core::wording::closest(column, names.iter().copied()) {
            Some(meant) if meant.contains(' ') => format!("did you mean --{flag} \"{meant}\"?"),
            Some(meant) => format!("did you mean --{flag} {meant}?"),
            None => format!("choose one with --{flag} NAME, or by position, such as --{flag} 1"),
        };
        Error::usage(format!("{} has no column \"{column}\"", self.name()))
            .hint(format!(
                "its columns are: {}",
                quire_core::wording::listed(names)
            ))
            .hint(cure)
    }
}

impl Mapping {
    pub fn new(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        let text = match flags.text.as_slice() {
            [] => vec![file.require(TEXT, "text")?],
            named => named
                .iter()
                .map(|column| file.require(column, "text"))
                .collect::<Result<_>>()?,
        };
        Self::with_text(file, flags, text)
    }

    /// For a model that reads the user's own vectors, and no text.
    pub fn without_text(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        Self::with_text(file, flags, file.find(TEXT).into_iter().collect())
    }

    /// For a table of pairs, whose texts and truth keep their own columns.
    pub fn only_id(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        Ok(Self {
            label: None,
            ..Self::with_text(file, flags, Vec::new())?
        })
    }

    fn with_text(file: &TableFile, flags: &ColumnFlags, text: Vec<usize>) -> Result<Self> {
        let named = |column: &Option<String>, flag| {
            column
                .as_ref()
                .map(|column| file.require(column, flag))
                .transpose()
        };
        let obvious = |name| file.find(name).filter(|index| !text.contains(index));
        let label = named(&flags.label, "label")?
            .or_else(|| obvious(LABEL))
            .or_else(|| obvious(LABELS));
        if label.is_some_and(|label| text.contains(&label)) {
            return Err(Error::usage(format!(
                "{}: the label column is also a text column",
                file.name()
            ))
            .hint("a model would read the answer; give --text and --label different columns"));
        }
        let id = named(&flags.id, "id")?
            .or_else(|| obvious(ID).filter(|&id| !flags.row_numbers && Some(id) != label));
        let is_list = |index: usize| {
            matches!(
                file.schema.field(index).data_type(),
                arrow_schema::DataType::List(_)
            )
        };
        Ok(Self {
            lists: label.is_some_and(|label| is_list(label) || flags.label_separator.is_some()),
            label_separator: flags.label_separator.clone(),
            group: named(&flags.group, "group")?,
            split: named(&flags.split, "split")?,
            text,
            label,
            id,
        })
    }

    pub(super) fn with_lists(&self) -> Self {
        Self {
            lists: true,
            ..self.clone()
        }
    }

    /// Whether the file's column `index` is, on its own, our column `name`.
    pub fn is(&self, index: usize, name: &str) -> bool {
        match name {
            ID => self.id == Some(index),
            TEXT => self.text == [index],
            LABEL | LABELS => self.label == Some(index),
            _ => false,
        }
    }

    pub fn has_id(&self) -> bool {
        self.id.is_some()
    }

    pub(super) fn source_columns(&self, file: &TableFile) -> SourceColumns {
        let name = |index: usize| match file.schema.field(index).name() {
            name if file.named
                && position(name).is_none()
                && *name != format!("column_{}", index + 1) =>
            {
                name.clone()
            }
            _ => (index + 1).to_string(),
        };
        let (text, label_separator) = (
            self.text.iter().copied().map(name).collect(),
            self.label_separator.clone(),
        );
        SourceColumns {
            text,
            label: self.label.map(name),
            id: self.id.map(name),
            label_separator,
        }
    }

    pub(super) fn schema(&self, file: &TableFile) -> Result<Schema> {
        let empty = Rows {
            batch: RecordBatch::new_empty(file.schema.clone()),
            places: Vec::new(),
            set_aside: Vec::new(),
        };
        Ok(self
            .documents(empty)
            .map_err(|error| error.within(file.name()))?
            .batch
            .schema()
            .as_ref()
            .clone())
    }

    /// The rows as documents: our columns, then the file's others.
    pub(super) fn documents(&self, mut rows: Rows) -> Result<Rows> {
        let batch = &rows.batch;
        let unlabelled = || {
            (
                if self.lists { LABELS } else { LABEL },
                self.labels(&arrow_array::new_null_array(
                    &arrow_schema::DataType::Utf8,
                    batch.num_rows(),
                )),
            )
        };
        let mut table: Vec<(String, ArrayRef)> = self
            .ours(batch)?
            .into_iter()
            .map(|(name, column)| (name.to_owned(), column))
            .collect();
        if self.label.is_none() {
            let (name, nulls) = unlabelled();
            table.push((name.to_owned(), nulls?));
        }
        for (name, index) in [(GROUP, self.group), (SPLIT, self.split)] {
            table.extend(
                index
                    .map(|index| trimmed(batch, index).map(|column| (name.to_owned(), column)))
                    .transpose()?,
            );
        }
        let used = |index| {
            self.text.contains(&index)
                || [self.label, self.id, self.group, self.split].contains(&Some(index))
        };
        for (index, field) in batch
            .schema_ref()
            .fields()
            .iter()
            .enumerate()
            .filter(|(index, _)| !used(*index))
        {
            let mut name = field.name().clone();
            while is_ours(&name) || name != *field.name() && batch.column_by_name(&name).is_some() {
                name = format!("source_{}", folded(&name));
            }
            table.push((name, batch.column(index).clone()));
        }
        rows.batch = columns::batch(batch.num_rows(), table)?;
        if self.split.is_some() {
            with_sides(rows)
        } else {
            Ok(rows)
        }
    }

    /// `id`, `text` and `label` or `labels`, as far as the file has them.
    pub fn ours(&self, batch: &RecordBatch) -> Result<Vec<(&'static str, ArrayRef)>> {
        let mut ours = Vec::new();
        if let Some(id) = self.id {
            ours.push((ID, trimmed(batch, id)?));
        }
        if !self.text.is_empty() {
            ours.push((TEXT, self.text(batch)?));
        }
        if let Some(label) = self.label {
            let named = |error: Error| {
                error.within(format!(
                    "column \"{}\"",
                    batch.schema_ref().field(label).name()
                ))
            };
            ours.push((
                if self.lists { LABELS } else { LABEL },
                self.labels(batch.column(label)).map_err(named)?,
            ));
        }
        Ok(ours)
    }

    fn text(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let parts = self
            .text
            .iter()
            .map(|&index| strings(batch, index))
            .collect::<Result<Vec<_>>>()?;
        if let [only] = parts.as_slice()
            && only.null_count() == 0
        {
            return Ok(Arc::new(only.clone()));
        }
        let joined = |row| {
            parts
                .iter()
                .map(|part| {
                    if part.is_valid(row) {
                        part.value(row)
                    } else {
                        ""
                    }
                })
                .collect::<Vec<_>>()
                .join("\n")
        };
        Ok(Arc::new(StringArray::from_iter_values(
            (0..batch.num_rows()).map(joined),
        )))
    }

    fn labels(&self, column: &ArrayRef) -> Result<ArrayRef> {
        let separator = self.label_separator.as_deref();
        if let Some(lists) = column.as_list_opt::<i32>() {
            let names = columns::to_strings(lists.values())?;
            let row = |row: usize| {
                let cells = (lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize)
                    .filter(|&cell| names.is_valid(cell));
                lists.is_valid(row).then(|| {
                    cells
                        .flat_map(|cell| split_labels(names.value(cell), separator))
                        .flatten()
                        .collect::<IndexSet<_>>()
                })
            };
            return Ok(columns::string_lists((0..lists.len()).map(row)));
        }
        let names = columns::to_strings(column)?;
        Ok(if self.lists {
            columns::string_lists(names.iter().map(|cell| split_labels(cell?, separator)))
        } else {
            Arc::new(
                names
                    .iter()
                    .map(|name| {
                        name.map(str::trim)
                            .filter(|name| !name.is_empty())
                            .map(composed)
                    })
                    .collect::<StringArray>(),
            )
        })
    }
}

fn strings(batch: &RecordBatch, index: usize) -> Result<StringArray> {
    columns::strings(batch, batch.schema_ref().field(index).name())
}

fn trimmed(batch: &RecordBatch, index: usize) -> Result<ArrayRef> {
    Ok(without_padding(&strings(batch, index)?))
}

/// A blank cell becomes null.
fn without_padding(cells: &StringArray) -> ArrayRef {
    Arc::new(
        cells
            .iter()
            .map(|cell| cell.map(str::trim).filter(|cell| !cell.is_empty()))
            .collect::<StringArray>(),
    )
}

/// Spells each side our way, and sets aside rows that name none.
fn with_sides(mut rows: Rows) -> Result<Rows> {
    let given = columns::strings(&rows.batch, SPLIT)?;
    let side = |name: &str| match name.to_lowercase().as_str() {
        "train" | "training" => Some(Side::Train),
        "valid" | "validation" | "val" | "dev" => Some(Side::Valid),
        "test" | "testing" => Some(Side::Test),
        _ => None,
    };
    let sides: StringArray = given
        .iter()
        .map(|name| side(name?).map(Side::name))
        .collect();
    rows.batch = columns::with(&rows.batch, [(SPLIT, Arc::new(sides.clone()) as ArrayRef)])?;
    rows.sift(|row, place| {
        let reason = || {
            format!(
                "the split is \"{}\"",
                if given.is_valid(row) {
                    given.value(row)
                } else {
                    ""
                }
            )
        };
        sides.is_null(row).then(|| {
            SetAside::bad(
                place.clone(),
                reason(),
                "a split is train, valid or test",
                b"",
            )
        })
    })
}
