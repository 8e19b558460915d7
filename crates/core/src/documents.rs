//! Rows in memory: what a model is fitted on, and what it answers.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::features::Features;
use crate::labels::Labels;
use crate::wording::{counted, listed};

/// The name of the main text column.
pub const TEXT: &str = "text";

/// The text for one thread at a time. Its features can be fifty times as large.
pub const BATCH_BYTES: usize = 1 << 17;

/// One value for each row.
#[derive(Clone, Debug)]
pub enum Column<'a> {
    Text(Vec<&'a str>),
    /// Features that the caller made.
    Vectors(Features),
}

/// Named columns of equal length, with the rows' labels and groups where they are known. It borrows
/// its texts.
#[derive(Clone, Debug, Default)]
pub struct Documents<'a> {
    columns: Vec<(String, Column<'a>)>,
    labels: Option<Labels>,
    groups: Option<Vec<Option<u64>>>,
}

impl<'a> Documents<'a> {
    /// Rows of one column, `text`.
    pub fn new<S: AsRef<str>>(texts: &'a [S]) -> Self {
        Self::default().with_text(TEXT, texts)
    }

    /// Adds a column of text, or replaces the one of that name.
    pub fn with_text<S: AsRef<str>>(self, name: &str, texts: &'a [S]) -> Self {
        self.with_column(
            name,
            Column::Text(texts.iter().map(AsRef::as_ref).collect()),
        )
    }

    /// Adds a column of your own features, such as embeddings, or replaces the one of that name.
    pub fn with_vectors(self, name: &str, vectors: Features) -> Self {
        self.with_column(name, Column::Vectors(vectors))
    }

    fn with_column(mut self, name: &str, column: Column<'a>) -> Self {
        self.columns.retain(|(other, _)| other != name);
        self.columns.push((name.to_owned(), column));
        self
    }

    pub fn with_labels(self, labels: Labels) -> Self {
        Self {
            labels: Some(labels),
            ..self
        }
    }

    /// Rows of one group stay together in splits and folds. A blank group is none.
    pub fn with_groups<S: AsRef<str>>(self, groups: impl IntoIterator<Item = S>) -> Self {
        Self {
            groups: Some(
                groups
                    .into_iter()
                    .map(|group| group_key(group.as_ref()))
                    .collect(),
            ),
            ..self
        }
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Refuses columns of unequal length, and vectors that are malformed.
    pub fn check(&self) -> Result<()> {
        for (name, column) in &self.columns {
            if let Column::Vectors(vectors) = column {
                vectors
                    .check()
                    .map_err(|error| error.within(format!("column \"{name}\"")))?;
            }
        }
        let mut lengths = (self
            .columns
            .iter()
            .map(|(name, column)| (name.as_str(), column.len())))
        .chain(self.labels.as_ref().map(|labels| ("labels", labels.len())))
        .chain(self.groups.as_ref().map(|groups| ("groups", groups.len())));
        lengths
            .find(|(_, rows)| *rows != self.len())
            .map_or(Ok(()), |(name, rows)| {
                Err(Error::usage(format!(
                    "the documents have {}, and \"{name}\" has {rows}",
                    counted(self.len(), "row")
                ))
                .hint("give every column one value for each row"))
            })
    }

    pub fn columns(&self) -> impl Iterator<Item = (&str, &Column<'a>)> {
        self.columns
            .iter()
            .map(|(name, column)| (name.as_str(), column))
    }

    pub fn text(&self, name: &str) -> Result<&[&'a str]> {
        match self.columns().find(|(found, _)| *found == name) {
            Some((_, Column::Text(texts))) => Ok(texts),
            _ => Err(self.missing("text", name)),
        }
    }

    pub fn vectors(&self, name: &str) -> Result<&Features> {
        match self.columns().find(|(found, _)| *found == name) {
            Some((_, Column::Vectors(vectors))) => Ok(vectors),
            _ => Err(self.missing("vector", name)),
        }
    }

    fn missing(&self, kind: &str, name: &str) -> Error {
        Error::data(format!("the documents have no {kind} column \"{name}\"")).hint(format!(
            "their columns are: {}",
            listed(self.columns().map(|(name, _)| name))
        ))
    }

    /// The text by which a row is known, in finding copies and in reports: `text`, or else the
    /// first text column.
    pub fn main_text(&self) -> Option<&[&'a str]> {
        self.text(TEXT)
            .ok()
            .or_else(|| self.columns().find_map(|(name, _)| self.text(name).ok()))
    }

    pub fn labels(&self) -> Result<&Labels> {
        let missing =
            || Error::usage("the documents have no labels").hint("add them with `with_labels`");
        self.labels.as_ref().ok_or_else(missing)
    }

    /// Equal for the rows of one group.
    pub fn groups(&self) -> Option<&[Option<u64>]> {
        self.groups.as_deref()
    }

    /// The chosen rows, in that order.
    ///
    /// # Panics
    ///
    /// Where a row is past the end of a column.
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |(name, column): &(String, Column<'a>)| {
            let column = match column {
                Column::Text(texts) => Column::Text(rows.iter().map(|&row| texts[row]).collect()),
                Column::Vectors(vectors) => Column::Vectors(vectors.select(rows.iter().copied())),
            };
            (name.clone(), column)
        };
        Self {
            columns: self.columns.iter().map(select).collect(),
            labels: self.labels.as_ref().map(|labels| labels.select(rows)),
            groups: self
                .groups
                .as_ref()
                .map(|groups| rows.iter().map(|&row| groups[row]).collect()),
        }
    }

