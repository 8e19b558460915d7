//! One run of a command: the files that it has in use, and its account of what it read and wrote.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use quire_core::{Context, Error, Fault, Fingerprint, IoContext, Result};
use serde::Serialize;

/// Well under the usual limit on open files.
const MOST_HELD: usize = 128;

/// A file's device and inode.
type Identity = (u64, u64);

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
    opened: HashMap<PathBuf, (Option<Arc<File>>, Identity)>,
    told: HashSet<String>,
    /// Nothing unless one was asked for, since it costs a second read of each output.
    account: Option<Account>,
}

/// The rows and the files of a job.
#[derive(Default, Serialize)]
pub struct Account {
    pub rows_in: usize,
    pub rows_out: usize,
    pub rows_set_aside: usize,
    #[serde(flatten)]
    pub predictions: Option<PredictionCounts>,
    pub inputs: Vec<Fingerprinted>,
    pub outputs: Vec<Fingerprinted>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct PredictionCounts {
    /// Given no label.
    pub rows_unanswered: usize,
    /// Longer than the model reads.
    pub rows_truncated: usize,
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

    /// Each time, the file that was there the first time, even if another has since taken its name.
    pub fn open(&self, path: &Path) -> Result<File> {
        let first = self.state().opened.get(path).cloned();
        let Some((held, identity)) = first else {
            let file = File::open(path).reading(path)?;
            self.protect(path);
            let found = file.metadata().reading(path)?;
            // Those name a handle, whose number may be used again.
            if found.is_file() && !path.starts_with("/proc") && !path.starts_with("/dev") {
                let opened = &mut self.state().opened;
                let held = (opened.len() < MOST_HELD)
                    .then(|| file.try_clone().ok())
                    .flatten();
                opened.insert(
                    path.to_owned(),
                    (held.map(Arc::new), (found.dev(), found.ino())),
                );
            }
            return Ok(file);
        };
        // A clone of the handle would share its place in the file.
        let again =
            held.and_then(|held| File::open(format!("/proc/self/fd/{}", held.as_raw_fd())).ok());
        let file = again.map_or_else(|| File::open(path), Ok).reading(path)?;
        let found = file.metadata().reading(path)?;
        if (found.dev(), found.ino()) != identity {
            return Err(Error::new(
                Fault::Io,
                format!("{} was replaced while it was being read", path.display()),
            )
            .hint("run the command again"));
        }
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
        if self.state().told.insert(message.clone()) {
            self.notice(message);
        }
    }

    pub fn warn_once(&self, message: String) {
        if self.state().told.insert(message.clone()) {
            self.warn(message);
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

    pub fn count_predictions(&self, counts: PredictionCounts) {
        if let Some(account) = &mut self.state().account {
            account.predictions = Some(counts);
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
