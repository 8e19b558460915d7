//! The rows themselves: their classes, their lengths, and maps.

use maud::{Markup, html};
use quire_core::{Context, Side};
use quire_evaluate::{Comparison, Predictions};
use quire_learn::Model;

use crate::chart::{Chart, Mark, Scale};
use crate::table::{Cell, table};

/// The style sheet has this many colours, and then a grey.
const COLOURS: usize = 7;

const BINS_PER_DECADE: f64 = 8.0;
const COMPONENTS: [(&str, Scale); 2] = [
    ("first principal component", Scale::Linear),
    ("second principal component", Scale::Linear),
];

pub(crate) fn section(comparison: &Comparison, context: &Context) -> Markup {
    let predictions = &comparison.best().predictions;
    html! {
        @if comparison.audit.is_some() {
            div.charts { (document_map(comparison, context)) (lengths(predictions)) }
            h3 { "Class balance" }
            (balance(predictions))
        }
    }
}

/// The classes, the largest first, each with its rows.
fn by_size(predictions: &Predictions) -> Vec<(usize, u64)> {
    let mut sizes: Vec<(usize, u64)> = predictions
        .truth
        .rows_per_class()
        .into_iter()
        .enumerate()
        .collect();
    sizes.retain(|class| class.1 > 0);
    sizes.sort_by_key(|class| std::cmp::Reverse(class.1));
    sizes
}

fn balance(predictions: &Predictions) -> Markup {
    let mut counts = vec![[0usize; 3]; predictions.classes().len()];
    for (row, side) in predictions
        .sides
        .iter()
        .flatten()
        .enumerate()
        .filter_map(|(row, side)| Some((row, (*side)?)))
    {
        predictions
            .truth
            .of(row)
            .into_iter()
            .flatten()
            .for_each(|&class| counts[class as usize][side as usize] += 1);
    }
    let sides: Vec<Side> = Side::ALL
        .into_iter()
        .filter(|&side| counts.iter().any(|count| count[side as usize] > 0))
        .collect();
    let sizes = by_size(predictions);
    let row = |&(class, size): &(usize, u64)| {
        let opening = [
            Cell::name(&predictions.classes()[class]),
            Cell::bar(size, size as f64 / sizes[0].1 as f64),
        ];
        opening
            .into_iter()
            .chain(
                sides
                    .iter()
                    .map(|&side| Cell::number(counts[class][side as usize])),
            )
            .collect()
    };
    table(
        &Vec::from_iter(
            ["Class", "Rows"]
                .into_iter()
                .chain(sides.iter().map(|side| side.name())),
        ),
        sizes.iter().map(row),
    )
}

fn lengths(predictions: &Predictions) -> Markup {
    let bins = || {
        predictions
            .lengths
            .iter()
            .flatten()
            .map(|&length| ((length.max(1) as f64).log10() * BINS_PER_DECADE) as usize)
    };
    let mut counts = vec![0.0; bins().max().unwrap_or(0) + 2];
    bins().for_each(|bin| counts[bin] += 1.0);
    let bars = counts
        .into_iter()
        .enumerate()
        .skip_while(|bar| bar.1 == 0.0)
        .map(|(bin, rows)| [bin as f64 / BINS_PER_DECADE, rows]);
    Chart {
        title: "Lengths",
        axes: [("characters", Scale::Log), ("rows", Scale::Whole)],
        mark: Mark::Bars,
        series: vec![(String::new(), bars.collect())],
        ..Chart::default()
    }
    .draw()
}

fn document_map(comparison: &Comparison, context: &Context) -> Markup {
    let predictions = &comparison.best().predictions;
    let coloured: Vec<usize> = by_size(predictions)
        .iter()
        .take(COLOURS)
        .map(|class| class.0)
        .collect();
    let names = coloured
        .iter()
        .map(|&class| predictions.classes()[class].clone())
        .chain(["(others)".into()]);
    let mut series: Vec<(String, Vec<[f64; 2]>)> = names.map(|name| (name, Vec::new())).collect();
    for (row, place) in quire_evaluate::document_map(&comparison.documents, context) {
        let has = |&class: &usize| {
            predictions
                .truth
                .of(row)
                .is_some_and(|own| own.contains(&(class as u32)))
        };
        series[coloured.iter().position(has).unwrap_or(coloured.len())]
            .1
            .push(place);
    }
    Chart {
        title: "A map of the documents",
        note: "A sample, placed by its words and letters alone. Two dimensions hide most of what \
               a model sees.",
        axes: COMPONENTS,
        mark: Mark::Dots,
        series,
        guide: None,
    }
    .draw()
}

pub(crate) fn word_map(model: &Model) -> Markup {
    Chart {
        title: "A map of the word vectors",
        note: "Common words, as the featurizer learned or loaded them.",
        axes: COMPONENTS,
        mark: Mark::Words,
        series: quire_evaluate::word_map(model)
            .into_iter()
            .map(|(word, place)| (word.to_owned(), vec![place]))
            .collect(),
        guide: None,
    }
    .draw()
}
