//! The limit on a document.

pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;
pub const TOO_LONG: &str = "the document is longer than the limit of 64 MB";
pub(crate) const TOO_LONG_CURE: &str = "cut it into shorter documents";
