//! What a split needs to know of each row, without holding its text.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use quire_core::{Error, Result};
use quire_split::parse_times;
use quire_tables::Table;
use quire_tables::columns::{self, ID, TEXT};
use quire_text::normalize::copy_key;
use xxhash_rust::xxh3::xxh3_64;

/// Equal for rows whose texts are copies.
pub(super) fn copy_keys(table: &Table) -> Result<Vec<u64>> {
    Ok(table
        .scan(&[TEXT], |batch| {
            Ok(columns::texts(&columns::strings(&batch, TEXT)?)
                .map(copy_key)
                .collect::<Vec<_>>())
        })?
        .concat())
}

pub(super) fn refuse_repeated_ids(table: &Table) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for batch in quire_tables::numbered(table.stream(&[ID])).filter(|_| table.has(ID)) {
        let (batch, start) = batch?;
        for (row, id) in (start + 1..).zip(&columns::strings(&batch, ID)?) {
            if let Some(id) = id.filter(|id| !seen.insert(xxh3_64(id.as_bytes()))) {
                return Err(Error::data(format!(
                    "{}, row {row}: the id \"{id}\" is repeated",
                    table.name()
                ))
                .hint("give each row its own id, or drop the column so that row numbers serve"));
            }
        }
    }
    Ok(())
}

/// Seconds or plain numbers.
pub(super) fn times(table: &Table, column: &str, format: Option<&str>) -> Result<Vec<Option<f64>>> {
    let data_type = table.schema.field_with_name(column)?.data_type();
    if data_type.is_numeric() || data_type.is_temporal() {
        let numbers = table.scan(&[column], |batch| {
            let values = columns::get(&batch, column)?;
            let values = if data_type.is_temporal() {
                &arrow_cast::cast(values, &DataType::Int64)?
            } else {
                values
            };
            let numbers = arrow_cast::cast(values, &DataType::Float64)?;
            Ok(numbers
                .as_primitive::<Float64Type>()
                .iter()
                .map(|time| time.filter(|time| !time.is_nan()))
                .collect::<Vec<_>>())
        });
        return Ok(numbers?.concat());
    }
    let cells = table.strings(column)?;
    let cells: Vec<Option<&str>> = cells
        .iter()
        .flatten()
        .map(|cell| cell.map(str::trim).filter(|cell| !cell.is_empty()))
        .collect();
    parse_times(&cells, format).map_err(|(row, cause)| {
        let place = format!("{}, row {}", table.name(), row + 1);
        Error::data(format!(
            "{place}: \"{}\" in column \"{column}\" {cause}",
            cells[row].unwrap_or_default()
        ))
        .hint("give the spelling with --time-format, such as %d/%m/%Y or %m/%d/%Y")
    })
}
