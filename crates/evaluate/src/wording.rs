//! Scores as a terminal and a report spell them.

use quire_metrics::Interval;

/// A score as tables show it.
pub fn figure(score: f64) -> String {
    if score.is_nan() {
        "–".into()
    } else {
        format!("{score:.3}")
    }
}

pub fn range([low, high]: Interval) -> String {
    if low.is_nan() {
        String::new()
    } else {
        format!("{low:.3} to {high:.3}")
    }
}

pub fn percent(share: f64) -> String {
    if share.is_nan() {
        "–".into()
    } else {
        format!("{:.1}%", 100.0 * share)
    }
}

pub fn p_value(chance: f64) -> String {
    if chance < 0.001 {
        "p < 0.001".into()
    } else {
        format!("p = {}", figure(chance))
    }
}
