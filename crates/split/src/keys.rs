//! What a split needs to know of each row, without holding its text.

use arrow_array::Array;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use tables::columns::{self, ID, TEXT};
use tables::{Error, Result, Table, console};
use text::normalize::copy_key;
use xxhash_rust::xxh3::xxh3_64;

/// Equal for rows whose texts are copies.
pub fn copy_keys(table: &Table) -> Result<Vec<u64>> {
    Ok(table
        .scan(&[TEXT], |batch| {
            Ok(columns::texts(&columns::strings(&batch, TEXT)?).map(copy_key).collect::<Vec<_>>())
        })?
        .concat())
}

/// Equal for rows with the same value in `column`. A row with none is in no group.
pub fn group_keys(table: &Table, column: &str) -> Result<Vec<Option<u64>>> {
    let keys = table.scan(&[column], |batch| {
        let values = columns::get(&batch, column)?;
        let spelled = ArrayFormatter::try_new(values as &dyn Array, &FormatOptions::new())?;
        let key = |row| {
            Some(spelled.value(row).to_string())
                .filter(|value| !value.trim().is_empty())
                .map(|value| xxh3_64(value.trim().as_bytes()))
        };
        Ok((0..batch.num_rows()).map(key).collect::<Vec<_>>())
    });
    Ok(keys?.concat())
}

pub(crate) fn refuse_repeated_ids(table: &Table) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for batch in columns::numbered(table.stream(&[ID])).filter(|_| table.has(ID)) {
        let (batch, start) = batch?;
        for (row, id) in (start + 1..).zip(&columns::strings(&batch, ID)?) {
            if let Some(id) = id.filter(|id| !seen.insert(xxh3_64(id.as_bytes()))) {
                return Err(Error::data(format!("{}, row {row}: the id \"{id}\" is repeated", table.name()))
                    .hint("give each row its own id, or drop the column so that row numbers serve"));
            }
        }
    }
    Ok(())
}

/// The column that a flag names, in any case, and under the name that ingest may have given it.
pub fn find_column<'a>(table: &'a Table, name: &str, flag: &str) -> Result<&'a str> {
    let names = table.column_names();
    let was_label =
        table.metadata.source.as_ref().is_some_and(|source| source.label.as_deref() == Some(name));
    let label = tables::Labels::column(table).filter(|_| was_label || name == columns::LABEL);
    let spellings = [name.to_owned(), format!("source_{name}"), label.unwrap_or_default().to_owned()];
    let alike = |spelling: &String| {
        names.iter().copied().find(|found| found.trim().to_lowercase() == spelling.trim().to_lowercase())
    };
    names
        .iter()
        .copied()
        .find(|found| *found == name)
        .or_else(|| spellings.iter().find_map(alike))
        .ok_or_else(|| {
            let error = Error::usage(format!("{} has no column \"{name}\"", table.name()))
                .hint(format!("its columns are: {}", console::listed(&names)));
            error.hint(
                tables::closest(name, names.iter().copied())
                    .map_or(format!("give one of them to {flag}"), |meant| {
                        format!("did you mean {flag} {meant}?")
                    }),
            )
        })
}
