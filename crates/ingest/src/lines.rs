//! One document a line, labelled by a parallel file, by the file's name, or by fastText's marks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use quire_core::{Error, Result};
use quire_tables::columns::{self, LABELS, TEXT};
use quire_tables::{Job, files};
use serde::Serialize;

use crate::decode::{ENCODING_CURE, NOT_TEXT, TextEncoding};
use crate::input::Input;
use crate::rows::{self, Opened, Place, RowStream, Rows, SetAside, column};
use crate::window::Window;
use crate::{Options, labels, tree};

const MARK: &str = "__label__";
const COMMAS: [char; 2] = [',', ';'];

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// Text files, or a folder of them. Several files without __label__ marks are one label each
    #[arg(required = true)]
    #[serde(skip)]
    files: Vec<PathBuf>,
    /// A file with the label of each line, on the same line
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    labels: Option<PathBuf>,
    /// What separates several labels on a line of --labels
    #[arg(long, value_name = "TEXT", requires = "labels", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label_separator: Option<String>,
}

/// Where a file's labels come from.
enum Labelling {
    Parallel(Box<Window>, Option<String>),
    Marks,
    /// The same for every line, or none.
    Whole(Option<String>),
    /// None, and a blank line is a row, since each line is to be answered.
    Answered,
}

struct Line {
    place: Place,
    text: String,
    labels: Option<Vec<String>>,
}

impl Settings {
    pub(crate) fn open(&self, options: &Options, job: &Job) -> Result<Opened> {
        let listed = self.files.iter().map(|path| {
            if path.is_dir() {
                files::list(path)
            } else {
                Ok(vec![path.clone()])
            }
        });
        let paths: Vec<PathBuf> = listed.collect::<Result<Vec<_>>>()?.concat();
        if self.labels.is_some() && paths.len() != 1 {
            return Err(Error::usage("--labels pairs with one text file")
                .hint("ingest each pair of files on its own"));
        }
        let inputs = paths
            .iter()
            .map(|path| Input::rereadable(path, job))
            .collect::<Result<Vec<_>>>()?;
        let read_paths = inputs
            .iter()
            .map(|input| input.path())
            .chain(self.labels.as_deref());
        let fingerprints = read_paths
            .map(|path| job.fingerprint_of(path))
            .collect::<Result<Vec<_>>>()?;
        let by_extension = tree::differ_by_extension(paths.iter().map(|path| file_name(path)));
        let named_by_file = paths.len() > 1 || self.files[0].is_dir();
        let (labels, separator, encoding) = (
            self.labels.clone(),
            self.label_separator.clone(),
            options.encoding,
        );
        let open = Arc::new(move |input: Input| {
            let mut window = Window::open(input.path(), &input.name, encoding, &input.job)?;
            window.fill_first_line()?;
            let labelling = match &labels {
                Some(path) => Labelling::Parallel(
                    Box::new(Window::open(path, &rows::name(path), encoding, &input.job)?),
                    separator.clone(),
                ),
                None if has_marks(window.rest()) => Labelling::Marks,
                None => Labelling::Whole(named_by_file.then(|| {
                    tree::label_of_file(file_name(input.path()), by_extension).to_owned()
                })),
            };
            Ok(stream(window, labelling))
        });
        let rows = move || {
            let open = open.clone();
            rows::one_after_another(inputs.clone().into_iter(), move |input| open(input))
        };
        Ok(Opened::new(
            rows::names(&self.files),
            table(&[])?.schema(),
            move || fingerprints.clone(),
            rows,
        ))
    }
}

/// The lines of a file as rows of one column, `text`, blank ones too.
pub(crate) fn answered(window: Window) -> RowStream {
    Box::new(stream(window, Labelling::Answered).map(|rows| {
        let mut rows = rows?;
        rows.batch = rows.batch.project(&[0])?;
        Ok(rows)
    }))
}

/// The lines of a plain text file that are not blank.
pub fn plain_lines(path: &Path, encoding: Option<TextEncoding>, job: &Job) -> Result<RowStream> {
    Ok(stream(
        Window::open(path, &rows::name(path), encoding, job)?,
        Labelling::Whole(None),
    ))
}

fn has_marks(start: &[u8]) -> bool {
    let lines = start
        .split(|&byte| byte == b'\n' || byte == b'\r')
        .filter(|line| !line.trim_ascii().is_empty());
    lines
        .take(20)
        .any(|line| first_mark(&String::from_utf8_lossy(line)).is_some())
}

