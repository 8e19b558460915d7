//! The flags that every source takes.

use std::path::PathBuf;

use serde::Serialize;

use crate::decode::TextEncoding;

/// What every source honours.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Options of every source")]
pub struct Options {
    /// The text encoding, such as utf-8, windows-1252 or utf-16le [default: detected]
    #[arg(long, global = true)]
    pub(crate) encoding: Option<TextEncoding>,
    /// Cut each text into passages of at most N characters, with the source document as `group`
    #[arg(long, global = true, value_name = "N")]
    pub(crate) chunk: Option<std::num::NonZeroUsize>,
    /// Drop Project Gutenberg's header and licence from texts that have them
    #[arg(long, global = true)]
    pub(crate) strip_gutenberg: bool,
    /// Go on past bad rows, and write every row that was set aside to FILE, with its place and
    /// reason
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    pub(crate) rejects: Option<PathBuf>,
    /// With --rejects, the share of bad rows past which the run fails [default: 0.05, or 5 rows if
    /// that is more]
    #[arg(long, global = true, value_name = "SHARE", requires = "rejects")]
    #[serde(skip)]
    pub(crate) max_rejects: Option<f64>,
}
