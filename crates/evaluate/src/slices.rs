//! The leading score on parts of a split.

use std::collections::BTreeMap;

use arrow_array::Array;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use indexmap::IndexMap;
use metrics::Interval;
use serde::Serialize;
use tables::console::counted;
use tables::{Result, columns};

use crate::predictions::Predictions;

/// A column with more values than this has its rarest pooled.
const MOST_VALUES: usize = 30;
/// Numbers and dates with more values than twice this are cut into this many ranges of equal size.
const RANGES: usize = 5;
pub(crate) const LENGTH: &str = "text length";

#[derive(Serialize)]
pub(crate) struct Slice {
    pub value: String,
    pub rows: usize,
    pub score: f64,
    pub interval: Interval,
}

/// By length, and by each of `asked` that the table has.
pub(crate) fn all(
    predictions: &Predictions,
    rows: &[usize],
    asked: &[String],
) -> Result<IndexMap<String, Vec<Slice>>> {
    let rows: Vec<usize> = rows.iter().copied().filter(|&row| predictions.counts(row)).collect();
    let score = |(value, rows): (String, Vec<usize>)| {
        let lead = predictions.lead(&rows);
        let interval = predictions.interval(&lead, &rows);
        Slice { value, rows: rows.len(), score: lead.value, interval }
    };
    let mut slices = IndexMap::new();
    for column in asked.iter().filter_map(|name| split::find_column(&predictions.table, name, "--by").ok()) {
        slices.insert(
            column.to_owned(),
            by_column(predictions, column, &rows)?.into_iter().map(score).collect(),
        );
    }
    if let Some(lengths) = &predictions.lengths {
        let parts = ranges(rows, |row| lengths[row] as f64, |row| lengths[row].to_string());
        slices.insert(LENGTH.into(), parts.into_iter().map(score).collect());
    }
    Ok(slices)
}

type Parts = Vec<(String, Vec<usize>)>;

fn by_column(predictions: &Predictions, column: &str, rows: &[usize]) -> Result<Parts> {
    let spell = |batch| {
        let values = columns::get(&batch, column)?;
        let spelled = ArrayFormatter::try_new(values as &dyn Array, &FormatOptions::new())?;
        Ok(Vec::from_iter((0..values.len()).map(|row| spelled.value(row).to_string().trim().to_owned())))
    };
    let values = predictions.table.scan(&[column], spell)?.concat();
    let (blank, rows): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| values[row].is_empty());
    let mut groups = BTreeMap::<&str, Vec<usize>>::new();
    rows.iter().for_each(|&row| groups.entry(&values[row]).or_default().push(row));
    // A CSV file's numbers arrive as text. Dates and times are spelled so that they sort.
    let are_numbers = groups.keys().all(|value| value.parse::<f64>().is_ok_and(f64::is_finite));
    let are_times = groups
        .keys()
        .all(|value| value.get(..10).is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok()));
    let mut parts: Parts = if groups.len() > 2 * RANGES && (are_numbers || are_times) {
        let sorted: Vec<&str> = groups.into_keys().collect();
        let key = |row: usize| {
            values[row]
                .parse()
                .unwrap_or_else(|_| sorted.partition_point(|value| *value < values[row].as_str()) as f64)
        };
        let spell = |row: usize| match values[row].parse::<f64>() {
            Ok(number) if number.abs() >= 0.1 && values[row].contains('.') => {
                ((number * 1e4).round() / 1e4).to_string()
            }
            Err(_) if sorted[0][..10] != sorted[sorted.len() / RANGES][..10] => values[row][..10].to_owned(),
            _ => values[row].clone(),
        };
        ranges(rows, key, spell)
    } else {
        let mut parts: Parts = groups.into_iter().map(|(value, rows)| (value.to_owned(), rows)).collect();
        parts.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
        if are_numbers {
            parts.sort_by(|a, b| {
                a.0.parse::<f64>().ok().partial_cmp(&b.0.parse().ok()).unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        let rare = parts.split_off(MOST_VALUES.min(parts.len()));
        let name = format!("({})", counted(rare.len(), "rarer value"));
        parts.extend((!rare.is_empty()).then(|| (name, rare.into_iter().flat_map(|part| part.1).collect())));
        parts
    };
    parts.extend((!blank.is_empty()).then(|| ("(empty)".to_owned(), blank)));
    Ok(parts)
}

/// Rows with equal keys stay in one range.
fn ranges(rows: Vec<usize>, key: impl Fn(usize) -> f64, spell: impl Fn(usize) -> String) -> Parts {
    let mut keyed: Vec<(f64, usize)> = rows.into_iter().map(|row| (key(row), row)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut parts, mut start) = (Vec::new(), 0);
    for last in (1..=RANGES).filter_map(|part| keyed.get((part * keyed.len() / RANGES).checked_sub(1)?)) {
        let end = keyed.partition_point(|entry| entry.0 <= last.0);
        if end > start {
            let name = if keyed[start].0 == last.0 {
                spell(last.1)
            } else {
                format!("{} to {}", spell(keyed[start].1), spell(last.1))
            };
            parts.push((name, keyed[start..end].iter().map(|entry| entry.1).collect()));
        }
        start = end;
    }
    parts
}
