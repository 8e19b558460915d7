//! Splits, folds and pairs that keep copies and groups together.
//!
//! [`Holdout::split`] divides documents in memory. Under it, [`RowKeys`] deals row numbers into
//! parts by a few numbers for each row, so that a table's texts need not be held: at random, by
//! group or by class. It also draws [`Pair`]s for a verifier, and [`folds`] for cross-validation.
//! [`latest_last`] deals rows by time.
//!
//! ```
//! use quire_core::{Context, Documents, Labels};
//! use quire_split::Holdout;
//!
//! let texts = Vec::from_iter((0..20).map(|row| format!("text {row}")));
//! let documents = Documents::new(&texts).with_labels(Labels::single(["a", "b"].repeat(10)));
//! let [train, _, test] = Holdout::default().split(&documents, &Context::new())?;
//! assert_eq!(
//!     (train.len(), test.labels()?.rows_per_class()),
//!     (16, vec![2, 2])
//! );
//! # Ok::<(), quire_core::Error>(())
//! ```

mod draw;
mod holdout;
mod pairing;
mod stratify;
mod time;

pub use draw::{RowKeys, folds};
pub use holdout::{Holdout, rows_in};
pub use pairing::Pair;
pub use time::{latest_last, parse_times};
