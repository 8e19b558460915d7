//! The sides of a split.

use crate::error::{Error, Result};
use crate::labels::Labels;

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

    /// Those of `rows` rows that may be fitted on: the ones in `train`, or all where there are no
    /// `sides`, less any that lack a label where there are `labels`. `name` is what an error
    /// calls the rows.
    pub fn training_rows(
        name: &str,
        rows: usize,
        sides: Option<&[Option<Self>]>,
        labels: Option<&Labels>,
    ) -> Result<Vec<usize>> {
        let trains = |&row: &usize| {
            sides.is_none_or(|sides| sides[row] == Some(Self::Train))
                && labels.is_none_or(|labels| labels.of(row).is_some())
        };
        let rows: Vec<usize> = (0..rows).filter(trains).collect();
        if rows.is_empty() {
            return Err(Error::data(format!("{name} has no labelled training rows"))
                .hint("check its label and split columns, which quire-inspect shows for a file"));
        }
        Ok(rows)
    }
}
