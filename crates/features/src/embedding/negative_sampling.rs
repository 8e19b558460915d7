//! word2vec's skip-gram and CBOW, with negative sampling (Mikolov et al. 2013).
//!
//! A window shares one draw of noise words (Ji et al. 2016), so its rows are fetched once.

use quire_core::{Context, Result};
use quire_numerics::{LANES, Lanes, sigmoid, vectorized};
use rand::{Rng, RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::replicas::{self, Replica};
use super::words::Words;

/// Merging costs time and a little quality, so only a large corpus has many replicas.
const TOKENS_PER_REPLICA: usize = 4_000_000;
/// The most tokens that a skip-gram replica reads between merges.
const ROUND_TOKENS: usize = 22_000;
const LAST_RATE: f32 = 1e-4;

pub(crate) struct Objective {
    pub cbow: bool,
    pub window: usize,
    pub negatives: usize,
    pub sample: f64,
    pub rate: f32,
}

struct Trainer<'a> {
    words: &'a Words,
    objective: &'a Objective,
    /// In lanes. Word `w` has its input vector in row `2w`, and its output vector in the next.
    width: usize,
    /// The chance that each word is kept, out of 2³².
    keep: Vec<u32>,
    /// Words in proportion to count^¾.
    noise: Vec<u32>,
}

/// The input vectors, word after word.
pub(crate) fn train(
    words: &Words,
    objective: &Objective,
    dimensions: usize,
    epochs: usize,
    seed: u64,
    context: &Context,
) -> Result<Vec<f32>> {
    let (vocabulary, tokens, width) = (
        words.counts.len(),
        words.tokens.len(),
        dimensions.div_ceil(LANES),
    );
    let trainer = Trainer {
        words,
        objective,
        width,
        keep: keep_chances(words, objective.sample),
        noise: noise_table(&words.counts),
    };
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut table = vec![Lanes::ZERO; 2 * vocabulary * width];
    for rows in table.chunks_mut(2 * width) {
        bytemuck::cast_slice_mut::<_, f32>(rows)[..dimensions]
            .fill_with(|| (2.0 * random.random::<f32>() - 1.0) / dimensions as f32);
    }

    // Each replica walks its own stretch of the text, so that a round mixes distant parts.
    let count = (tokens / TOKENS_PER_REPLICA)
        .next_power_of_two()
        .clamp(2, 16);
    let stretch = tokens.div_ceil(count);
    // CBOW does much less work on a token, so its rounds must be longer to repay copying the rows.
    let round_tokens = (stretch / 48).clamp(128, ROUND_TOKENS) * if objective.cbow { 9 } else { 1 };
    let rounds = stretch.div_ceil(round_tokens);
    let mut replicas: Vec<Replica> = (0..count)
        .map(|_| Replica::new(2 * vocabulary, width))
        .collect();
    let progress = context.progress("training vectors", Some(epochs * rounds));
    for step in 0..epochs * rounds {
        let rate = objective.rate
            - (objective.rate - LAST_RATE).max(0.0) * step as f32 / (epochs * rounds) as f32;
        let round_seed = random.next_u64();
        replicas
            .par_iter_mut()
            .enumerate()
            .with_max_len(1)
            .for_each(|(number, replica)| {
                let start = number * stretch + step % rounds * round_tokens;
                let places = start
                    ..(start + round_tokens)
                        .min((number + 1) * stretch)
                        .min(tokens);
                replica.clear();
                vectorized(
                    #[inline(always)]
                    || trainer.read(places, &table, replica, rate, round_seed ^ number as u64),
                );
            });
        replicas::merge(&mut table, &replicas, rate);
        progress.advance(1)?;
    }
    Ok(table
        .chunks(2 * width)
        .flat_map(|rows| &bytemuck::cast_slice::<_, f32>(rows)[..dimensions])
        .copied()
        .collect())
}

/// (√(f / t) + 1) t / f, for a word with a share f of the text and the threshold t.
fn keep_chances(words: &Words, sample: f64) -> Vec<u32> {
    let threshold = sample * words.tokens.len() as f64;
    let chance = |count: f64| {
        if sample > 0.0 {
            ((count / threshold).sqrt() + 1.0) * threshold / count
        } else {
            1.0
        }
    };
    words
        .counts
        .iter()
        .map(|&count| (chance(count.into()) * f64::from(u32::MAX)) as u32)
        .collect()
}

