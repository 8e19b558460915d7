//! Opening and listing inputs.

mod nameless;
mod output;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use xxhash_rust::xxh3::Xxh3;

pub use self::nameless::Scratch;
pub use self::output::{Output, commit_all};
pub(crate) use self::output::{also_in_use, resolve};
use crate::{Error, IoContext, Result};

/// Every file that this process reads or is writing, so that no output can replace one.
static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn in_use() -> std::sync::MutexGuard<'static, Vec<PathBuf>> {
    IN_USE.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

pub fn open(path: &Path) -> Result<File> {
    let file = File::open(path).reading(path)?;
    in_use().extend(path.canonicalize());
    Ok(file)
}

/// A file that the shell has put there is an input too.
pub fn stdin() -> io::Stdin {
    in_use().extend(Path::new("/dev/stdin").canonicalize());
    io::stdin()
}

/// Allows an output to replace a file that has been read whole, as the next checkpoint does the last.
pub fn release(path: &Path) {
    in_use().retain(|used| path.canonicalize().ok().as_ref() != Some(used));
}

/// Like [`open`] for many files that will be read later, without a system call for each.
pub fn reserve<'a>(folder: &Path, files: impl IntoIterator<Item = &'a PathBuf>) {
    if let Ok(real) = folder.canonicalize() {
        in_use()
            .extend(files.into_iter().filter_map(|file| Some(real.join(file.strip_prefix(folder).ok()?))));
    }
}

/// `-` stands for standard input or output.
pub fn is_pipe(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Files under `folder` in name order, without the litter that systems and engines leave.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    list_without(folder, is_litter)
}

pub fn list_without(folder: &Path, is_litter: fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for entry in
        walk.filter_entry(|entry| entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy()))
    {
        let entry = entry.map_err(|cause| {
            let place = cause.path().unwrap_or(folder).to_owned();
            Error::io("read", &place, &cause.into())
        })?;
        if entry.file_type().is_file() {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

pub fn is_litter(name: &str) -> bool {
    const LITTER: [&str; 4] = ["__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS"];
    name.starts_with('.')
        || name.starts_with("~$")
        || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
}

/// A running hash of content, which says nothing of where the content lies.
#[derive(Clone, Default)]
pub struct Fingerprint(Xxh3);

impl Fingerprint {
    pub fn of_file(path: &Path) -> Result<String> {
        Ok(Self::default().add_all(open(path)?).reading(path)?.hex())
    }

    pub fn add(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    pub fn add_all(&mut self, mut content: impl Read) -> io::Result<&mut Self> {
        let mut buffer = vec![0; 1 << 18];
        loop {
            match content.read(&mut buffer)? {
                0 => return Ok(self),
                length => self.add(&buffer[..length]),
            };
        }
    }

    pub fn number(&self) -> u128 {
        self.0.digest128()
    }

    pub fn hex(&self) -> String {
        format!("{:032x}", self.number())
    }
}
