//! Files that leave nothing behind. On Linux they have no name, so that holds even after a kill.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::error::{IoContext, Result};

/// A temporary file, which may become a lasting one.
pub struct Scratch {
    file: File,
    /// Opens the file afresh while this lives.
    path: PathBuf,
    /// Where the system gives no file without a name.
    name: Option<TempPath>,
}

fn hidden<T>(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(".quire-")
        .suffix(".tmp")
        .make_in(folder, create)
}

impl Scratch {
    /// In the system's temporary folder, for this user only.
    pub fn new() -> Result<Self> {
        let folder = std::env::temp_dir();
        let named = || {
            tempfile::Builder::new()
                .prefix("quire-")
                .tempfile()
                .map(Self::named)
        };
        Self::nameless(&folder)
            .map_or_else(named, Ok)
            .writing(&folder)
    }

    /// In the folder of `target`, which it is to become, with the permissions of that or of any new
    /// file.
    pub fn beside(target: &Path) -> io::Result<Self> {
        let folder = target.parent().unwrap_or(target);
        let create = |path: &Path| {
            File::options()
                .read(true)
                .write(true)
                .create_new(true)
                .open(path)
        };
        let scratch =
            Self::nameless(folder).map_or_else(|| hidden(folder, create).map(Self::named), Ok)?;
        match target.metadata() {
            Ok(earlier) if !earlier.is_file() => {
                return Err(io::Error::other("it is not a plain file"));
            }
            Ok(earlier) => scratch.file.set_permissions(earlier.permissions())?,
            Err(_) => {}
        }
        Ok(scratch)
    }

    fn named(temporary: NamedTempFile) -> Self {
        let (file, name) = temporary.into_parts();
        Self {
            file,
            path: name.to_path_buf(),
            name: Some(name),
        }
    }

    #[cfg(target_os = "linux")]
    fn nameless(folder: &Path) -> Option<Self> {
        use std::os::fd::AsRawFd;
        use std::os::unix::fs::OpenOptionsExt;
        let file = File::options()
            .read(true)
            .write(true)
            .custom_flags(nix::libc::O_TMPFILE)
            .open(folder)
            .ok()?;
        let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        path.exists().then_some(Self {
            file,
            path,
            name: None,
        })
    }

    #[cfg(not(target_os = "linux"))]
    fn nameless(_folder: &Path) -> Option<Self> {
        None
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A handle that shares its place in the file with every other from here.
    pub fn file(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// Makes it `target`, in one step, whether or not that exists. A link alone could not replace a
    /// file.
    pub fn persist(self, target: &Path) -> io::Result<()> {
        use nix::fcntl::{AT_FDCWD, AtFlags};
        // Else a power cut could leave a short file under the name.
        self.file.sync_data()?;
        let link = |name: &Path| {
            Ok(nix::unistd::linkat(
                AT_FDCWD,
                self.path.as_path(),
                AT_FDCWD,
                name,
                AtFlags::AT_SYMLINK_FOLLOW,
            )?)
        };
        let name = match self.name {
            Some(name) => name,
            None if link(target).is_ok() => return Ok(()),
            None => hidden(target.parent().unwrap_or(target), link)?.into_temp_path(),
        };
        name.persist(target).map_err(|failure| failure.error)
    }
}

/// The real place of a file that may not exist yet, so that a link is written through and not
/// replaced.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|missing| {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        // A circle of links is another error than a missing target.
        if let Ok(target) = path.read_link() {
            return if missing.kind() == io::ErrorKind::NotFound {
                resolve(&folder.join(target))
            } else {
                Err(missing)
            };
        }
        Ok(folder
            .canonicalize()?
            .join(path.file_name().ok_or(missing)?))
    })
}
