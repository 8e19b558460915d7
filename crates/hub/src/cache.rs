//! One model's folder in the cache, laid out as huggingface_hub lays it out.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use quire_core::{Error, IoContext, Result};

/// A variable that is set and not empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Where Hugging Face's libraries keep their files.
pub(crate) fn home() -> Option<PathBuf> {
    let caches = || {
        let usual = || Some(std::env::home_dir()?.join(".cache"));
        variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(usual)
    };
    let usual = || Some(caches()?.join("huggingface"));
    variable("HF_HOME").map(PathBuf::from).or_else(usual)
}

pub(crate) struct Cache {
    folder: PathBuf,
    locks: PathBuf,
}

impl Cache {
    pub fn of(name: &str) -> Result<Self> {
        let root = variable("HF_HUB_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(home()?.join("hub")))
            .ok_or_else(|| Error::usage("there is no folder for downloads").hint("set HF_HOME"))?;
        let own = format!("models--{}", name.replace('/', "--"));
        Ok(Self {
            folder: root.join(&own),
            locks: root.join(".locks").join(own),
        })
    }

    /// What the main branch was when it was last fetched.
    pub fn main_commit(&self) -> Option<String> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(commit.trim().to_owned()).filter(|commit| is_digest(commit))
    }

    pub fn set_main_commit(&self, commit: &str) -> Result<()> {
        let path = self.folder.join("refs/main");
        let mut file = tempfile::Builder::new()
            // Others who share the cache must be able to read it.
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
            .tempfile_in(parent(&path)?)
            .writing(&path)?;
        file.write_all(commit.as_bytes()).writing(&path)?;
        let placed = file.persist(&path).map_err(|failure| failure.error);
        placed.map(drop).writing(&path)
    }

    pub fn snapshot(&self, commit: &str, file: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit).join(file)
    }

    fn absence(&self, commit: &str, file: &str) -> PathBuf {
        self.folder.join(".no_exist").join(commit).join(file)
    }

    pub fn is_known_absent(&self, commit: &str, file: &str) -> bool {
        self.absence(commit, file).exists()
    }

    pub fn note_absent(&self, commit: &str, file: &str) -> Result<()> {
        let path = self.absence(commit, file);
        parent(&path)?;
        fs::write(&path, "").writing(&path)
    }

    /// Where a file's bytes go, and a lock that keeps other downloads of them waiting.
    pub fn lock_blob(&self, etag: &str) -> Result<(PathBuf, File)> {
        let (blob, path) = (
            self.folder.join("blobs").join(etag),
            self.locks.join(format!("{etag}.lock")),
        );
        parent(&blob)?;
        parent(&path)?;
        let lock = File::create(&path).writing(&path)?;
        lock.lock().writing(&path)?;
        Ok((blob, lock))
    }

    /// Gives a whole blob its name.
    pub fn link(&self, commit: &str, file: &str, etag: &str) -> Result<PathBuf> {
        let path = self.snapshot(commit, file);
        parent(&path)?;
        let target = format!("{}blobs/{etag}", "../".repeat(file.split('/').count() + 1));
        match std::os::unix::fs::symlink(target, &path) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause).writing(&path),
            _ => Ok(path),
        }
    }
}

/// A server's commits and tags become file names, so nothing else is taken for one.
pub(crate) fn is_digest(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().expect("a cached file is in a folder");
    fs::create_dir_all(folder).writing(folder)?;
    Ok(folder)
}
