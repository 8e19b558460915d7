//! `quire-evaluate`: scores predictions tables, as a terminal table, `metrics.json`, a report and
//! an audit.

mod audit_table;
mod read;
mod terminal;
mod truth;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use quire_core::{Error, Result, Step};
use quire_evaluate::{Comparison, Evaluation, Finding, Group, Scoring};
use quire_tables::columns::{self, PREDICTED, PROBABILITIES, TEXT};
use quire_tables::{Content, Format, Job, Output, Table, commit_all, files};

use self::read::Texts;
use crate::{frames, saved};

/// Scores predictions on each split, with intervals and a trivial baseline.
///
/// Holds a few numbers for each row, not its probabilities. With --report or --audit it also holds
/// the texts.
#[derive(clap::Parser)]
#[command(name = "quire-evaluate")]
pub struct Args {
    /// One or more predictions tables, or CSV or JSON Lines with predicted and the true labels
    #[arg(required = true)]
    predictions: Vec<PathBuf>,
    /// Where to write the scores as JSON, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Where to write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The model behind one of the tables, for its curves, telling words and word vectors; may be
    /// repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// What `quire-train --out-of-fold` wrote, from which to find likely wrong labels
    #[arg(long, value_name = "FILE")]
    out_of_fold: Option<PathBuf>,
    /// Where to write the audit as a table: wrong and conflicting labels, near copies, giveaway
    /// words
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Also score each value of COLUMN, or ranges of its numbers or dates; may be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    #[command(flatten)]
    truth: truth::Settings,
    #[command(flatten)]
    scoring: Scoring,
    #[arg(from_global)]
    quiet: bool,
}

pub fn run(args: Args, job: &Job) -> Result<()> {
    let reads_texts = args.report.is_some() || args.audit.is_some();
    if args.out_of_fold.is_some() && !reads_texts {
        return Err(Error::usage("--out-of-fold serves only the audit")
            .hint("add --audit FILE or --report FILE"));
    }
    let tables = args
        .predictions
        .iter()
        .map(|path| open(path, &args.truth, job))
        .collect::<Result<Vec<_>>>()?;
    for name in &args.by {
        let found = tables.iter().map(|table| table.find_column(name, "--by"));
        found.reduce(|first, other| other.or(first)).transpose()?;
    }
    let score = |(table, name): (&Table, String)| score(table, &name, &args, job);
    let mut evaluations = tables
        .iter()
        .zip(names(&args.predictions))
        .map(score)
        .collect::<Result<Vec<_>>>()?;
    for path in &args.model {
        let (model, fingerprint) = saved::model(path, job)?;
        let made = evaluations
            .iter_mut()
            .zip(&tables)
            .find(|(evaluation, table)| {
                evaluation.model.is_none() && table.metadata.step.inputs.contains(&fingerprint)
            });
        let stranger = || {
            Error::data(format!("{} made none of these predictions", path.display()))
                .hint("give the model that quire-predict was given")
        };
        made.ok_or_else(stranger)?.0.model = Some(Arc::new(model));
    }
    let groups = quire_evaluate::rank(&mut evaluations);
    let mut outputs = if reads_texts {
        study(&tables, &evaluations, &groups, &args, job)?
    } else {
        Vec::new()
    };
    if let Some(path) = &args.output {
        let json = match evaluations.as_slice() {
            [only] => serde_json::to_string_pretty(&only.splits),
            several => serde_json::to_string_pretty(
                &several
                    .iter()
                    .map(|each| (&each.name, &each.splits))
                    .collect::<IndexMap<_, _>>(),
            ),
        };
        outputs.push(stage(path, &(json.map_err(Error::internal)? + "\n"), job)?);
    }
    commit_all(outputs)?;
    let mut written = args.output.iter().chain(&args.report).chain(&args.audit);
    match written.clone().next() {
        Some(_) if args.quiet => Ok(()),
        Some(_) if written.any(|path| files::is_pipe(path)) => {
            job.notice(terminal::tables(&evaluations));
            Ok(())
        }
        _ => crate::terminal::print(&terminal::tables(&evaluations)),
    }
}

fn open(path: &Path, settings: &truth::Settings, job: &Job) -> Result<Table> {
    let table = if Format::of(path).is_typed() {
        Table::open(path, job)?
    } else {
        settings.read_flat(path, job)?
    };
    table.refuse_mixed_parts()?;
    table.require(PREDICTED, "give a table that quire-predict wrote")?;
    Ok(table)
}

fn stage(path: &Path, content: &str, job: &Job) -> Result<Output> {
    let mut output = Output::create(path, job)?;
    output.put(content.as_bytes())?;
    Ok(output)
}

