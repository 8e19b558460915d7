//! The ways in which tables lay labels out, and `label` or `labels` from any of them.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use indexmap::IndexSet;
use quire_core::wording::excerpt;
use quire_core::{Error, Result};
use quire_tables::columns;
use serde_json::Value;

use super::field_path::FieldPath;
use super::file::TableFile;
use super::flags::ColumnFlags;
use crate::{labels, literal};

type Known = Option<IndexSet<String>>;

#[derive(Clone)]
pub(super) struct LabelColumns {
    pub paths: Vec<FieldPath>,
    layout: Layout,
    separator: Option<String>,
    /// Whether brackets make a list even of words without quotes.
    bare: bool,
    /// Prodigy's `answer`, without whose `accept` a label was only asked about.
    verdict: Option<FieldPath>,
    /// Whether they become `labels`.
    pub lists: bool,
}

#[derive(Clone)]
enum Layout {
    /// Cells hold names, or lists of them.
    Names,
    /// Cells hold positions among these names, or -1 for no label.
    Numbered(Vec<String>),
    MultiHot(Vec<String>),
    /// One column for each of these. A row of blanks has no labels only if no row spells out a no.
    YesOrNo {
        classes: Vec<String>,
        blank_is_no: bool,
    },
}

impl LabelColumns {
    /// Tells the layout from the flags, the file's types and its first rows.
    pub fn new(file: &TableFile, flags: &ColumnFlags, paths: Vec<FieldPath>) -> Result<Self> {
        let (sample, first) = (file.sample()?, &paths[0]);
        let field = file.schema.field(first.column);
        let is_plain = paths.len() == 1 && first.keys.is_empty() && !field.data_type().is_nested();
        let bare = is_plain && !file.is_ours() && are_bare_lists(&first.strings(&sample)?);
        let holds_lists = !is_plain
            || bare
            || file.holds_objects(first.column)
            || any_list(&first.strings(&sample)?).is_some();
        let layout = if flags.label.len() > 1 {
            let cells = paths
                .iter()
                .map(|path| path.strings(&sample))
                .collect::<Result<Vec<_>>>()?;
            let says_no = cells
                .iter()
                .flatten()
                .flatten()
                .any(|cell| labels::yes_or_no(cell) == Some(false));
            Layout::YesOrNo {
                classes: class_of_each(file, &paths),
                blank_is_no: !says_no,
            }
        } else if !flags.classes.is_empty() {
            Layout::MultiHot(
                flags
                    .classes
                    .iter()
                    .map(|class| class.trim().to_owned())
                    .collect(),
            )
        } else if let Some(names) = file.class_names(first) {
            Layout::Numbered(names)
        } else {
            // Quire's own tables hold names, whatever they look like.
            if holds_lists && !file.is_ours() {
                refuse_multi_hot(&first.values(&sample)?)
                    .map_err(|error| error.within(first.place(&sample)).within(file.name()))?;
            }
            Layout::Names
        };
        Ok(Self {
            lists: holds_lists
                || flags.label_separator.is_some()
                || matches!(layout, Layout::MultiHot(_)),
            separator: flags.label_separator.clone(),
            verdict: verdict(file)?.filter(|verdict| !paths.contains(verdict)),
            layout,
            paths,
            bare,
        })
    }

    /// Whether the file's column would mislead if it were passed on as it is.
    pub fn are_translated(&self) -> bool {
        !matches!(self.layout, Layout::Names) || self.verdict.is_some()
    }

    pub fn read(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let first = &self.paths[0];
        if !self.lists && !self.are_translated() {
            let cells = first.strings(batch)?;
            if let Some(cell) = any_list(&cells) {
                return Err(Error::data(format!(
                    "{} holds the list {}, though its first rows hold none",
                    first.place(batch),
                    excerpt(cell, 60)
                ))
                .hint(
                    "to read every cell as a list, pass --label-separator with any mark that no \
                     label holds",
                ));
            }
            return Ok(Arc::new(
                cells
                    .iter()
                    .map(|cell| labels::name(cell?))
                    .collect::<StringArray>(),
            ));
        }
        let mut rows: Vec<Known> = vec![None; batch.num_rows()];
        for (place, path) in self.paths.iter().enumerate() {
            for (row, value) in rows.iter_mut().zip(path.values(batch)?) {
                let items = value
                    .as_str()
                    .filter(|_| self.bare)
                    .and_then(literal::bare_items)
                    .map(Value::from);
                let found = self
                    .labels_in(items.as_ref().unwrap_or(&value), place)
                    .map_err(|error| error.within(path.place(batch)))?;
                if let Some(found) = found {
                    row.get_or_insert_default().extend(found);
                }
            }
        }
        if let Some(verdict) = &self.verdict {
            let verdicts = verdict.strings(batch)?;
            let unaccepted = rows
                .iter_mut()
                .zip(&verdicts)
                .filter(|(_, verdict)| *verdict != Some("accept"));
            unaccepted.for_each(|(row, _)| *row = None);
        }
        Ok(if self.lists {
            columns::string_lists(rows)
        } else {
            Arc::new(
                rows.iter()
                    .map(|row| row.as_ref()?.first())
                    .collect::<StringArray>(),
            )
        })
    }

