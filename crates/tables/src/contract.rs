//! Reads the columns of a table that have a meaning: labels, sides and groups.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use quire_core::wording::{closest, listed};
use quire_core::{Error, Labels, LabelsBuilder, Result, Side, group_key};

use crate::columns::{self, LABEL, LABELS, SPLIT};
use crate::reader::Table;

/// The labels in the chunks of a column of names, or of lists of them.
pub fn labels_of(chunks: &[ArrayRef]) -> Result<Labels> {
    let mut labels = LabelsBuilder::default();
    for chunk in chunks {
        let lists = chunk.as_list_opt::<i32>();
        let names = columns::to_strings(lists.map_or(chunk, |lists| lists.values()))?;
        let Some(lists) = lists else {
            names.iter().for_each(|name| labels.push(name));
            continue;
        };
        for (row, ends) in lists.offsets().windows(2).enumerate() {
            let cells = (ends[0] as usize..ends[1] as usize).filter(|&cell| names.is_valid(cell));
            labels.push_set(
                lists
                    .is_valid(row)
                    .then(|| cells.map(|cell| names.value(cell))),
            );
        }
    }
    Ok(labels.finish())
}

impl Table {
    pub fn label_column(&self) -> Option<&'static str> {
        [LABELS, LABEL].into_iter().find(|column| self.has(column))
    }

    /// Nothing where the table has no label column.
    pub fn labels(&self) -> Result<Option<Labels>> {
        self.label_column()
            .map(|column| self.labels_in(column))
            .transpose()
    }

    pub fn required_labels(&self) -> Result<Labels> {
        let column = self.label_column().unwrap_or(LABEL);
        self.require(
            column,
            "name the label column with `quire-ingest table FILE --label COLUMN`",
        )?;
        self.labels_in(column)
    }

    pub fn labels_in(&self, column: &str) -> Result<Labels> {
        let chunks = self.scan(&[column], |batch| columns::get(&batch, column).cloned())?;
        labels_of(&chunks)
            .map_err(|error| error.within(format!("{}, column \"{column}\"", self.name())))
    }

    /// Each row's side, or nothing where the table has no `split`. A null row is on no side.
    pub fn sides(&self) -> Result<Option<Vec<Option<Side>>>> {
        if !self.has(SPLIT) {
            return Ok(None);
        }
        let parse = |(row, name): (usize, Option<&str>)| {
            let Some(name) = name else { return Ok(None) };
            Side::ALL
                .into_iter()
                .find(|side| side.name() == name)
                .map(Some)
                .ok_or_else(|| {
                    Error::data(format!(
                        "{}, row {}: split is \"{name}\"",
                        self.name(),
                        row + 1
                    ))
                    .hint(
                        "a split is train, valid or test; correct the column, or draw one with \
                         `quire-split --redraw`",
                    )
                })
        };
        self.strings(SPLIT)?
            .iter()
            .flatten()
            .enumerate()
            .map(parse)
            .collect::<Result<_>>()
            .map(Some)
    }

    /// Equal for rows with the same value in `column`. A row with none is in no group.
    pub fn group_keys(&self, column: &str) -> Result<Vec<Option<u64>>> {
        Ok(self
            .scan(&[column], |batch| {
                columns::spelled(columns::get(&batch, column)?, group_key)
            })?
            .concat())
    }

    /// The column that a flag names, in any case, and under the name that ingest may have given it.
    pub fn find_column(&self, name: &str, flag: &str) -> Result<&str> {
        let names = self.column_names();
        let was_label = self
            .metadata
            .source
            .as_ref()
            .is_some_and(|source| source.label.as_deref() == Some(name));
        let label = self
            .label_column()
            .filter(|_| was_label || name == columns::LABEL);
        let spellings = [
            name.to_owned(),
            format!("source_{name}"),
            label.unwrap_or_default().to_owned(),
        ];
        let alike = |spelling: &String| {
            names
                .iter()
                .copied()
                .find(|found| found.trim().to_lowercase() == spelling.trim().to_lowercase())
        };
        names
            .iter()
            .copied()
            .find(|found| *found == name)
            .or_else(|| spellings.iter().find_map(alike))
            .ok_or_else(|| {
                let error = Error::usage(format!("{} has no column \"{name}\"", self.name()))
                    .hint(format!("its columns are: {}", listed(&names)));
                error.hint(
                    closest(name, names.iter().copied())
                        .map_or(format!("give one of them to {flag}"), |meant| {
                            format!("did you mean {flag} {meant}?")
                        }),
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Float64Array, StringArray};

    use super::*;

    #[test]
    fn padding_and_blanks_make_no_class() {
        let column: ArrayRef = Arc::new(StringArray::from(vec![
            Some("b "),
            Some(" a"),
            Some(" "),
            None,
            Some("b"),
        ]));
        let labels = labels_of(&[column]).unwrap();
        assert_eq!(labels.classes, ["a", "b"]);
        let rows: Vec<_> = (0..5).map(|row| labels.of(row)).collect();
        assert_eq!(rows, [Some(&[1][..]), Some(&[0]), None, None, Some(&[1])]);
    }

    #[test]
    fn floats_from_pandas_are_whole_numbers() {
        let column: ArrayRef = Arc::new(Float64Array::from(vec![5.0, f64::NAN, 2.5]));
        assert_eq!(labels_of(&[column]).unwrap().classes, ["2.5", "5"]);
    }

    #[test]
    fn an_empty_list_is_known_and_repeats_count_once() {
        let column = columns::string_lists([Some(vec!["b", "a", "b"]), Some(vec![]), None]);
        let labels = labels_of(&[column]).unwrap();
        assert_eq!(
            [labels.of(0), labels.of(1), labels.of(2)],
            [Some(&[0, 1][..]), Some(&[]), None]
        );
    }
}
