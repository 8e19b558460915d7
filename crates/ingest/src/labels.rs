//! What a cell says of a row's labels, whichever format held it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use quire_core::wording::excerpt;
use quire_core::{Error, Result};
use quire_text::normalize::composed;
use serde_json::Value;

/// What a spreadsheet shows, and saves as CSV, where a formula failed.
const FORMULA_ERRORS: &str = "#N/A #VALUE! #REF! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! \
                              #ERROR! #NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #N/D #¡VALOR! \
                              #¡REF! #N/B";

/// A label as it is stored, or nothing where the cell holds none.
pub(crate) fn name(cell: &str) -> Option<Cow<'_, str>> {
    let cell = cell.trim();
    // pandas writes 1 as 1.0 in any batch that has a gap.
    let whole = cell.strip_suffix(".0").filter(|digits| {
        digits
            .parse::<i64>()
            .is_ok_and(|number| number.to_string() == *digits)
    });
    let is_error = cell.starts_with('#') && FORMULA_ERRORS.split(' ').any(|error| error == cell);
    (!cell.is_empty() && !is_error).then(|| composed(whole.unwrap_or(cell)))
}

/// The distinct labels in a cell, or nothing where it is blank.
pub(crate) fn split<'a>(cell: &'a str, separator: Option<&str>) -> Option<Vec<Cow<'a, str>>> {
    let whole = name(cell)?;
    let Some(separator) = separator else {
        return Some(vec![whole]);
    };
    let distinct: IndexSet<_> = cell.split(separator).filter_map(name).collect();
    (!distinct.is_empty()).then(|| distinct.into_iter().collect())
}

pub(crate) fn yes_or_no(cell: &str) -> Option<bool> {
    match cell.trim().to_lowercase().as_str() {
        "1" | "1.0" | "true" | "t" | "yes" | "y" | "x" | "✓" => Some(true),
        "0" | "0.0" | "false" | "f" | "no" | "n" => Some(false),
        _ => None,
    }
}

/// The positions of a vector of zeros and ones.
pub(crate) fn multi_hot(value: &Value) -> Option<Vec<bool>> {
    let is_set = |item: &Value| match item {
        Value::Bool(set) => Some(*set),
        Value::String(digit) => name(digit)?
            .parse::<u8>()
            .ok()
            .filter(|&n| n < 2)
            .map(|n| n == 1),
        _ => item
            .as_f64()
            .filter(|n| [0.0, 1.0].contains(n))
            .map(|n| n == 1.0),
    };
    value.as_array()?.iter().map(is_set).collect()
}

/// A start, an end and a name, as doccano and spaCy mark an entity.
fn is_span(value: &Value) -> bool {
    matches!(
        value.as_array().map(Vec::as_slice),
        Some([Value::Number(_), Value::Number(_), Value::String(_)])
    )
}

/// Adds the labels of a list, of Label Studio's `choices`, or of a map from each class to whether
/// it holds, as spaCy's `cats` is.
pub(crate) fn gather(
    value: &Value,
    separator: Option<&str>,
    labels: &mut IndexSet<String>,
) -> Result<()> {
    let holds = |value: &Value| {
        let share = value.as_f64().filter(|share| (0.0..=1.0).contains(share));
        value
            .as_bool()
            .or(share.map(|share| share >= 0.5))
            .or(value.is_null().then_some(false))
    };
    match value {
        Value::Null => {}
        _ if is_span(value) => {
            return Err(Error::data(format!(
                "it holds spans of the text, such as {}",
                excerpt(&value.to_string(), 80)
            ))
            .hint("Quire labels whole texts; export the project as a classification"));
        }
        Value::String(cell) => {
            match crate::literal::parse(cell).filter(|inner| inner.is_object() || is_span(inner)) {
                Some(inner) => gather(&inner, separator, labels)?,
                None => labels.extend(
                    split(cell, separator)
                        .into_iter()
                        .flatten()
                        .map(String::from),
                ),
            }
        }
        Value::Array(items) => items
            .iter()
            .try_for_each(|item| gather(item, separator, labels))?,
        Value::Object(entries) if entries.contains_key("choices") => {
            gather(&entries["choices"], separator, labels)?
        }
        Value::Object(entries)
            if !entries.contains_key("id")
                && entries.values().all(|value| holds(value).is_some()) =>
        {
            let held = entries
                .iter()
                .filter(|(_, value)| holds(value) == Some(true));
            labels.extend(held.filter_map(|(class, _)| name(class)).map(String::from));
        }
        Value::Object(_) => {
            return Err(Error::data(format!(
                "it holds objects, such as {}",
                excerpt(&value.to_string(), 80)
            ))
            .hint("give --label the path to the label inside them, such as labels.name"));
        }
        _ => labels.extend(name(&value.to_string()).map(String::from)),
    }
    Ok(())
}

/// The mark with which many of the classes join others of them.
pub(crate) fn joining_mark(classes: &BTreeSet<&str>) -> Option<char> {
    "|;,#/+& ".chars().find(|&mark| {
        let joins = |class: &&&str| {
            class.contains(mark) && class.split(mark).all(|part| classes.contains(part.trim()))
        };
        let joined = classes.iter().filter(joins).count();
        joined >= 2 && 4 * joined >= classes.len()
    })
}
