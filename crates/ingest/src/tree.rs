//! The files of a folder or a tar archive, in name order, whichever of the two holds them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use quire_core::{Error, Fingerprint, IoContext, Result};
use quire_tables::{Job, files};

use crate::decode::{decompressed, open_bytes};
use crate::limits::{MAX_DOCUMENT_BYTES, TOO_LONG, TOO_LONG_CURE};
use crate::rows::{Place, SetAside};

const MAX_UNPACKED_BYTES: u64 = 64 << 30;

pub(crate) struct Member {
    /// The path inside the folder or archive, a name for each level.
    pub names: Vec<String>,
    pub place: Place,
    location: Location,
}

#[derive(Clone)]
enum Location {
    File(PathBuf),
    /// Members are copied into one nameless scratch file, so no name in an archive is ever a path
    /// on disk.
    Spooled {
        spool: Arc<File>,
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
    let spool = Arc::new(tempfile::tempfile().writing(&scratch)?);
    let (mut copy, mut content) = (BufWriter::with_capacity(1 << 18, &*spool), Vec::new());
    let (mut start, mut stored, mut wanted) = (0, BTreeMap::new(), Vec::new());
    let mut archive = tar::Archive::new(bytes);
    for entry in archive.entries().reading(path)? {
        let mut entry = entry.reading(path)?;
        let (own, kind) = (
            names(&entry.path().reading(path)?),
            entry.header().entry_type(),
        );
        if own.is_empty() || own.iter().any(|name| is_litter(name)) {
            continue;
        }
        // A link is another name for a member, and never leads outside the archive.
        match entry.link_name().reading(path)? {
            Some(target) if kind.is_hard_link() => wanted.push((own, names(&target), kind)),
            Some(target) if kind.is_symlink() && target.is_relative() => {
                wanted.push((own.clone(), beside(own, &target), kind))
            }
            _ if kind.is_file() => {
                let length = entry.size();
                if start + length > MAX_UNPACKED_BYTES {
                    return Err(Error::data(format!(
                        "{} unpacks to more than the limit of 64 GB",
                        path.display()
                    ))
                    .hint("unpack it, and give the folder"));
                }
                stored.insert(
                    own.clone(),
                    Location::Spooled {
                        spool: spool.clone(),
                        start,
                        length,
                    },
                );
                wanted.push((own.clone(), own, kind));
                for piece in (0..length).step_by(1 << 20) {
                    content.resize((length - piece).min(1 << 20) as usize, 0);
                    entry.read_exact(&mut content).reading(path)?;
                    copy.write_all(&content).writing(&scratch)?;
                    start += content.len() as u64;
                    // Only an mbox may be longer than a document, so the rest would not be read.
                    if piece == 0 && length > MAX_DOCUMENT_BYTES as u64 && !is_mbox(&content) {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    // The gzip checksum comes after the archive's end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).reading(path)?;
    copy.flush().writing(&scratch)?;
    let mut members = Vec::new();
    for (names, target, kind) in wanted {
        let place = Place::File(format!("{}: {}", path.display(), names.join("/")).into());
        match stored.get(&target).cloned() {
            Some(location) => members.push(Member {
                names,
                place,
                location,
            }),
            None if kind.is_hard_link() => {
                return Err(Error::data(format!(
                    "{place} is a link to a file that is not among the documents"
                ))
                .hint("unpack the archive, and give the folder"));
            }
            None => {}
        }
    }
    Ok(members)
}

/// Where a relative link leads.
fn beside(mut names: Vec<String>, target: &Path) -> Vec<String> {
    names.pop();
    for step in target.components() {
        match step {
            Component::ParentDir => drop(names.pop()),
            Component::Normal(name) => names.push(name.to_string_lossy().into_owned()),
            _ => {}
        }
    }
    names
}

pub(crate) fn is_mbox(start: &[u8]) -> bool {
    without_preamble(start).starts_with(b"From ")
}

/// Without a byte-order mark or blank lines in front.
pub(crate) fn without_preamble(bytes: &[u8]) -> &[u8] {
    bytes
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(bytes)
        .trim_ascii_start()
}

/// Part of a file that other threads read too.
struct Span(Arc<File>, std::ops::Range<u64>);

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = (buffer.len() as u64).min(self.1.end - self.1.start) as usize;
        let length = self.0.read_at(&mut buffer[..most], self.1.start)?;
        self.1.start += length as u64;
        Ok(length)
    }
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

    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        let (bytes, path): (Box<dyn Read + Send>, _) = match &self.location {
            Location::Spooled {
                spool,
                start,
                length,
            } => (
                Box::new(Span(spool.clone(), *start..start + length)),
                Path::new(self.file_name()),
            ),
            Location::File(path) => (Box::new(File::open(path).reading(path)?), path.as_path()),
        };
        Ok(if files::has_extension(path, "gz") {
            Box::new(decompressed(bytes, path)?)
        } else {
            bytes
        })
    }

    pub fn failure(&self, cause: io::Error) -> Error {
        Error::io("read", Path::new(&self.place.to_string()), &cause)
    }

    /// Its bytes, or a bad row where they are past the limit.
    pub fn read(&self) -> Result<Result<Vec<u8>, SetAside>> {
        self.read_rest(Vec::with_capacity(1 << 13), self.open()?)
    }

    /// As [`Member::read`], where `bytes` have been read from `rest` already.
    pub fn read_rest(
        &self,
        mut bytes: Vec<u8>,
        rest: impl Read,
    ) -> Result<Result<Vec<u8>, SetAside>> {
        let mut is_too_long = matches!(self.location, Location::Spooled { length, .. } if length > MAX_DOCUMENT_BYTES as u64);
        if !is_too_long {
            rest.take(MAX_DOCUMENT_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
                .map_err(|cause| self.failure(cause))?;
            is_too_long = bytes.len() > MAX_DOCUMENT_BYTES;
        }
        Ok(if is_too_long {
            Err(SetAside::bad(
                self.place.clone(),
                TOO_LONG,
                TOO_LONG_CURE,
                b"",
            ))
        } else {
            Ok(bytes)
        })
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
