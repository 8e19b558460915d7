//! The checksum that lets a reader refuse a table whose bytes changed after a stage wrote it.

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
