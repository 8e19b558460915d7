//! Naming and listing inputs.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use quire_core::{Error, Result};

/// `-` stands for standard input or output.
pub fn is_pipe(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether reading it means reading what another process is writing.
pub fn has_writer(path: &Path) -> bool {
    let path = if is_pipe(path) {
        Path::new("/dev/stdin")
    } else {
        path
    };
    path.metadata()
        .is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_socket())
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Files under `folder` in name order, without the litter that systems and engines leave.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    list_without(folder, is_litter)
}

pub fn list_without(folder: &Path, is_litter: fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let walk = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let mut found = Vec::new();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy())
    }) {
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
        || LITTER
            .iter()
            .any(|litter| name.eq_ignore_ascii_case(litter))
}
