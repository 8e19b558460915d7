//! Scores predictions tables: a terminal table, `metrics.json`, a report and an audit.

mod audit;
mod comparison;
mod contest;
mod documents;
mod markers;
mod pairs;
mod predictions;
mod report;
mod slices;
mod summary;
mod terminal;
mod truth;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use models::Model;
use tables::files::{self, Output};
use tables::saved::Saved;
use tables::{Error, Metadata, Result, Step, console};

use contest::Contest;
use predictions::Predictions;
use summary::Summary;

#[derive(clap::Args)]
pub struct Settings {
    /// Where to write the scores as JSON, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Where to write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The model behind one of the tables, for its curves, telling words and word vectors; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// What `quire-train --out-of-fold` wrote, from which to find likely wrong labels
    #[arg(long, value_name = "FILE")]
    out_of_fold: Option<PathBuf>,
    /// Where to write the audit as a table: wrong and conflicting labels, near copies, giveaway words
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Also score each value of COLUMN, or ranges of its numbers or dates; may be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    #[command(flatten)]
    truth: truth::Settings,
    /// Score a test set even though the model was fitted on most of its texts
    #[arg(long)]
    allow_seen: bool,
    /// The seed of the bootstrap intervals
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// One predictions table, scored on each of its splits.
struct Scored {
    name: String,
    predictions: Predictions,
    model: Option<Model>,
    splits: IndexMap<&'static str, Summary>,
}

impl Scored {
    /// The split that says most about new data.
    fn headline(&self) -> (&'static str, &Summary) {
        let (split, summary) = self.splits.last().expect("a table with nothing to score is refused");
        (split, summary)
    }

    fn headline_mut(&mut self) -> &mut Summary {
        self.splits.last_mut().expect("a table with nothing to score is refused").1
    }

    fn lead(&self) -> Lead {
        let (summary, several) = (self.headline().1, self.predictions.truth.several);
        let (measure, score) = summary.scores.shown(several)[0];
        Lead {
            measure,
            score,
            interval: summary.intervals.shown(several)[0].1,
            baseline: summary.baseline.scores.shown(several)[0].1,
        }
    }

    fn unit(&self) -> &'static str {
        if self.predictions.pairs.is_some() { "pair" } else { "row" }
    }
}

/// The one score that a table is judged by.
struct Lead {
    measure: &'static str,
    score: f64,
    interval: metrics::Interval,
    baseline: f64,
}

pub fn write(inputs: &[PathBuf], settings: &Settings) -> Result<()> {
    let score = |(path, name): (&PathBuf, String)| {
        let predictions = Predictions::load(path, &settings.truth)?;
        Ok(Scored { name, splits: summary::by_split(&predictions, settings)?, predictions, model: None })
    };
    let mut scored = inputs.iter().zip(names(inputs)).map(score).collect::<Result<Vec<_>>>()?;

    for name in &settings.by {
        let found = scored.iter().map(|each| split::find_column(&each.predictions.table, name, "--by"));
        found.reduce(|first, other| other.or(first)).transpose()?;
    }
    for each in &scored {
        let (read, labelled) =
            (each.predictions.table.rows(), each.splits.values().map(|split| split.rows).sum());
        tables::summary::rows(read, labelled, read - labelled);
    }

    for path in &settings.model {
        let (model, fingerprint) = Model::load(path)?;
        let made = scored.iter_mut().find(|each| {
            each.model.is_none() && each.predictions.table.metadata.step.inputs.contains(&fingerprint)
        });
        let stranger = || {
            Error::data(format!("{} made none of these predictions", path.display()))
                .hint("give the model that quire-predict was given")
        };
        made.ok_or_else(stranger)?.model = Some(model);
    }

    let groups = comparison::rank(&mut scored)?;
    let contests = study(&scored, &groups, settings)?;
    let mut outputs =
        Vec::from_iter(settings.audit.as_deref().map(|path| write_audit(&contests, path)).transpose()?);
    let mut stage = |path: &Path, content: String| {
        let mut output = Output::create(path)?;
        output.put(content.as_bytes())?;
        outputs.push(output);
        Ok::<_, Error>(())
    };
    if let Some(path) = &settings.report {
        stage(path, report::page(&contests))?;
    }
    if let Some(path) = &settings.output {
        let json = match scored.as_slice() {
            [only] => serde_json::to_string_pretty(&only.splits),
            several => serde_json::to_string_pretty(
                &several.iter().map(|each| (&each.name, &each.splits)).collect::<IndexMap<_, _>>(),
            ),
        };
        stage(path, json.map_err(Error::internal)? + "\n")?;
    }
    files::commit_all(outputs)?;

    let mut written = settings.output.iter().chain(&settings.report).chain(&settings.audit);
    match written.clone().next() {
        Some(_) if console::is_quiet() => Ok(()),
        Some(_) if written.any(|path| files::is_pipe(path)) => {
            console::notice(terminal::tables(&scored));
            Ok(())
        }
        _ => console::print(&terminal::tables(&scored)),
    }
}

/// Reads the texts, if the report or the audit is asked for.
fn study<'a>(scored: &'a [Scored], groups: &[Vec<usize>], settings: &Settings) -> Result<Vec<Contest<'a>>> {
    if settings.report.is_none() && settings.audit.is_none() {
        let unused =
            Error::usage("--out-of-fold serves only the audit").hint("add --audit FILE or --report FILE");
        return if settings.out_of_fold.is_some() { Err(unused) } else { Ok(Vec::new()) };
    }
    let contest = |group: &Vec<usize>| Contest::new(group.iter().map(|&index| &scored[index]).collect());
    let mut contests = groups.iter().map(contest).collect::<Result<Vec<_>>>()?;
    if let Some(path) = &settings.out_of_fold {
        let audit =
            contests.iter_mut().find_map(|contest| contest.audit.as_mut()).ok_or_else(nothing_to_audit)?;
        audit.wrong_labels = Some(audit::wrong_labels(path, scored)?);
    }
    Ok(contests)
}

fn nothing_to_audit() -> Error {
    Error::usage("the audit needs a classifier's predictions with their text")
        .hint("leave out --audit and --out-of-fold")
}

fn write_audit(contests: &[Contest], path: &Path) -> Result<Output> {
    let audited = contests
        .iter()
        .find_map(|contest| Some((contest.audit.as_ref()?, &contest.best().predictions.table)));
    let (audit, table) = audited.ok_or_else(nothing_to_audit)?;
    let step = Step::new("evaluate --audit", &(), [table.fingerprint.clone()]);
    audit.write(
        path,
        Metadata { step, history: table.metadata.steps().cloned().collect(), ..Metadata::default() },
    )
}

/// `auto` for `out/auto.predictions.parquet`, unless that would give two inputs one name.
fn names(inputs: &[PathBuf]) -> Vec<String> {
    let short = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        stem.strip_suffix(".predictions").unwrap_or(&stem).to_owned()
    };
    let is_shared = |path: &PathBuf| inputs.iter().filter(|other| short(other) == short(path)).count() > 1;
    inputs.iter().map(|path| if is_shared(path) { path.display().to_string() } else { short(path) }).collect()
}
