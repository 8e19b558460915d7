//! Which of a file's columns become ours.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, StringArray, new_null_array};
use arrow_schema::{DataType, Schema};
use quire_core::{Error, Result, Side, SourceColumns};
use quire_tables::columns::{
    self, CONFIDENCE, GROUP, ID, LABEL, LABELS, PREDICTED, PROBABILITIES, SEEN, SPLIT, TEXT,
};

use super::field_path::FieldPath;
use super::file::TableFile;
use super::flags::ColumnFlags;
use super::header::{folded, position};
use super::label_columns::{self, LabelColumns};
use crate::rows::{Rows, SetAside};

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

#[derive(Clone)]
pub struct Mapping {
    text: Vec<FieldPath>,
    labels: Option<LabelColumns>,
    id: Option<FieldPath>,
    group: Option<FieldPath>,
    split: Option<FieldPath>,
    /// Whether it gives `labels` and not `label`.
    lists: bool,
}

impl Mapping {
    pub fn new(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        Self::unlabelled(file, flags, Self::text_paths(file, flags)?)?.labelled(file, flags)
    }

    /// For a reader that has no use for labels, and so must not fail on them.
    pub fn without_labels(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        Self::unlabelled(file, flags, Self::text_paths(file, flags)?)
    }

    /// For a model that reads the user's own vectors, and no text.
    pub fn without_text(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        Self::unlabelled(file, flags, file.locate(TEXT))?.labelled(file, flags)
    }

    /// For a table of pairs, whose texts and truth keep their own columns.
    pub fn only_id(file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        Self::unlabelled(file, flags, Vec::new())
    }

    fn text_paths(file: &TableFile, flags: &ColumnFlags) -> Result<Vec<FieldPath>> {
        match flags.text.as_slice() {
            [] => file.require(TEXT, "text"),
            named => require_all(file, named, "text"),
        }
    }

    fn unlabelled(file: &TableFile, flags: &ColumnFlags, text: Vec<FieldPath>) -> Result<Self> {
        let named = |column: &Option<String>, flag| {
            require_all(file, column.as_slice(), flag).map(|paths| paths.into_iter().next())
        };
        let is_free = |id: &FieldPath| {
            !flags.row_numbers
                && !text.contains(id)
                && !flags
                    .label
                    .iter()
                    .any(|label| file.find(label) == Some(id.column))
        };
        Ok(Self {
            id: named(&flags.id, "id")?.or(file.find(ID).map(FieldPath::whole).filter(is_free)),
            group: named(&flags.group, "group")?,
            split: named(&flags.split, "split")?,
            text,
            labels: None,
            lists: false,
        })
    }

    fn labelled(self, file: &TableFile, flags: &ColumnFlags) -> Result<Self> {
        let mut paths = require_all(file, &flags.label, "label")?;
        if paths.iter().any(|path| self.text.contains(path)) {
            return Err(Error::usage(format!(
                "{}: the label column is also a text column",
                file.name()
            ))
            .hint("a model would read the answer; give --text and --label different columns"));
        }
        if paths.is_empty() {
            let choices = label_columns::verdict(file)?.map(|_| "accept");
            let mut obvious = choices
                .into_iter()
                .chain([LABEL, LABELS])
                .map(|name| file.locate(name));
            paths = obvious
                .find(|paths| paths.first().is_some_and(|path| !self.text.contains(path)))
                .unwrap_or_default();
        }
        let labels = (!paths.is_empty())
            .then(|| LabelColumns::new(file, flags, paths))
            .transpose()?;
        Ok(Self {
            lists: labels.as_ref().is_some_and(|labels| labels.lists),
            labels,
            ..self
        })
    }

    /// The same, giving `labels` even where each row has one.
    pub fn with_lists(&self) -> Self {
        let mut mapping = Self {
            lists: true,
            ..self.clone()
        };
        mapping
            .labels
            .iter_mut()
            .for_each(|labels| labels.lists = true);
        mapping
    }

    fn label_paths(&self) -> &[FieldPath] {
        self.labels.as_ref().map_or(&[], |labels| &labels.paths)
    }

    /// Whether the file's column `index` is, on its own, our column `name`.
    pub fn is(&self, index: usize, name: &str) -> bool {
        let paths = match name {
            ID => self.id.as_slice(),
            TEXT => &self.text,
            LABEL | LABELS => self.label_paths(),
            _ => &[],
        };
        matches!(paths, [only] if only.is(index))
    }

    /// Whether the file's labels are numbers or marks that stand for ours.
    pub fn translates_labels(&self) -> bool {
        self.labels
            .as_ref()
            .is_some_and(LabelColumns::are_translated)
    }

    pub fn gives_lists(&self) -> bool {
        self.lists
    }

    pub fn has_id(&self) -> bool {
        self.id.is_some()
    }

