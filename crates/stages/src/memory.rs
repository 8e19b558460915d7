//! `--memory`, and what one long text needs of it.

use quire_core::{Context, Result};

/// What a byte of one text costs while it is transformed: its copies, its symbol and its n-gram.
const HELD_PER_BYTE: usize = 20;
/// Shorter texts fit in the threads' usual buffers.
const LONG_TEXT: usize = 1 << 20;

/// Refuses a text that is too long to transform within the budget.
pub(crate) fn check_text(bytes: usize, context: &Context) -> Result<()> {
    if bytes > LONG_TEXT {
        context.reserve(
            HELD_PER_BYTE * bytes,
            "reading the longest text",
            "cut it into passages with `quire-ingest --chunk`",
        )?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct MemoryFlag {
    /// The most memory to fit in, such as 4G; it never changes the result [default: 85% of what
    /// the machine or container allows]
    #[arg(long, global = true, value_name = "SIZE", value_parser = bytes)]
    memory: Option<usize>,
}

impl MemoryFlag {
    pub fn limit(&self, context: &Context) -> Context {
        self.memory
            .map_or_else(|| context.clone(), |bytes| context.clone().memory(bytes))
    }
}

/// A size such as `500M` or `2G`; a bare number is megabytes.
fn bytes(spelled: &str) -> Result<usize, String> {
    let spelled = spelled.to_ascii_uppercase();
    let (digits, unit) =
        spelled.split_at(spelled.find(char::is_alphabetic).unwrap_or(spelled.len()));
    let power = ["K", "M", "G", "T"]
        .iter()
        .position(|known| unit.trim_end_matches(['I', 'B']) == *known)
        .or(unit.is_empty().then_some(1));
    let size = digits
        .trim()
        .parse()
        .ok()
        .filter(|size: &f64| size.is_finite() && *size > 0.0)
        .zip(power)
        .map(|(size, power)| (size * 1024f64.powi(power as i32 + 1)) as usize);
    size.ok_or_else(|| "give a size such as 500M or 2G".into())
}