fn noise_table(counts: &[u32]) -> Vec<u32> {
    let weights = counts.iter().map(|&count| f64::from(count).powf(0.75));
    let slots_per_weight = (16 * counts.len()) as f64 / weights.clone().sum::<f64>();
    let (mut table, mut total) = (Vec::new(), 0.0);
    for (word, weight) in (0..).zip(weights) {
        total += weight;
        table.resize((total * slots_per_weight).round() as usize, word);
    }
    table
}

impl Trainer<'_> {
    #[inline(always)]
    fn read(
        &self,
        places: std::ops::Range<usize>,
        table: &[Lanes],
        replica: &mut Replica,
        rate: f32,
        seed: u64,
    ) {
        let (
            &Objective {
                cbow,
                window,
                negatives,
                ..
            },
            width,
        ) = (self.objective, self.width);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let below = |random: &mut Xoshiro256PlusPlus, limit: usize| {
            ((u64::from(random.next_u32()) * limit as u64) >> 32) as usize
        };
        let (mut hidden, mut gradient) = (vec![Lanes::ZERO; width], vec![Lanes::ZERO; width]);
        let (mut kept, mut inputs, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for text in self.words.texts_in(places) {
            kept.clear();
            kept.extend(
                text.iter()
                    .map(|&word| word as usize)
                    .filter(|&word| random.next_u32() <= self.keep[word]),
            );
            if kept.len() < 2 {
                continue;
            }
            inputs.clear();
            inputs.extend(
                kept.iter()
                    .map(|&word| replica.borrow(table, 2 * word, window as u32 + 1)),
            );
            for (centre, &word) in kept.iter().enumerate() {
                let reach = 1 + below(&mut random, window);
                let sides = [
                    &inputs[centre.saturating_sub(reach)..centre],
                    &inputs[centre + 1..kept.len().min(centre + reach + 1)],
                ];
                let neighbours = sides[0].len() + sides[1].len();
                let updates = if cbow { 1 } else { neighbours as u32 };
                outputs.clear();
                outputs.push(replica.borrow(table, 2 * word + 1, updates));
                for _ in 0..negatives {
                    let noise = self.noise[below(&mut random, self.noise.len())] as usize;
                    if noise != word {
                        outputs.push(replica.borrow(table, 2 * noise + 1, updates));
                    }
                }
                let values = &mut replica.values[..];
                for group in 0..updates as usize {
                    let one = [if group < sides[0].len() {
                        sides[0][group]
                    } else {
                        sides[1][group - sides[0].len()]
                    }];
                    let members = if cbow { sides } else { [&one[..], &[]] };
                    hidden.fill(Lanes::ZERO);
                    for &input in members.into_iter().flatten() {
                        Lanes::add_scaled(
                            &mut hidden,
                            if cbow { 1.0 / neighbours as f32 } else { 1.0 },
                            &values[input..][..width],
                        );
                    }
                    contrast(&hidden, &outputs, values, rate, &mut gradient);
                    for &input in members.into_iter().flatten() {
                        Lanes::add_scaled(&mut values[input..][..width], 1.0, &gradient);
                    }
                }
            }
        }
    }
}

/// One logistic step that draws the first of `outputs` toward `hidden` and pushes the others away.
/// Leaves the step for `hidden` in `gradient`.
#[inline(always)]
fn contrast(
    hidden: &[Lanes],
    outputs: &[usize],
    values: &mut [Lanes],
    rate: f32,
    gradient: &mut [Lanes],
) {
    let width = hidden.len();
    let mut logits = Lanes::ZERO;
    for (logit, &output) in logits.0.iter_mut().zip(outputs) {
        *logit = Lanes::dot(hidden, &values[output..][..width]);
    }
    let steps = (Lanes::select(1, Lanes::splat(1.0), Lanes::ZERO) - logits.map(sigmoid)) * rate;
    for (part, (&hidden, gradient)) in hidden.iter().zip(gradient).enumerate() {
        let mut sum = Lanes::ZERO;
        for (&step, &output) in steps.0.iter().zip(outputs) {
            let (step, value) = (Lanes::splat(step), &mut values[output + part]);
            sum = value.mul_add(step, sum);
            *value = hidden.mul_add(step, *value);
        }
        *gradient = sum;
    }
}
