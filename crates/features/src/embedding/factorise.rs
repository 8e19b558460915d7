//! GloVe's objective (Pennington, Socher and Manning 2014): ½ Σ f(X) (w·c + b + b′ − ln X)², by
//! AdaGrad.

use quire_core::{Context, Result};
use quire_numerics::{LANES, Lanes, vectorized};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::cooccurrence::{BANDS, Grid, Pair};

/// The parameters of one band's words, or of its contexts.
struct Band {
    /// For each word, its vector and then its summed squared steps.
    rows: Vec<Lanes>,
    /// For each word, its bias and its summed squared steps.
    biases: Vec<(f32, f32)>,
}

/// The sum of each word's two vectors, word after word.
pub(crate) fn train(
    grid: &Grid,
    vocabulary: usize,
    dimensions: usize,
    epochs: usize,
    rate: f32,
    seed: u64,
    context: &Context,
) -> Result<Vec<f32>> {
    let (width, band_words) = (dimensions.div_ceil(LANES), vocabulary.div_ceil(BANDS));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut band = |_| {
        let mut rows = vec![Lanes::ZERO; band_words * 2 * width];
        for row in rows.chunks_mut(2 * width) {
            bytemuck::cast_slice_mut::<_, f32>(row)[..dimensions]
                .fill_with(|| (random.random::<f32>() - 0.5) / dimensions as f32);
            row[width..].fill(Lanes::splat(1.0));
        }
        Band {
            rows,
            biases: vec![(0.0, 1.0); band_words],
        }
    };
    let (mut words, mut contexts): (Vec<Band>, Vec<Band>) = (
        (0..BANDS).map(&mut band).collect(),
        (0..BANDS).map(&mut band).collect(),
    );

    let progress = context.progress("training vectors", Some(epochs * BANDS));
    let (mut shifts, mut mean_loss): (Vec<usize>, _) = ((0..BANDS).collect(), 0.0);
    for _ in 0..epochs {
        let (mut loss, mut count) = (0.0, 0);
        shifts.shuffle(&mut random);
        for &shift in &shifts {
            // The blocks of one diagonal share no word and no context.
            contexts.rotate_left(shift);
            let descend = |(band, (words, contexts)): (usize, (&mut Band, &mut Band))| {
                let pairs = grid.block(band, (band + shift) % BANDS)?;
                Ok((
                    vectorized(
                        #[inline(always)]
                        || descend(&pairs, words, contexts, width, rate),
                    ),
                    pairs.len(),
                ))
            };
            let blocks: Vec<_> = words
                .par_iter_mut()
                .zip(&mut contexts)
                .enumerate()
                .with_max_len(1)
                .map(descend)
                .collect::<Result<_>>()?;
            contexts.rotate_right(shift);
            (loss, count) = blocks.into_iter().fold((loss, count), |total, block| {
                (total.0 + block.0, total.1 + block.1)
            });
            progress.advance(1)?;
        }
        mean_loss = loss / count.max(1) as f64;
    }
    drop(progress);
    context.notice(format!(
        "GloVe's mean loss in the last epoch: {mean_loss:.6}"
    ));
    let vector = |word: usize| {
        let of = |bands: &'_ [Band]| {
            bytemuck::cast_slice::<_, f32>(&bands[word % BANDS].rows[word / BANDS * 2 * width..])
                [..dimensions]
                .to_vec()
        };
        of(&words)
            .into_iter()
            .zip(of(&contexts))
            .map(|(word, context)| word + context)
    };
    Ok((0..vocabulary).flat_map(vector).collect())
}

#[inline(always)]
fn descend(pairs: &[Pair], words: &mut Band, contexts: &mut Band, width: usize, rate: f32) -> f64 {
    let mut loss = 0.0;
    for pair in pairs {
        let (word, word_squares) =
            words.rows[pair.word as usize * 2 * width..][..2 * width].split_at_mut(width);
        let (context, context_squares) =
            contexts.rows[pair.context as usize * 2 * width..][..2 * width].split_at_mut(width);
        let biases = [
            &mut words.biases[pair.word as usize],
            &mut contexts.biases[pair.context as usize],
        ];
        let error = Lanes::dot(word, context) + biases[0].0 + biases[1].0 - pair.log_count;
        let slope = pair.weight * error;
        loss += f64::from(0.5 * slope * error);
        for part in 0..width {
            let (word_step, context_step) =
                (context[part] * (slope * rate), word[part] * (slope * rate));
            word[part] = word[part] - word_step / word_squares[part].map(f32::sqrt);
            context[part] = context[part] - context_step / context_squares[part].map(f32::sqrt);
            word_squares[part] = word_step.mul_add(word_step, word_squares[part]);
            context_squares[part] = context_step.mul_add(context_step, context_squares[part]);
            Lanes::end_of_step();
        }
        for (bias, squares) in biases {
            *squares += slope * slope;
            *bias -= 0.5 * slope / squares.sqrt();
        }
    }
    loss
}
