//! What people see: notices and progress on stderr, results on stdout.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use indicatif::ProgressBar;
use indicatif::{ProgressFinish, ProgressStyle};
use unicode_width::UnicodeWidthStr;

use crate::{IoContext, Result};

static QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Tells what a stage did, unless `--quiet`.
pub fn notice(message: impl Display) {
    if !is_quiet() {
        to_stderr(&message.to_string());
    }
}

/// For what is found anew each time that a file is opened.
pub fn notice_once(message: String) {
    static TOLD: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
    if let Ok(mut told) = TOLD.lock()
        && !told.contains(&message)
    {
        notice(&message);
        told.push(message);
    }
}

/// Tells of something that may change what a result means, even under `--quiet`.
pub fn warn(message: impl Display) {
    to_stderr(&format!("warning: {message}"));
}

pub fn to_stderr(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // A closed stderr must not stop the work.
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

pub fn print(result: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(result.as_bytes()).and_then(|()| stdout.flush()).writing(Path::new("standard output"))
}

/// Whether standard output shows colour, by the terminal and by `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn takes_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}

/// A bar of `steps` steps, or a counter where the total is unknown. Drawn only on a terminal.
pub fn progress(what: &str, steps: Option<usize>) -> ProgressBar {
    if is_quiet() || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match steps {
        Some(steps) => (ProgressBar::new(steps as u64), "{msg} [{bar:30}] {percent}% ({eta} left)"),
        None => (ProgressBar::no_length(), "{msg} {human_pos} rows ({elapsed})"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
    bar.with_style(style).with_message(what.to_owned()).with_finish(ProgressFinish::AndClear)
}

/// Users' text with anything that a terminal would obey spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(obeyed) {
        return text.into();
    }
    text.chars().map(|c| if obeyed(c) { c.escape_default().collect() } else { c.to_string() }).collect()
}

/// The start of `text` on one line, at most `length` characters long.
pub fn excerpt(text: &str, length: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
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
    format!("{} {plural}", indicatif::HumanCount(count as u64))
}

/// The first few names, and how many more there are.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| excerpt(name.as_ref(), 60)).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Lays rows out in columns: the first `text_columns` flush left, the rest flush right.
pub fn grid(rows: &[Vec<String>], text_columns: usize) -> String {
    let cells: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| cells.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2Jb\u{202e}é"), "a\\u{1b}[2Jb\\u{202e}é");
    }

    #[test]
    fn excerpts_are_one_bounded_line() {
        assert_eq!(excerpt(" one\n two ", 7), "one two");
        assert_eq!(excerpt("één twee", 5), "één …");
    }
}
