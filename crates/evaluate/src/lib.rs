//! Scores predictions tables: a terminal table, `metrics.json` and a report.

mod predictions;
mod report;
mod summary;
mod terminal;
mod truth;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use models::Model;
use tables::files::{self, Output};
use tables::saved::Saved;
use tables::{Error, Result, console};

use predictions::Predictions;
use summary::Summary;

#[derive(clap::Args)]
pub struct Settings {
    /// Where to write the scores as JSON, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Where to write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The model behind one of the tables, for its learning curves in the report; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    #[command(flatten)]
    truth: truth::Settings,
    /// Score a test set even though the model was fitted on most of its texts
    #[arg(long)]
    allow_seen: bool,
    /// The seed of the bootstrap intervals
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// One predictions table, scored on each of its splits.
struct Scored {
    name: String,
    predictions: Predictions,
    model: Option<Model>,
    splits: IndexMap<&'static str, Summary>,
}

impl Scored {
    /// The split that says most about new data.
    fn headline(&self) -> (&'static str, &Summary) {
        let (split, summary) = self.splits.last().expect("a table with nothing to score is refused");
        (split, summary)
    }
}

pub fn write(inputs: &[PathBuf], settings: &Settings) -> Result<()> {
    let score = |(path, name): (&PathBuf, String)| {
        let predictions = Predictions::load(path, &settings.truth)?;
        Ok(Scored { name, splits: summary::by_split(&predictions, settings)?, predictions, model: None })
    };
    let mut scored = inputs.iter().zip(names(inputs)).map(score).collect::<Result<Vec<_>>>()?;

    for path in &settings.model {
        let (model, fingerprint) = Model::load(path)?;
        let made = scored.iter_mut().find(|each| {
            each.model.is_none() && each.predictions.table.metadata.step.inputs.contains(&fingerprint)
        });
        let stranger = || {
            Error::data(format!("{} made none of these predictions", path.display()))
                .hint("give the model that quire-predict was given")
        };
        made.ok_or_else(stranger)?.model = Some(model);
    }

    let mut outputs = Vec::new();
    let mut stage = |path: &Path, content: String| {
        let mut output = Output::create(path)?;
        output.put(content.as_bytes())?;
        outputs.push(output);
        Ok::<_, Error>(())
    };
    if let Some(path) = &settings.report {
        stage(path, report::page(&scored))?;
    }
    if let Some(path) = &settings.output {
        let json = match scored.as_slice() {
            [only] => serde_json::to_string_pretty(&only.splits),
            several => serde_json::to_string_pretty(
                &several.iter().map(|each| (&each.name, &each.splits)).collect::<IndexMap<_, _>>(),
            ),
        };
        stage(path, json.map_err(Error::internal)? + "\n")?;
    }
    files::commit_all(outputs)?;

    let mut written = settings.output.iter().chain(&settings.report);
    match written.clone().next() {
        Some(_) if console::is_quiet() => Ok(()),
        Some(_) if written.any(|path| files::is_pipe(path)) => {
            console::notice(terminal::tables(&scored));
            Ok(())
        }
        _ => console::print(&terminal::tables(&scored)),
    }
}

/// `auto` for `out/auto.predictions.parquet`, unless that would give two inputs one name.
fn names(inputs: &[PathBuf]) -> Vec<String> {
    let short = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        stem.strip_suffix(".predictions").unwrap_or(&stem).to_owned()
    };
    let is_shared = |path: &PathBuf| inputs.iter().filter(|other| short(other) == short(path)).count() > 1;
    inputs.iter().map(|path| if is_shared(path) { path.display().to_string() } else { short(path) }).collect()
}
