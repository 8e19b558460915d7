//! A classifier class by class.

use maud::{Markup, html};
use quire_evaluate::wording::{figure, percent};
use quire_evaluate::{Class, Comparison, Confusion, Metrics};
use quire_learn::Model;
use rayon::prelude::*;

use crate::table::{Cell, name, table};

const MATRIX_CLASSES: usize = 15;
/// Only the largest classes get their markers shown.
const MARKED_CLASSES: usize = 200;

pub(crate) fn scores(split: &str, summary: &Metrics) -> Markup {
    let mut classes: Vec<_> = summary.classes.iter().collect();
    classes.sort_by_key(|(_, class)| std::cmp::Reverse(class.support));
    let row = |(name, Class { scores, support }): (&String, &Class)| {
        vec![
            Cell::name(name),
            Cell::number(support),
            Cell::score(scores.precision),
            Cell::score(scores.recall),
            Cell::bar(figure(scores.f1), scores.f1),
        ]
    };
    html! {
        h3 { "Classes (" (split) ")" }
        p.note { (classes.len()) " classes, the largest first. Click a heading to sort." }
        div.classes { (table(&["Class", "Rows", "Precision", "Recall", "F1"], classes.into_iter().map(row))) }
    }
}

pub(crate) fn confusions(split: &str, summary: &Metrics) -> Markup {
    let shade = |right: bool, rows: u64, of: u64| {
        let depth = 0.55 * (rows as f64 / of.max(1) as f64).sqrt();
        format!(
            "background:rgb(var(--{})/{depth:.2})",
            if right { "good" } else { "bad" }
        )
    };
    let pair = |pair: &Confusion| {
        let share = pair.rows as f64 / summary.classes[&pair.label].support as f64;
        vec![
            Cell::name(&pair.label),
            Cell::name(&pair.predicted),
            Cell::number(pair.rows),
            Cell::bar(percent(share), share),
        ]
    };
    html! {
        @if let Some(matrix) = summary.confusion_matrix.as_ref().filter(|matrix| matrix.len() <= MATRIX_CLASSES) {
            h3 { "Confusion matrix (" (split) ")" }
            div.scroll { table.matrix.wide[matrix.len() > 6] {
                thead { tr { th.name.note { "true ↓ predicted →" } @for class in summary.classes.keys() { th.number { (name(class)) } } } }
                tbody { @for (truth, ((class, evaluation), counts)) in summary.classes.iter().zip(matrix).enumerate() {
                    tr {
                        th.name { (name(class)) }
                        @for (predicted, &rows) in counts.iter().enumerate() {
                            td.number.note[rows == 0] style=(shade(truth == predicted, rows, evaluation.support)) { (rows) }
                        }
                    }
                } }
            } }
        } @else if !summary.most_confused.is_empty() {
            h3 { "Most confused pairs (" (split) ")" }
            (table(&["True class", "Mistaken for", "Rows", "Of the true class"], summary.most_confused.iter().map(pair)))
        }
    }
}

/// Without a model, the markers are the data's alone.
pub(crate) fn markers(
    comparison: &Comparison,
    model: Option<&Model>,
    context: &quire_core::Context,
) -> Markup {
    let (markers, names) = (&comparison.markers, comparison.best().predictions.classes());
    let mut classes: Vec<usize> = (0..markers.sizes.len()).collect();
    classes.sort_by_key(|&class| std::cmp::Reverse(markers.sizes[class]));
    classes.truncate(MARKED_CLASSES);
    let row = |class: usize| {
        let shown = markers.shown(class, &names[class], model, context);
        let chips = |texts: &Vec<String>| {
            Cell::markup(
                html! { @for text in texts { code.chip { (name(&text.replace(' ', "␣"))) } " " } },
            )
        };
        shown.iter().any(|texts| !texts.is_empty()).then(|| {
            [Cell::name(&names[class])]
                .into_iter()
                .chain(shown.iter().map(chips))
                .collect()
        })
    };
    let rows: Vec<Vec<Cell>> = classes.into_par_iter().filter_map(row).collect();
    html! {
        @if !rows.is_empty() {
            h3 { "What marks each class" }
            p.note {
                "Commoner in the class than outside it" @if model.is_some() { ", and taken by this model as a sign of it" }
                ". ␣ is a space; ⟨ and ⟩ are the start and the end of a text."
            }
            (table(&["Class", "Words", "Character runs"], rows))
        }
    }
}
