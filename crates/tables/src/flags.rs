//! Parsers that refuse a flag's value before any work starts.

use std::path::{Path, PathBuf};

use crate::Error;

fn number(spelled: &str, holds: impl Fn(f64) -> bool, wanted: &str) -> Result<f64, String> {
    spelled
        .parse()
        .ok()
        .filter(|&number: &f64| number.is_finite() && holds(number))
        .ok_or_else(|| format!("give {wanted}"))
}

pub fn share(spelled: &str) -> Result<f64, String> {
    number(spelled, |share| (0.0..=1.0).contains(&share), "a share from 0 to 1, such as 0.2")
}

pub fn share_below_one(spelled: &str) -> Result<f64, String> {
    number(spelled, |share| (0.0..1.0).contains(&share), "a share from 0 to just under 1, such as 0.2")
}

pub fn positive(spelled: &str) -> Result<f64, String> {
    number(spelled, |number| number > 0.0, "a number above 0")
}

pub fn not_negative(spelled: &str) -> Result<f64, String> {
    number(spelled, |number| number >= 0.0, "a number from 0 up")
}

/// A size such as `500M` or `2G`; a bare number is megabytes.
pub fn bytes(spelled: &str) -> Result<usize, String> {
    let spelled = spelled.to_ascii_uppercase();
    let (digits, unit) = spelled.split_at(spelled.find(char::is_alphabetic).unwrap_or(spelled.len()));
    let power = ["K", "M", "G", "T"]
        .iter()
        .position(|known| unit.trim_end_matches(['I', 'B']) == *known)
        .or(unit.is_empty().then_some(1));
    let size = positive(digits.trim())
        .ok()
        .zip(power)
        .map(|(size, power)| (size * 1024f64.powi(power as i32 + 1)) as usize);
    size.ok_or_else(|| "give a size such as 500M or 2G".into())
}

/// A whole number from 1 to `MOST`.
pub fn count<const MOST: usize>(spelled: &str) -> Result<usize, String> {
    spelled
        .parse()
        .ok()
        .filter(|count| (1..=MOST).contains(count))
        .ok_or_else(|| format!("give a whole number from 1 to {MOST}"))
}

/// A path that may stand before or after the kind, which clap cannot require of such a flag.
pub fn required<'a>(path: &'a Option<PathBuf>, what: &str) -> crate::Result<&'a Path> {
    path.as_deref().ok_or_else(|| Error::usage(format!("{what} is missing")).hint("--help shows the usage"))
}

/// The settings that these flags of our own would give.
pub fn settings<T: clap::Args + clap::FromArgMatches>(flags: &[&str]) -> T {
    let command = T::augment_args(clap::Command::new("").no_binary_name(true));
    command
        .try_get_matches_from(flags)
        .and_then(|matches| T::from_arg_matches(&matches))
        .expect("the flags are valid")
}
