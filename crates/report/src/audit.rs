//! The first few findings of each kind.

use maud::{Markup, html};
use quire_core::wording::counted;
use quire_evaluate::wording::{figure, percent};
use quire_evaluate::{Comparison, Finding};

use crate::table::{Cell, name, table};

const SHOWN: usize = 8;

pub(crate) fn section(comparison: &Comparison) -> Markup {
    let Some(audit) = &comparison.audit else {
        return html! {};
    };
    let cell = |text: &Option<String>| Cell::name(text.as_deref().unwrap_or_default());
    html! {
        p.note { "The strongest findings of each kind. " code { "--audit FILE" } " writes them all." }
        h3 { "Likely wrong labels" }
        @if let Some(suspects) = &audit.wrong_labels {
            (listed(suspects, "training row", "for which a fit that had not seen the row found another answer much likelier",
                &["Id", "Label", "Likelier", "Doubt", "Text"],
                |found| vec![cell(&found.id), Cell::name(&found.label), cell(&found.other_label), Cell::score(found.score.into()), Cell::prose(&found.text)]))
        } @else {
            p.note { "Not checked. Train with " code { "--out-of-fold FILE" } ", and give " code { "quire-evaluate" } " the same flag." }
        }
        h3 { "Equal texts with different labels" }
        (listed(&audit.conflicts, "row", "whose text has another label elsewhere", &["Id", "Label", "Other id", "Its label", "Text"],
            |found| vec![cell(&found.id), Cell::name(&found.label), cell(&found.other_id), cell(&found.other_label), Cell::prose(&found.text)]))
        h3 { "Near copies across the split" }
        @if let Some(copies) = &audit.near_copies {
            @let sharing = format!("sharing {:.0}% or more of their character runs with a training row", 100.0 * quire_evaluate::LEAST_LIKENESS);
            (listed(copies, "held-out row", &sharing, &["Id", "Alike", "Held out", "In train"],
                |found| vec![cell(&found.id), Cell::number(percent(found.score.into())), Cell::prose(&found.text), Cell::prose(found.other_text.as_deref().unwrap_or_default())]))
            @if let Some((_, scores)) = &comparison.without_near_copies {
                p {
                    "Without them, " (comparison.best().primary().measure) " is "
                    @for (place, (evaluation, score)) in comparison.evaluations.iter().zip(scores).enumerate() {
                        @if place > 0 { ", " } strong { (figure(*score)) } " for " (name(&evaluation.name))
                    } "."
                }
            }
        } @else {
            p.note { "Not checked: that needs predictions for both training and held-out rows." }
        }
        h3 { "Words that give the label away" }
        (listed(&audit.giveaways, "word", "in half or more of one class's rows and hardly any others", &["Word", "Class", "Of its rows"],
            |found| vec![Cell::name(&found.text), Cell::name(&found.label), Cell::bar(percent(found.score.into()), found.score.into())]))
    }
}

fn listed(
    findings: &[Finding],
    noun: &str,
    what: &str,
    headings: &[&str],
    row: impl Fn(&Finding) -> Vec<Cell>,
) -> Markup {
    html! {
        p { @if findings.is_empty() { "None found." } @else { (counted(findings.len(), noun)) " " (what) "." } }
        (table(headings, findings.iter().take(SHOWN).map(row)))
    }
}
