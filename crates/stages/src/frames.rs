//! Whole-table work, by polars.
//!
//! Only its typed columns are used. Its data frames dispatch on type, which links the kernels of
//! every type.

use arrow_array::StringArray;
use polars::prelude::{
    ChunkAgg, ChunkQuantile, IntoGroupsType, QuantileMethod, UInt32Chunked, UInt64Chunked,
};
use quire_core::{Error, Result};
use quire_tables::columns;
use xxhash_rust::xxh3::xxh3_64;

/// The places of each distinct value, rising. Values are grouped by their hashes, as groups and
/// copies are elsewhere: the kernel for numbers is generic, and so is optimised with this crate.
pub(crate) fn groups<'a>(
    values: impl Iterator<Item = &'a str>,
) -> Result<impl Iterator<Item = Vec<usize>>> {
    let hashes = UInt64Chunked::from_vec(
        "values".into(),
        values.map(|value| xxh3_64(value.as_bytes())).collect(),
    );
    let groups = hashes
        .group_tuples(false, false)
        .map_err(Error::internal)?
        .into_idx();
    Ok(groups
        .into_iter()
        .map(|(_, places)| places.iter().map(|&place| place as usize).collect()))
}

/// For each id of `left`, the row of `right` that has it. Where `right` repeats an id, that id is
/// the error.
pub(crate) fn join<'a>(
    left: &'a [StringArray],
    right: &'a [StringArray],
) -> Result<Result<Vec<Option<usize>>, &'a str>> {
    let [left, right] =
        [left, right].map(|ids| Vec::from_iter(ids.iter().flat_map(columns::texts).map(str::trim)));
    let (mut matches, mut repeated) = (vec![None; left.len()], None);
    for places in groups(right.iter().chain(&left).copied())? {
        let (theirs, ours) = places.split_at(places.partition_point(|&place| place < right.len()));
        if let Some(&row) = theirs.first().filter(|&&row| !right[row].is_empty()) {
            repeated = repeated.into_iter().chain(theirs.get(1).copied()).min();
            ours.iter()
                .for_each(|place| matches[place - right.len()] = Some(row));
        }
    }
    Ok(repeated.map_or(Ok(matches), |row: usize| Err(right[row])))
}

/// The least, the median, the mean, the 95th percentile and the most.
pub(crate) fn profile(values: Vec<u32>) -> Result<[Option<f64>; 5]> {
    let values = UInt32Chunked::from_vec("values".into(), values);
    let quantile = |share| {
        values
            .quantile(share, QuantileMethod::Nearest)
            .map_err(Error::internal)
    };
    Ok([
        values.min().map(f64::from),
        quantile(0.5)?,
        values.mean(),
        quantile(0.95)?,
        values.max().map(f64::from),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_matches_no_null_and_names_a_repeated_id() {
        let ids = |ids: &[Option<&str>]| [StringArray::from(ids.to_vec())];
        let left = ids(&[Some(" b"), None, Some("c"), Some("b")]);
        let right = ids(&[None, Some("a"), Some("b"), None]);
        assert_eq!(
            join(&left, &right).unwrap(),
            Ok(vec![Some(2), None, None, Some(2)])
        );
        assert_eq!(
            join(&left, &ids(&[Some("a"), Some("a")])).unwrap(),
            Err("a")
        );
    }
}
