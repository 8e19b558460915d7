//! The ranges that a setting may be held to. A setting is named by its flag, and one that is unset
//! passes.

use crate::error::{Error, Result};

fn number(flag: &str, value: Option<f64>, holds: impl Fn(f64) -> bool, wanted: &str) -> Result<()> {
    match value {
        Some(value) if !(value.is_finite() && holds(value)) => {
            Err(Error::usage(format!("invalid value {value} for {flag}"))
                .hint(format!("give {wanted}")))
        }
        _ => Ok(()),
    }
}

pub fn share(flag: &str, value: impl Into<Option<f64>>) -> Result<()> {
    number(
        flag,
        value.into(),
        |share| (0.0..=1.0).contains(&share),
        "a share from 0 to 1, such as 0.2",
    )
}

pub fn share_below_one(flag: &str, value: impl Into<Option<f64>>) -> Result<()> {
    let wanted = "a share from 0 to just under 1, such as 0.2";
    number(
        flag,
        value.into(),
        |share| (0.0..1.0).contains(&share),
        wanted,
    )
}

pub fn positive(flag: &str, value: impl Into<Option<f64>>) -> Result<()> {
    number(
        flag,
        value.into(),
        |number| number > 0.0,
        "a number above 0",
    )
}

pub fn not_negative(flag: &str, value: impl Into<Option<f64>>) -> Result<()> {
    number(
        flag,
        value.into(),
        |number| number >= 0.0,
        "a number from 0 up",
    )
}

/// A whole number from 1 to `most`.
pub fn count(flag: &str, value: impl Into<Option<usize>>, most: usize) -> Result<()> {
    let (value, wanted) = (
        value.into().map(|count| count as f64),
        format!("a whole number from 1 to {most}"),
    );
    number(
        flag,
        value,
        |count| (1.0..=most as f64).contains(&count),
        &wanted,
    )
}
