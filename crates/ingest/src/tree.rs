//! The files of a folder or a tar archive, in name order, whichever of the two holds them.

use std::fs::File;
use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use quire_core::{Fingerprint, IoContext, Result};
use quire_tables::{Job, files};

use crate::decode::{decompressed, open_bytes};
use crate::limits::{MAX_DOCUMENT_BYTES, TOO_LONG, TOO_LONG_CURE};
use crate::rows::{Place, SetAside};

pub(crate) struct Member {
    /// The path inside the folder or archive, a name for each level.
    pub names: Vec<String>,
    pub place: Place,
    location: Location,
}

enum Location {
    File(PathBuf),
    /// Members are copied into one nameless scratch file, so no name in an archive is ever a path
    /// on disk.
    Spooled {
        spool: Arc<Mutex<File>>,
        start: u64,
        length: u64,
    },
}

/// Lists a folder, a tar archive (gzipped or not), or a single file.
pub(crate) fn list(path: &Path, is_litter: fn(&str) -> bool, job: &Job) -> Result<Vec<Member>> {
    let on_disk = |file: PathBuf, inner: &Path| Member {
        names: names(inner),
        place: Place::File(crate::rows::name(&file)),
        location: Location::File(file),
    };
    if path.is_dir() {
        // A table that an earlier run wrote into the folder is not one of its documents.
        let mut found = files::list_without(path, is_litter)?;
        found.retain(|file| !files::has_extension(file, "parquet"));
        job.protect_all(path, &found);
        return Ok(found
            .into_iter()
            .map(|file| on_disk(file.clone(), file.strip_prefix(path).unwrap_or(&file)))
            .collect());
    }
    let mut bytes = open_bytes(path, job)?;
    if bytes.fill_buf().reading(path)?.get(257..262) != Some(b"ustar") {
        return Ok(vec![on_disk(
            path.to_owned(),
            path.file_name().map_or(path, Path::new),
        )]);
    }
    let mut members = unpack(bytes, path, is_litter)?;
    members.sort_by(|a, b| a.names.cmp(&b.names));
    Ok(members)
}

fn unpack(bytes: impl Read, path: &Path, is_litter: fn(&str) -> bool) -> Result<Vec<Member>> {
    let scratch = std::env::temp_dir();
    let file = tempfile::tempfile().writing(&scratch)?;
    let mut copy = BufWriter::with_capacity(1 << 18, file.try_clone().writing(&scratch)?);
    let (spool, mut start, mut members, mut content) =
        (Arc::new(Mutex::new(file)), 0, Vec::new(), Vec::new());
    let mut archive = tar::Archive::new(bytes);
    for entry in archive.entries().reading(path)? {
        let mut entry = entry.reading(path)?;
        let names = names(&entry.path().reading(path)?);
        if !entry.header().entry_type().is_file()
            || names.is_empty()
            || names.iter().any(|name| is_litter(name))
        {
            continue;
        }
        let place = Place::File(format!("{}: {}", path.display(), names.join("/")).into());
        members.push(Member {
            names,
            place,
            location: Location::Spooled {
                spool: spool.clone(),
                start,
                length: entry.size(),
            },
        });
        if entry.size() <= MAX_DOCUMENT_BYTES as u64 {
            content.resize(entry.size() as usize, 0);
            entry.read_exact(&mut content).reading(path)?;
            copy.write_all(&content).writing(&scratch)?;
            start += entry.size();
        }
    }
    // The gzip checksum comes after the archive's end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).reading(path)?;
    copy.flush().writing(&scratch)?;
    Ok(members)
}

fn names(path: &Path) -> Vec<String> {
    let levels = path
        .components()
        .filter(|component| matches!(component, Component::Normal(_)));
    levels
        .map(|level| level.as_os_str().to_string_lossy().into_owned())
        .collect()
}

impl Member {
    pub fn path(&self) -> String {
        self.names.join("/")
    }

    pub fn file_name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Its bytes, or a bad row where they are past the limit.
    pub fn read(&self) -> Result<Result<Vec<u8>, SetAside>> {
        let too_long = || {
            Ok(Err(SetAside::bad(
                self.place.clone(),
                TOO_LONG,
                TOO_LONG_CURE,
                b"",
            )))
        };
        let mut bytes = Vec::with_capacity(1 << 13);
        match &self.location {
            Location::Spooled { length, .. } if *length > MAX_DOCUMENT_BYTES as u64 => {
                return too_long();
            }
            Location::Spooled {
                spool,
                start,
                length,
            } => {
                let mut spool = spool.lock().unwrap_or_else(PoisonError::into_inner);
                bytes.resize(*length as usize, 0);
                spool
                    .seek(SeekFrom::Start(*start))
                    .and_then(|_| spool.read_exact(&mut bytes))
                    .reading(&std::env::temp_dir())?;
            }
            Location::File(path) => {
                let limit = MAX_DOCUMENT_BYTES as u64 + 1;
                let file = Box::new(File::open(path).reading(path)?);
                let file: Box<dyn Read> = if files::has_extension(path, "gz") {
                    decompressed(file, path)?
                } else {
                    file
                };
                file.take(limit).read_to_end(&mut bytes).reading(path)?;
            }
        }
        if bytes.len() > MAX_DOCUMENT_BYTES {
            too_long()
        } else {
            Ok(Ok(bytes))
        }
    }
}

/// Drops the folder that every member lies in, if there is one, and tells whether there was.
pub(crate) fn descend(members: &mut [Member]) -> bool {
    let shared = members
        .iter()
        .all(|member| member.names.len() > 1 && member.names[0] == members[0].names[0]);
    if shared {
        members
            .iter_mut()
            .for_each(|member| drop(member.names.remove(0)));
    }
    shared && !members.is_empty()
}

/// The labels of files that are one label each: their names, without the extension unless that is
/// what tells them apart, as in `reviews.pos` and `reviews.neg`.
pub(crate) fn label_of_file(name: &str, by_extension: bool) -> &str {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    name.rsplit_once('.')
        .map_or(
            name,
            |(stem, extension)| if by_extension { extension } else { stem },
        )
        .trim()
}

/// Whether the files differ only in their extensions.
pub(crate) fn differ_by_extension<'a>(names: impl Iterator<Item = &'a str> + Clone) -> bool {
    let distinct = |by_extension| {
        names
            .clone()
            .map(|name| label_of_file(name, by_extension))
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    distinct(false) == 1 && distinct(true) > 1
}

/// A fingerprint of the members' content, gathered as they are read, in any order.
#[derive(Clone, Default)]
pub(crate) struct Tally(Arc<Mutex<u128>>);

impl Tally {
    pub fn add(&self, member: &Member, bytes: &[u8]) {
        let hash = Fingerprint::default()
            .add(member.path().as_bytes())
            .add(&[0])
            .add(bytes)
            .number();
        let mut total = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *total = total.wrapping_add(hash);
    }

    pub fn hex(&self) -> String {
        format!(
            "{:032x}",
            *self.0.lock().unwrap_or_else(PoisonError::into_inner)
        )
    }
}
