//! Tables that sort by any column.

use maud::{Markup, html};
use quire_core::wording::{excerpt, printable};
use quire_evaluate::wording::{figure, range};

/// Past this many rows, a table scrolls within the page.
const LONG: usize = 16;

pub(crate) struct Cell {
    class: &'static str,
    content: Markup,
}

/// A user's name for something, with nothing in it that could reorder the page.
pub(crate) fn name(text: &str) -> Markup {
    html! { bdi { (printable(&excerpt(text, 120))) } }
}

impl Cell {
    pub fn name(text: &str) -> Self {
        Self {
            class: "name",
            content: name(text),
        }
    }

    /// The start of a user's text.
    pub fn prose(text: &str) -> Self {
        Self::markup(html! { bdi { (printable(&excerpt(text, 170))) } })
    }

    pub fn markup(content: Markup) -> Self {
        Self {
            class: "prose",
            content,
        }
    }

    pub fn number(value: impl ToString) -> Self {
        Self {
            class: "number",
            content: html! { (value.to_string()) },
        }
    }

    pub fn score(score: f64) -> Self {
        Self::number(figure(score))
    }

    pub fn with_interval(score: f64, interval: quire_metrics::Interval) -> Self {
        Self {
            class: "number",
            content: html! { (figure(score)) " " small { (range(interval)) } },
        }
    }

    /// A number with a bar of `share` of the cell's width.
    pub fn bar(value: impl ToString, share: f64) -> Self {
        let width = format!("width:{:.1}%", 100.0 * share.max(0.0));
        Self {
            class: "number bar",
            content: html! { (value.to_string()) span { i style=(width) {} } },
        }
    }
}

pub(crate) fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Markup {
    let rows: Vec<Vec<Cell>> = rows.into_iter().collect();
    html! {
        @if let Some(first) = rows.first() {
            div.scroll.long[rows.len() > LONG] { table.sortable {
                thead { tr { @for (heading, cell) in headings.iter().zip(first) {
                    th class=(cell.class) scope="col" { button type="button" { (name(heading)) } }
                } } }
                tbody { @for row in &rows { tr { @for cell in row { td class=(cell.class) { (cell.content) } } } } }
            } }
        }
    }
}
