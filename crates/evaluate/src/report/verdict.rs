//! The opening of the report: the score, what it is to be compared with, and which model wins.

use maud::{Markup, html};
use tables::console::counted;

use super::table::{Cell, name, table};
use crate::Scored;
use crate::contest::Contest;
use crate::summary::{figure, p_value, percent, range};

pub(super) fn section(contest: &Contest) -> Markup {
    let best = contest.best();
    let ((split, summary), lead) = (best.headline(), best.lead());
    let rivals = || {
        contest
            .entrants
            .iter()
            .filter_map(|entrant| Some((entrant, entrant.headline().1.against_best.as_ref()?)))
    };
    let close: Vec<&Scored> =
        rivals().filter(|(_, test)| !test.is_clear()).map(|(entrant, _)| *entrant).collect();
    html! {
        p.lead {
            strong { (name(&best.name)) } " reaches " (lead.measure) " " strong.big { (figure(lead.score)) }
            " (95% interval " (range(lead.interval)) ") on " (counted(summary.rows, &format!("{split} {}", best.unit())).replace("all ", "")) ". "
            @if summary.pairs.is_some() { "Guessing, the baseline," } @else { "The baseline, always answering “" (name(&summary.baseline.class)) "”," }
            " scores " (figure(lead.baseline)) "."
        }
        p {
            @if rivals().count() > 0 && close.is_empty() {
                strong { (name(&best.name)) " wins" } ", by more than chance would explain. "
            } @else if !close.is_empty() {
                strong { "No clear winner:" } " these rows cannot tell " (name(&best.name)) " from "
                @for (place, entrant) in close.iter().enumerate() { @if place > 0 { " or " } (name(&entrant.name)) } ". "
            }
            @if summary.coverage < 1.0 { "It answered " (percent(summary.coverage)) " of the " (best.unit()) "s. " }
            @if summary.seen_in_training > 0 {
                "The model was fitted on the text of " (summary.seen_in_training) " of these " (best.unit()) "s"
                @if let Some(unseen) = summary.without_seen { "; without them it scores " (figure(unseen.shown(best.predictions.truth.several)[0].1)) }
                "."
            }
        }
        @if contest.entrants.len() > 1 { (standings(contest)) }
    }
}

fn standings(contest: &Contest) -> Markup {
    let several = contest.best().predictions.truth.several;
    let measures = contest.best().headline().1.scores.shown(several).into_iter().map(|shown| shown.0);
    let partial = contest.entrants.iter().any(|entrant| entrant.headline().1.coverage < 1.0);
    let headings: Vec<&str> = ["Model"]
        .into_iter()
        .chain(measures)
        .chain(["Against the best", "Paired test"])
        .chain(partial.then_some("Answered"))
        .collect();
    let row = |entrant: &&Scored| {
        let summary = entrant.headline().1;
        let mut row = vec![Cell::name(&entrant.name)];
        row.extend(super::model::score_cells(summary, several));
        row.extend(match &summary.against_best {
            Some(test) => {
                [Cell::with_interval(test.difference, test.interval), Cell::name(&p_value(test.p_value))]
            }
            None => {
                [Cell::number(if entrant.name == contest.best().name { "best" } else { "–" }), Cell::name("")]
            }
        });
        row.extend(partial.then(|| Cell::number(percent(summary.coverage))));
        row
    };
    table(&headings, contest.entrants.iter().map(row))
}
