//! Accounts for every row that does not reach the output.

use indexmap::IndexMap;
use quire_core::wording::counted;
use quire_core::{Error, Result};
use quire_tables::{Job, Metadata, Output, TableWriter, columns};

use crate::Options;
use crate::rows::{SetAside, column};

const DEFAULT_SHARE: f64 = 0.05;
/// In a small file a few bad rows are a large share, and no sign that the whole was misread.
const DEFAULT_ROWS: usize = 5;

pub(crate) struct Ledger {
    rejects: Option<TableWriter>,
    max_share: Option<f64>,
    by_design: IndexMap<String, usize>,
    bad: usize,
    first_bad: Option<Error>,
}

impl Ledger {
    pub fn new(options: &Options, job: &Job) -> Result<Self> {
        let create =
            |path| TableWriter::create(path, &table(&[])?.schema(), Metadata::default(), job);
        let rejects = options.rejects.as_deref().map(create).transpose()?;
        Ok(Self {
            rejects,
            max_share: options.max_rejects,
            by_design: IndexMap::new(),
            bad: 0,
            first_bad: None,
        })
    }

    pub fn record(&mut self, rows: &[SetAside]) -> Result<()> {
        for row in rows {
            match row.error() {
                Some(error) if self.rejects.is_none() => {
                    return Err(error.hint("or set bad rows aside with --rejects rejects.csv"));
                }
                Some(error) => {
                    self.bad += 1;
                    self.first_bad.get_or_insert(error);
                }
                None => *self.by_design.entry(row.reason.clone()).or_default() += 1,
            }
        }
        match &mut self.rejects {
            Some(rejects) if !rows.is_empty() => rejects.write_batch(&table(rows)?),
            _ => Ok(()),
        }
    }

    pub fn set_aside(&self) -> usize {
        self.bad + self.by_design.values().sum::<usize>()
    }

    /// Reports the account of a source that gave `kept` rows, and returns the rejects file to
    /// commit.
    pub fn close(self, source: &str, kept: usize, job: &Job) -> Result<Option<Output>> {
        let read = kept + self.set_aside();
        let allowed = match self.max_share {
            Some(share) => (share * read as f64) as usize,
            None => DEFAULT_ROWS.max((DEFAULT_SHARE * read as f64) as usize),
        };
        if let Some(first) = self
            .first_bad
            .as_ref()
            .filter(|_| self.bad > allowed || kept == 0)
        {
            let mut error = Error::data(format!(
                "{source}: {} of {} are bad, which is too many",
                self.bad,
                counted(read, "row")
            ));
            error.hints.push(format!("the first is {}", first.message));
            error.hints.extend(first.hints.iter().cloned());
            return Err(error.hint("or allow a larger share with --max-rejects"));
        }
        let reasons = self
            .by_design
            .iter()
            .map(|(reason, &count)| format!("{}: {reason}", counted(count, "row")));
        if kept == 0 {
            let error = Error::data(format!("{source} holds no documents"));
            return Err(reasons
                .fold(error, |error, reason| {
                    error.hint(format!("set aside {reason}"))
                })
                .hint("check that it is the right file, and that it has rows below its header"));
        }
        job.notice(format!(
            "read {} from {source}: kept {kept}, set aside {}",
            counted(read, "row"),
            self.set_aside()
        ));
        reasons.for_each(|reason| job.notice(format!("  {reason}")));
        if let Some(first) = &self.first_bad {
            job.warn(format!(
                "set aside {}; the first is {}",
                counted(self.bad, "bad row"),
                first.message
            ));
        }
        self.rejects.map(TableWriter::finish).transpose()
    }
}

fn table(rows: &[SetAside]) -> Result<arrow_array::RecordBatch> {
    let place = ("place", column(rows, |row| Some(row.place.to_string())));
    let reason = ("reason", column(rows, |row| Some(&row.reason)));
    columns::batch(
        rows.len(),
        [
            place,
            reason,
            ("content", column(rows, |row| Some(&row.content))),
        ],
    )
}
