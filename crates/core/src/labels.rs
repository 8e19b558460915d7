//! Rows' labels, as class numbers.

use indexmap::IndexSet;

use crate::error::{Error, Result};

/// The classes of each row. A row with unknown labels differs from one known to have none.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// Names in byte order.
    pub classes: Vec<String>,
    /// Whether a row may have any number of classes.
    pub multi_label: bool,
    /// Where each row's classes start in `ids`, and how many there are.
    rows: Vec<Option<(u32, u32)>>,
    ids: Vec<u32>,
}

impl Labels {
    /// One label for each row. A blank one is unknown.
    pub fn single<S: AsRef<str>>(labels: impl IntoIterator<Item = S>) -> Self {
        let mut builder = LabelsBuilder::default();
        labels
            .into_iter()
            .for_each(|label| builder.push(Some(label.as_ref())));
        builder.finish()
    }

    /// Any number of labels for each row.
    pub fn multi<S: AsRef<str>>(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>,
    ) -> Self {
        let mut builder = LabelsBuilder::default();
        rows.into_iter()
            .for_each(|labels| builder.push_set(Some(labels)));
        builder.finish()
    }

    /// For work on authors, where a text has one.
    pub fn require_one_author(&self, name: &str) -> Result<()> {
        match (0..self.len())
            .find(|&row| self.multi_label && self.of(row).is_some_and(|classes| classes.len() != 1))
        {
            None => Ok(()),
            Some(row) => Err(Error::data(format!(
                "{name}, row {}: the row does not have exactly one label",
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
        self.rows[row].map(|(start, count)| &self.ids[start as usize..][..count as usize])
    }

    /// The rows whose labels are known.
    pub fn known_rows(&self) -> Vec<usize> {
        (0..self.len())
            .filter(|&row| self.rows[row].is_some())
            .collect()
    }

    /// Every row's classes, an unknown row's as none.
    pub fn sets(&self) -> Vec<&[u32]> {
        (0..self.len())
            .map(|row| self.of(row).unwrap_or_default())
            .collect()
    }

    pub fn rows_per_class(&self) -> Vec<u64> {
        let mut counts = vec![0; self.classes.len()];
        self.ids
            .iter()
            .for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// The labels of `rows`, numbered over the classes that those rows have.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut present = vec![false; self.classes.len()];
        rows.iter()
            .filter_map(|&row| self.of(row))
            .flatten()
            .for_each(|&class| present[class as usize] = true);
        let classes = self
            .classes
            .iter()
            .zip(present)
            .filter(|(_, present)| *present);
        self.renumbered(
            classes.map(|(name, _)| name.clone()).collect(),
            rows.iter().copied(),
        )
    }

    /// The labels of `rows`, numbered over `classes`, which are sorted. Other classes are dropped.
    /// A row past the end is unknown.
    pub fn renumbered(&self, classes: Vec<String>, rows: impl Iterator<Item = usize>) -> Self {
        let numbers: Vec<_> = self
            .classes
            .iter()
            .map(|name| classes.binary_search(name).ok())
            .collect();
        let mut labels = Self {
            classes,
            multi_label: self.multi_label,
            ..Self::default()
        };
        let mut set = Vec::new();
        for row in rows {
            let old = if row < self.len() { self.of(row) } else { None };
            set.clear();
            set.extend(
                old.into_iter()
                    .flatten()
                    .filter_map(|&class| numbers[class as usize])
                    .map(|n| n as u32),
            );
            set.sort_unstable();
            set.dedup();
            let start = labels.ids.len();
            labels.ids.extend(&set);
            labels
                .rows
                .push(old.map(|_| (start as u32, set.len() as u32)));
        }
        labels
    }
}

/// Builds [`Labels`] row by row. Padding is no part of a name, and an empty name is no label.
#[derive(Default)]
pub struct LabelsBuilder {
    names: IndexSet<String, foldhash::fast::FixedState>,
    labels: Labels,
}

impl LabelsBuilder {
    /// A row with one label, or with none that is known.
    pub fn push(&mut self, label: Option<&str>) {
        let row = self.add(label);
        self.labels
            .rows
            .push(Some(row).filter(|(_, count)| *count > 0));
    }

    /// A row with any number of labels, or whose labels are unknown.
    pub fn push_set<S: AsRef<str>>(&mut self, labels: Option<impl IntoIterator<Item = S>>) {
        self.labels.multi_label = true;
        let row = labels.map(|labels| self.add(labels));
        self.labels.rows.push(row);
    }

    fn add<S: AsRef<str>>(&mut self, labels: impl IntoIterator<Item = S>) -> (u32, u32) {
        let start = self.labels.ids.len();
        for label in labels {
            let name = label.as_ref().trim();
            if !name.is_empty() {
                let id = self
                    .names
                    .get_index_of(name)
                    .unwrap_or_else(|| self.names.insert_full(name.to_owned()).0);
                self.labels.ids.push(id as u32);
            }
        }
        let end =
            u32::try_from(self.labels.ids.len()).expect("there are under four billion labels");
        (start as u32, end - start as u32)
    }

    pub fn finish(self) -> Labels {
        let labels = Labels {
            classes: self.names.into_iter().collect(),
            ..self.labels
        };
        let mut sorted = labels.classes.clone();
        sorted.sort_unstable();
        labels.renumbered(sorted, 0..labels.len())
    }
}