    /// The file's columns that become none of ours.
    pub fn others(&self, columns: usize) -> impl Iterator<Item = usize> + use<> {
        let singles = [&self.id, &self.group, &self.split].into_iter().flatten();
        let paths = self.text.iter().chain(self.label_paths()).chain(singles);
        let used: foldhash::HashSet<usize> = paths
            .filter(|path| path.keys.is_empty())
            .map(|path| path.column)
            .collect();
        (0..columns).filter(move |index| !used.contains(index))
    }

    pub(super) fn source_columns(&self, file: &TableFile, flags: &ColumnFlags) -> SourceColumns {
        let name = |path: &FieldPath| match file.schema.field(path.column).name() {
            name if file.named
                && position(name).is_none()
                && *name != format!("column_{}", path.column + 1) =>
            {
                path.name(name)
            }
            _ => path.name(&(path.column + 1).to_string()),
        };
        // A name that the header repeats stands for all of its columns, however many a file has.
        let names = |paths: &[FieldPath]| {
            let is_repeat = |path: &&FieldPath| {
                file.repeats.iter().any(|&(first, later)| {
                    path.is(later) && paths.iter().any(|other| other.is(first))
                })
            };
            Vec::from_iter(paths.iter().filter(|path| !is_repeat(path)).map(name))
        };
        let mut labels = names(self.label_paths()).into_iter();
        SourceColumns {
            text: names(&self.text),
            label: labels.next(),
            more_labels: labels.collect(),
            classes: flags.classes.clone(),
            id: self.id.as_ref().map(name),
            label_separator: flags.label_separator.clone(),
        }
    }

    pub(super) fn schema(&self, file: &TableFile) -> Result<Schema> {
        let empty = Rows {
            batch: RecordBatch::new_empty(file.schema.clone()),
            places: Vec::new(),
            set_aside: Vec::new(),
        };
        let documents = self
            .documents(empty)
            .map_err(|error| error.within(file.name()))?;
        Ok(documents.batch.schema().as_ref().clone())
    }

    /// The rows as documents: our columns, then the file's others.
    pub(super) fn documents(&self, mut rows: Rows) -> Result<Rows> {
        let (batch, mut ours) = (&rows.batch, self.ours(&rows.batch)?);
        if self.labels.is_none() {
            let data_type = if self.lists {
                columns::list_of(DataType::Utf8)
            } else {
                DataType::Utf8
            };
            ours.push((
                self.label_name(),
                new_null_array(&data_type, batch.num_rows()),
            ));
        }
        for (name, path) in [(GROUP, &self.group), (SPLIT, &self.split)] {
            if let Some(path) = path {
                ours.push((name, trimmed(batch, path)?));
            }
        }
        let mut table = Vec::from_iter(
            ours.into_iter()
                .map(|(name, column)| (name.to_owned(), column)),
        );
        for index in self.others(batch.num_columns()) {
            let given = batch.schema_ref().field(index).name();
            let mut name = given.clone();
            while is_ours(&name) || name != *given && batch.column_by_name(&name).is_some() {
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

    fn label_name(&self) -> &'static str {
        if self.lists { LABELS } else { LABEL }
    }

    /// `id`, `text` and `label` or `labels`, as far as the file has them.
    pub fn ours(&self, batch: &RecordBatch) -> Result<Vec<(&'static str, ArrayRef)>> {
        let mut ours = Vec::new();
        if let Some(id) = &self.id {
            ours.push((ID, trimmed(batch, id)?));
        }
        if !self.text.is_empty() {
            ours.push((TEXT, self.text(batch)?));
        }
        if let Some(labels) = &self.labels {
            ours.push((self.label_name(), labels.read(batch)?));
        }
        Ok(ours)
    }

    fn text(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let parts = self
            .text
            .iter()
            .map(|path| path.strings(batch))
            .collect::<Result<Vec<_>>>()?;
        if let [only] = parts.as_slice()
            && only.null_count() == 0
        {
            return Ok(Arc::new(only.clone()));
        }
        let joined = |row| {
            let cells = parts.iter().map(|part| {
                if part.is_valid(row) {
                    part.value(row)
                } else {
                    ""
                }
            });
            Vec::from_iter(cells).join("\n")
        };
        Ok(Arc::new(StringArray::from_iter_values(
            (0..batch.num_rows()).map(joined),
        )))
    }
}

fn require_all(file: &TableFile, columns: &[String], flag: &str) -> Result<Vec<FieldPath>> {
    let paths = columns.iter().map(|column| file.require(column, flag));
    Ok(paths.collect::<Result<Vec<_>>>()?.concat())
}

/// A blank cell becomes null.
fn trimmed(batch: &RecordBatch, path: &FieldPath) -> Result<ArrayRef> {
    let cells = path.strings(batch)?;
    let cells = cells
        .iter()
        .map(|cell| cell.map(str::trim).filter(|cell| !cell.is_empty()));
    Ok(Arc::new(cells.collect::<StringArray>()))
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
