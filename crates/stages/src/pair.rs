//! `quire-pair`: from labelled documents to a table on which to test a verifier.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, StringArray};
use quire_core::wording::counted;
use quire_core::{Error, Labels, Result, Side, Step, check};
use quire_split::{Pair, RowKeys};
use quire_tables::columns::{self, AUTHORS, ID, SAME, SIDES, SPLIT, TEXT};
use quire_tables::{Content, Destination, Format, Job, Table};
use rayon::prelude::*;
use serde::Serialize;

/// The text in one row group, about.
const GROUP_BYTES: usize = 1 << 19;

#[derive(clap::Args, Serialize)]
struct Settings {
    /// How many pairs to draw: half by one author, half by two
    #[arg(long, value_name = "N", default_value_t = 6000)]
    pairs: usize,
    /// Texts on each side, all by one author; above 1, text_a and text_b are lists
    #[arg(long, value_name = "K", default_value_t = 1)]
    texts_per_side: usize,
    /// The rows to draw from [default: test, or all where there is no split]
    #[arg(long, value_name = "SPLIT", value_parser = ["train", "valid", "test"])]
    from: Option<String>,
    /// The same seed draws the same pairs
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Draws same-author and different-author pairs from the test rows, to test a verifier. Authors
/// take turns.
///
/// Holds the table's texts.
#[derive(clap::Parser)]
#[command(name = "quire-pair")]
pub struct Args {
    /// A documents table whose labels are authors, or - for standard input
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
    check::count("--pairs", settings.pairs, 10_000_000)?;
    check::count("--texts-per-side", settings.texts_per_side, 100)?;
    if settings.texts_per_side > 1 && matches!(output.format()?, Format::Csv | Format::Tsv) {
        return Err(Error::usage("a cell of CSV cannot hold several texts")
            .hint("write .parquet or .jsonl"));
    }
    output.path()?;
    let table = Table::open_documents(documents, job)?;
    let labels = table.required_labels()?;
    labels.require_one_author(&table.name().to_string())?;
    if settings.from.is_some() {
        table.require(SPLIT, "run quire-split first, or leave out --from")?;
    }
    let sides = table.sides()?;
    let from = sides
        .as_ref()
        .map(|_| settings.from.as_deref().unwrap_or(Side::Test.name()));
    let chosen: Vec<usize> = (0..table.rows())
        .filter(|&row| {
            sides
                .as_ref()
                .is_none_or(|sides| sides[row].map(Side::name) == from)
        })
        .collect();
    let (texts, ids) = rayon::join(
        || table.strings(TEXT),
        || {
            if table.has(ID) {
                table.strings(ID)
            } else {
                Ok(Vec::new())
            }
        },
    );
    let (texts, ids) = (texts?, ids?);
    let [texts, ids] =
        [&texts, &ids].map(|chunks| Vec::from_iter(chunks.iter().flat_map(columns::texts)));
    let key = |(row, text): (usize, &&str)| {
        if chosen.binary_search(&row).is_ok() {
            quire_text::normalize::copy_key(text)
        } else {
            0
        }
    };
    let rows = RowKeys {
        labels: &labels,
        copies: &texts.par_iter().enumerate().map(key).collect::<Vec<_>>(),
        groups: None,
    };
    let pairs = rows.pairs(
        &chosen,
        settings.pairs,
        settings.texts_per_side,
        settings.seed,
    );
    report(&table, &labels, &chosen, &pairs, settings, job)?;

