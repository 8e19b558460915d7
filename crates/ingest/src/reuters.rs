//! The Reuters-21578 collection's SGML.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, TimestampMillisecondArray};
use chrono::NaiveDateTime;
use memchr::memmem;
use quire_core::{Error, Result, Side};
use quire_tables::Job;
use quire_tables::columns::{self, ID, LABELS, SPLIT, TEXT};
use rayon::prelude::*;
use serde::Serialize;

use crate::Options;
use crate::decode::{self, ENCODING_CURE};
use crate::rows::{self, Opened, Place, RowStream, Rows, SetAside, column};
use crate::tree::{self, Member, Tally};
use crate::window::count_lines;

const CATEGORY_SETS: [(&str, &str); 6] = [
    ("TOPICS", "topics"),
    ("PLACES", "places"),
    ("PEOPLE", "people"),
    ("ORGS", "orgs"),
    ("EXCHANGES", "exchanges"),
    ("COMPANIES", "companies"),
];
const ATTRIBUTES: [(&str, &str); 4] = [
    ("TOPICS", "has_topics"),
    ("LEWISSPLIT", "lewis_split"),
    ("CGISPLIT", "cgi_split"),
    ("OLDID", "old_id"),
];

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// .sgm files, a folder of them, or a tar archive
    #[arg(required = true)]
    #[serde(skip)]
    files: Vec<PathBuf>,
    /// Which stories to keep; the ModApte subsets also set `split`
    #[arg(long, value_enum, default_value = "all")]
    subset: Subset,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Subset {
    All,
    /// The stories marked as indexed for topics, in Lewis's training and test sets
    Modapte,
    /// ModApte, with only the topics found on both sides and the stories that have one
    #[value(name = "modapte-90")]
    #[serde(rename = "modapte-90")]
    Modapte90,
}

struct Story {
    place: Place,
    id: Option<String>,
    text: String,
    title: Option<String>,
    dateline: Option<String>,
    date: Option<NaiveDateTime>,
    kind: String,
    categories: [Vec<String>; 6],
    attributes: [Option<String>; 4],
}

type Parsed = Vec<Result<Story, SetAside>>;

impl Settings {
    pub(crate) fn open(&self, options: &Options, job: &Job) -> Result<Opened> {
        let mut members = Vec::new();
        for path in &self.files {
            let mut found = tree::list(path, quire_tables::files::is_litter, job)?;
            if path.is_dir() || found.len() > 1 {
                found.retain(|member| member.file_name().to_lowercase().contains(".sgm"));
            }
            if found.is_empty() {
                return Err(
                    Error::data(format!("{} holds no .sgm files", path.display()))
                        .hint("give the folder or archive that holds reut2-000.sgm and the rest"),
                );
            }
            while tree::descend(&mut found) {}
            members.extend(found);
        }
        // The collection is closed and small, and its 90 topics are known only when all of it is
        // read.
        let tally = Tally::default();
        let files: Vec<Result<Parsed>> = members
            .par_iter()
            .map(|member| read(member, options, &tally))
            .collect();
        let files: Arc<[Parsed]> = files.into_iter().collect::<Result<_>>()?;
        let selection = Arc::new(Selection::new(
            self.subset,
            files.iter().flatten().flatten(),
        ));
        let schema = selection.rows(&[])?.batch.schema();
        let rows = move || -> RowStream {
            let (files, selection) = (files.clone(), selection.clone());
            Box::new((0..files.len()).map(move |file| selection.rows(&files[file])))
        };
        let documents = Opened::new(
            rows::names(&self.files),
            schema,
            move || vec![tally.hex()],
            rows,
        );
        Ok(Opened {
            always_multi_label: true,
            ..documents
        })
    }
}

fn read(member: &Member, options: &Options, tally: &Tally) -> Result<Parsed> {
    let parse = |bytes: Vec<u8>| {
        tally.add(member, &bytes);
        let sgml = decode::to_text(&bytes, options.encoding);
        let sgml =
            sgml.map_err(|cause| SetAside::bad(member.place.clone(), cause, ENCODING_CURE, b""))?;
        Ok(stories(&sgml, &member.place.to_string().into()))
    };
    Ok(member
        .read()?
        .and_then(parse)
        .unwrap_or_else(|bad| vec![Err(bad)]))
}

