//! Describes a table.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use quire_core::wording::{counted, excerpt, grid};
use quire_core::{Error, Labels, Result, Shape};
use quire_tables::Table;
use quire_tables::columns::{self, SPLIT, TEXT};

use super::history::provenance;
use crate::frames;

const SHOWN_CLASSES: usize = 30;

pub(super) fn describe(table: &Table, first_rows: usize) -> Result<Vec<String>> {
    let fields = table
        .schema
        .fields()
        .iter()
        .map(|field| vec![field.name().clone(), columns::type_name(field.data_type())]);
    let opening = format!(
        "Table: {}\n  fingerprint {}\n",
        counted(table.rows(), "row"),
        table.fingerprint
    );
    let mut sections = vec![
        opening,
        format!("Columns\n{}", grid(&fields.collect::<Vec<_>>(), 2)),
    ];
    if let Some(labels) = table.labels()? {
        sections.push(classes(table, &labels)?);
    }
    sections.extend(lengths(table)?);
    sections.push(provenance(table.metadata.steps()));
    if first_rows > 0 && table.rows() > 0 {
        sections.push(head(table, first_rows)?);
    }
    Ok(sections)
}

/// Shows whatever `split` holds, since a table with a wrong value there is just what one would
/// inspect.
fn classes(table: &Table, labels: &Labels) -> Result<String> {
    let sides = if table.has(SPLIT) {
        table.strings(SPLIT)?
    } else {
        Vec::new()
    };
    let mut sides = sides.iter().flatten();
    let [unlabelled, all] = [labels.classes.len(), labels.classes.len() + 1];
    let mut counts: BTreeMap<(usize, &str), Vec<usize>> = BTreeMap::new();
    for row in 0..labels.len() {
        let side = sides
            .next()
            .map_or("rows", |side| side.unwrap_or("no split"));
        let order = quire_core::Side::ALL
            .iter()
            .position(|known| known.name() == side)
            .unwrap_or(usize::MAX);
        let counts = counts
            .entry((order, side))
            .or_insert_with(|| vec![0; all + 1]);
        labels
            .of(row)
            .unwrap_or(&[unlabelled as u32])
            .iter()
            .for_each(|&class| counts[class as usize] += 1);
        counts[all] += 1;
    }
    let total = |class: usize| counts.values().map(|counts| counts[class]).sum::<usize>();
    let mut shown: Vec<(String, usize)> = labels
        .classes
        .iter()
        .map(|name| excerpt(name, 40))
        .zip(0..)
        .collect();
    shown.sort_by_key(|&(_, class)| std::cmp::Reverse(total(class)));
    shown.truncate(SHOWN_CLASSES);
    shown.extend((total(unlabelled) > 0).then(|| ("(no label)".into(), unlabelled)));
    shown.push(("(all rows)".into(), all));
    let mut rows = vec![
        [String::new()]
            .into_iter()
            .chain(counts.keys().map(|(_, side)| excerpt(side, 20)))
            .collect(),
    ];
    rows.extend(shown.into_iter().map(|(name, class)| {
        [name]
            .into_iter()
            .chain(counts.values().map(|counts| counts[class].to_string()))
            .collect()
    }));
    let largest = if labels.classes.len() > SHOWN_CLASSES {
        format!(", the {SHOWN_CLASSES} largest")
    } else {
        String::new()
    };
    Ok(format!(
        "{}{largest}\n{}",
        counted(labels.classes.len(), "class"),
        grid(&rows, 1)
    ))
}

fn lengths(table: &Table) -> Result<Option<String>> {
    let mut rows = vec![
        ["", "least", "median", "mean", "95%", "most"]
            .map(String::from)
            .to_vec(),
    ];
    let mut measure =
        |title: String, column: &str, length: &(dyn Fn(&ArrayRef) -> Result<Vec<u32>> + Sync)| {
            let lengths = table
                .scan(&[column], |batch| length(columns::get(&batch, column)?))?
                .concat();
            let figures = frames::profile(lengths)?;
            rows.push(
                [title]
                    .into_iter()
                    .chain(figures.map(|figure| format!("{:.0}", figure.unwrap_or(0.0))))
                    .collect(),
            );
            Ok::<_, Error>(())
        };
    if table.has(TEXT) {
        let of_texts = |count: fn(&str) -> usize| {
            move |column: &ArrayRef| {
                Ok(columns::texts(&columns::to_strings(column)?)
                    .map(|text| count(text) as u32)
                    .collect())
            }
        };
        measure(
            "text, in characters".into(),
            TEXT,
            &of_texts(|text| text.chars().count()),
        )?;
        measure("text, in words".into(), TEXT, &of_texts(words))?;
    }
    for field in table
        .schema
        .fields()
        .iter()
        .filter(|field| columns::holds_features(field))
    {
        measure(
            format!("{}, in entries", field.name()),
            field.name(),
            &|column| Ok(entries(column)),
        )?;
    }
    Ok((rows.len() > 1).then(|| format!("Lengths\n{}", grid(&rows, 1))))
}

/// Counts the places where a word starts, in a loop that the compiler vectorises.
fn words(text: &str) -> usize {
    let bytes = text.as_bytes();
    let later: u32 = bytes
        .iter()
        .zip(bytes.iter().skip(1))
        .map(|(&before, &at)| u32::from((before <= b' ') & (at > b' ')))
        .sum();
    later as usize + usize::from(bytes.first().is_some_and(|&first| first > b' '))
}

/// How many numbers each row of a features column stores.
fn entries(column: &ArrayRef) -> Vec<u32> {
    let lists = column
        .as_struct_opt()
        .and_then(|sparse| sparse.column_by_name("values"))
        .unwrap_or(column);
    lists.as_list_opt::<i32>().map_or_else(
        || vec![0; column.len()],
        |lists| {
            lists
                .offsets()
                .lengths()
                .map(|length| length as u32)
                .collect()
        },
    )
}

fn head(table: &Table, count: usize) -> Result<String> {
    let (mut rows, options) = (Vec::new(), FormatOptions::new().with_null("null"));
    let mut left = count;
    for batch in table.stream(&table.column_names()) {
        let batch = batch?;
        for row in 0..left.min(batch.num_rows()) {
            for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                let value = match columns::shape_of(field.data_type()) {
                    Some(Shape::Sparse) => {
                        counted(entries(&column.slice(row, 1))[0] as usize, "entry")
                    }
                    _ => excerpt(
                        &ArrayFormatter::try_new(column as &dyn Array, &options)?
                            .value(row)
                            .to_string(),
                        90,
                    ),
                };
                rows.push(vec![field.name().clone(), value]);
            }
            rows.push(Vec::new());
            left -= 1;
        }
        if left == 0 {
            break;
        }
    }
    rows.pop();
    Ok(format!("First rows\n{}", grid(&rows, 2)))
}