fn score(table: &Table, name: &str, args: &Args, job: &Job) -> Result<Evaluation> {
    let mut predictions = read::predictions(table, &args.truth.labels(table, job)?, job)?;
    let is_compared = args.predictions.len() > 1;
    // Lengths cost a pass over the texts, and a terminal shows them only for pairs.
    if is_compared || args.output.is_some() || args.report.is_some() || predictions.pairs.is_some()
    {
        predictions.lengths = read::lengths(table)?;
    }
    if is_compared {
        predictions.id_keys = read::id_keys(table)?;
    }
    for column in args
        .by
        .iter()
        .filter_map(|name| table.find_column(name, "--by").ok())
    {
        predictions
            .slicings
            .push((column.to_owned(), groups(table, column)?));
    }
    let evaluation = args.scoring.score_predictions(name, predictions, job)?;
    let labelled = evaluation.splits.values().map(|split| split.rows).sum();
    job.count_rows(table.rows(), labelled, table.rows() - labelled);
    let own = Step::new("evaluate", &(), [table.fingerprint.clone()]);
    Ok(Evaluation {
        history: table.metadata.steps().cloned().chain([own]).collect(),
        ..evaluation
    })
}

fn groups(table: &Table, column: &str) -> Result<Vec<Group>> {
    let chunks = table.scan(&[column], |batch| {
        columns::spelled(columns::get(&batch, column)?, |value| {
            value.trim().to_owned()
        })
    })?;
    let values = Vec::from_iter(chunks.iter().flatten());
    let groups = frames::groups(values.iter().map(|value| value.as_str()))?;
    Ok(groups.map(|rows| (values[rows[0]].clone(), rows)).collect())
}

/// Reads the texts, and writes the audit and the report.
fn study(
    tables: &[Table],
    evaluations: &[Evaluation],
    groups: &[Vec<usize>],
    args: &Args,
    job: &Job,
) -> Result<Vec<Output>> {
    let texts = groups
        .iter()
        .map(|group| Texts::read(&tables[group[0]]))
        .collect::<Result<Vec<_>>>()?;
    let mut comparisons = Vec::new();
    for (group, texts) in groups.iter().zip(&texts) {
        comparisons.push(Comparison::new(
            group.iter().map(|&index| &evaluations[index]).collect(),
            texts.documents(),
            job,
        )?);
    }
    let mut outputs = Vec::new();
    if args.out_of_fold.is_some() || args.audit.is_some() {
        let mut audited = comparisons.iter_mut().zip(groups);
        let first = audited
            .find_map(|(comparison, group)| Some((comparison.audit.as_mut()?, &tables[group[0]])));
        let (audit, table) = first.ok_or_else(nothing_to_audit)?;
        audit.wrong_labels = args
            .out_of_fold
            .as_deref()
            .map(|path| wrong_labels(&open(path, &args.truth, job)?, tables, job))
            .transpose()?;
        let metadata = table.metadata.giving(
            Step::new("evaluate --audit", &(), [table.fingerprint.clone()]),
            Content::Audit,
        );
        outputs.extend(
            args.audit
                .as_deref()
                .map(|path| audit_table::write(audit, path, metadata, job))
                .transpose()?,
        );
    }
    if let Some(path) = &args.report {
        outputs.push(stage(path, &quire_report::page(&comparisons, job)?, job)?);
    }
    Ok(outputs)
}

fn nothing_to_audit() -> Error {
    Error::usage("the audit needs a classifier's predictions with their text")
        .hint("leave out --audit and --out-of-fold")
}

fn wrong_labels(table: &Table, scored: &[Table], job: &Job) -> Result<Vec<Finding>> {
    if !matches!(
        table.metadata.content,
        Content::OutOfFold | Content::Unknown
    ) || read::holds_pairs(table)
    {
        return Err(Error::data(format!(
            "{} does not hold out-of-fold predictions",
            table.name()
        ))
        .hint(
            "a model believes the labels that it was fitted on; give the table that `quire-train \
             --out-of-fold FILE` wrote",
        ));
    }
    let origin = |table: &Table| {
        table
            .metadata
            .steps()
            .next()
            .map(|step| step.inputs.clone())
    };
    let differs = |other: &Table| {
        origin(other)
            .zip(origin(table))
            .is_some_and(|(a, b)| a != b)
    };
    if scored.iter().all(differs) {
        return Err(Error::data(format!(
            "{} is from other documents than these models were trained on",
            table.name()
        ))
        .hint("give the table that `quire-train --out-of-fold FILE` wrote for one of them"));
    }
    for column in [TEXT, PROBABILITIES] {
        table.require(
            column,
            "give the table that `quire-train --out-of-fold FILE` wrote",
        )?;
    }
    let predictions = read::predictions(table, &read::own_truth(table)?, job)?;
    Ok(quire_evaluate::wrong_labels(
        &predictions,
        &Texts::read(table)?.documents(),
    ))
}

/// `auto` for `out/auto.predictions.parquet`, unless that would give two inputs one name.
fn names(inputs: &[PathBuf]) -> Vec<String> {
    let short = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        stem.strip_suffix(".predictions")
            .unwrap_or(&stem)
            .to_owned()
    };
    let is_shared = |path: &PathBuf| {
        inputs
            .iter()
            .filter(|other| short(other) == short(path))
            .count()
            > 1
    };
    inputs
        .iter()
        .map(|path| {
            if is_shared(path) {
                path.display().to_string()
            } else {
                short(path)
            }
        })
        .collect()
}