fn stories(sgml: &str, file: &Arc<str>) -> Parsed {
    const CURE: &str = "the file is damaged or cut short; copy it again";
    let starts: Vec<usize> = memmem::find_iter(sgml.as_bytes(), "<REUTERS").collect();
    let ends = starts.iter().copied().skip(1).chain([sgml.len()]);
    let mut line = 1 + count_lines(&sgml.as_bytes()[..starts.first().copied().unwrap_or(0)]);
    let mut parsed = Vec::new();
    for (&start, end) in starts.iter().zip(ends) {
        let (record, place) = (&sgml[start..end], Place::Line(file.clone(), line));
        let bad = |reason| SetAside::bad(place.clone(), reason, CURE, record.as_bytes());
        parsed.push(
            match memmem::find_iter(record.as_bytes(), "</REUTERS>").count() {
                0 => Err(bad("the story has no closing </REUTERS>")),
                1 => story(record, place.clone()).ok_or_else(|| bad("the story has no <TEXT>")),
                _ => Err(bad("the next story has no opening <REUTERS>")),
            },
        );
        line += count_lines(record.as_bytes());
    }
    if parsed.is_empty() {
        parsed.push(Err(SetAside::bad(
            Place::File(file.clone()),
            "it holds no <REUTERS> story",
            "give Reuters-21578 .sgm files",
            b"",
        )));
    }
    parsed
}

/// Tags are found before entities are decoded, since `&lt;` is text.
fn story(record: &str, place: Place) -> Option<Story> {
    let (head, rest) = record.split_at(find(record, "<TEXT")?);
    let (text_tag, content) = rest[..find(rest, "</TEXT>")?].split_once('>')?;
    let opening = head.split_once('>')?.0;
    let title = element(content, "TITLE").map(plain);
    // Some copies open the body with <CONTENT>, and still close it with </BODY>.
    let body = ["<BODY>", "<CONTENT>"]
        .iter()
        .find_map(|tag| Some(&content[find(content, tag)? + tag.len()..]));
    let body = body.map(|body| plain(&body[..body.rfind("</").unwrap_or(body.len())]));
    let text = match (&title, body) {
        (Some(title), Some(body)) => format!("{title}\n{body}"),
        (title, body) => body.or(title.clone()).unwrap_or_else(|| plain(content)),
    };
    let categories = CATEGORY_SETS.map(|(tag, _)| {
        let names = element(head, tag)
            .unwrap_or_default()
            .split("<D>")
            .filter_map(|item| item.split_once("</D>"));
        names
            .map(|(name, _)| plain(name))
            .filter(|name| !name.is_empty())
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    });
    Some(Story {
        place,
        id: attribute(opening, "NEWID"),
        text,
        title,
        dateline: element(content, "DATELINE").map(plain),
        date: element(head, "DATE").and_then(date),
        kind: attribute(text_tag, "TYPE").unwrap_or_else(|| "NORM".into()),
        categories,
        attributes: ATTRIBUTES.map(|(name, _)| attribute(opening, name)),
    })
}

fn find(sgml: &str, tag: &str) -> Option<usize> {
    memchr::memchr_iter(b'<', sgml.as_bytes()).find(|&start| sgml[start..].starts_with(tag))
}

fn element<'a>(sgml: &'a str, name: &str) -> Option<&'a str> {
    let after = |opening: &str, sgml: &'a str, start: usize| {
        sgml[start..]
            .strip_prefix(opening)?
            .strip_prefix(name)?
            .strip_prefix('>')
    };
    let content =
        memchr::memchr_iter(b'<', sgml.as_bytes()).find_map(|start| after("<", sgml, start))?;
    let end = memchr::memchr_iter(b'<', content.as_bytes())
        .find(|&start| after("</", content, start).is_some())?;
    Some(&content[..end])
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    let value = tag
        .split_ascii_whitespace()
        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.trim_matches('"').to_owned())
}

/// Decodes entities, and drops the wire's control characters.
fn plain(sgml: &str) -> String {
    let mut text = String::with_capacity(sgml.len());
    let mut pieces = sgml.split('&');
    text.push_str(pieces.next().unwrap_or_default());
    for piece in pieces {
        let decoded = piece.split_once(';').and_then(|(entity, after)| {
            let c = match entity {
                "lt" => '<',
                "gt" => '>',
                "amp" => '&',
                numeric => char::from_u32(numeric.strip_prefix('#')?.parse().ok()?)?,
            };
            Some((c, after))
        });
        let (c, after) = decoded.unwrap_or(('&', piece));
        text.extend(Some(c).filter(|c| c.is_whitespace() || !c.is_control()));
        text.push_str(after);
    }
    if text.contains('\r') {
        text.replace("\r\n", "\n").trim().to_owned()
    } else {
        text.trim().to_owned()
    }
}

