//! Draws pairs of texts, half by one author and half by two, without listing all that there are.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::draw::RowKeys;

/// After this many draws that give nothing new, there is taken to be nothing new.
const ATTEMPTS: usize = 100;

/// Two sets of rows, and whether one author wrote both.
pub struct Pair {
    /// The rows on each side, rising.
    pub sides: [Vec<usize>; 2],
    pub same: bool,
}

impl RowKeys<'_> {
    /// Up to `count` pairs of `chosen`, with `per_side` texts a side and no text twice in a pair.
    ///
    /// Every author is in equally many, of both kinds, so the prolific do not decide a score and
    /// who wrote a side says nothing of the answer. A pair repeats only where its author has no
    /// new one, and drawing stops when no author has. There are none without two authors who
    /// can fill both sides.
    pub fn pairs(&self, chosen: &[usize], count: usize, per_side: usize, seed: u64) -> Vec<Pair> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut authors = self.distinct_texts(chosen);
        authors.retain(|texts| texts.len() >= 2 * per_side);
        authors.shuffle(&mut random);
        if authors.len() < 2 {
            return Vec::new();
        }
        let mut drawn = foldhash::HashSet::default();
        // A new pair if `attempts` find one, and else the last that they found.
        let mut prefer_new =
            |attempts: usize, draw: &mut dyn FnMut() -> Option<[Vec<usize>; 2]>| {
                let mut repeat = None;
                for mut sides in std::iter::repeat_with(draw).take(attempts).flatten() {
                    sides.iter_mut().for_each(|side| side.sort_unstable());
                    if drawn.insert([sides.iter().min().cloned(), sides.iter().max().cloned()]) {
                        return Some((sides, true));
                    }
                    repeat = Some((sides, false));
                }
                repeat
            };
        let (mut pairs, mut has_new) = (Vec::new(), vec![true; authors.len()]);
        while pairs.len() < count {
            let before = pairs.len();
            for (author, own) in authors.iter().enumerate() {
                let same = prefer_new(if has_new[author] { ATTEMPTS } else { 1 }, &mut || {
                    let mut first =
                        Vec::from_iter(own.choose_multiple(&mut random, 2 * per_side).copied());
                    Some([first.split_off(per_side), first])
                });
                let different = prefer_new(ATTEMPTS, &mut || {
                    let other =
                        &authors[(author + random.random_range(1..authors.len())) % authors.len()];
                    let sides = [own, other].map(|texts| {
                        Vec::from_iter(texts.choose_multiple(&mut random, per_side).copied())
                    });
                    sides[0]
                        .iter()
                        .all(|&a| sides[1].iter().all(|&b| self.copies[a] != self.copies[b]))
                        .then_some(sides)
                });
                has_new[author] = matches!((&same, &different), (Some((_, true)), Some(_)));
                if let Some(((same, _), (different, _))) = same.zip(different) {
                    pairs.extend([
                        Pair {
                            sides: same,
                            same: true,
                        },
                        Pair {
                            sides: different,
                            same: false,
                        },
                    ]);
                }
            }
            if !has_new.contains(&true) {
                pairs.truncate(before);
                break;
            }
        }
        pairs.truncate(count);
        pairs.shuffle(&mut random);
        pairs
    }

    /// For each author, one row of each text that is not empty.
    fn distinct_texts(&self, chosen: &[usize]) -> Vec<Vec<usize>> {
        let (mut authors, mut met) = (
            vec![Vec::new(); self.labels.classes.len()],
            foldhash::HashSet::default(),
        );
        let empty = quire_text::normalize::copy_key("");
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
