//! The checksum that lets a reader refuse a table whose bytes changed after a stage wrote it.

use std::io::{self, Read, Write};

use quire_core::Fingerprint;
use serde::{Deserialize, Serialize};

/// Marks our files, since other engines copy metadata into files whose bytes rightly differ.
pub(crate) const CREATED_BY: &str = "quire";
pub(crate) const KEY: &str = "seal";

const BLANK: &str = "00000000000000000000000000000000";

#[derive(Serialize, Deserialize)]
pub(crate) struct Seal {
    /// The length of the file up to the end of its last row group.
    pub bytes: u64,
    /// Of every byte of the file, with zeros in its own place.
    checksum: String,
}

/// Puts `new` in place of the last `old`, which is as long.
fn replace(footer: &mut [u8], old: &str, new: &str) {
    if let Some(place) = footer
        .windows(BLANK.len())
        .rposition(|found| found == old.as_bytes())
    {
        footer[place..][..BLANK.len()].copy_from_slice(new.as_bytes());
    }
}

impl Seal {
    pub fn blank(bytes: u64) -> Self {
        Self {
            bytes,
            checksum: BLANK.into(),
        }
    }

    /// Fills in the blank seal, which is the last thing in the description.
    pub fn fill(data: &Fingerprint, footer: &mut [u8]) {
        let checksum = data.clone().add(footer).hex();
        replace(footer, BLANK, &checksum);
    }

    pub fn holds(&self, data: &Fingerprint, footer: &[u8]) -> bool {
        let mut blanked = footer.to_vec();
        replace(&mut blanked, &self.checksum, BLANK);
        data.clone().add(&blanked).hex() == self.checksum
    }
}

/// What follows the end marker of an Arrow stream, where other readers do not look.
pub(crate) fn of_stream(content: &Fingerprint) -> Vec<u8> {
    format!("{CREATED_BY} {KEY} {}\n", content.hex()).into_bytes()
}

/// Takes the fingerprint of what passes through.
pub(crate) struct Hashing<T> {
    pub inner: T,
    pub content: Fingerprint,
}

impl<T> Hashing<T> {
    pub fn new(inner: T) -> Self {
        Self {
            inner,
            content: Fingerprint::default(),
        }
    }
}

impl<T: Read> Read for Hashing<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.content.add(&buffer[..length]);
        Ok(length)
    }
}

impl<T: Write> Write for Hashing<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.inner.write(bytes)?;
        self.content.add(&bytes[..length]);
        Ok(length)
    }

    /// Left to the owner, so that a stream's end marker and its seal go out in one write.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
