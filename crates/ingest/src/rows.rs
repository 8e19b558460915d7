//! What a source hands over: rows with their places, and the rows that it left out.

use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use arrow_schema::SchemaRef;
use quire_core::{Error, Result, SourceColumns};

#[derive(Clone, Debug)]
pub enum Place {
    Line(Arc<str>, u64),
    Row(Arc<str>, u64),
    File(Arc<str>),
}

impl Place {
    /// Its line or row, from 1.
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Line(_, number) | Self::Row(_, number) => Some(*number),
            Self::File(_) => None,
        }
    }

    pub(crate) fn lines_on(self, lines: u64) -> Self {
        if let Self::Line(file, line) = self {
            Self::Line(file, line + lines)
        } else {
            self
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(file, line) => write!(f, "{file}, line {line}"),
            Self::Row(file, row) => write!(f, "{file}, row {row}"),
            Self::File(file) => f.write_str(file),
        }
    }
}

#[derive(Clone, Debug)]
pub struct SetAside {
    pub place: Place,
    pub reason: String,
    pub content: String,
    /// What to do about a bad row. A row that is left out by design has no cure.
    pub cure: Option<&'static str>,
}

impl SetAside {
    pub fn by_design(place: Place, reason: &str, content: impl Into<String>) -> Self {
        Self {
            place,
            reason: reason.to_owned(),
            content: content.into(),
            cure: None,
        }
    }

    pub fn bad(
        place: Place,
        reason: impl Into<String>,
        cure: &'static str,
        content: &[u8],
    ) -> Self {
        Self {
            place,
            reason: reason.into(),
            content: String::from_utf8_lossy(content).into_owned(),
            cure: Some(cure),
        }
    }

    /// The error that a bad row stops a run with.
    pub fn error(&self) -> Option<Error> {
        let mut error = Error::data(format!("{}: {}", self.place, self.reason));
        if !self.content.is_empty() {
            error = error.hint(format!(
                "it reads: {}",
                quire_core::wording::excerpt(&self.content, 100)
            ));
        }
        Some(error.hint(self.cure?))
    }
}

pub struct Rows {
    pub batch: RecordBatch,
    /// One for each row of the batch.
    pub places: Vec<Place>,
    pub set_aside: Vec<SetAside>,
}

impl Rows {
    /// The batch, for a reader that cannot set a bad row aside.
    pub fn all_good(self) -> Result<RecordBatch> {
        self.set_aside
            .iter()
            .find_map(SetAside::error)
            .map_or(Ok(self.batch), Err)
    }

    /// Moves the rows that `judge` objects to among those set aside.
    pub(crate) fn sift(
        mut self,
        mut judge: impl FnMut(usize, &Place) -> Option<SetAside>,
    ) -> Result<Self> {
        let before = self.set_aside.len();
        let mut keep = Vec::with_capacity(self.places.len());
        for (row, place) in self.places.iter().enumerate() {
            let objection = judge(row, place);
            keep.push(objection.is_none());
            self.set_aside.extend(objection);
        }
        if self.set_aside.len() > before {
            self.places = self
                .places
                .into_iter()
                .zip(&keep)
                .filter(|(_, keep)| **keep)
                .map(|(place, _)| place)
                .collect();
            self.batch =
                arrow_select::filter::filter_record_batch(&self.batch, &BooleanArray::from(keep))?;
        }
        Ok(self)
    }
}

pub type RowStream = Box<dyn Iterator<Item = Result<Rows>> + Send>;

/// The stream of what `open` gives for each item in turn.
pub(crate) fn one_after_another<T>(
    items: impl Iterator<Item = T> + Send + 'static,
    open: impl Fn(T) -> Result<RowStream> + Send + 'static,
) -> RowStream {
    Box::new(items.flat_map(move |item| {
        open(item).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    }))
}

/// An opened source. Its batches have `text`, `label` or `labels`, and `id` unless rows are to be
/// numbered.
pub(crate) struct Opened {
    /// How messages name the source.
    pub name: String,
    pub schema: SchemaRef,
    /// Starts the rows from the top; it may be called twice.
    pub rows: Box<dyn Fn() -> RowStream>,
    /// Of the inputs; complete once the rows have been read.
    pub fingerprints: Box<dyn Fn() -> Vec<String>>,
    pub columns: SourceColumns,
    /// Keeps `labels` a list even where no row has several.
    pub always_multi_label: bool,
    /// Whether the ids that it gives are an earlier ingest's row numbers.
    pub numbered_rows: bool,
}

impl Opened {
    pub fn new(
        name: String,
        schema: SchemaRef,
        fingerprints: impl Fn() -> Vec<String> + 'static,
        rows: impl Fn() -> RowStream + 'static,
    ) -> Self {
        let columns = SourceColumns::default();
        Self {
            name,
            schema,
            rows: Box::new(rows),
            fingerprints: Box::new(fingerprints),
            columns,
            always_multi_label: false,
            numbered_rows: false,
        }
    }
}

/// A string column, from one field of each item.
pub(crate) fn column<'a, T, S: AsRef<str>>(
    items: &'a [T],
    field: impl Fn(&'a T) -> Option<S>,
) -> ArrayRef {
    Arc::new(items.iter().map(field).collect::<StringArray>())
}

pub(crate) fn names(paths: &[std::path::PathBuf]) -> String {
    quire_core::wording::listed(paths.iter().map(|path| name(path).to_string()))
}

pub(crate) fn name(path: &std::path::Path) -> Arc<str> {
    if quire_tables::files::is_pipe(path) {
        "standard input".into()
    } else {
        path.to_string_lossy().into()
    }
}
