//! One predictions table in full.

use maud::{Markup, html};
use tables::console::printable;

use super::table::{Cell, name, table};
use super::{classes, curves, data};
use crate::Scored;
use crate::contest::Contest;
use crate::documents::Document;
use crate::slices::{LENGTH, Slice};
use crate::summary::{Summary, percent};

const SHOWN_MISTAKES: usize = 10;

pub(super) fn section(contest: &Contest, scored: &Scored) -> Markup {
    let (split, summary) = scored.headline();
    html! {
        (scores(scored))
        @if let Some(pairs) = &summary.pairs {
            @let shown = pairs.shown();
            (table(&[&shown.map(|shown| shown.0)[..], &["answered"]].concat(), [shown.iter().map(|shown| Cell::score(shown.1)).chain([Cell::number(percent(summary.coverage))]).collect()]))
        } @else {
            (classes::confusions(split, summary))
            (classes::scores(split, summary))
        }
        div.charts {
            (curves::ranking(scored))
            (curves::calibration(summary))
            (curves::automation(scored))
            @if let Some(model) = &scored.model { (curves::training(&model.curves())) (data::word_map(model)) }
        }
        (automation(summary))
        (mistakes(contest, scored))
        (classes::markers(contest, scored.model.as_ref()))
        @for (column, slices) in &summary.slices { (sliced(scored, column, slices)) }
    }
}

pub(super) fn score_cells(summary: &Summary, several: bool) -> impl Iterator<Item = Cell> {
    let shown = summary.scores.shown(several).into_iter().zip(summary.intervals.shown(several));
    shown.map(|((_, score), (_, interval))| Cell::with_interval(score, interval))
}

fn scores(scored: &Scored) -> Markup {
    let (headline, several) = (scored.headline().1, scored.predictions.truth.several);
    let baseline = headline.baseline.scores.shown(several);
    let headings: Vec<&str> =
        ["Split", "Rows"].into_iter().chain(baseline.iter().map(|shown| shown.0)).collect();
    let row = |title: &str, rows: usize, cells: Vec<Cell>| {
        [Cell::name(title), Cell::number(rows)].into_iter().chain(cells).collect()
    };
    let splits = scored
        .splits
        .iter()
        .rev()
        .map(|(split, summary)| row(split, summary.rows, score_cells(summary, several).collect()));
    table(
        &headings,
        splits.chain([row(
            "baseline",
            headline.rows,
            baseline.iter().map(|shown| Cell::score(shown.1)).collect(),
        )]),
    )
}

fn automation(summary: &Summary) -> Markup {
    let row = |level: &crate::summary::Automation| {
        vec![
            Cell::number(level.min_precision),
            Cell::bar(percent(level.coverage), level.coverage),
            Cell::number(percent(level.precision)),
        ]
    };
    html! {
        @if !summary.automation.is_empty() {
            h3 { "How much needs no person" }
            p.note { "Each threshold was chosen on held-out training rows, and is tried here." }
            (table(&["--min-precision", "Answered", "Right"], summary.automation.iter().map(row)))
        }
    }
}

fn mistakes(contest: &Contest, scored: &Scored) -> Markup {
    let (predictions, documents) = (&scored.predictions, contest.documents.all());
    // The texts are the best entrant's, whose scored rows are these in the same order.
    let rows = scored.headline().1.members.iter().zip(&contest.best().headline().1.members);
    let mistake = |(&row, &text): (&usize, &usize)| {
        predictions.outcome(row).filter(|outcome| outcome.truth != outcome.predicted)?;
        let sure = predictions.confidence.as_ref().map_or(f32::NAN, |confidence| confidence[row]);
        Some((
            if predictions.truth.several { predictions.beliefs[row].doubt / 2.0 + 0.5 } else { sure },
            row,
            documents.get(text)?,
        ))
    };
    let mut mistakes: Vec<(f32, usize, &Document)> = rows.filter_map(mistake).collect();
    mistakes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let row = |&(sure, row, document): &(f32, usize, &Document)| {
        let both_sides =
            || Cell::markup(html! { @for side in document.text.lines() { p { bdi { (printable(side)) } } } });
        vec![
            Cell::name(&document.id()),
            Cell::name(&predictions.spell(predictions.truth.of(row))),
            Cell::name(&predictions.spell(predictions.predicted.of(row))),
            Cell::score(sure.into()),
            if predictions.pairs.is_some() { both_sides() } else { Cell::prose(document.text) },
        ]
    };
    html! {
        @if !mistakes.is_empty() {
            h3 { "The most confident mistakes" }
            (table(&["Id", if predictions.pairs.is_some() { "Same author" } else { "Label" }, "Predicted", "Confidence", "Text"], mistakes.iter().take(SHOWN_MISTAKES).map(row)))
        }
    }
}

fn sliced(scored: &Scored, column: &str, slices: &[Slice]) -> Markup {
    let heading = match (column, &scored.predictions.pairs) {
        (LENGTH, Some(_)) => "Characters on the shorter side",
        (LENGTH, None) => "Characters",
        _ => column,
    };
    let row = |slice: &Slice| {
        vec![
            Cell::name(&slice.value),
            Cell::number(slice.rows),
            Cell::bar(crate::summary::figure(slice.score), slice.score),
            Cell::number(crate::summary::range(slice.interval)),
        ]
    };
    html! {
        h3 { "By " (name(column)) }
        (table(&[heading, "Rows", scored.lead().measure, "95% interval"], slices.iter().map(row)))
    }
}

pub(super) fn provenance(scored: &Scored) -> Markup {
    html! {
        details {
            summary { (name(&scored.name)) }
            ol.steps { @for step in scored.predictions.table.metadata.steps() {
                li {
                    code { "quire-" (printable(&step.stage)) } " " bdi { (printable(&step.settings_in_words())) }
                    div.note { "read " (printable(&step.inputs.join(", "))) }
                }
            } li { code { "quire-evaluate" } div.note { "read " (scored.predictions.table.fingerprint) } } }
            @if let Some(model) = &scored.model { pre { (model.describe()) } }
        }
    }
}
