//! Deals rows into parts, keeping together those that must not be told apart.

use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use quire_core::Labels;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::stratify::{self, Unit};

/// What dealing rows must respect. Each slice covers every row of a table.
#[derive(Clone, Copy)]
pub struct RowKeys<'a> {
    pub labels: &'a Labels,
    /// Equal for rows whose texts are copies.
    pub copies: &'a [u64],
    pub groups: Option<&'a [Option<u64>]>,
}

/// The fold of each of `chosen`, out of `count`. The first folds are the most varied, since a
/// learner may hold out only those, and one large group or one stock text would say little of new
/// rows.
pub fn folds(rows: RowKeys, chosen: &[usize], count: usize, seed: u64) -> Vec<u8> {
    let shares = vec![1.0 / count as f64; count];
    let drawn = rows.at_random(chosen, &shares, seed);
    let fullest = (0..count as u8)
        .map(|fold| drawn.iter().filter(|&&found| found == fold).count())
        .max()
        .unwrap_or(0);
    // Stock phrases can chain most groups into one, which would leave nothing to validate on.
    let drawn = if rows.groups.is_some() && 10 * fullest > 9 * chosen.len() {
        rows.by_group(chosen, &shares, seed)
    } else {
        drawn
    };
    let mut sources = vec![foldhash::HashSet::default(); count];
    for (&row, &fold) in chosen.iter().zip(&drawn) {
        sources[usize::from(fold)].insert(rows.group(row).unwrap_or(rows.copies[row]));
    }
    let mut order: Vec<u8> = (0..count as u8).collect();
    order.sort_by_key(|&fold| std::cmp::Reverse(sources[usize::from(fold)].len()));
    drawn
        .into_iter()
        .map(|fold| order.iter().take_while(|&&earlier| earlier != fold).count() as u8)
        .collect()
}