    /// Cuts the rows into batches of about [`BATCH_BYTES`], where a row costs its text and
    /// `row_cost`.
    pub fn batches(&self, row_cost: usize) -> Vec<Range<usize>> {
        let bytes = |column: &Column, row: usize| match column {
            Column::Text(texts) => texts[row].len(),
            Column::Vectors(_) => 0,
        };
        let cost = |row| {
            row_cost
                + self
                    .columns()
                    .map(|(_, column)| bytes(column, row))
                    .sum::<usize>()
        };
        cut_by_cost(self.len(), BATCH_BYTES, cost)
    }
}

impl Column<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Text(texts) => texts.len(),
            Self::Vectors(vectors) => vectors.rows(),
        }
    }
}

/// Cuts `rows` rows into runs that each end as soon as they cost `budget`.
pub fn cut_by_cost(rows: usize, budget: usize, cost: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut total) = (Vec::new(), 0, 0);
    for row in 0..rows {
        total += cost(row);
        if total >= budget || row + 1 == rows {
            runs.push(start..row + 1);
            (start, total) = (row + 1, 0);
        }
    }
    runs
}

/// Equal for the rows of one group, whatever pads its name.
pub fn group_key(group: &str) -> Option<u64> {
    Some(group.trim())
        .filter(|group| !group.is_empty())
        .map(|group| xxhash_rust::xxh3::xxh3_64(group.as_bytes()))
}

/// [`Documents`], or plain texts where those are all that a model reads.
pub trait AsDocuments: Sync {
    fn as_documents(&self) -> Cow<'_, Documents<'_>>;
}

impl AsDocuments for Documents<'_> {
    fn as_documents(&self) -> Cow<'_, Documents<'_>> {
        Cow::Borrowed(self)
    }
}

impl<S: AsRef<str> + Sync> AsDocuments for [S] {
    fn as_documents(&self) -> Cow<'_, Documents<'_>> {
        Cow::Owned(Documents::new(self))
    }
}

impl<S: AsRef<str> + Sync, const N: usize> AsDocuments for [S; N] {
    fn as_documents(&self) -> Cow<'_, Documents<'_>> {
        self[..].as_documents()
    }
}

impl<S: AsRef<str> + Sync> AsDocuments for Vec<S> {
    fn as_documents(&self) -> Cow<'_, Documents<'_>> {
        self[..].as_documents()
    }
}

/// Where the user's own table kept each of our columns, so that predict can read a new one like it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceColumns {
    pub text: Vec<String>,
    pub label: Option<String>,
    /// Where each label has a yes/no column, those after `label`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_labels: Vec<String>,
    /// The names of a multi-hot vector's positions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    pub id: Option<String>,
    pub label_separator: Option<String>,
}
