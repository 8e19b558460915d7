//! Outputs that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quire_core::scratch::{Scratch, resolve};
use quire_core::{Encoded, Error, IoContext, Result};

use crate::files::is_pipe;
use crate::job::Job;

/// A file written out of sight, and put in place by [`Output::commit`]. Dropping it leaves nothing.
pub struct Output {
    path: PathBuf,
    sink: BufWriter<Box<dyn Write + Send>>,
    /// The temporary file and its final place; absent for pipes and devices.
    staged: Option<(Scratch, PathBuf, Job)>,
    /// What later stages will know it by, where that is not the hash of its bytes.
    fingerprint: Option<String>,
}

impl Output {
    pub fn create(path: &Path, job: &Job) -> Result<Self> {
        let new = |sink: Box<dyn Write + Send>, staged| Self {
            staged,
            ..Self::straight(path, sink)
        };
        // A handle that the shell has opened, as on a log, is written where it stands.
        let handle = ["/dev/fd", "/proc/self/fd"]
            .into_iter()
            .find_map(|folder| path.strip_prefix(folder).ok());
        let is =
            |name: &str, number: &str| path == Path::new(name) || handle == Some(Path::new(number));
        if is_pipe(path) || is("/dev/stdout", "1") {
            return Ok(new(Box::new(io::stdout()), None));
        }
        if is("/dev/stderr", "2") {
            return Ok(new(Box::new(io::stderr()), None));
        }
        if handle.is_some() || path.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(new(
                Box::new(File::options().append(true).open(path).writing(path)?),
                None,
            ));
        }
        let target = resolve(path).writing(path)?;
        refuse_if_in_use(job, path, &target, 0)?;
        let temporary = Scratch::beside(&target).writing(path)?;
        let file = WritingBack::new(&temporary).writing(path)?;
        job.claim(&target);
        Ok(new(Box::new(file), Some((temporary, target, job.clone()))))
    }

    /// Writes straight to `sink`, with nothing to commit.
    pub(crate) fn straight(path: &Path, sink: Box<dyn Write + Send>) -> Self {
        Self {
            path: path.to_owned(),
            sink: BufWriter::with_capacity(1 << 18, sink),
            staged: None,
            fingerprint: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink
            .write_all(bytes)
            .and_then(|()| self.sink.flush())
            .writing(&self.path)
    }

    /// Writes a featurizer, a model or a checkpoint.
    pub fn put_saved(mut self, saved: Encoded) -> Result<Self> {
        self.put(&saved.bytes)?;
        Ok(Self {
            fingerprint: Some(saved.fingerprint),
            ..self
        })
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
        if let Some((_, target, job)) = &output.staged {
            refuse_if_in_use(job, &output.path, target, 1)?;
        }
    }
    for Output {
        path,
        staged,
        fingerprint,
        ..
    } in outputs
    {
        if let Some((temporary, target, job)) = staged {
            job.note_output(&path, fingerprint, temporary.path())?;
            temporary.persist(&target).writing(&path)?;
            job.release(&target);
        }
    }
    Ok(())
}

/// Sends a long file to the disk as it grows, so that the sync at its end has little to wait for.
struct WritingBack {
    file: File,
    /// Opened apart, since each handle hears of a failure only once, and the last sync must.
    sender: Arc<File>,
    unsent: usize,
}

impl WritingBack {
    const STEP: usize = 1 << 20;

    fn new(scratch: &Scratch) -> io::Result<Self> {
        Ok(Self {
            file: scratch.file()?,
            sender: File::open(scratch.path())?.into(),
            unsent: 0,
        })
    }
}

impl Write for WritingBack {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.unsent += length;
        if self.unsent > Self::STEP && Arc::strong_count(&self.sender) == 1 {
            let sender = self.sender.clone();
            std::thread::Builder::new().spawn(move || sender.sync_data())?;
            self.unsent = 0;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// The refusal of an output that would replace another file of the same command.
pub fn also_in_use(path: &Path) -> Error {
    Error::usage(format!(
        "{} is also an input or another output of this command",
        path.display()
    ))
    .hint("name a different file to write")
}

fn refuse_if_in_use(job: &Job, path: &Path, target: &Path, own_uses: usize) -> Result<()> {
    if job.uses(target) > own_uses {
        return Err(also_in_use(path));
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
        Output::create(&path, &Job::default())
            .unwrap()
            .put(b"half")
            .unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "earlier");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_cannot_be_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("in");
        std::fs::write(&path, "precious").unwrap();
        let job = Job::default();
        let output = Output::create(&path, &job).unwrap();
        job.open(&folder.path().join("./in")).unwrap();
        assert!(output.commit().is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "precious");
    }
}