    let author = |side: &[usize]| {
        labels
            .of(side[0])
            .map(|classes| labels.classes[classes[0] as usize].as_str())
    };
    let make_batch = |(start, pairs): (usize, &[Pair])| {
        let of_side = |cells: &[&str], side: usize| {
            // Without ids, row numbers serve.
            let cell = |&row: &usize| {
                cells
                    .get(row)
                    .map_or_else(|| Cow::Owned((row + 1).to_string()), |&cell| cell.into())
            };
            match settings.texts_per_side {
                1 => strings(pairs.iter().map(|pair| pair.sides[side].first().map(cell))),
                _ => columns::string_lists(
                    pairs
                        .iter()
                        .map(|pair| Some(pair.sides[side].iter().map(cell))),
                ),
            }
        };
        let mut table = vec![(
            ID,
            strings((1..=pairs.len()).map(|number| Some((start + number).to_string()))),
        )];
        table.extend([0, 1].map(|side| (SIDES[side], of_side(&texts, side))));
        table.push((
            SAME,
            Arc::new(BooleanArray::from(Vec::from_iter(
                pairs.iter().map(|pair| pair.same),
            ))),
        ));
        table.extend(from.map(|from| (SPLIT, strings(pairs.iter().map(|_| Some(from))))));
        table.extend([0, 1].map(|side| (["id_a", "id_b"][side], of_side(&ids, side))));
        table.extend([0, 1].map(|side| {
            (
                AUTHORS[side],
                strings(pairs.iter().map(|pair| author(&pair.sides[side]))),
            )
        }));
        columns::batch(pairs.len(), table)
    };
    let step = Step::new("pair", settings, [table.fingerprint.clone()]);
    let metadata = table.metadata.giving(step, Content::Pairs);
    let mut writer = output.create(&make_batch((0, &[]))?.schema(), metadata, job)?;
    let used: foldhash::HashSet<usize> = pairs
        .iter()
        .flat_map(|pair| pair.sides.iter().flatten().copied())
        .collect();
    let mean_bytes = used.iter().map(|&row| texts[row].len()).sum::<usize>() / used.len();
    let length = GROUP_BYTES.div_ceil(2 * settings.texts_per_side * (mean_bytes + 32));
    writer.write(
        (0..).step_by(length).zip(pairs.chunks(length)).map(Ok),
        make_batch,
    )?;
    job.count_rows(table.rows(), writer.rows(), table.rows() - used.len());
    writer.finish()?.commit()
}

fn strings<S: AsRef<str>>(values: impl Iterator<Item = Option<S>>) -> ArrayRef {
    Arc::new(values.collect::<StringArray>())
}

fn report(
    table: &Table,
    labels: &Labels,
    chosen: &[usize],
    pairs: &[Pair],
    settings: &Settings,
    job: &Job,
) -> Result<()> {
    let needed = 2 * settings.texts_per_side;
    if pairs.is_empty() {
        return Err(Error::data(format!(
            "{}: pairs need two authors with {needed} different texts each, and the {} to draw \
             from do not have them",
            table.name(),
            counted(chosen.len(), "row")
        ))
        .hint(
            "the labels must be authors; hold out more with `quire-split --test`, lower \
             --texts-per-side, or choose other rows with --from",
        ));
    }
    let paired = labels
        .select(&Vec::from_iter(
            pairs
                .iter()
                .flat_map(|pair| pair.sides.iter().map(|side| side[0])),
        ))
        .classes;
    job.notice(format!(
        "drew {} from {}",
        counted(pairs.len(), "pair"),
        counted(paired.len(), "author")
    ));
    let mut left_out = labels.select(chosen).classes;
    left_out.retain(|author| paired.binary_search(author).is_err());
    if !left_out.is_empty() {
        job.notice(format!(
            "in no pair, for want of {needed} different texts or of a turn: {}",
            quire_core::wording::listed(left_out)
        ));
    }
    let distinct: foldhash::HashSet<_> = pairs
        .iter()
        .map(|pair| (pair.sides.iter().min(), pair.sides.iter().max()))
        .collect();
    if distinct.len() < pairs.len() {
        let repeats = counted(pairs.len() - distinct.len(), "repeated pair");
        job.notice(format!(
            "{repeats} give authors with few texts as much weight as the rest"
        ));
    }
    if pairs.len() < settings.pairs {
        job.warn(format!(
            "the rows give only {} before every author has run out of new ones",
            counted(pairs.len(), "pair")
        ));
    }
    Ok(())
}
