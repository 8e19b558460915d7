//! An explanation as a column, as a cell, and in a terminal.

use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use arrow_array::{ArrayRef, Float32Array, Int32Array, StringArray};
use quire_core::wording::{excerpt, printable};
use quire_learn::{Explanation, Span};
use quire_tables::columns;

use crate::terminal;

/// How many spans a cell or a terminal names in each direction.
const NAMED: usize = 5;
/// A span is coloured from this share of the strongest one's weight, and bold from the second.
const SHADES: [f32; 2] = [0.15, 0.5];

/// The strongest spans each way, with the word for that way.
fn strongest(
    explanation: &Explanation,
) -> impl Iterator<Item = (&'static str, Vec<(String, f32)>)> {
    let named = |sign: f32| {
        let mut spans = explanation.ranked();
        spans.retain(|span| span.weight * sign >= 0.005);
        spans.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        spans
            .iter()
            .take(NAMED)
            .map(|span| (excerpt(explanation.text_of(span), 40), span.weight))
            .collect::<Vec<_>>()
    };
    [("for", named(1.0)), ("against", named(-1.0))]
        .into_iter()
        .filter(|(_, spans)| !spans.is_empty())
}

fn cell(explanation: &Explanation) -> String {
    let way = |(way, spans): (_, Vec<(String, f32)>)| {
        format!(
            "{way}: {}",
            Vec::from_iter(spans.into_iter().map(|span| span.0)).join(" | ")
        )
    };
    strongest(explanation)
        .map(way)
        .collect::<Vec<_>>()
        .join("; ")
}

/// The text in colour where the terminal takes it, and then the strongest spans by name.
pub(super) fn for_terminal(explanation: &Explanation) -> String {
    let largest = explanation
        .spans
        .iter()
        .map(|span| span.weight.abs())
        .fold(f32::MIN_POSITIVE, f32::max);
    let plain = |text: &str| {
        text.split('\n')
            .map(|line| printable(line.trim_end_matches('\r')))
            .collect::<Vec<_>>()
            .join("\n  ")
    };
    let (mut shown, mut end, coloured) = (String::from("  "), 0, terminal::takes_colour());
    for span in explanation
        .spans
        .iter()
        .filter(|span| coloured && span.weight.abs() >= SHADES[0] * largest)
    {
        // Underlining tells the two apart without colour vision.
        let style = if span.weight > 0.0 {
            AnsiColor::Cyan.on_default()
        } else {
            AnsiColor::Red.on_default().underline()
        };
        let style: Style = if span.weight.abs() >= SHADES[1] * largest {
            style.bold()
        } else {
            style
        };
        shown += &format!(
            "{}{style}{}{style:#}",
            plain(&explanation.text[end..span.bytes.start]),
            plain(explanation.text_of(span))
        );
        end = span.bytes.end;
    }
    shown = format!("{shown}{}\n", plain(explanation.text[end..].trim_end()));
    for (way, spans) in strongest(explanation) {
        let named = spans
            .iter()
            .map(|(text, weight)| format!("{} {weight:+.2}", printable(text)));
        shown += &format!("  {way:<8} {}\n", named.collect::<Vec<_>>().join("   "));
    }
    shown
}

/// Lists of spans, or with `flat` one cell of the strongest. Places count characters from 0.
pub(super) fn column(explanations: &[Explanation], flat: bool) -> ArrayRef {
    if flat {
        return Arc::new(StringArray::from_iter_values(explanations.iter().map(cell)));
    }
    let spans: Vec<(&str, &Span)> = explanations
        .iter()
        .flat_map(|each| {
            each.ranked()
                .into_iter()
                .map(|span| (each.text.as_str(), span))
        })
        .collect();
    let places = |end: fn(&Span) -> usize| -> ArrayRef {
        Arc::new(Int32Array::from_iter_values(
            spans
                .iter()
                .map(|(text, span)| text[..end(span)].chars().count() as i32),
        ))
    };
    columns::struct_lists(
        explanations.iter().map(|each| each.spans.len()),
        [
            ("start", places(|span| span.bytes.start)),
            ("end", places(|span| span.bytes.end)),
            (
                "text",
                Arc::new(StringArray::from_iter_values(
                    spans.iter().map(|(text, span)| &text[span.bytes.clone()]),
                )),
            ),
            (
                "weight",
                Arc::new(Float32Array::from_iter_values(
                    spans.iter().map(|(_, span)| span.weight),
                )),
            ),
        ],
    )
}
