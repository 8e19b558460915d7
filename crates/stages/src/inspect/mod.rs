//! `quire-inspect`: says what is in any file that a stage wrote.

mod history;
mod saved;
mod table;

use std::path::PathBuf;

use quire_core::{FileKind, Result, SavedFile};
use quire_features::Featurizer;
use quire_learn::{MemberKinds, Model};
use quire_tables::{Job, Table, files};

use crate::saved::{as_input, featurizer_beside};
use crate::terminal;

/// Says what is in a table, a featurizer or a model, and how it was made.
#[derive(clap::Parser)]
#[command(name = "quire-inspect")]
pub struct Args {
    /// Any file that a stage wrote, or any Parquet table
    file: PathBuf,
    /// How many of a table's first rows to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    rows: usize,
    /// List the words nearest to WORD, in a featurizer or model with word vectors
    #[arg(long, visible_alias = "neighbors", value_name = "WORD")]
    neighbours: Option<String>,
}

pub fn run(args: Args, job: &Job) -> Result<()> {
    let path = args.file.as_path();
    let file = match path {
        _ if path.is_dir() || files::is_pipe(path) => None,
        _ if files::has_extension(path, "safetensors") => {
            // A file of that name that is not ours is refused as a model, and not as a table.
            Some(
                SavedFile::read(path)?
                    .map_or_else(|| SavedFile::load(path, FileKind::Model), Ok)?,
            )
        }
        _ => SavedFile::read(path)?,
    };
    let file = file.map(|file| as_input(file, path, job));
    let model = |file| Model::decode(file, &MemberKinds::default());
    if let Some(word) = &args.neighbours {
        let featurizer = match &file {
            Some(file) if file.is(FileKind::Model) => model(file)?.featurizer().clone(),
            Some(file) => Featurizer::decode(file)?,
            None => crate::saved::featurizer(&featurizer_beside(path, None)?, job)?.0,
        };
        return terminal::print(
            &saved::neighbours(&featurizer, word).map_err(|error| error.within(path.display()))?,
        );
    }
    let sections = match &file {
        Some(file) if file.is(FileKind::Featurizer) => {
            saved::featurizer(&Featurizer::decode(file)?, file)
        }
        Some(file) => saved::model(&model(file)?, file),
        None => table::describe(&Table::open(path, job)?, args.rows)?,
    };
    terminal::print(&sections.join("\n"))
}
