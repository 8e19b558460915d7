//! Errors that give the place, the cause and the cure, and map to exit codes.

use std::path::Path;
use std::{fmt, io};

use crate::wording::printable;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose problem it is, which is what a scheduler needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Usage,
    Data,
    Io,
    /// The reader of our output went away, as `head` does.
    ClosedPipe,
    /// The caller asked for the work to stop.
    Cancelled,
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
            Self::Cancelled => 130,
        }
    }
}

/// What went wrong, whose problem it is, and hints that give the cure.
#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(fault: Fault, message: impl Into<String>) -> Self {
        Self {
            fault,
            message: message.into(),
            hints: Vec::new(),
        }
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

    pub fn damaged(name: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::data(format!("{name} is damaged or cut short: {cause}"))
            .hint("copy it again, or rerun the step that wrote it")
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
            _ if action == "read" && cause.raw_os_error().is_none() => (
                Fault::Data,
                Some("the file is damaged or cut short; copy or export it again"),
            ),
            _ => (Fault::Io, None),
        };
        let mut error = Self::new(
            fault,
            format!("cannot {action} {}: {cause}", path.display()),
        );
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
        write!(f, "{}", printable(&self.message))?;
        self.hints
            .iter()
            .try_for_each(|hint| write!(f, "\n  {}", printable(hint)))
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

/// Turns a panic into an error, so that it cannot strand the threads that wait for this one.
pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::internal(cause.unwrap_or("unknown cause")))
    })
}
