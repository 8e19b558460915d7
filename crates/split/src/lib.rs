//! Splits, folds and pairs that keep copies and groups together.

mod draw;
mod keys;
pub mod pair;
mod pairing;
mod stratify;
mod time;

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use serde::Serialize;
use tables::columns::{self, GROUP, SPLIT};
use tables::console::{self, counted};
use tables::{Destination, Error, Labels, Result, Side, Step, Table, flags};

pub use draw::{Rows, folds};
pub use keys::{copy_keys, find_column, group_keys};
pub use pairing::Pair;

const DEFAULT_TEST_SHARE: f64 = 0.2;

#[derive(Clone, clap::Args, Serialize)]
pub struct Settings {
    /// The share of labelled rows to hold out for testing [default: 0.2]
    #[arg(long, value_name = "SHARE", value_parser = flags::share_below_one)]
    test: Option<f64>,
    /// The share to hold out for validation
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = flags::share_below_one)]
    valid: f64,
    /// Keep rows with the same value of COLUMN on one side; `--group label` holds out that share of the classes, whole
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
    /// The same seed draws the same split
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

type Sides = Vec<Option<Side>>;

pub fn write(documents: &Path, settings: &Settings, output: &Destination) -> Result<()> {
    output.path()?;
    let test = settings.test.unwrap_or(DEFAULT_TEST_SHARE);
    if test + settings.valid >= 1.0 {
        return Err(
            Error::usage("--test and --valid leave no rows to train on").hint("make their sum less than 1")
        );
    }
    let table = Table::open_documents(documents)?;
    if table.metadata.featurizer.as_ref().is_some_and(|stamp| stamp.fitted_here) {
        return Err(Error::data(format!("{} has features that were fitted on its rows, so its test rows would not be new", table.name()))
            .hint("split first, then featurize: quire-split docs.parquet -o split.parquet; quire-featurize auto split.parquet -o features.parquet"));
    }
    let labels = Labels::require(&table)?;
    let labelled: Vec<usize> = (0..labels.len()).filter(|&row| labels.of(row).is_some()).collect();
    if labelled.is_empty() {
        return Err(Error::data(format!("{} has no labelled rows", table.name()))
            .hint("name the label column with `quire-ingest table FILE --label COLUMN`"));
    }
    let (checked, copies) = rayon::join(|| keys::refuse_repeated_ids(&table), || copy_keys(&table));
    let copies = checked.and(copies)?;

    let group_column =
        settings.group.as_deref().map(|name| find_column(&table, name, "--group")).transpose()?;
    let groups = group_column
        .or(table.has(GROUP).then_some(GROUP))
        .map(|column| group_keys(&table, column))
        .transpose()?;
    let rows = Rows { labels: &labels, copies: &copies, groups: groups.as_deref() };
    let shares = [1.0 - test - settings.valid, settings.valid, test];
    let given = if settings.redraw || group_column.is_some() || settings.by_time.is_some() {
        None
    } else {
        given_sides(&table)?
    };
    let drawn = given.is_none();
    let mut sides = vec![None; labels.len()];
    let mut place = |rows: &[usize], parts: Vec<u8>| {
        rows.iter().zip(parts).for_each(|(&row, part)| sides[row] = Some(Side::ALL[part as usize]))
    };
    if let Some(given) = given {
        let kept = keep_given(&table, &given, &labelled, settings)?;
        place(&labelled, kept);
        let training: Vec<usize> =
            labelled.iter().copied().filter(|&row| given[row] == Some(Side::Train)).collect();
        if settings.valid > 0.0 && !given.contains(&Some(Side::Valid)) {
            place(
                &training,
                rows.at_random(&training, &[1.0 - settings.valid, settings.valid], settings.seed),
            );
        }
    } else if let Some(column) = &settings.by_time {
        let column = find_column(&table, column, "--by-time")?;
        place(
            &labelled,
            time::latest_last(&table, column, settings.time_format.as_deref(), &labelled, &shares)?,
        );
    } else if let Some(column) = group_column {
        place(
            &labelled,
            if Some(column) == Labels::column(&table) {
                rows.by_class(&labelled, &shares, settings.seed)
            } else {
                rows.by_group(&labelled, &shares, settings.seed)
            },
        );
    } else {
        place(&labelled, rows.at_random(&labelled, &shares, settings.seed));
    }
    if drawn && test > 0.0 && !sides.contains(&Some(Side::Test)) {
        console::warn(
            "no row could be held out: there are too few, or too many share a group, a text or a time",
        );
    }
    report(&sides, &labels, &copies);

    let recorded = serde_json::json!({ "drawn": drawn, "flags": Settings { test: drawn.then_some(test), ..settings.clone() } });
    let mut metadata = table.metadata.followed_by(Step::new("split", &recorded, [table.fingerprint.clone()]));
    metadata.classes.clone_from(&labels.classes);
    metadata.group_column = group_column.map(String::from);
    let names = |rows: std::ops::Range<usize>| {
        Arc::new(sides[rows].iter().map(|side| side.map(Side::name)).collect::<StringArray>()) as ArrayRef
    };
    let schema =
        columns::with(&arrow_array::RecordBatch::new_empty(table.schema.clone()), [(SPLIT, names(0..0))])?
            .schema();
    let mut writer = output.create(&schema, metadata)?;
    writer.write_with(&table, SPLIT, names)?;
    tables::summary::rows(table.rows(), writer.rows(), 0);
    writer.finish()?.commit()
}

