//! Errors that give the place, the cause and the cure, and map to exit codes.

use std::fmt;
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose problem it is, which is what a scheduler needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Usage,
    Data,
    Io,
    /// The reader of our output went away, as `head` does.
    ClosedPipe,
    Internal,
}

impl Fault {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Usage => 2,
            Self::Data => 65,
            Self::Internal => 70,
            Self::Io => 74,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(fault: Fault, message: impl Into<String>) -> Self {
        Self { fault, message: message.into(), hints: Vec::new() }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Fault::Usage, message)
    }

    pub fn data(message: impl Into<String>) -> Self {
        Self::new(Fault::Data, message)
    }

    /// A broken assumption of ours, not a fault of the input.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Fault::Internal, format!("internal fault: {cause}"))
            .hint("this is a bug in Quire; please report it with the command that you ran")
    }

    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (fault, cure) = match cause.kind() {
            BrokenPipe => (Fault::ClosedPipe, None),
            NotFound | NotADirectory => (Fault::Io, Some("check the path; its folder must exist")),
            IsADirectory => (Fault::Io, Some("name a file, not a folder")),
            PermissionDenied | ReadOnlyFilesystem => (Fault::Io, Some("check its permissions")),
            StorageFull | QuotaExceeded | FileTooLarge => {
                (Fault::Io, Some("free some space, or write elsewhere"))
            }
            // Decompressors and archive readers report damaged content without an OS code.
            _ if action == "read" && cause.raw_os_error().is_none() => {
                (Fault::Data, Some("the file is damaged or cut short; copy or export it again"))
            }
            _ => (Fault::Io, None),
        };
        let mut error = Self::new(fault, format!("cannot {action} {}: {cause}", path.display()));
        error.hints.extend(cure.map(String::from));
        error
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Names the file that a lower layer did not know.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        if matches!(self.fault, Fault::Data | Fault::Usage) {
            self.message = format!("{place}: {}", self.message);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", crate::console::printable(&self.message))?;
        self.hints.iter().try_for_each(|hint| write!(f, "\n  {}", crate::console::printable(hint)))
    }
}

impl std::error::Error for Error {}

impl From<arrow_schema::ArrowError> for Error {
    fn from(cause: arrow_schema::ArrowError) -> Self {
        Self::data(cause.to_string())
    }
}

pub trait IoContext<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io("read", path, &cause))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io("write", path, &cause))
    }
}

/// The candidate that a mistyped name most likely meant.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
