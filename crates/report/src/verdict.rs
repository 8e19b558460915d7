//! The opening of the report: the score, what it is to be compared with, and which model wins.

use maud::{Markup, html};
use quire_core::wording::counted;
use quire_evaluate::wording::{figure, p_value, percent, range};
use quire_evaluate::{Comparison, Evaluation};

use crate::table::{Cell, name, table};

pub(crate) fn section(comparison: &Comparison) -> Markup {
    let best = comparison.best();
    let ((split, summary), primary) = (best.headline(), best.primary());
    let rivals = || {
        comparison.evaluations.iter().filter_map(|evaluation| {
            Some((evaluation, evaluation.headline().1.against_best.as_ref()?))
        })
    };
    let close: Vec<&Evaluation> = rivals()
        .filter(|(_, test)| !test.is_clear())
        .map(|(evaluation, _)| *evaluation)
        .collect();
    html! {
        p.lead {
            strong { (name(&best.name)) } " reaches " (primary.measure) " " strong.big { (figure(primary.score)) }
            " (95% interval " (range(primary.interval)) ") on " (counted(summary.rows, &format!("{split} {}", best.unit())).replace("all ", "")) ". "
            @if summary.pairs.is_some() { "Guessing, the baseline," } @else { "The baseline, always answering “" (name(&summary.baseline.class)) "”," }
            " scores " (figure(primary.baseline)) "."
        }
        p {
            @if rivals().count() > 0 && close.is_empty() {
                strong { (name(&best.name)) " wins" } ", by more than chance would explain. "
            } @else if !close.is_empty() {
                strong { "No clear winner:" } " these rows cannot tell " (name(&best.name)) " from "
                @for (place, evaluation) in close.iter().enumerate() { @if place > 0 { " or " } (name(&evaluation.name)) } ". "
            }
            @if summary.coverage < 1.0 { "It answered " (percent(summary.coverage)) " of the " (best.unit()) "s. " }
            @if summary.seen_in_training > 0 {
                "The model was fitted on the text of " (summary.seen_in_training) " of these " (best.unit()) "s"
                @if let Some(unseen) = summary.without_seen { "; without them it scores " (figure(unseen.shown(best.predictions.truth.multi_label)[0].1)) }
                "."
            }
        }
        @if comparison.evaluations.len() > 1 { (standings(comparison)) }
    }
}

fn standings(comparison: &Comparison) -> Markup {
    let multi_label = comparison.best().predictions.truth.multi_label;
    let measures = comparison
        .best()
        .headline()
        .1
        .scores
        .shown(multi_label)
        .into_iter()
        .map(|shown| shown.0);
    let partial = comparison
        .evaluations
        .iter()
        .any(|evaluation| evaluation.headline().1.coverage < 1.0);
    let headings: Vec<&str> = ["Model"]
        .into_iter()
        .chain(measures)
        .chain(["Against the best", "Paired test"])
        .chain(partial.then_some("Answered"))
        .collect();
    let row = |evaluation: &&Evaluation| {
        let summary = evaluation.headline().1;
        let mut row = vec![Cell::name(&evaluation.name)];
        row.extend(crate::model::score_cells(summary, multi_label));
        row.extend(match &summary.against_best {
            Some(test) => [
                Cell::with_interval(test.difference, test.interval),
                Cell::name(&p_value(test.p_value)),
            ],
            None => [
                Cell::number(if evaluation.name == comparison.best().name {
                    "best"
                } else {
                    "–"
                }),
                Cell::name(""),
            ],
        });
        row.extend(partial.then(|| Cell::number(percent(summary.coverage))));
        row
    };
    table(&headings, comparison.evaluations.iter().map(row))
}