    /// Of one cell, in the column at `place` among the paths.
    fn labels_in(&self, value: &Value, place: usize) -> Result<Known> {
        let refusal = |what: &str, cure: &str| {
            Error::data(format!("{} is not {what}", excerpt(&value.to_string(), 60))).hint(cure)
        };
        let mut found = IndexSet::new();
        labels::gather(value, self.separator.as_deref(), &mut found)?;
        if found.is_empty() && !value.is_array() && !value.is_object() {
            return Ok(matches!(
                self.layout,
                Layout::YesOrNo {
                    blank_is_no: true,
                    ..
                }
            )
            .then_some(found));
        }
        let is_unlabelled = found.len() == 1 && found[0] == "-1";
        Ok(Some(match &self.layout {
            Layout::Names => found,
            Layout::Numbered(_) | Layout::YesOrNo { .. } if is_unlabelled => return Ok(None),
            Layout::Numbered(names) => {
                let name = |number: &String| names.get(number.parse::<usize>().ok()?).cloned();
                let named: Option<_> = found.iter().map(name).collect();
                named.ok_or_else(|| {
                    refusal(
                        "the number of a class that the file names",
                        "export the data set again",
                    )
                })?
            }
            Layout::MultiHot(classes) => {
                let spaced = value
                    .as_str()
                    .and_then(|cell| literal::parse(&format!("[{cell}]")));
                let positions = labels::multi_hot(spaced.as_ref().unwrap_or(value))
                    .filter(|positions| positions.len() == classes.len())
                    .ok_or_else(|| {
                        refusal(
                            &format!("a vector of {} zeros and ones", classes.len()),
                            "--classes names each position of a multi-hot vector, in order",
                        )
                    })?;
                classes
                    .iter()
                    .zip(positions)
                    .filter(|(_, set)| *set)
                    .map(|(class, _)| class.clone())
                    .collect()
            }
            Layout::YesOrNo { classes, .. } => {
                let is_set = found
                    .first()
                    .and_then(|cell| labels::yes_or_no(cell))
                    .ok_or_else(|| {
                        refusal(
                            "a yes or a no",
                            "where --label is repeated, each column holds 1 or 0, true or false, \
                             or yes or no",
                        )
                    })?;
                is_set.then(|| classes[place].clone()).into_iter().collect()
            }
        }))
    }
}

/// The last part of each path in which they all differ, as `toxic` in `votes.toxic.value`.
fn class_of_each(file: &TableFile, paths: &[FieldPath]) -> Vec<String> {
    let column = |path: &FieldPath| file.schema.field(path.column).name();
    let from_end = |place: usize| {
        let part = |path: &FieldPath| {
            Some(
                path.keys
                    .iter()
                    .rev()
                    .chain([column(path)])
                    .nth(place)?
                    .trim()
                    .to_owned(),
            )
        };
        paths.iter().map(part).collect::<Option<IndexSet<_>>>()
    };
    let distinct = (0..)
        .map_while(from_end)
        .find(|parts| parts.len() == paths.len());
    distinct.map_or_else(
        || paths.iter().map(|path| path.name(column(path))).collect(),
        Vec::from_iter,
    )
}

/// Whether the cells are lists of words without quotes, as Postgres prints `{a,b}`.
fn are_bare_lists(cells: &StringArray) -> bool {
    let filled = || {
        cells
            .iter()
            .flatten()
            .filter(|cell| !cell.trim().is_empty())
    };
    filled().all(|cell| literal::bare_items(cell).is_some())
        && filled()
            .filter_map(literal::bare_items)
            .any(|items| items.len() != 1)
}

fn any_list(cells: &StringArray) -> Option<&str> {
    let brackets = |byte: &u8| matches!(byte, b'[' | b'{' | b'(');
    if cells.is_empty() || !cells.value_data().iter().any(brackets) {
        return None;
    }
    cells
        .iter()
        .flatten()
        .find(|cell| literal::parse(cell).is_some())
}

fn refuse_multi_hot(values: &[Value]) -> Result<()> {
    let is_blank = |value: &&Value| {
        value.is_null() || value.as_str().is_some_and(|cell| cell.trim().is_empty())
    };
    let lengths = values
        .iter()
        .filter(|value| !is_blank(value))
        .map(|value| Some(labels::multi_hot(value)?.len()));
    match Vec::from_iter(lengths.collect::<Option<IndexSet<_>>>().unwrap_or_default())[..] {
        [length] if length > 1 => Err(Error::data(format!(
            "it holds multi-hot vectors, and the file does not name their {length} positions"
        ))
        .hint("name them in order with --classes, such as --classes price,delivery,quality")),
        _ => Ok(()),
    }
}

/// The column `answer`, where it is Prodigy's.
pub(super) fn verdict(file: &TableFile) -> Result<Option<FieldPath>> {
    let Some(answer) = file.find("answer").map(FieldPath::whole) else {
        return Ok(None);
    };
    let is_verdict = |value: &Value| {
        ["accept", "reject", "ignore"]
            .iter()
            .any(|verdict| value == verdict)
    };
    let mut values = answer.values(&file.sample()?)?;
    values.retain(|value| !value.is_null());
    let is_prodigy = file.find("_task_hash").is_some() && !file.is_ours()
        || file.is_json() && !values.is_empty() && values.iter().all(is_verdict);
    Ok(is_prodigy.then_some(answer))
}
