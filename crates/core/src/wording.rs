//! Users' text and numbers, worded for a message or a table.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

/// Users' text with anything that a terminal would obey spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(obeyed) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if obeyed(c) {
                c.escape_default().collect()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// The start of `text` on one line, at most `length` characters long.
pub fn excerpt(text: &str, length: usize) -> String {
    let mut characters = text
        .split_whitespace()
        .flat_map(|word| " ".chars().chain(word.chars()))
        .skip(1);
    let mut start: String = characters.by_ref().take(length).collect();
    if characters.next().is_some() {
        start.pop();
        start.push('…');
    }
    start
}

/// `1,234 rows`, `1 row`, `2 classes`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = match (count, noun.strip_suffix('y')) {
        (1, _) => noun.to_owned(),
        (_, Some(stem)) => format!("{stem}ies"),
        _ if noun.ends_with('s') => format!("{noun}es"),
        _ => format!("{noun}s"),
    };
    format!("{} {plural}", with_commas(count))
}

/// The first few names, and how many more there are.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<_> = names
        .by_ref()
        .take(SHOWN)
        .map(|name| excerpt(name.as_ref(), 60))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Lays rows out in columns: the first `text_columns` flush left, the rest flush right.
pub fn grid(rows: &[Vec<String>], text_columns: usize) -> String {
    let cells: Vec<Vec<_>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let width = |column: usize| {
        cells
            .iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.width())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut laid_out = String::new();
    for row in &cells {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            let padding = " ".repeat(widths[column] - cell.width());
            line += &if column < text_columns {
                format!("  {cell}{padding}")
            } else {
                format!("  {padding}{cell}")
            };
        }
        laid_out += line.trim_end();
        laid_out.push('\n');
    }
    laid_out
}

/// The candidate that a mistyped name most likely meant.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::jaro_winkler(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// `1,234,567`.
fn with_commas(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", with_commas(count / 1000), count % 1000),
    }
}

/// `1.50 GiB`.
pub fn byte_size(bytes: usize) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes.max(1).ilog(1024) {
        0 => format!("{bytes} B"),
        power => format!(
            "{:.2} {}",
            bytes as f64 / 1024f64.powi(power as i32),
            UNITS[power as usize]
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2Jb\u{202e}é"), "a\\u{1b}[2Jb\\u{202e}é");
    }

    #[test]
    fn numbers_are_spelled_for_people() {
        assert_eq!(
            [counted(1, "class"), counted(1_002_030, "class")],
            ["1 class", "1,002,030 classes"]
        );
        assert_eq!([byte_size(12), byte_size(3 << 29)], ["12 B", "1.50 GiB"]);
    }

    #[test]
    fn excerpts_are_one_bounded_line() {
        assert_eq!(excerpt(" one\n two ", 7), "one two");
        assert_eq!(excerpt("één twee", 5), "één …");
    }
}
