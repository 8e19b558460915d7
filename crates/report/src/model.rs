//! One predictions table in full.

use maud::{Markup, html};
use quire_core::wording::printable;
use quire_evaluate::wording::percent;
use quire_evaluate::{Comparison, Document, Evaluation, LENGTH, Metrics, Slice};

use crate::table::{Cell, name, table};
use crate::{classes, curves, data};

const SHOWN_MISTAKES: usize = 10;

pub(crate) fn section(
    comparison: &Comparison,
    evaluation: &Evaluation,
    context: &quire_core::Context,
) -> Markup {
    let (split, summary) = evaluation.headline();
    html! {
        (scores(evaluation))
        @if let Some(pairs) = &summary.pairs {
            @let shown = pairs.shown();
            (table(&[&shown.map(|shown| shown.0)[..], &["answered"]].concat(), [shown.iter().map(|shown| Cell::score(shown.1)).chain([Cell::number(percent(summary.coverage))]).collect()]))
        } @else {
            (classes::confusions(split, summary))
            (classes::scores(split, summary))
        }
        div.charts {
            (curves::ranking(evaluation))
            (curves::calibration(summary))
            (curves::automation(evaluation))
            @if let Some(model) = &evaluation.model { @if let Some(curves) = model.curves() { (curves::training(&curves)) } (data::word_map(model)) }
        }
        (automation(summary))
        (mistakes(comparison, evaluation))
        (classes::markers(comparison, evaluation.model.as_deref(), context))
        @for (column, slices) in &summary.slices { (sliced(evaluation, column, slices)) }
    }
}

pub(crate) fn score_cells(summary: &Metrics, multi_label: bool) -> impl Iterator<Item = Cell> {
    let shown = summary
        .scores
        .shown(multi_label)
        .into_iter()
        .zip(summary.intervals.shown(multi_label));
    shown.map(|((_, score), (_, interval))| Cell::with_interval(score, interval))
}

fn scores(evaluation: &Evaluation) -> Markup {
    let (headline, multi_label) = (
        evaluation.headline().1,
        evaluation.predictions.truth.multi_label,
    );
    let baseline = headline.baseline.scores.shown(multi_label);
    let headings: Vec<&str> = ["Split", "Rows"]
        .into_iter()
        .chain(baseline.iter().map(|shown| shown.0))
        .collect();
    let row = |title: &str, rows: usize, cells: Vec<Cell>| {
        [Cell::name(title), Cell::number(rows)]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let splits = evaluation.splits.iter().rev().map(|(split, summary)| {
        row(
            split,
            summary.rows,
            score_cells(summary, multi_label).collect(),
        )
    });
    table(
        &headings,
        splits.chain([row(
            "baseline",
            headline.rows,
            baseline.iter().map(|shown| Cell::score(shown.1)).collect(),
        )]),
    )
}

fn automation(summary: &Metrics) -> Markup {
    let row = |level: &quire_evaluate::Automation| {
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

fn mistakes(comparison: &Comparison, evaluation: &Evaluation) -> Markup {
    let (predictions, documents) = (&evaluation.predictions, &comparison.documents);
    // The texts are the best entrant's, whose scored rows are these in the same order.
    let rows = evaluation
        .headline()
        .1
        .members
        .iter()
        .zip(&comparison.best().headline().1.members);
    let mistake = |(&row, &text): (&usize, &usize)| {
        predictions
            .outcome(row)
            .filter(|outcome| outcome.truth != outcome.predicted)?;
        let sure = predictions
            .confidence
            .as_ref()
            .map_or(f32::NAN, |confidence| confidence[row]);
        Some((
            if predictions.truth.multi_label {
                predictions.row_scores[row].doubt / 2.0 + 0.5
            } else {
                sure
            },
            row,
            documents.get(text)?,
        ))
    };
    let mut mistakes: Vec<(f32, usize, &Document)> = rows.filter_map(mistake).collect();
    mistakes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let row = |&(sure, row, document): &(f32, usize, &Document)| {
        let both_sides = || {
            Cell::markup(
                html! { @for side in document.text.lines() { p { bdi { (printable(side)) } } } },
            )
        };
        vec![
            Cell::name(&document.id()),
            Cell::name(&predictions.spell(predictions.truth.of(row))),
            Cell::name(&predictions.spell(predictions.predicted.of(row))),
            Cell::score(sure.into()),
            if predictions.pairs.is_some() {
                both_sides()
            } else {
                Cell::prose(document.text)
            },
        ]
    };
    html! {
        @if !mistakes.is_empty() {
            h3 { "The most confident mistakes" }
            (table(&["Id", if predictions.pairs.is_some() { "Same author" } else { "Label" }, "Predicted", "Confidence", "Text"], mistakes.iter().take(SHOWN_MISTAKES).map(row)))
        }
    }
}

fn sliced(evaluation: &Evaluation, column: &str, slices: &[Slice]) -> Markup {
    let heading = match (column, &evaluation.predictions.pairs) {
        (LENGTH, Some(_)) => "Characters on the shorter side",
        (LENGTH, None) => "Characters",
        _ => column,
    };
    let row = |slice: &Slice| {
        vec![
            Cell::name(&slice.value),
            Cell::number(slice.rows),
            Cell::bar(quire_evaluate::wording::figure(slice.score), slice.score),
            Cell::number(quire_evaluate::wording::range(slice.interval)),
        ]
    };
    html! {
        h3 { "By " (name(column)) }
        (table(&[heading, "Rows", evaluation.primary().measure, "95% interval"], slices.iter().map(row)))
    }
}

pub(crate) fn provenance(evaluation: &Evaluation) -> Markup {
    html! {
        details {
            summary { (name(&evaluation.name)) }
            ol.steps { @for step in &evaluation.history {
                li {
                    code { "quire-" (printable(&step.stage)) } " " bdi { (printable(&step.settings_in_words())) }
                    div.note { "read " (printable(&step.inputs.join(", "))) }
                }
            }  }
            @if let Some(model) = &evaluation.model { pre { (model.describe()) } }
        }
    }
}