impl RowKeys<'_> {
    /// The part of each of `chosen`, stratified, with copies and groups kept together.
    pub fn at_random(&self, chosen: &[usize], shares: &[f64], seed: u64) -> Vec<u8> {
        let blocks = self.blocks(chosen, shares);
        let mut links = Links::new(chosen.len());
        links.join(chosen.iter().map(|&row| Some(self.copies[row])));
        links.join(
            chosen
                .iter()
                .zip(&blocks)
                .map(|(&row, block)| self.group(row).filter(|_| block.is_none())),
        );
        self.deal(chosen, links, &blocks, shares, seed)
    }

    /// The part of each of `chosen`, with groups whole whatever that does to copies.
    pub fn by_group(&self, chosen: &[usize], shares: &[f64], seed: u64) -> Vec<u8> {
        let mut links = Links::new(chosen.len());
        links.join(chosen.iter().map(|&row| self.group(row)));
        links.join(
            chosen
                .iter()
                .map(|&row| self.group(row).is_none().then(|| self.copies[row])),
        );
        self.deal(chosen, links, &vec![None; chosen.len()], shares, seed)
    }

    /// The part of each of `chosen`, where the groups are the classes. The shares are of the
    /// classes, however unequal their rows, and a held-out part gets two where it can, since
    /// one alone has nothing to be told from.
    pub fn by_class(&self, chosen: &[usize], shares: &[f64], seed: u64) -> Vec<u8> {
        let mut parts: IndexMap<Option<u64>, u8> =
            chosen.iter().map(|&row| (self.group(row), 0)).collect();
        let mut left: Vec<usize> = (0..parts.len()).collect();
        left.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        for (part, share) in shares
            .iter()
            .enumerate()
            .skip(1)
            .rev()
            .filter(|(_, share)| **share > 0.0)
        {
            let wanted = ((share * parts.len() as f64).round() as usize).max(if left.len() > 3 {
                2
            } else {
                1
            });
            left.drain(..wanted.min(left.len() - 1))
                .for_each(|class| parts[class] = part as u8);
        }
        chosen.iter().map(|&row| parts[&self.group(row)]).collect()
    }

    fn group(&self, row: usize) -> Option<u64> {
        self.groups.and_then(|groups| groups[row])
    }

    /// Where a class has too few groups to give the smallest part one, as with one book a class,
    /// its groups are cut into contiguous blocks, in the order of the parts.
    fn blocks(&self, chosen: &[usize], shares: &[f64]) -> Vec<Option<u8>> {
        let mut members: IndexMap<u64, Vec<usize>, foldhash::fast::FixedState> =
            IndexMap::default();
        let mut group_count = vec![0; self.labels.classes.len()];
        let classes = |index: usize| self.labels.of(chosen[index]).unwrap_or_default();
        for (index, &row) in chosen.iter().enumerate() {
            match self.group(row) {
                Some(group) => members.entry(group).or_default().push(index),
                None => classes(index)
                    .iter()
                    .for_each(|&class| group_count[class as usize] += 1),
            }
        }
        for group in members.values() {
            let present: std::collections::BTreeSet<u32> = group
                .iter()
                .flat_map(|&index| classes(index))
                .copied()
                .collect();
            present
                .into_iter()
                .for_each(|class| group_count[class as usize] += 1);
        }
        let smallest = shares
            .iter()
            .copied()
            .filter(|&share| share > 0.0)
            .fold(1.0, f64::min);
        let too_few = |&class: &u32| f64::from(group_count[class as usize]) * smallest <= 0.5;
        let mut blocks = vec![None; chosen.len()];
        for group in members.values() {
            let own = classes(group[0]);
            if group.len() > 1
                && !own.is_empty()
                && own.iter().all(too_few)
                && group.iter().all(|&index| classes(index) == own)
            {
                for (place, &index) in group.iter().enumerate() {
                    blocks[index] =
                        Some(part_at((place as f64 + 0.5) / group.len() as f64, shares));
                }
            }
        }
        blocks
    }

    fn deal(
        &self,
        chosen: &[usize],
        mut links: Links,
        blocks: &[Option<u8>],
        shares: &[f64],
        seed: u64,
    ) -> Vec<u8> {
        // Rows with no class make one more stratum.
        let classless = [self.labels.classes.len() as u32];
        let (mut units, mut unit_of): (Vec<Unit>, Vec<usize>) =
            (Vec::new(), Vec::with_capacity(chosen.len()));
        for (index, &row) in chosen.iter().enumerate() {
            let first = links.first(index);
            unit_of.push(if first == index {
                units.len()
            } else {
                unit_of[first]
            });
            units.extend((first == index).then(Unit::default));
            let unit = &mut units[unit_of[index]];
            unit.rows += 1;
            unit.strata.extend(
                self.labels
                    .of(row)
                    .filter(|classes| !classes.is_empty())
                    .unwrap_or(&classless),
            );
            // A copy in an earlier block draws the later one to it.
            unit.part = unit.part.into_iter().chain(blocks[index]).min();
        }
        stratify::place(&mut units, classless[0] as usize + 1, shares, seed);
        unit_of
            .into_iter()
            .map(|unit| units[unit].part.unwrap_or_default())
            .collect()
    }
}

/// The part that holds the point `fraction` of the way along.
pub(crate) fn part_at(fraction: f64, shares: &[f64]) -> u8 {
    let ends = shares.iter().scan(0.0, |end, share| {
        *end += share;
        Some(*end)
    });
    ends.take(shares.len() - 1)
        .filter(|&end| end < fraction)
        .count() as u8
}

/// Union-find, with each set named by its first row.
struct Links(Vec<usize>);

impl Links {
    fn new(rows: usize) -> Self {
        Self((0..rows).collect())
    }

    fn first(&mut self, mut row: usize) -> usize {
        while self.0[row] != row {
            self.0[row] = self.0[self.0[row]];
            row = self.0[row];
        }
        row
    }

    /// Joins rows that have the same key.
    fn join(&mut self, keys: impl Iterator<Item = Option<u64>>) {
        let mut earliest = foldhash::HashMap::default();
        for (row, key) in keys.enumerate().filter_map(|(row, key)| Some((row, key?))) {
            match earliest.entry(key) {
                Entry::Vacant(vacant) => drop(vacant.insert(row)),
                Entry::Occupied(other) => {
                    let (a, b) = (self.first(*other.get()), self.first(row));
                    self.0[a.max(b)] = a.min(b);
                }
            }
        }
    }
}
