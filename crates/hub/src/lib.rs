//! Fetches a pretrained model's files from the Hugging Face hub.
//!
//! This is the only crate that opens a connection. It reads the hub's usual environment variables,
//! and shares the cache of Hugging Face's own libraries. A cached file is used before any request.
//!
//! ```no_run
//! use quire_core::Context;
//! use quire_hub::Repository;
//!
//! let context = Context::new();
//! let mut repository = Repository::named("intfloat/e5-small-v2", &context)?;
//! let config = repository.file("config.json")?;
//! # Ok::<(), quire_core::Error>(())
//! ```

mod cache;
mod client;
mod repository;

pub use client::Failure;
pub use repository::{Pin, Repository};
