//! Featurizers and models, as inputs of a command.

use std::path::{Path, PathBuf};

use quire_core::{Error, FileKind, Result, SavedFile};
use quire_features::Featurizer;
use quire_learn::{MemberKinds, Model};
use quire_tables::{Job, files};

/// Counts a file that has been opened among the job's inputs.
pub(crate) fn as_input(file: SavedFile, path: &Path, job: &Job) -> SavedFile {
    job.protect(path);
    job.note_input(&file.name, &file.fingerprint);
    file
}

/// The featurizer and its fingerprint.
pub(crate) fn featurizer(path: &Path, job: &Job) -> Result<(Featurizer, String)> {
    let file = as_input(SavedFile::load(path, FileKind::Featurizer)?, path, job);
    Ok((Featurizer::decode(&file)?, file.fingerprint))
}

/// The model and its fingerprint.
pub(crate) fn model(path: &Path, job: &Job) -> Result<(Model, String)> {
    let file = as_input(SavedFile::load(path, FileKind::Model)?, path, job);
    Ok((
        Model::decode(&file, &MemberKinds::default())?,
        file.fingerprint,
    ))
}

/// Where the featurizer of a features table lies, unless `named`.
pub(crate) fn featurizer_beside(features: &Path, named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(path) => Ok(path.to_owned()),
        None if files::is_pipe(features) => Err(Error::usage(
            "features in a pipe have no place beside them for their featurizer",
        )
        .hint("name one with --featurizer FILE")),
        None => Ok(features.with_extension("featurizer")),
    }
}
