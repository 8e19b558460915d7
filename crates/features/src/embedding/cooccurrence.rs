//! Weighted co-occurrence counts, cut into a grid of blocks that fit a memory budget.
//!
//! Each word's row is summed in one dense array from an index of its places, so nothing is hashed
//! or sorted.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use quire_core::{Context, IoContext, Result};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::words::Words;

/// Word `w` is number `w / BANDS` of band `w % BANDS`. Blocks with no band in common can train at
/// once.
pub(super) const BANDS: usize = 16;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Pair {
    /// Numbers within the block's two bands.
    pub word: u32,
    pub context: u32,
    pub log_count: f32,
    /// min(1, count / x_max)^¾.
    pub weight: f32,
}

enum Block {
    Held(Vec<Pair>),
    Spilled { start: u64, pairs: usize },
}

pub(crate) struct Grid {
    /// By the word's band, then the context's.
    blocks: Vec<Vec<Block>>,
    store: Mutex<Store>,
}

struct Store {
    spare_bytes: usize,
    spill: Option<File>,
}

impl Grid {
    pub fn count(
        words: &Words,
        window: usize,
        x_max: f32,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let mut starts = vec![0; words.counts.len() + 1];
        words
            .counts
            .iter()
            .enumerate()
            .for_each(|(word, &count)| starts[word + 1] = starts[word] + count as usize);
        // Each occurrence, with how far its text reaches before and after it.
        let (mut next, mut places) = (starts.clone(), vec![(0u32, 0u8, 0u8); words.tokens.len()]);
        let mut place = 0;
        for text in words.texts_in(0..words.tokens.len()) {
            for (before, &word) in text.iter().enumerate() {
                places[next[word as usize]] = (
                    place,
                    before.min(window) as u8,
                    (text.len() - 1 - before).min(window) as u8,
                );
                next[word as usize] += 1;
                place += 1;
            }
        }
        // A band that is being counted takes room too, so only half of the budget holds finished
        // blocks.
        let store = Mutex::new(Store {
            spare_bytes: context.memory_left() / 2,
            spill: None,
        });
        let count_band = |band: usize| {
            context.check_cancelled()?;
            let (mut sums, mut met, mut blocks) = (
                vec![0f64; words.counts.len()],
                Vec::new(),
                vec![Vec::new(); BANDS],
            );
            for word in (band..words.counts.len()).step_by(BANDS) {
                for &(place, before, after) in &places[starts[word]..starts[word + 1]] {
                    for offset in
                        (-i64::from(before)..=i64::from(after)).filter(|&offset| offset != 0)
                    {
                        let context = words.tokens[(i64::from(place) + offset) as usize] as usize;
                        met.extend((sums[context] == 0.0).then_some(context));
                        sums[context] += 1.0 / offset.abs() as f64;
                    }
                }
                for context in met.drain(..) {
                    let count = std::mem::take(&mut sums[context]) as f32;
                    let root = (count / x_max).min(1.0).sqrt();
                    blocks[context % BANDS].push(Pair {
                        word: (word / BANDS) as u32,
                        context: (context / BANDS) as u32,
                        log_count: count.ln(),
                        weight: root * root.sqrt(),
                    });
                }
            }
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed ^ band as u64);
            let keep = |mut pairs: Vec<Pair>| {
                pairs.shuffle(&mut random);
                store
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .keep(pairs)
            };
            blocks.into_iter().map(keep).collect()
        };
        Ok(Self {
            blocks: (0..BANDS)
                .into_par_iter()
                .with_max_len(1)
                .map(count_band)
                .collect::<Result<_>>()?,
            store,
        })
    }

    pub(super) fn block(&self, word_band: usize, context_band: usize) -> Result<Cow<'_, [Pair]>> {
        match self.blocks[word_band][context_band] {
            Block::Held(ref pairs) => Ok(pairs.into()),
            Block::Spilled { start, pairs } => {
                let mut pairs = bytemuck::zeroed_vec(pairs);
                let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
                let spill = store.spill.as_mut().expect("a block was spilled");
                spill
                    .seek(SeekFrom::Start(start))
                    .and_then(|_| spill.read_exact(bytemuck::cast_slice_mut(&mut pairs)))
                    .reading(&std::env::temp_dir())?;
                Ok(pairs.into())
            }
        }
    }
}

impl Store {
    fn keep(&mut self, mut pairs: Vec<Pair>) -> Result<Block> {
        if let Some(spare) = self.spare_bytes.checked_sub(size_of_val(&*pairs)) {
            self.spare_bytes = spare;
            pairs.shrink_to_fit();
            return Ok(Block::Held(pairs));
        }
        let spill = match &mut self.spill {
            Some(spill) => spill,
            none => none.insert(tempfile::tempfile().writing(&std::env::temp_dir())?),
        };
        let start = spill.seek(SeekFrom::End(0)).and_then(|start| {
            spill
                .write_all(bytemuck::cast_slice(&pairs))
                .map(|()| start)
        });
        Ok(Block::Spilled {
            start: start.writing(&std::env::temp_dir())?,
            pairs: pairs.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_fall_with_distance_and_stop_at_a_text_s_end() {
        let words = Words {
            lengths: Vec::new(),
            lexicon: quire_text::Lexicon::default(),
            counts: vec![2, 1, 1],
            tokens: vec![0, 1, 0, 2],
            ends: vec![3, 4],
        };
        for budget in [0, 1 << 20] {
            let grid = Grid::count(&words, 5, 10.0, 0, &Context::new().memory(budget)).unwrap();
            let count = |word, context| {
                grid.block(word, context)
                    .unwrap()
                    .first()
                    .map(|pair| pair.log_count.exp().round())
            };
            assert_eq!(
                [count(0, 1), count(1, 0), count(0, 0), count(0, 2)],
                [Some(2.0), Some(2.0), Some(1.0), None]
            );
        }
    }
}
