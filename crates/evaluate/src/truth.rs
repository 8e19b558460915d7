//! The true labels: the predictions table's own, or another file's, joined by id.

use std::path::PathBuf;

use ingest::table::{ColumnFlags, Input, LayoutFlags, Mapping, TableFile, Wanted};
use polars::prelude::{Column, DataFrame, DataFrameJoinOps, IdxSize, JoinArgs, JoinType, PolarsResult};
use tables::columns::{self, ID};
use tables::console::{self, counted};
use tables::{Error, Labels, Result, Table};

#[derive(Default, clap::Args)]
#[group(skip)]
pub(crate) struct Settings {
    /// Take the true labels from this table, of any kind that ingest reads, joined by id
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// The label column of --truth [default: the one that training read, or label; for pairs, same]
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
    pub fn labels(&self, predictions: &Table) -> Result<Labels> {
        let is_pairs = crate::pairs::Pairs::holds(predictions);
        let Some(path) = &self.truth else {
            let column =
                if is_pairs { columns::SAME } else { Labels::column(predictions).unwrap_or(columns::LABEL) };
            predictions.require(column, "give the true labels with --truth FILE")?;
            return Labels::read_column(predictions, column);
        };
        let trained = predictions.metadata.source.clone().unwrap_or_default();
        let label = self.label.clone().or(is_pairs.then(|| columns::SAME.into()));
        let mut flags = ColumnFlags { label, id: self.id.clone(), ..ColumnFlags::default() };
        let file =
            TableFile::open(Input::rereadable(path)?, &Wanted::labelled(&flags, &trained, &self.layout))?;
        flags.fall_back_on(&trained, &file);
        let mapping = Mapping::without_text(&file, &flags)?;
        for (name, has_ids) in [
            (predictions.name().to_string(), predictions.has(ID) && !predictions.metadata.numbered_rows),
            (file.name().to_string(), mapping.has_id() && !file.metadata.numbered_rows),
        ] {
            if !has_ids {
                return Err(Error::data(format!(
                    "{name} has no ids of its own, and row numbers are no key for joining two files"
                ))
                .hint(
                    "give both files an id column, and name it with --id where it is called something else",
                ));
            }
        }

        let (mut ids, mut labels) = (Vec::new(), Vec::new());
        for rows in file.rows()? {
            let ours = mapping.ours(&rows?.all_good()?)?;
            let find = |names: &[&str]| {
                ours.iter().find(|(name, _)| names.contains(name)).map(|(_, column)| column.clone())
            };
            ids.extend(find(&[ID]).as_ref().map(columns::to_strings).transpose()?);
            labels.push(
                find(&[columns::LABEL, columns::LABELS]).ok_or_else(|| file.missing("label", "label"))?,
            );
        }
        let ids: Vec<Option<&str>> = ids.iter().flatten().collect();
        let mut distinct = foldhash::HashSet::default();
        if let Some(repeated) = ids.iter().flatten().find(|id| !distinct.insert(**id)) {
            return Err(Error::data(format!("{}: the id \"{repeated}\" is repeated", file.name()))
                .hint("give each row its own id"));
        }
        let predicted_ids = predictions.strings(ID)?;
        let matches = join(predicted_ids.iter().flatten().map(|id| id.map(str::trim)).collect(), ids)
            .map_err(Error::internal)?;
        match matches.iter().filter(|&&row| row == usize::MAX).count() {
            0 => {}
            all if all == matches.len() => {
                return Err(Error::data(format!("no id of {} is in {}", predictions.name(), file.name()))
                    .hint("check that both have the same id column"));
            }
            some => console::warn(format!(
                "{} of {} are not in {}, and are not scored",
                counted(some, "id"),
                predictions.name(),
                file.name()
            )),
        }
        let labels = Labels::from_chunks(&labels)?;
        Ok(labels.renumbered(labels.classes.clone(), matches.into_iter()))
    }
}

/// For each of `left`, its place in `right`, or `usize::MAX`.
fn join(left: Vec<Option<&str>>, right: Vec<Option<&str>>) -> PolarsResult<Vec<usize>> {
    let frame = |ids: Vec<Option<&str>>, rows: &str| {
        let numbers: Vec<IdxSize> = (0..ids.len() as IdxSize).collect();
        DataFrame::new(ids.len(), vec![Column::new(ID.into(), ids), Column::new(rows.into(), numbers)])
    };
    let mut places = vec![usize::MAX; left.len()];
    let joined = frame(left, "left")?.join(
        &frame(right, "right")?,
        [ID],
        [ID],
        JoinArgs::new(JoinType::Inner),
        None,
    )?;
    for (left, right) in
        joined.column("left")?.idx()?.iter().flatten().zip(joined.column("right")?.idx()?.iter().flatten())
    {
        places[left as usize] = right as usize;
    }
    Ok(places)
}