/// A few stories have stray characters after the time, or a time that is none.
fn date(spelled: &str) -> Option<NaiveDateTime> {
    let (day, time) = chrono::NaiveDate::parse_and_remainder(spelled.trim(), "%d-%b-%Y").ok()?;
    Some(
        day.and_time(
            chrono::NaiveTime::parse_and_remainder(time.trim(), "%H:%M:%S%.f")
                .map_or(chrono::NaiveTime::MIN, |time| time.0),
        ),
    )
}

impl Story {
    fn modapte_side(&self) -> Option<Side> {
        match [&self.attributes[0], &self.attributes[1]].map(Option::as_deref) {
            [Some("YES"), Some("TRAIN")] => Some(Side::Train),
            [Some("YES"), Some("TEST")] => Some(Side::Test),
            _ => None,
        }
    }
}

struct Selection {
    subset: Subset,
    on_both_sides: BTreeSet<String>,
}

impl Selection {
    fn new<'a>(subset: Subset, stories: impl Iterator<Item = &'a Story> + Clone) -> Self {
        let topics = |side| -> BTreeSet<&String> {
            stories
                .clone()
                .filter(|story| story.modapte_side() == Some(side))
                .flat_map(|story| &story.categories[0])
                .collect()
        };
        Self {
            subset,
            on_both_sides: topics(Side::Train)
                .intersection(&topics(Side::Test))
                .map(|&topic| topic.clone())
                .collect(),
        }
    }

    fn labels<'a>(&'a self, story: &'a Story) -> impl Iterator<Item = &'a String> {
        story.categories[0]
            .iter()
            .filter(|topic| self.subset != Subset::Modapte90 || self.on_both_sides.contains(*topic))
    }

    fn rows(&self, parsed: &[Result<Story, SetAside>]) -> Result<Rows> {
        let (mut stories, mut set_aside) = (Vec::new(), Vec::new());
        for outcome in parsed {
            let left_out = |story: &Story, reason| {
                SetAside::by_design(story.place.clone(), reason, &story.text)
            };
            match outcome {
                Err(bad) => set_aside.push(bad.clone()),
                Ok(story) if self.subset != Subset::All && story.modapte_side().is_none() => {
                    set_aside.push(left_out(story, "not in ModApte"));
                }
                Ok(story)
                    if self.subset == Subset::Modapte90 && self.labels(story).next().is_none() =>
                {
                    set_aside.push(left_out(story, "no topic that is on both sides of ModApte"));
                }
                Ok(story) => stories.push(story),
            }
        }
        Ok(Rows {
            batch: self.table(&stories)?,
            places: stories.iter().map(|story| story.place.clone()).collect(),
            set_aside,
        })
    }

    fn table(&self, stories: &[&Story]) -> Result<RecordBatch> {
        let dates = stories
            .iter()
            .map(|story| story.date.map(|date| date.and_utc().timestamp_millis()));
        let mut table = vec![
            (ID, column(stories, |story| story.id.as_ref())),
            (TEXT, column(stories, |story| Some(&story.text))),
            (
                LABELS,
                columns::string_lists(stories.iter().map(|story| Some(self.labels(story)))),
            ),
            ("title", column(stories, |story| story.title.as_ref())),
            ("dateline", column(stories, |story| story.dateline.as_ref())),
            (
                "date",
                Arc::new(dates.collect::<TimestampMillisecondArray>()) as ArrayRef,
            ),
            ("text_type", column(stories, |story| Some(&story.kind))),
        ];
        for (set, (_, name)) in CATEGORY_SETS.into_iter().enumerate() {
            table.push((
                name,
                columns::string_lists(stories.iter().map(|story| Some(&story.categories[set]))),
            ));
        }
        for (index, (_, name)) in ATTRIBUTES.into_iter().enumerate() {
            table.push((
                name,
                column(stories, |story| story.attributes[index].as_ref()),
            ));
        }
        if self.subset != Subset::All {
            table.push((
                SPLIT,
                column(stories, |story| story.modapte_side().map(Side::name)),
            ));
        }
        columns::batch(stories.len(), table)
    }
}
