//! Table formats that keep deleted and corrected rows on disk, among the files that count.

use std::path::{Path, PathBuf};

use quire_core::{Error, Result};

fn format_of(folder: &Path) -> Option<&'static str> {
    let is_iceberg = || {
        let mut entries = folder
            .join("metadata")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        entries.any(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .ends_with(".metadata.json")
        })
    };
    let logs = [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")];
    let logged = logs.into_iter().find(|(log, _)| folder.join(log).is_dir());
    logged
        .map(|(_, format)| format)
        .or_else(|| is_iceberg().then_some("Iceberg"))
}

/// Refuses a folder that is such a table, lies in one or holds one.
pub(crate) fn refuse(folder: &Path, parts: &[PathBuf]) -> Result<()> {
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let inner = parts.iter().flat_map(|part| {
        part.ancestors()
            .skip(1)
            .take_while(|&above| above != folder)
    });
    let folders = std::collections::BTreeSet::from_iter(real.ancestors().chain(inner));
    match folders.into_iter().find_map(format_of) {
        None => Ok(()),
        Some(format) => Err(Error::data(format!(
            "{} holds files of a table in {format}, whose deleted rows stay on disk",
            folder.display()
        ))
        .hint("export its current rows as Parquet, with the engine that wrote it")),
    }
}
