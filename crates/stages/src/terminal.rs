//! What people see: events on standard error, results on standard output.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use quire_core::wording::printable;
use quire_core::{Event, IoContext, Result};

/// The one place where events become lines. With `quiet`, only warnings do. A bar is drawn only on
/// a terminal.
pub(crate) fn listener(quiet: bool, debug: bool) -> impl Fn(Event) + Send + Sync {
    let (draws, shown) = (!quiet && std::io::stderr().is_terminal(), Mutex::new(None));
    move |event| {
        let shown = || shown.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Warning(message) => to_stderr(&format!("warning: {message}")),
            Event::Notice(message) if !quiet => to_stderr(message),
            Event::Debug(message) if debug => to_stderr(message),
            Event::Progress { task, done, total } if draws => {
                shown()
                    .get_or_insert_with(|| bar(task, total))
                    .set_position(done as u64);
            }
            Event::Finished { .. } => shown()
                .take()
                .iter()
                .for_each(ProgressBar::finish_and_clear),
            _ => {}
        }
    }
}

fn bar(task: &str, total: Option<usize>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (
            ProgressBar::new(total as u64),
            "{msg} [{bar:30}] {percent}% ({elapsed} gone, {eta} left)",
        ),
        None => (
            ProgressBar::no_length(),
            "{msg} {human_pos} rows ({elapsed})",
        ),
    };
    let style = ProgressStyle::with_template(template)
        .expect("the template is valid")
        .progress_chars("=> ");
    let bar = bar.with_style(style).with_message(task.to_owned());
    // One step can be long, and the clock shows that the work goes on.
    bar.enable_steady_tick(std::time::Duration::from_secs(1));
    bar
}

pub(crate) fn to_stderr(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // A closed stderr must not stop the work.
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

pub(crate) fn print(result: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout
        .write_all(result.as_bytes())
        .and_then(|()| stdout.flush())
        .writing(Path::new("standard output"))
}

/// Whether standard output shows colour, by the terminal and by `NO_COLOR` and `CLICOLOR_FORCE`.
pub(crate) fn takes_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}
