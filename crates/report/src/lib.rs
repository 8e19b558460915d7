//! The report: one HTML file that fetches nothing.
//!
//! [`page()`] lays out what `quire-evaluate` found: the verdict and what to do next, each model in
//! full, the audit and the data. The templates escape all users' text, and the page's policy lets
//! no script run but its own.
//!
//! ```
//! use quire_core::{Context, Labels};
//! use quire_evaluate::{Comparison, Predictions, Scoring};
//!
//! let (labels, context) = (Labels::single(["a", "b"]), Context::new());
//! let predictions = Predictions::new("answers", &labels, &labels, &[], &context);
//! let evaluation = Scoring::default().score_predictions("<mine>", predictions, &context)?;
//! let page = quire_report::page(
//!     &[Comparison::new(vec![&evaluation], Vec::new(), &context)?],
//!     &context,
//! )?;
//! assert!(page.contains("&lt;mine&gt;"));
//! # Ok::<(), quire_core::Error>(())
//! ```

mod advice;
mod audit;
mod chart;
mod classes;
mod curves;
mod data;
mod model;
mod page;
mod table;
mod verdict;

pub use page::page;
