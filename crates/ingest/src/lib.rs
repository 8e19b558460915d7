//! Turns each source format into a documents table.
//!
//! A [`Source`] gives rows with their places, and rows that it sets aside with a reason.
//! [`write()`] holds them all to the table's contract and accounts for every one. [`table`] is also
//! how predict and evaluate read a user's file, and [`read_text`] is the one place where bytes
//! become text.
//!
//! ```
//! use quire_ingest::table::{ColumnFlags, Input, LayoutFlags, TableFile, Wanted};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("tickets.csv");
//! std::fs::write(&path, "Exported today\n\ntext;label\nRefund me;billing\n").unwrap();
//! let wanted = Wanted::new(&ColumnFlags::default(), &LayoutFlags::default(), None);
//! let file = TableFile::open(Input::rereadable(&path, &Default::default())?, &wanted)?;
//! assert_eq!(file.find("Label"), Some(1));
//! # Ok::<(), quire_core::Error>(())
//! ```

mod chunk;
mod decode;
mod documents;
mod folders;
mod input;
mod labels;
mod ledger;
mod limits;
mod lines;
mod literal;
mod mail;
mod options;
mod reuters;
mod rows;
mod source;
pub mod table;
mod tree;
mod window;

pub use decode::{TextEncoding, open_bytes, read_text};
pub use limits::{MAX_DOCUMENT_BYTES, TOO_LONG};
pub use lines::plain_lines;
pub use options::Options;
pub use rows::{Rows, SetAside};
pub use source::{Source, write};
