//! Draws pairs of texts, half by one author and half by two, without listing all that there are.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Rows;

/// After this many draws that give nothing new, there is taken to be nothing new.
const ATTEMPTS: usize = 100;

pub struct Pair {
    /// The rows on each side, rising.
    pub sides: [Vec<usize>; 2],
    pub same: bool,
}

impl Rows<'_> {
    /// Up to `count` distinct pairs of `chosen`, with `per_side` texts a side and no text twice in a pair.
    ///
    /// Authors take turns until their pairs run out. Each is in pairs of two authors as often as in pairs of
    /// one, so who wrote a side says nothing of the answer. There are none without two authors who can fill
    /// both sides.
    pub fn pairs(&self, chosen: &[usize], count: usize, per_side: usize, seed: u64) -> Vec<Pair> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut authors = self.distinct_texts(chosen);
        authors.retain(|texts| texts.len() >= 2 * per_side);
        authors.shuffle(&mut random);
        let mut drawn = foldhash::HashSet::default();
        let mut is_new = |sides: &mut [Vec<usize>; 2]| {
            sides.iter_mut().for_each(|side| side.sort_unstable());
            drawn.insert([sides.iter().min().cloned(), sides.iter().max().cloned()])
        };

        let (mut alike, mut active) = (Vec::new(), Vec::from_iter(&authors));
        while active.len() > 1 && 2 * alike.len() < count {
            active.retain(|&texts| {
                let found = (0..ATTEMPTS).find_map(|_| {
                    let mut first: Vec<usize> =
                        texts.choose_multiple(&mut random, 2 * per_side).copied().collect();
                    let mut sides = [first.split_off(per_side), first];
                    is_new(&mut sides).then_some(sides)
                });
                found.map(|sides| alike.push((texts, sides))).is_some()
            });
        }
        alike.truncate(count.div_ceil(2));

        let mut pairs = Vec::with_capacity(2 * alike.len());
        for (own, same) in &alike {
            let different = (0..ATTEMPTS).find_map(|_| {
                let other = Some(alike[random.random_range(0..alike.len())].0)
                    .filter(|_| alike.len() > 1)
                    .or(authors.last())
                    .filter(|other| other[0] != own[0])?;
                let mut sides = [*own, other]
                    .map(|texts| Vec::from_iter(texts.choose_multiple(&mut random, per_side).copied()));
                let share_a_text =
                    sides[0].iter().any(|&a| sides[1].iter().any(|&b| self.copies[a] == self.copies[b]));
                (!share_a_text && is_new(&mut sides)).then_some(sides)
            });
            if let Some(sides) = different {
                pairs.extend([Pair { sides: same.clone(), same: true }, Pair { sides, same: false }]);
            }
        }
        pairs.truncate(count);
        pairs.shuffle(&mut random);
        pairs
    }

    /// For each author, one row of each text that is not empty.
    fn distinct_texts(&self, chosen: &[usize]) -> Vec<Vec<usize>> {
        let (mut authors, mut met) =
            (vec![Vec::new(); self.labels.classes.len()], foldhash::HashSet::default());
        let empty = text::normalize::copy_key("");
        for &row in chosen {
            if let Some(&[author]) = self.labels.of(row)
                && self.copies[row] != empty
                && met.insert((author, self.copies[row]))
            {
                authors[author as usize].push(row);
            }
        }
        authors
    }
}
