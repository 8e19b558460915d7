//! The `split` column.

use crate::columns::{self, SPLIT};
use crate::{Error, Result, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Train,
    Valid,
    Test,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Train, Self::Valid, Self::Test];

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Valid => "valid",
            Self::Test => "test",
        }
    }

    /// Each row's side, or nothing where the table has no `split`. A null row is on no side.
    pub fn read(table: &Table) -> Result<Option<Vec<Option<Self>>>> {
        if !table.has(SPLIT) {
            return Ok(None);
        }
        let parse = |(row, name): (usize, Option<&str>)| {
            let Some(name) = name else { return Ok(None) };
            Self::ALL.into_iter().find(|side| side.name() == name).map(Some).ok_or_else(|| {
                Error::data(format!("{}, row {}: split is \"{name}\"", table.name(), row + 1))
                    .hint("a split is train, valid or test; correct the column, or draw one with `quire-split --redraw`")
            })
        };
        table.strings(SPLIT)?.iter().flatten().enumerate().map(parse).collect::<Result<_>>().map(Some)
    }

    /// The rows that may be fitted on: those in `train`, or all where there is no split, less any that
    /// lack a label in a table that has labels.
    pub fn training_rows(table: &Table, labels: Option<&crate::Labels>) -> Result<Vec<usize>> {
        let sides = Self::read(table)?;
        let trains = |row: &usize| {
            sides.as_ref().is_none_or(|sides| sides[*row] == Some(Self::Train))
                && labels.is_none_or(|labels| labels.of(*row).is_some())
        };
        let rows: Vec<usize> = (0..table.rows()).filter(trains).collect();
        if rows.is_empty() {
            return Err(Error::data(format!("{} has no labelled training rows", table.name())).hint(
                format!("`quire-inspect {}` shows its {} and {SPLIT} columns", table.name(), columns::LABEL),
            ));
        }
        Ok(rows)
    }
}