/// The source's own split. One that this stage drew earlier is not the source's, and is drawn again.
fn given_sides(table: &Table) -> Result<Option<Sides>> {
    let drawn_here =
        table.metadata.steps().any(|step| step.stage == "split" && step.settings["drawn"] == true);
    if drawn_here { Ok(None) } else { Side::read(table) }
}

fn keep_given(table: &Table, given: &Sides, labelled: &[usize], settings: &Settings) -> Result<Vec<u8>> {
    let message = "keeping the split that the source gives; --redraw draws a new one";
    if settings.test.is_some() {
        console::warn(format!("--test is not used: {message}"))
    } else {
        console::notice(message)
    }
    let side = |&row: &usize| {
        given[row].map(|side| side as u8).ok_or_else(|| {
            Error::data(format!("{}, row {}: the row has a label and no split", table.name(), row + 1))
                .hint("a split is train, valid or test; fill it in, or draw a new split with --redraw")
        })
    };
    labelled.iter().map(side).collect()
}

fn report(sides: &Sides, labels: &Labels, copies: &[u64]) {
    let rows_on = |side| (0..sides.len()).filter(|&row| sides[row] == side).collect::<Vec<_>>();
    let [train, valid, test] = Side::ALL.map(|side| rows_on(Some(side)));
    let unlabelled = sides.len() - train.len() - valid.len() - test.len();
    console::notice(format!(
        "train {}, valid {}, test {}; {} without a label, on no side",
        train.len(),
        valid.len(),
        test.len(),
        counted(unlabelled, "row")
    ));
    if test.is_empty() {
        return;
    }
    let missing_from = |rows: &[usize]| {
        let present = labels.select(rows).classes;
        labels.classes.iter().filter(|class| present.binary_search(class).is_err()).collect::<Vec<_>>()
    };
    let (untrained, untested) = (missing_from(&train), missing_from(&test));
    if !untested.is_empty() && untested.len() + untrained.len() < labels.classes.len() {
        let count = counted(untested.len(), "class");
        console::notice(format!(
            "{count} too small to split or wholly in train, and so not scored: {}",
            console::listed(untested)
        ));
    }
    if !untrained.is_empty() {
        console::notice(format!(
            "{} held out whole: {}",
            counted(untrained.len(), "class"),
            console::listed(untrained)
        ));
    }
    let trained: foldhash::HashSet<u64> = train.iter().map(|&row| copies[row]).collect();
    let crossing = valid.iter().chain(&test).filter(|&&row| trained.contains(&copies[row])).count();
    if crossing > 0 {
        console::warn(format!(
            "copies cross this split: the text of {} is also in train",
            counted(crossing, "held-out row")
        ));
    }
}
