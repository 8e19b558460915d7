//! The rows themselves: their classes, their lengths, and maps.

use maud::{Markup, html};
use models::Model;
use tables::{DenseRows, Side};

use super::chart::{Chart, Mark, Scale};
use super::table::{Cell, table};
use crate::contest::Contest;
use crate::documents;
use crate::predictions::Predictions;

const MAPPED_DOCUMENTS: usize = 1200;
const MAPPED_BYTES: usize = 1 << 20;
/// The style sheet has this many colours, and then a grey.
const COLOURS: usize = 7;
const MAPPED_WORDS: usize = 300;
const BINS_PER_DECADE: f64 = 8.0;
const COMPONENTS: [(&str, Scale); 2] =
    [("first principal component", Scale::Linear), ("second principal component", Scale::Linear)];

pub(super) fn section(contest: &Contest) -> Markup {
    let predictions = &contest.best().predictions;
    html! {
        @if contest.audit.is_some() {
            div.charts { (document_map(contest)) (lengths(predictions)) }
            h3 { "Class balance" }
            (balance(predictions))
        }
    }
}

/// The classes, the largest first, each with its rows.
fn by_size(predictions: &Predictions) -> Vec<(usize, u64)> {
    let mut sizes: Vec<(usize, u64)> = predictions.truth.rows_per_class().into_iter().enumerate().collect();
    sizes.retain(|class| class.1 > 0);
    sizes.sort_by_key(|class| std::cmp::Reverse(class.1));
    sizes
}

fn balance(predictions: &Predictions) -> Markup {
    let mut counts = vec![[0usize; 3]; predictions.classes().len()];
    for (row, side) in
        predictions.sides.iter().flatten().enumerate().filter_map(|(row, side)| Some((row, (*side)?)))
    {
        predictions
            .truth
            .of(row)
            .into_iter()
            .flatten()
            .for_each(|&class| counts[class as usize][side as usize] += 1);
    }
    let sides: Vec<Side> =
        Side::ALL.into_iter().filter(|&side| counts.iter().any(|count| count[side as usize] > 0)).collect();
    let sizes = by_size(predictions);
    let row = |&(class, size): &(usize, u64)| {
        let opening =
            [Cell::name(&predictions.classes()[class]), Cell::bar(size, size as f64 / sizes[0].1 as f64)];
        opening
            .into_iter()
            .chain(sides.iter().map(|&side| Cell::number(counts[class][side as usize])))
            .collect()
    };
    table(
        &Vec::from_iter(["Class", "Rows"].into_iter().chain(sides.iter().map(|side| side.name()))),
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

/// Texts with no n-grams to speak of have no map.
fn document_map(contest: &Contest) -> Markup {
    let predictions = &contest.best().predictions;
    let sample = documents::sample(&contest.documents.all(), MAPPED_DOCUMENTS, MAPPED_BYTES);
    let places = featurize::map::of_texts(&Vec::from_iter(sample.iter().map(|document| document.text)))
        .unwrap_or_default();
    let coloured: Vec<usize> = by_size(predictions).iter().take(COLOURS).map(|class| class.0).collect();
    let names = coloured.iter().map(|&class| predictions.classes()[class].clone()).chain(["(others)".into()]);
    let mut series: Vec<(String, Vec<[f64; 2]>)> = names.map(|name| (name, Vec::new())).collect();
    for (document, place) in sample.iter().zip(places) {
        let has = |&class: &usize| {
            predictions.truth.of(document.row).is_some_and(|own| own.contains(&(class as u32)))
        };
        series[coloured.iter().position(has).unwrap_or(coloured.len())].1.push(place);
    }
    Chart {
        title: "A map of the documents",
        note: "A sample, placed by its words and letters alone. Two dimensions hide most of what a model sees.",
        axes: COMPONENTS,
        mark: Mark::Dots,
        series,
        guide: None,
    }
    .draw()
}

pub(super) fn word_map(model: &Model) -> Markup {
    let Some(vectors) = model.inputs.featurizer().and_then(|featurizer| featurizer.vectors()) else {
        return html! {};
    };
    let is_telling = |word: &str| {
        text::is_word(word)
            && word.len() < 30
            && !text::ENGLISH_STOP_WORDS.split(' ').any(|stop| stop == word)
    };
    let entries = vectors.words().zip(vectors.values().chunks(vectors.dimensions()));
    let (words, values): (Vec<&str>, Vec<&[f32]>) =
        entries.filter(|entry| is_telling(entry.0)).take(MAPPED_WORDS).unzip();
    let places = featurize::map::of_vectors(&DenseRows::new(vectors.dimensions(), values.concat()))
        .unwrap_or_default();
    Chart {
        title: "A map of the word vectors",
        note: "Common words, as the featurizer learned or loaded them.",
        axes: COMPONENTS,
        mark: Mark::Words,
        series: words.into_iter().zip(places).map(|(word, place)| (word.to_owned(), vec![place])).collect(),
        guide: None,
    }
    .draw()
}
