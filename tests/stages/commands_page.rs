//! docs/commands.md is made from the help. `make docs` rewrites it.

use std::fs;

use crate::workdir::{Run, Workdir, repository};

const STAGES: [&str; 8] = [
    "ingest",
    "split",
    "featurize",
    "train",
    "pair",
    "predict",
    "evaluate",
    "inspect",
];
const EVERY_STAGE: &str = "Options of every stage";
const OPENING: &str = "# Commands

`make docs` writes this page from the help. Every command takes `--help`, and every binary \
                       `--version`. An option that
several commands share is listed once: a kind also takes the options of its stage.
";

#[derive(Clone, PartialEq)]
struct Entry {
    name: String,
    meaning: String,
}

#[derive(Clone, PartialEq)]
struct Section {
    heading: String,
    entries: Vec<Entry>,
}

#[derive(Default)]
struct Help {
    usage: String,
    paragraphs: Vec<String>,
    kinds: Vec<String>,
    sections: Vec<Section>,
}

impl Help {
    fn of(command: &str) -> Self {
        // At this width no line is wrapped.
        let run = Run::of(
            Workdir::new()
                .command(&format!("{command} --help"))
                .env("COLUMNS", "2000"),
        );
        assert_eq!(run.code, Some(0), "{command}\n{}", run.stderr);
        let mut help = Self::default();
        run.stdout
            .lines()
            .filter(|line| !line.trim().is_empty())
            .for_each(|line| help.add(line));
        for section in &mut help.sections {
            section
                .entries
                .retain(|entry| !["help", "-h, --help", "-V, --version"].contains(&&*entry.name));
        }
        if let Some(commands) = help.take("Commands") {
            help.kinds = commands
                .entries
                .into_iter()
                .map(|entry| entry.name)
                .collect();
        }
        help
    }

    /// clap indents an entry by 2, or by 6 if it has no short flag, and the lines under it by 10 or
    /// more.
    fn add(&mut self, line: &str) {
        let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
        if let Some(usage) = line.strip_prefix("Usage: ") {
            self.usage = usage.to_owned();
        } else if let Some(heading) = text.strip_suffix(':').filter(|_| indent == 0) {
            self.sections.push(Section {
                heading: heading.to_owned(),
                entries: Vec::new(),
            });
        } else if let Some(section) = self.sections.last_mut().filter(|_| indent > 0) {
            if indent < 10 {
                let (name, meaning) = text.split_once("  ").unwrap_or((text, ""));
                section.entries.push(Entry {
                    name: name.to_owned(),
                    meaning: meaning.trim().to_owned(),
                });
            } else {
                let entry = section.entries.last_mut().unwrap();
                let gap = if text.starts_with("- ") || text == "Possible values:" {
                    "<br>"
                } else {
                    ""
                };
                let words = Vec::from_iter(text.split_whitespace()).join(" ");
                entry.meaning = format!("{} {gap}{words}", entry.meaning).trim().to_owned();
            }
        } else {
            self.paragraphs.push(text.to_owned());
        }
    }

    fn take(&mut self, heading: &str) -> Option<Section> {
        let place = self
            .sections
            .iter()
            .position(|section| section.heading == heading)?;
        Some(self.sections.remove(place))
    }

    fn head(&self, level: &str, command: &str) -> String {
        let about = escaped(&self.paragraphs.join("\n\n"));
        format!(
            "\n{level} quire-{command}\n\n{about}\n\n```\n{}\n```\n",
            self.usage
        )
    }
}

fn escaped(text: &str) -> String {
    text.replace('|', "\\|").replace("__", "\\_\\_")
}

fn table(section: &Section) -> String {
    let row = |entry: &Entry| format!("| `{}` | {} |\n", entry.name, escaped(&entry.meaning));
    let rows = String::from_iter(section.entries.iter().map(row));
    if rows.is_empty() {
        rows
    } else {
        format!("\n| {} | |\n|---|---|\n{rows}", section.heading)
    }
}

fn chapter(stage: &str, common: &Section) -> String {
    let mut help = Help::of(stage);
    assert!(
        help.take(EVERY_STAGE).as_ref() == Some(common),
        "quire-{stage} has other common options"
    );
    let mut text = help.head("##", stage);
    text.extend(help.sections.iter().map(table));
    let inherited = Vec::from_iter(
        help.sections
            .iter()
            .chain([common])
            .flat_map(|section| &section.entries),
    );
    let mut listed: Vec<(Section, String)> = Vec::new();
    for kind in &help.kinds {
        let command = format!("{stage} {kind}");
        let own = Help::of(&command);
        text.push_str(&own.head("###", &command));
        for mut section in own.sections {
            section.entries.retain(|entry| !inherited.contains(&entry));
            if let Some((_, first)) = listed.iter().find(|(earlier, _)| *earlier == section) {
                let anchor = first.replace(' ', "-");
                text.push_str(&format!(
                    "\n{}: as for [quire-{first}](#quire-{anchor}).\n",
                    section.heading
                ));
            } else {
                text.push_str(&table(&section));
                if section.entries.len() > 1 {
                    listed.push((section, command.clone()));
                }
            }
        }
    }
    text
}

#[test]
fn the_page_is_current() {
    let binaries = fs::read_dir(repository().join("crates/quire/src/bin"))
        .unwrap()
        .count();
    assert_eq!(binaries, STAGES.len(), "a binary is missing from STAGES");
    let common = Help::of(STAGES[0]).take(EVERY_STAGE).unwrap();
    let page = format!(
        "{OPENING}{}{}",
        table(&common),
        STAGES.map(|stage| chapter(stage, &common)).concat()
    );
    let path = repository().join("docs/commands.md");
    if std::env::var_os("QUIRE_REWRITE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|kept| kept == page),
        "docs/commands.md is stale; run `make docs`"
    );
}
