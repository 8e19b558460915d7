//! The `label` or `labels` column, as class numbers.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use indexmap::IndexSet;

use crate::columns::{self, LABEL, LABELS};
use crate::{Error, Result, Table};

/// The classes of each row. A row with unknown labels differs from one known to have none.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// Names in byte order.
    pub classes: Vec<String>,
    /// Whether a row may have any number of classes.
    pub several: bool,
    rows: Vec<Option<(u32, u32)>>,
    ids: Vec<u32>,
}

impl Labels {
    pub fn column(table: &Table) -> Option<&'static str> {
        [LABELS, LABEL].into_iter().find(|column| table.has(column))
    }

    pub fn read(table: &Table) -> Result<Option<Self>> {
        Self::column(table).map(|column| Self::read_column(table, column)).transpose()
    }

    pub fn require(table: &Table) -> Result<Self> {
        let column = Self::column(table).unwrap_or(LABEL);
        table.require(column, "name the label column with `quire-ingest table FILE --label COLUMN`")?;
        Self::read_column(table, column)
    }

    pub fn read_column(table: &Table, column: &str) -> Result<Self> {
        let chunks = table.scan(&[column], |batch| columns::get(&batch, column).cloned())?;
        Self::from_chunks(&chunks)
            .map_err(|error| error.within(format!("{}, column \"{column}\"", table.name())))
    }

    /// Padding is no part of a name, and an empty name is no label.
    pub fn from_chunks(chunks: &[ArrayRef]) -> Result<Self> {
        let mut names: IndexSet<String, foldhash::fast::FixedState> = IndexSet::default();
        let mut labels = Self::default();
        for chunk in chunks {
            let lists = chunk.as_list_opt::<i32>();
            labels.several |= lists.is_some();
            let strings = columns::to_strings(lists.map_or(chunk, |lists| lists.values()))?;
            for row in 0..chunk.len() {
                let start = labels.ids.len();
                let cells =
                    lists.map_or(row..row + 1, |l| l.offsets()[row] as usize..l.offsets()[row + 1] as usize);
                for name in
                    cells.filter(|&cell| strings.is_valid(cell)).map(|cell| strings.value(cell).trim())
                {
                    if !name.is_empty() {
                        let id =
                            names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0);
                        labels.ids.push(id as u32);
                    }
                }
                let end =
                    u32::try_from(labels.ids.len()).map_err(|_| Error::data("over four billion labels"))?;
                let known = lists.map_or(labels.ids.len() > start, |lists| lists.is_valid(row));
                labels.rows.push(known.then_some((start as u32, end)));
            }
        }
        labels.classes = names.into_iter().collect();
        let mut sorted = labels.classes.clone();
        sorted.sort_unstable();
        Ok(labels.renumbered(sorted, 0..labels.len()))
    }

    /// For work on authors, where a text has one.
    pub fn require_one_author(&self, table: &Table) -> Result<()> {
        match (0..self.len())
            .find(|&row| self.several && self.of(row).is_some_and(|classes| classes.len() != 1))
        {
            None => Ok(()),
            Some(row) => Err(Error::data(format!(
                "{}, row {}: the row does not have exactly one label",
                table.name(),
                row + 1
            ))
            .hint("pairs need one author for each text, as its label")),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A row's classes in rising order, or nothing where they are unknown.
    pub fn of(&self, row: usize) -> Option<&[u32]> {
        self.rows[row].map(|(start, end)| &self.ids[start as usize..end as usize])
    }

    /// Every row's classes, an unknown row's as none.
    pub fn sets(&self) -> Vec<&[u32]> {
        (0..self.len()).map(|row| self.of(row).unwrap_or_default()).collect()
    }

    pub fn rows_per_class(&self) -> Vec<u64> {
        let mut counts = vec![0; self.classes.len()];
        self.ids.iter().for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// The labels of `rows`, numbered over the classes that those rows have.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut present = vec![false; self.classes.len()];
        rows.iter()
            .filter_map(|&row| self.of(row))
            .flatten()
            .for_each(|&class| present[class as usize] = true);
        let classes = self.classes.iter().zip(present).filter(|(_, present)| *present);
        self.renumbered(classes.map(|(name, _)| name.clone()).collect(), rows.iter().copied())
    }

    /// The labels of `rows`, numbered over `classes`, which are sorted. Other classes are dropped.
    /// A row past the end is unknown.
    pub fn renumbered(&self, classes: Vec<String>, rows: impl Iterator<Item = usize>) -> Self {
        let numbers: Vec<_> = self.classes.iter().map(|name| classes.binary_search(name).ok()).collect();
        let mut labels = Self { classes, several: self.several, ..Self::default() };
        let mut set = Vec::new();
        for row in rows {
            let old = if row < self.len() { self.of(row) } else { None };
            set.clear();
            set.extend(
                old.into_iter().flatten().filter_map(|&class| numbers[class as usize]).map(|n| n as u32),
            );
            set.sort_unstable();
            set.dedup();
            let start = labels.ids.len() as u32;
            labels.ids.extend(&set);
            labels.rows.push(old.map(|_| (start, labels.ids.len() as u32)));
        }
        labels
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Float64Array, StringArray};

    use super::*;

    #[test]
    fn padding_and_blanks_make_no_class() {
        let column: ArrayRef =
            Arc::new(StringArray::from(vec![Some("b "), Some(" a"), Some(" "), None, Some("b")]));
        let labels = Labels::from_chunks(&[column]).unwrap();
        assert_eq!(labels.classes, ["a", "b"]);
        let rows: Vec<_> = (0..5).map(|row| labels.of(row)).collect();
        assert_eq!(rows, [Some(&[1][..]), Some(&[0]), None, None, Some(&[1])]);
    }

    #[test]
    fn floats_from_pandas_are_whole_numbers() {
        let column: ArrayRef = Arc::new(Float64Array::from(vec![5.0, f64::NAN, 2.5]));
        assert_eq!(Labels::from_chunks(&[column]).unwrap().classes, ["2.5", "5"]);
    }

    #[test]
    fn an_empty_list_is_known_and_repeats_count_once() {
        let column = columns::string_lists([Some(vec!["b", "a", "b"]), Some(vec![]), None]);
        let labels = Labels::from_chunks(&[column]).unwrap();
        assert_eq!([labels.of(0), labels.of(1), labels.of(2)], [Some(&[0, 1][..]), Some(&[]), None]);
    }
}
