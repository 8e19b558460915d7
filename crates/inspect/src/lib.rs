//! Says what is in any file that a stage wrote.

mod saved;
mod table;

use std::path::Path;

use featurize::Featurizer;
use models::Model;
use tables::console::{self, printable};
use tables::saved::{Saved, SavedFile};
use tables::{Result, Step, Table, files};

#[derive(clap::Args)]
pub struct Settings {
    /// How many of a table's first rows to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    rows: usize,
    /// List the words nearest to WORD, in a featurizer or model with word vectors
    #[arg(long, visible_alias = "neighbors", value_name = "WORD")]
    neighbours: Option<String>,
}

pub fn print(path: &Path, settings: &Settings) -> Result<()> {
    let saved = if path.is_dir() || files::is_pipe(path) { None } else { SavedFile::open(path)? };
    if let Some(word) = &settings.neighbours {
        let featurizer = match saved {
            Some(file) if file.kind() == Model::KIND => {
                file.decode::<Model>()?.0.inputs.featurizer().cloned()
            }
            Some(file) => Some(file.decode()?.0),
            None => Some(Featurizer::load(&featurize::beside(path, None)?)?.0),
        };
        return console::print(
            &saved::neighbours(featurizer.as_ref(), word).map_err(|error| error.within(path.display()))?,
        );
    }
    let sections = match saved {
        Some(file) if file.kind() == Featurizer::KIND => saved::featurizer(file.decode()?),
        Some(file) => saved::model(file.decode()?),
        None if files::has_extension(path, "safetensors") => saved::model(Model::load(path)?),
        None => table::describe(&Table::open(path)?, settings.rows)?,
    };
    console::print(&sections.join("\n"))
}

fn provenance<'a>(steps: impl Iterator<Item = &'a Step>) -> String {
    let line = |step: &Step| {
        let command = format!("quire-{} {}", step.stage, step.settings_in_words());
        format!("  {}\n    read {}\n", printable(command.trim_end()), printable(&step.inputs.join(", ")))
    };
    match steps.map(line).collect::<String>() {
        lines if lines.is_empty() => "Made by\n  another program\n".into(),
        lines => format!("Made by\n{lines}"),
    }
}
