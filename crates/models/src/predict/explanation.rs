//! An explanation as a column, as a cell, and in a terminal.

use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use arrow_array::{ArrayRef, Float32Array, Int32Array, StringArray};
use tables::columns;
use tables::console::{self, excerpt, printable};

use crate::explain::Span;

/// How many spans a cell or a terminal names in each direction.
const NAMED: usize = 5;
/// A span is coloured from this share of the strongest one's weight, and bold from the second.
const SHADES: [f32; 2] = [0.15, 0.5];

pub(super) struct Explanation {
    pub text: String,
    /// In the text's order.
    pub spans: Vec<Span>,
}

impl Explanation {
    /// Strongest for the answer first, and strongest against it last.
    fn ranked(&self) -> Vec<&Span> {
        let mut ranked: Vec<&Span> = self.spans.iter().collect();
        ranked.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        ranked
    }

    /// The strongest spans each way, with the word for that way.
    fn strongest(&self) -> impl Iterator<Item = (&'static str, Vec<(String, f32)>)> {
        let named = |sign: f32| {
            let mut spans = self.ranked();
            spans.retain(|span| span.weight * sign >= 0.005);
            spans.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
            spans
                .iter()
                .take(NAMED)
                .map(|span| (excerpt(&self.text[span.bytes.clone()], 40), span.weight))
                .collect::<Vec<_>>()
        };
        [("for", named(1.0)), ("against", named(-1.0))].into_iter().filter(|(_, spans)| !spans.is_empty())
    }

    fn cell(&self) -> String {
        let way = |(way, spans): (_, Vec<(String, f32)>)| {
            format!("{way}: {}", Vec::from_iter(spans.into_iter().map(|span| span.0)).join(" | "))
        };
        self.strongest().map(way).collect::<Vec<_>>().join("; ")
    }

    /// The text in colour where the terminal takes it, and then the strongest spans by name.
    pub fn for_terminal(&self) -> String {
        let largest = self.spans.iter().map(|span| span.weight.abs()).fold(f32::MIN_POSITIVE, f32::max);
        let plain = |text: &str| {
            text.split('\n')
                .map(|line| printable(line.trim_end_matches('\r')))
                .collect::<Vec<_>>()
                .join("\n  ")
        };
        let (mut shown, mut end, coloured) = (String::from("  "), 0, console::takes_colour());
        for span in self.spans.iter().filter(|span| coloured && span.weight.abs() >= SHADES[0] * largest) {
            // Underlining tells the two apart without colour vision.
            let style = if span.weight > 0.0 {
                AnsiColor::Cyan.on_default()
            } else {
                AnsiColor::Red.on_default().underline()
            };
            let style: Style = if span.weight.abs() >= SHADES[1] * largest { style.bold() } else { style };
            shown += &format!(
                "{}{style}{}{style:#}",
                plain(&self.text[end..span.bytes.start]),
                plain(&self.text[span.bytes.clone()])
            );
            end = span.bytes.end;
        }
        shown = format!("{shown}{}\n", plain(self.text[end..].trim_end()));
        for (way, spans) in self.strongest() {
            let named = spans.iter().map(|(text, weight)| format!("{} {weight:+.2}", printable(text)));
            shown += &format!("  {way:<8} {}\n", named.collect::<Vec<_>>().join("   "));
        }
        shown
    }
}

/// Lists of spans, or with `flat` one cell of the strongest. Places count characters from 0.
pub(super) fn column(explanations: &[Explanation], flat: bool) -> ArrayRef {
    if flat {
        return Arc::new(StringArray::from_iter_values(explanations.iter().map(Explanation::cell)));
    }
    let spans: Vec<(&str, &Span)> = explanations
        .iter()
        .flat_map(|each| each.ranked().into_iter().map(|span| (each.text.as_str(), span)))
        .collect();
    let places = |end: fn(&Span) -> usize| -> ArrayRef {
        Arc::new(Int32Array::from_iter_values(
            spans.iter().map(|(text, span)| text[..end(span)].chars().count() as i32),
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
            ("weight", Arc::new(Float32Array::from_iter_values(spans.iter().map(|(_, span)| span.weight)))),
        ],
    )
}
