//! The true labels: the predictions table's own, or another file's, joined by id.

use std::path::PathBuf;

use quire_core::wording::counted;
use quire_core::{Error, Labels, Result};
use quire_ingest::table::{ColumnFlags, Input, LayoutFlags, Mapping, TableFile, Wanted};
use quire_tables::columns::{self, ID};
use quire_tables::{Job, Table, labels_of};

use super::read;
use crate::frames;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Settings {
    /// Take the true labels from this table, of any kind that ingest reads, joined by id
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// The label column of --truth [default: the one that training read, or label; for pairs,
    /// same]
    #[arg(long, value_name = "COLUMN", requires = "truth")]
    label: Option<String>,
    /// The id column of --truth [default: the one that training read, or id]
    #[arg(long, value_name = "COLUMN", requires = "truth")]
    id: Option<String>,
    #[command(flatten)]
    layout: LayoutFlags,
}

impl Settings {
    /// One entry for each row of `predictions`.
    pub fn labels(&self, predictions: &Table, job: &Job) -> Result<Labels> {
        let Some(path) = &self.truth else {
            return read::own_truth(predictions);
        };
        let is_pairs = read::holds_pairs(predictions);
        let trained = predictions.metadata.source.clone().unwrap_or_default();
        let label = self
            .label
            .clone()
            .or(is_pairs.then(|| columns::SAME.into()));
        let mut flags = ColumnFlags {
            label,
            id: self.id.clone(),
            ..ColumnFlags::default()
        };
        let file = TableFile::open(
            Input::rereadable(path, job)?,
            &Wanted::labelled(&flags, &trained, &self.layout),
        )?;
        flags.fall_back_on(&trained, &file);
        let mapping = Mapping::without_text(&file, &flags)?;
        for (name, has_ids) in [
            (
                predictions.name().to_string(),
                predictions.has(ID) && !predictions.metadata.numbered_rows,
            ),
            (
                file.name().to_string(),
                mapping.has_id() && !file.metadata.numbered_rows,
            ),
        ] {
            if !has_ids {
                return Err(Error::data(format!(
                    "{name} has no ids of its own, and row numbers are no key for joining two \
                     files"
                ))
                .hint(
                    "give both files an id column, and name it with --id where it is called \
                     something else",
                ));
            }
        }

        let (mut ids, mut labels) = (Vec::new(), Vec::new());
        for rows in file.rows()? {
            let ours = mapping.ours(&rows?.all_good()?)?;
            let find = |names: &[&str]| {
                ours.iter()
                    .find(|(name, _)| names.contains(name))
                    .map(|(_, column)| column.clone())
            };
            ids.extend(find(&[ID]).as_ref().map(columns::to_strings).transpose()?);
            labels.push(
                find(&[columns::LABEL, columns::LABELS])
                    .ok_or_else(|| file.missing("label", "label"))?,
            );
        }
        let matches = frames::join(&predictions.strings(ID)?, &ids)?.map_err(|repeated| {
            Error::data(format!(
                "{}: the id \"{repeated}\" is repeated",
                file.name()
            ))
            .hint("give each row its own id")
        })?;
        match matches.iter().filter(|row| row.is_none()).count() {
            0 => {}
            all if all == matches.len() => {
                return Err(Error::data(format!(
                    "no id of {} is in {}",
                    predictions.name(),
                    file.name()
                ))
                .hint("check that both have the same id column"));
            }
            some => job.warn(format!(
                "{} of {} are not in {}, and are not scored",
                counted(some, "id"),
                predictions.name(),
                file.name()
            )),
        }
        let labels = labels_of(&labels)?;
        Ok(labels.renumbered(
            labels.classes.clone(),
            matches.into_iter().map(|row| row.unwrap_or(usize::MAX)),
        ))
    }
}
