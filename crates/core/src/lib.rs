//! What every other crate of Quire shares.
//!
//! - [`Error`] gives the place, the cause and the cure, and its [`Fault`] says whose problem it is.
//! - [`Context`] carries threads, the memory budget, cancelling, and a listener for [`Event`]s.
//!   Library code tells its caller things only through it.
//! - [`Documents`] and [`Labels`] are rows in memory, and [`Features`] is a batch of them in one
//!   view.
//! - [`Tensor`], [`Encoded`] and [`SavedFile`] are the saved-file format. A file of an earlier
//!   [`FORMAT_VERSION`] is migrated as it is loaded.
//!
//! ```
//! use quire_core::{Context, Documents, Event, Labels};
//!
//! let context = Context::new().threads(2).on_event(|event| {
//!     if let Event::Warning(message) = event {
//!         eprintln!("warning: {message}");
//!     }
//! });
//! let documents = Documents::new(&["Refund me", "It crashed"])
//!     .with_labels(Labels::single(["billing", "bug"]));
//! context.install(|| documents.check())?;
//! assert_eq!(documents.labels()?.classes, ["billing", "bug"]);
//! # Ok::<(), quire_core::Error>(())
//! ```

pub mod check;
mod context;
mod documents;
mod error;
mod events;
mod features;
mod fingerprint;
pub mod format;
mod labels;
mod memory;
mod migration;
mod provenance;
mod saved;
pub mod scratch;
mod side;
mod tensor;
pub mod wording;

pub use context::{Context, Progress};
pub use documents::{
    AsDocuments, BATCH_BYTES, Column, Documents, SourceColumns, TEXT, cut_by_cost, group_key,
};
pub use error::{Error, Fault, IoContext, Result, catching};
pub use events::Event;
pub use features::{DenseRows, Features, Shape, SparseBuilder, SparseRow, SparseRows, TokenRows};
pub use fingerprint::Fingerprint;
pub use format::FORMAT_VERSION;
pub use labels::{Labels, LabelsBuilder};
pub use provenance::{Step, in_words};
pub use saved::{Encoded, FileKind, SavedFile};
pub use side::Side;
pub use tensor::{Number, Tensor};
