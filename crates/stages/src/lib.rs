//! The commands. Each module has its flags as `Args`, and a `run` that reads files, calls the
//! library, and writes and prints the result. [`main`] adds the flags that they all share, and
//! turns events into lines and an error into an exit code. This is the only crate that prints or
//! exits.
//!
//! A whole binary is:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     quire_stages::main(quire_stages::split::run)
//! }
//! ```

pub mod evaluate;
pub mod featurize;
mod frames;
pub mod ingest;
pub mod inspect;
mod memory;
pub mod pair;
pub mod predict;
mod predictions;
mod process;
mod saved;
pub mod split;
mod summary;
mod terminal;
pub mod train;

pub use process::main;
