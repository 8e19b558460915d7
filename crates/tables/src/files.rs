//! Opening inputs, and outputs that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempPath;
use xxhash_rust::xxh3::Xxh3;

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

/// A scratch file in the system's temporary folder, removed when dropped.
pub fn scratch() -> Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix("quire-").tempfile().writing(&std::env::temp_dir())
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

/// A file written under a temporary name, and renamed by [`Output::commit`]. Dropping it leaves nothing.
pub struct Output {
    path: PathBuf,
    sink: BufWriter<Box<dyn Write + Send>>,
    /// The temporary file and its final place; absent for pipes and devices.
    staged: Option<(TempPath, PathBuf)>,
}

impl Output {
    pub fn create(path: &Path) -> Result<Self> {
        let new = |sink: Box<dyn Write + Send>, staged| Self {
            path: path.to_owned(),
            sink: BufWriter::with_capacity(1 << 18, sink),
            staged,
        };
        if is_pipe(path) {
            return Ok(new(Box::new(io::stdout()), None));
        }
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(new(Box::new(File::options().write(true).open(path).writing(path)?), None));
        }
        let target = resolve(path).writing(path)?;
        refuse_if_in_use(path, &target, 0)?;
        let folder = target.parent().unwrap_or(&target);
        let create = |temporary: &Path| File::options().write(true).create_new(true).open(temporary);
        let temporary = tempfile::Builder::new().prefix(".quire-").suffix(".tmp").make_in(folder, create);
        let (file, temporary) = temporary.writing(path)?.into_parts();
        if let Ok(earlier) = target.metadata() {
            file.set_permissions(earlier.permissions()).writing(path)?;
        }
        in_use().push(target.clone());
        Ok(new(Box::new(file), Some((temporary, target))))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.write_all(bytes).and_then(|()| self.sink.flush()).writing(&self.path)
    }

    pub fn commit(self) -> Result<()> {
        commit_all([self])
    }
}

/// Puts several outputs in place, none of them before all are written.
pub fn commit_all(outputs: impl IntoIterator<Item = Output>) -> Result<()> {
    let mut outputs: Vec<Output> = outputs.into_iter().collect();
    for output in &mut outputs {
        output.sink.flush().writing(&output.path)?;
        if let Some((_, target)) = &output.staged {
            refuse_if_in_use(&output.path, target, 1)?;
        }
    }
    for Output { path, staged, .. } in outputs {
        if let Some((temporary, target)) = staged {
            temporary.persist(&target).map_err(|failure| failure.error).writing(&path)?;
            in_use().retain(|used| *used != target);
        }
    }
    Ok(())
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// The real place of a file that may not exist yet, so that a link is written through and not replaced.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|missing| {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(folder.canonicalize()?.join(path.file_name().ok_or(missing)?))
    })
}

fn refuse_if_in_use(path: &Path, target: &Path, own_uses: usize) -> Result<()> {
    if in_use().iter().filter(|used| *used == target).count() > own_uses {
        let message = format!("{} is also an input or another output of this command", path.display());
        return Err(Error::usage(message).hint("name a different file to write"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_output_leaves_the_earlier_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        std::fs::write(&path, "earlier").unwrap();
        Output::create(&path).unwrap().put(b"half").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "earlier");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_cannot_be_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("in");
        std::fs::write(&path, "precious").unwrap();
        let output = Output::create(&path).unwrap();
        open(&folder.path().join("./in")).unwrap();
        assert!(output.commit().is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "precious");
    }
}
