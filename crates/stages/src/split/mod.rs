//! `quire-split`.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use quire_core::wording::counted;
use quire_core::{Error, Result, Side, Step};
use quire_split::{Holdout, RowKeys};
use quire_tables::columns::{self, GROUP, SPLIT};
use quire_tables::{Destination, Job, Table};
use serde::Serialize;

mod keys;
mod notices;

#[derive(Clone, clap::Args, Serialize)]
struct Settings {
    #[command(flatten)]
    #[serde(flatten)]
    holdout: Holdout,
    /// Keep rows with the same value of COLUMN on one side; `--group label` holds out that share
    /// of the classes, whole
    #[arg(long, value_name = "COLUMN", conflicts_with = "by_time")]
    group: Option<String>,
    /// Test on the latest rows by COLUMN, which holds dates, times or numbers
    #[arg(long, value_name = "COLUMN")]
    by_time: Option<String>,
    /// How --by-time's column spells a date, such as %d/%m/%Y [default: detected]
    #[arg(long, value_name = "FORMAT", requires = "by_time")]
    time_format: Option<String>,
    /// Draw a new split even where the source gives one
    #[arg(long)]
    redraw: bool,
}

type Sides = Vec<Option<Side>>;

/// Adds `split`: train, valid or test. Stratified, with copies of a text and rows of one `group` on
/// one side.
///
/// Reads the table twice, and holds a few numbers for each row, not its text.
#[derive(clap::Parser)]
#[command(name = "quire-split")]
pub struct Args {
    /// A documents table, or - for standard input
    documents: PathBuf,
    #[command(flatten)]
    output: Destination,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args, job: &Job) -> Result<()> {
    let Args {
        documents,
        output,
        settings,
    } = &args;
    output.path()?;
    settings.holdout.check()?;
    let (shares @ [_, valid, test], seed) = (settings.holdout.shares(), settings.holdout.seed);
    let table = Table::open_documents(documents, job)?;
    if table
        .metadata
        .featurizer
        .as_ref()
        .is_some_and(|stamp| stamp.fitted_here)
    {
        return Err(Error::data(format!(
            "{} has features that were fitted on its rows, so its test rows would not be new",
            table.name()
        ))
        .hint(
            "split first, then featurize: quire-split docs.parquet -o split.parquet; \
             quire-featurize auto split.parquet -o features.parquet",
        ));
    }
    let labels = table.required_labels()?;
    let labelled = labels.known_rows();
    if labelled.is_empty() {
        return Err(
            Error::data(format!("{} has no labelled rows", table.name()))
                .hint("name the label column with `quire-ingest table FILE --label COLUMN`"),
        );
    }
    let (checked, copies) = rayon::join(
        || keys::refuse_repeated_ids(&table),
        || keys::copy_keys(&table),
    );
    let copies = checked.and(copies)?;

    let group_column = settings
        .group
        .as_deref()
        .map(|name| table.find_column(name, "--group"))
        .transpose()?;
    let groups = group_column
        .or(table.has(GROUP).then_some(GROUP))
        .map(|column| table.group_keys(column))
        .transpose()?;
    let rows = RowKeys {
        labels: &labels,
        copies: &copies,
        groups: groups.as_deref(),
    };

    // A split that this stage drew earlier is not the source's, and is drawn again.
    let must_draw = settings.redraw || group_column.is_some() || settings.by_time.is_some();
    let mut given = if must_draw { None } else { table.sides()? };
    if table.metadata.split_drawn
        && let Some(sides) = &given
    {
        if table
            .metadata
            .split_checksum
            .as_ref()
            .is_some_and(|drawn| *drawn != checksum(sides))
        {
            job.warn(
                "the split has been edited since it was drawn, so it is kept; --redraw draws a \
                 new one",
            );
        } else {
            given = None;
        }
    }
    let drawn = given.is_none();
    let mut sides = vec![None; labels.len()];
    let mut place = |rows: &[usize], parts: Vec<u8>| {
        rows.iter()
            .zip(parts)
            .for_each(|(&row, part)| sides[row] = Some(Side::ALL[part as usize]))
    };
    if let Some(given) = given {
        let kept = keep_given(&table, &given, &labelled, settings, job)?;
        place(&labelled, kept);
        let training: Vec<usize> = labelled
            .iter()
            .copied()
            .filter(|&row| given[row] == Some(Side::Train))
            .collect();
        if valid > 0.0 && !given.contains(&Some(Side::Valid)) {
            place(
                &training,
                rows.at_random(&training, &[1.0 - valid, valid], seed),
            );
        }
    } else if let Some(column) = &settings.by_time {
        let column = table.find_column(column, "--by-time")?;
        let times = keys::times(&table, column, settings.time_format.as_deref())?;
        let undated = labelled.iter().filter(|&&row| times[row].is_none()).count();
        if undated > 0 {
            job.warn(format!(
                "{} without a time in \"{column}\" went to train",
                counted(undated, "row")
            ));
        }
        place(
            &labelled,
            quire_split::latest_last(&times, &labelled, &shares),
        );
    } else if let Some(column) = group_column {
        place(
            &labelled,
            if Some(column) == table.label_column() {
                rows.by_class(&labelled, &shares, seed)
            } else {
                rows.by_group(&labelled, &shares, seed)
            },
        );
    } else {
        place(&labelled, rows.at_random(&labelled, &shares, seed));
    }
    if drawn && test > 0.0 && !sides.contains(&Some(Side::Test)) {
        job.warn(
            "no row could be held out: there are too few, or too many share a group, a text or a \
             time",
        );
    }
    notices::report(&sides, &labels, &copies, job);

    let holdout = Holdout {
        test: drawn.then_some(test),
        ..settings.holdout
    };
    let recorded =
        serde_json::json!({ "drawn": drawn, "flags": Settings { holdout, ..settings.clone() } });
    let mut metadata =
        table
            .metadata
            .followed_by(Step::new("split", &recorded, [table.fingerprint.clone()]));
    metadata.classes.clone_from(&labels.classes);
    metadata.split_drawn = drawn;
    metadata.split_checksum = drawn.then(|| checksum(&sides));
    metadata.group_column = group_column.map(String::from);
    let names = |rows: std::ops::Range<usize>| {
        Arc::new(
            sides[rows]
                .iter()
                .map(|side| side.map(Side::name))
                .collect::<StringArray>(),
        ) as ArrayRef
    };
    let schema = columns::with(
        &arrow_array::RecordBatch::new_empty(table.schema.clone()),
        [(SPLIT, names(0..0))],
    )?
    .schema();
    let mut writer = output.create(&schema, metadata, job)?;
    writer.write_with(&table, SPLIT, names)?;
    job.count_rows(table.rows(), writer.rows(), 0);
    writer.finish()?.commit()
}

fn checksum(sides: &Sides) -> String {
    let bytes = Vec::from_iter(
        sides
            .iter()
            .map(|side| side.map_or(u8::MAX, |side| side as u8)),
    );
    quire_core::Fingerprint::default().add(&bytes).hex()
}

fn keep_given(
    table: &Table,
    given: &Sides,
    labelled: &[usize],
    settings: &Settings,
    job: &Job,
) -> Result<Vec<u8>> {
    let message = "keeping the split that the source gives; --redraw draws a new one";
    if settings.holdout.test.is_some() {
        job.warn(format!("--test is not used: {message}"))
    } else {
        job.notice(message)
    }
    let side = |&row: &usize| {
        given[row].map(|side| side as u8).ok_or_else(|| {
            Error::data(format!(
                "{}, row {}: the row has a label and no split",
                table.name(),
                row + 1
            ))
            .hint("a split is train, valid or test; fill it in, or draw a new split with --redraw")
        })
    };
    labelled.iter().map(side).collect()
}
