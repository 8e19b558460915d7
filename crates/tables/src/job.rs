//! One run of a command: the files that it has in use, and its account of what it read and wrote.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use quire_core::{Context, Fingerprint, IoContext, Result};
use serde::Serialize;

/// A [`Context`] for work on files. Everything is opened through it, so that no output can replace
/// an input. Its clones are the same job.
#[derive(Clone, Default)]
pub struct Job {
    context: Context,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Every file that is read or is being written.
    in_use: Vec<PathBuf>,
    told: Vec<String>,
    /// Nothing unless one was asked for, since it costs a second read of each output.
    account: Option<Account>,
}

/// The rows and the files of a job.
#[derive(Default, Serialize)]
pub struct Account {
    pub rows_in: usize,
    pub rows_out: usize,
    pub rows_set_aside: usize,
    pub inputs: Vec<Fingerprinted>,
    pub outputs: Vec<Fingerprinted>,
}

#[derive(Serialize)]
pub struct Fingerprinted {
    pub path: String,
    pub fingerprint: String,
}

fn note(files: &mut Vec<Fingerprinted>, path: String, fingerprint: String) {
    files.retain(|file| file.path != path);
    files.push(Fingerprinted { path, fingerprint });
}

fn fingerprint(file: File) -> io::Result<String> {
    Ok(Fingerprint::default().add_all(file)?.hex())
}

impl std::ops::Deref for Job {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Job {
    pub fn new(context: Context) -> Self {
        Self {
            context,
            state: Arc::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn open(&self, path: &Path) -> Result<File> {
        let file = File::open(path).reading(path)?;
        self.protect(path);
        Ok(file)
    }

    /// A file that the shell has put there is an input too.
    pub fn stdin(&self) -> io::Stdin {
        self.protect(Path::new("/dev/stdin"));
        io::stdin()
    }

    pub fn fingerprint_of(&self, path: &Path) -> Result<String> {
        fingerprint(self.open(path)?).reading(path)
    }

    /// Keeps outputs off a file that is read by other means.
    pub fn protect(&self, path: &Path) {
        self.state().in_use.extend(path.canonicalize());
    }

    /// Like [`Job::protect`] for many files under one folder, without a system call for each.
    pub fn protect_all(&self, folder: &Path, files: &[PathBuf]) {
        if let Ok(real) = folder.canonicalize() {
            let places = files
                .iter()
                .filter_map(|file| Some(real.join(file.strip_prefix(folder).ok()?)));
            self.state().in_use.extend(places);
        }
    }

    /// `target` is a real path, which need not exist yet.
    pub(crate) fn claim(&self, target: &Path) {
        self.state().in_use.push(target.to_owned());
    }

    pub(crate) fn release(&self, target: &Path) {
        self.state().in_use.retain(|used| used != target);
    }

    pub(crate) fn uses(&self, target: &Path) -> usize {
        self.state()
            .in_use
            .iter()
            .filter(|used| *used == target)
            .count()
    }

    /// For what is found anew each time that a file is opened.
    pub fn notice_once(&self, message: String) {
        let told = &mut self.state().told;
        if !told.contains(&message) {
            self.notice(&message);
            told.push(message);
        }
    }

    pub fn begin_account(&self) {
        self.state().account = Some(Account::default());
    }

    pub fn end_account(&self) -> Account {
        self.state().account.take().unwrap_or_default()
    }

    pub fn count_rows(&self, read: usize, written: usize, set_aside: usize) {
        if let Some(account) = &mut self.state().account {
            account.rows_in += read;
            account.rows_out += written;
            account.rows_set_aside += set_aside;
        }
    }

    pub fn note_input(&self, name: impl Display, fingerprint: &str) {
        if let Some(account) = &mut self.state().account {
            note(
                &mut account.inputs,
                name.to_string(),
                fingerprint.to_owned(),
            );
        }
    }

    /// `content` is where the bytes of `path` can be read until it is in place.
    pub(crate) fn note_output(
        &self,
        path: &Path,
        known: Option<String>,
        content: &Path,
    ) -> Result<()> {
        if let Some(account) = &mut self.state().account {
            let found = known
                .map_or_else(|| fingerprint(File::open(content)?), Ok)
                .reading(path)?;
            note(&mut account.outputs, path.display().to_string(), found);
        }
        Ok(())
    }
}
