//! The true labels: the predictions table's own, or another file's, joined by id.

use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use quire_core::wording::counted;
use quire_core::{Error, Labels, Result};
use quire_ingest::table::{ColumnFlags, Input, LayoutFlags, Mapping, TableFile, Wanted};
use quire_tables::columns::{self, ID, PREDICTED, SCORE};
use quire_tables::{Format, Job, Table, labels_of};

use super::read;
use crate::frames;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Settings {
    /// Take the true labels from this table, of any kind that ingest reads, joined by id
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// The label column of --truth, or of CSV or JSON Lines [default: the one that training read,
    /// or label; for pairs, same]
    #[arg(long, value_name = "COLUMN")]
    label: Vec<String>,
    /// What separates several labels in one cell of those files [default: as in training]
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label_separator: Option<String>,
    /// The names of the positions, where those labels are vectors of zeros and ones [default: as
    /// in training]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    classes: Vec<String>,
    /// The id column of --truth [default: the one that training read, or id]
    #[arg(long, value_name = "COLUMN", requires = "truth")]
    id: Option<String>,
    #[command(flatten)]
    layout: LayoutFlags,
}

impl Settings {
    fn flags(&self) -> ColumnFlags {
        ColumnFlags {
            label: self.label.clone(),
            classes: self.classes.clone(),
            label_separator: self.label_separator.clone(),
            id: self.id.clone(),
            ..ColumnFlags::default()
        }
    }

    /// Answers that were written as CSV or JSON Lines, as a predictions table.
    pub fn read_flat(&self, path: &Path, job: &Job) -> Result<Table> {
        let answers = ColumnFlags {
            label: vec![PREDICTED.into()],
            classes: Vec::new(),
            ..self.flags()
        };
        let wanted = Wanted::labelled(&answers, &Default::default(), &self.layout);
        let file = TableFile::open(Input::rereadable(path, job)?, &wanted)?;
        if !file.has(PREDICTED) || file.has(SCORE) && file.has(columns::SIDES[0]) {
            return Err(Error::data(format!(
                "{} has no column \"{PREDICTED}\" with labels",
                file.name()
            ))
            .hint("give a table that quire-predict wrote; for pairs, as Parquet"));
        }
        let truth = Mapping::without_text(
            &file,
            &if self.truth.is_some() {
                ColumnFlags::default()
            } else {
                self.flags()
            },
        )?;
        // Without a separator of the user's, predict joins several labels with a bar.
        let label_separator = self
            .label_separator
            .clone()
            .or(truth.gives_lists().then(|| "|".into()));
        let answers = Mapping::without_text(
            &file,
            &ColumnFlags {
                label_separator,
                id: None,
                ..answers
            },
        )?;
        let is_csv = !file.is_json();
        let reshape = move |batch: RecordBatch| {
            let predicted =
                answers
                    .ours(&batch)?
                    .pop()
                    .map(|(_, column)| match column.as_list_opt::<i32>() {
                        // In CSV, no label looks like no answer. Leaving such rows out would
                        // flatter the model.
                        Some(lists) if is_csv => (
                            PREDICTED,
                            columns::list(
                                lists.offsets().clone(),
                                lists.values().as_string::<i32>().clone(),
                            ),
                        ),
                        _ => (PREDICTED, column),
                    });
            let ours = Vec::from_iter(truth.ours(&batch)?.into_iter().chain(predicted));
            // A table has `label` or `labels`, and never both.
            let names = columns::names(batch.schema_ref());
            let kept =
                Vec::from_iter((0..names.len()).filter(|&index| !truth.is(index, columns::LABEL)));
            columns::with(&batch.project(&kept)?, ours)
        };
        job.warn(format!(
            "{} does not say which rows the model was trained on, so any such rows are scored \
             too; a .parquet from quire-predict does",
            file.name()
        ));
        let schema = reshape(RecordBatch::new_empty(file.schema.clone()))?.schema();
        let batches = Box::new(file.rows()?.map(move |rows| reshape(rows?.all_good()?)));
        let table = Table::of_batches(path, &schema, Default::default(), batches, job)?;
        if self.truth.is_none() {
            let (truth, answers) = (
                read::own_truth(&table)?.classes,
                table.labels_in(PREDICTED)?.classes,
            );
            if truth.len().min(answers.len()) > 1
                && !answers
                    .iter()
                    .any(|class| truth.binary_search(class).is_ok())
            {
                return Err(Error::data(format!(
                    "{}: no answer is among the true labels, {}",
                    file.name(),
                    quire_core::wording::listed(truth)
                ))
                .hint(
                    "if those are numbers that stand for names, have quire-predict write .parquet",
                ));
            }
        }
        job.note_input(path.display(), &file.fingerprint()?);
        Ok(table)
    }

    /// One entry for each row of `predictions`.
    pub fn labels(&self, predictions: &Table, job: &Job) -> Result<Labels> {
        let Some(path) = &self.truth else {
            if Format::of(predictions.origin()).is_typed() && !self.label.is_empty() {
                return Err(
                    Error::usage("a predictions table's own labels need no --label")
                        .hint("give another file's with --truth FILE"),
                );
            }
            return read::own_truth(predictions);
        };
        let is_pairs = read::holds_pairs(predictions);
        let trained = predictions.metadata.source.clone().unwrap_or_default();
        let mut flags = self.flags();
        if is_pairs && flags.label.is_empty() {
            flags.label.push(columns::SAME.into());
        }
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