/// The text of a line without its marks and the commas that set them off, and their labels.
fn without_marks(line: &str) -> (String, Option<Vec<String>>) {
    let (mut text, mut found, mut rest) = (String::new(), indexmap::IndexSet::new(), line);
    while let Some(start) = first_mark(rest) {
        let (before, marked) = (&rest[..start], &rest[start + MARK.len()..]);
        text.push_str(before.strip_suffix(COMMAS).unwrap_or(before));
        let word = marked.split(char::is_whitespace).next().unwrap_or_default();
        // In a table saved with commas, the text follows a leading mark with no space.
        let label = word.split(COMMAS).next().unwrap_or_default();
        found.extend(labels::name(label).map(String::from));
        let after = marked[label.len()..].trim_start();
        rest = after.strip_prefix(COMMAS).unwrap_or(after).trim_start();
    }
    text.push_str(rest);
    (
        text.trim().to_owned(),
        (!found.is_empty()).then(|| found.into_iter().collect()),
    )
}

fn first_mark(line: &str) -> Option<usize> {
    let is_apart = |c: char| c.is_whitespace() || COMMAS.contains(&c);
    memchr::memmem::find_iter(line.as_bytes(), MARK).find(|&start| {
        line[..start].chars().next_back().is_none_or(is_apart)
            && line[start + MARK.len()..].starts_with(|c| !is_apart(c))
    })
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

fn stream(mut texts: Window, mut labelling: Labelling) -> RowStream {
    let mut done = false;
    Box::new(std::iter::from_fn(move || {
        (!done).then(|| {
            if texts.line().is_none() && !texts.ended {
                texts.refill()?;
            }
            done = texts.ended;
            read_batch(&mut texts, &mut labelling)
        })
    }))
}

fn read_batch(texts: &mut Window, labelling: &mut Labelling) -> Result<Rows> {
    let (mut lines, mut set_aside) = (Vec::new(), Vec::new());
    while let Some(line) = take_line(texts) {
        let place = line
            .as_ref()
            .map_or_else(|bad| bad.place.clone(), |(place, _)| place.clone());
        let label_line = match labelling {
            Labelling::Parallel(labels, _) => match next_line(labels)? {
                None if line.as_ref().is_ok_and(|(_, text)| text.trim().is_empty()) => continue,
                None => return Err(unpaired(&place, &labels.place(), "label")),
                Some(label) => label.map(|(_, label)| label),
            },
            _ => Ok(String::new()),
        };
        match line.and_then(|(_, text)| Ok((text, label_line?))) {
            Ok((text, label))
                if (text.trim(), label.trim()) == ("", "")
                    && !matches!(labelling, Labelling::Answered) => {}
            Ok((text, label)) => lines.push(labelling.apply(place, text, &label)),
            Err(bad) => set_aside.push(bad),
        }
    }
    if let (true, Labelling::Parallel(labels, _)) = (texts.ended, labelling) {
        while let Some(line) = next_line(labels)? {
            let (place, label) = line.unwrap_or_else(|bad| (bad.place, bad.content));
            if !label.trim().is_empty() {
                return Err(unpaired(&place, &texts.place(), "text"));
            }
        }
    }
    Ok(Rows {
        batch: table(&lines)?,
        places: lines.into_iter().map(|line| line.place).collect(),
        set_aside,
    })
}

impl Labelling {
    fn apply(&self, place: Place, text: String, label_line: &str) -> Line {
        match self {
            Self::Parallel(_, separator) => {
                let labels = labels::split(label_line, separator.as_deref());
                Line {
                    place,
                    text,
                    labels: labels.map(|labels| labels.into_iter().map(String::from).collect()),
                }
            }
            Self::Marks => {
                let (text, labels) = without_marks(&text);
                Line {
                    place,
                    text,
                    labels,
                }
            }
            Self::Whole(label) => Line {
                place,
                text,
                labels: label.clone().map(|label| vec![label]),
            },
            Self::Answered => Line {
                place,
                text,
                labels: None,
            },
        }
    }
}

type Taken = Option<Result<(Place, String), SetAside>>;

/// The next line in view.
fn take_line(window: &mut Window) -> Taken {
    let (bytes, length) = window.line()?;
    let line = match crate::decode::checked(bytes) {
        Some(text) => Ok((window.place(), text.to_owned())),
        None => Err(SetAside::bad(
            window.place(),
            NOT_TEXT,
            ENCODING_CURE,
            bytes,
        )),
    };
    window.consume(length, 1);
    Some(line)
}

fn next_line(window: &mut Window) -> Result<Taken> {
    while window.line().is_none() && !window.ended {
        window.refill()?;
    }
    Ok(take_line(window))
}

fn unpaired(place: &Place, other_end: &Place, missing: &str) -> Error {
    Error::data(format!(
        "{place} has no {missing}: the other file ends before {other_end}"
    ))
    .hint("the text file and the --labels file must have the same number of lines")
}

fn table(lines: &[Line]) -> Result<arrow_array::RecordBatch> {
    let labels = columns::string_lists(lines.iter().map(|line| line.labels.as_ref()));
    columns::batch(
        lines.len(),
        [
            (TEXT, column(lines, |line| Some(&line.text))),
            (LABELS, labels),
        ],
    )
}
