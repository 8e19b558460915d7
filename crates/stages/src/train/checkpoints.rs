//! The files that a network writes after each epoch.

use std::path::{Path, PathBuf};

use quire_core::{Encoded, Error, FileKind, IoContext, Result, SavedFile};
use quire_learn::{Checkpoint, Checkpoints};
use quire_tables::{Job, Output, files};

use super::flags::RunFiles;
use super::tensorboard;

pub(super) struct CheckpointFile<'a> {
    /// None where the model goes to a pipe or a device.
    path: Option<PathBuf>,
    flags: &'a RunFiles,
    job: &'a Job,
}

impl<'a> CheckpointFile<'a> {
    pub fn beside(model: &Path, flags: &'a RunFiles, job: &'a Job) -> Self {
        let is_file =
            !files::is_pipe(model) && model.metadata().ok().is_none_or(|found| found.is_file());
        Self {
            path: is_file.then(|| model.with_added_extension("checkpoint")),
            flags,
            job,
        }
    }

    /// Once the model is in place.
    pub fn remove(self) -> Result<()> {
        match self
            .path
            .as_deref()
            .map(|path| (path, std::fs::remove_file(path)))
        {
            // Another run with the same output may have removed it.
            Some((path, Err(cause))) if cause.kind() != std::io::ErrorKind::NotFound => {
                Err(cause).writing(path)
            }
            _ => Ok(()),
        }
    }
}

impl Checkpoints for CheckpointFile<'_> {
    fn resume(&self, run: &str) -> Result<Option<Checkpoint>> {
        if !self.flags.resume {
            return Ok(None);
        }
        let Some(path) = self.path.as_deref().filter(|path| path.exists()) else {
            self.job
                .notice("there is no checkpoint to resume, so training starts afresh");
            return Ok(None);
        };
        let file = SavedFile::load(path, FileKind::Checkpoint)?;
        self.job.note_input(&file.name, &file.fingerprint);
        let checkpoint: Checkpoint = file.content(FileKind::Checkpoint)?;
        if checkpoint.run != run {
            return Err(Error::usage(format!(
                "{} is from a run with other features or settings",
                file.name
            ))
            .hint("repeat that run's flags, or leave out --resume to start afresh"));
        }
        self.job
            .notice(format!("resuming after epoch {}", checkpoint.history.len()));
        Ok(Some(checkpoint))
    }

    fn keep(&self, checkpoint: &Checkpoint) -> Result<()> {
        if let Some(path) = &self.path {
            Output::create(path, self.job)?
                .put_saved(Encoded::new(FileKind::Checkpoint, checkpoint)?)?
                .commit()?;
        }
        self.flags
            .tensorboard
            .iter()
            .try_for_each(|folder| tensorboard::write(folder, &checkpoint.history, self.job))
    }
}
