//! The leading score on parts of a split.

use indexmap::IndexMap;
use quire_core::wording::counted;
use quire_metrics::Interval;
use serde::Serialize;

use crate::predictions::{Group, Predictions};

/// A column with more values than this has its rarest pooled.
const MOST_VALUES: usize = 30;
/// Numbers and dates with more values than twice this are cut into this many ranges of equal size.
const RANGES: usize = 5;
/// The name of the slices by length.
pub const LENGTH: &str = "text length";

#[derive(Serialize)]
pub struct Slice {
    pub value: String,
    pub rows: usize,
    pub score: f64,
    pub interval: Interval,
}

/// By each of the slicings, and by length.
pub(crate) fn all(predictions: &Predictions, rows: &[usize]) -> IndexMap<String, Vec<Slice>> {
    let rows: Vec<usize> = rows
        .iter()
        .copied()
        .filter(|&row| predictions.counts(row))
        .collect();
    let score = |(value, rows): Group| {
        let primary = predictions.primary(&rows);
        let interval = predictions.interval(&primary, &rows);
        Slice {
            value,
            rows: rows.len(),
            score: primary.value,
            interval,
        }
    };
    let mut slices = IndexMap::new();
    for (column, groups) in &predictions.slicings {
        let mut counts = vec![false; predictions.truth.len()];
        rows.iter().for_each(|&row| counts[row] = true);
        slices.insert(
            column.clone(),
            by_value(groups, &counts).into_iter().map(score).collect(),
        );
    }
    if let Some(lengths) = &predictions.lengths {
        let parts = ranges(
            rows.iter().map(|&row| (lengths[row] as f64, row)).collect(),
            |length| length.to_string(),
        );
        slices.insert(LENGTH.into(), parts.into_iter().map(score).collect());
    }
    slices
}

/// The rows that count, by their value or by ranges of values.
fn by_value(groups: &[Group], counts: &[bool]) -> Vec<Group> {
    let narrow = |(value, rows): &Group| {
        let rows = Vec::from_iter(
            rows.iter()
                .copied()
                .filter(|&row| counts.get(row) == Some(&true)),
        );
        (!rows.is_empty()).then(|| (value.clone(), rows))
    };
    let (blank, mut parts): (Vec<Group>, Vec<Group>) = groups
        .iter()
        .filter_map(narrow)
        .partition(|(value, _)| value.is_empty());
    parts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    // A CSV file's numbers arrive as text. Dates and times are spelled so that they sort.
    let number = |value: &str| {
        value
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite())
    };
    let are_numbers = parts.iter().all(|(value, _)| number(value).is_some());
    let is_time = |value: &str| {
        value
            .get(..10)
            .is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok())
    };
    if parts.len() > 2 * RANGES && (are_numbers || parts.iter().all(|(value, _)| is_time(value))) {
        let keys = Vec::from_iter(
            (0..)
                .zip(&parts)
                .map(|(place, (value, _))| number(value).unwrap_or(place.into())),
        );
        let spell = |key: f64| {
            let value = &parts[keys.iter().position(|&found| found == key).unwrap_or(0)].0;
            match number(value) {
                Some(number) if number.abs() >= 0.1 && value.contains('.') => {
                    ((number * 1e4).round() / 1e4).to_string()
                }
                None if parts[0].0[..10] != parts[parts.len() / RANGES].0[..10] => {
                    value[..10].to_owned()
                }
                _ => value.clone(),
            }
        };
        let keyed = keys
            .iter()
            .zip(&parts)
            .flat_map(|(&key, (_, rows))| rows.iter().map(move |&row| (key, row)));
        parts = ranges(keyed.collect(), spell);
    } else {
        parts.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
        if are_numbers {
            parts.sort_by(|a, b| {
                number(&a.0)
                    .partial_cmp(&number(&b.0))
                    .unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        let rare = parts.split_off(MOST_VALUES.min(parts.len()));
        let name = format!("({})", counted(rare.len(), "rarer value"));
        parts.extend(
            (!rare.is_empty()).then(|| (name, rare.into_iter().flat_map(|part| part.1).collect())),
        );
    }
    parts.extend(
        blank
            .into_iter()
            .map(|(_, rows)| ("(empty)".to_owned(), rows)),
    );
    parts
}

/// Cuts rows, each with its key, into ranges of equal size. Rows with equal keys stay in one range.
fn ranges(mut keyed: Vec<(f64, usize)>, spell: impl Fn(f64) -> String) -> Vec<Group> {
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut parts, mut start) = (Vec::new(), 0);
    for last in
        (1..=RANGES).filter_map(|part| keyed.get((part * keyed.len() / RANGES).checked_sub(1)?))
    {
        let end = keyed.partition_point(|entry| entry.0 <= last.0);
        if end > start {
            let name = if keyed[start].0 == last.0 {
                spell(last.0)
            } else {
                format!("{} to {}", spell(keyed[start].0), spell(last.0))
            };
            parts.push((
                name,
                keyed[start..end].iter().map(|entry| entry.1).collect(),
            ));
        }
        start = end;
    }
    parts
}
