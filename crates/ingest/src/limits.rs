//! The limits on what is read.

use quire_core::Error;

pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;
pub const TOO_LONG: &str = "the document is longer than the limit of 64 MB";
pub(crate) const TOO_LONG_CURE: &str = "cut it into shorter documents";

/// Excel allows 16,384.
pub(crate) const MAX_COLUMNS: usize = 50_000;

pub(crate) fn too_wide(place: impl std::fmt::Display) -> Error {
    Error::data(format!("{place} has more than the limit of 50,000 columns"))
        .hint("check that it is a table, and export only the columns that you need")
}
