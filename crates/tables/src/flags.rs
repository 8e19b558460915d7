//! Parsers that refuse a flag's value before any work starts.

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

/// A whole number from 1 to `MOST`.
pub fn count<const MOST: usize>(spelled: &str) -> Result<usize, String> {
    spelled
        .parse()
        .ok()
        .filter(|count| (1..=MOST).contains(count))
        .ok_or_else(|| format!("give a whole number from 1 to {MOST}"))
}
