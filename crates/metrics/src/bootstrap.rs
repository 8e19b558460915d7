//! Percentile bootstrap intervals.

use quire_numerics::Matrix;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::{ClassCounts, Outcome, Scores, Tally};

const RESAMPLES: usize = 1000;
/// More rows than this are pooled at random, and the pools resampled. Every score is a function of
/// sums, so the interval is the same, and its cost stops growing.
const POOLS: usize = 1000;

/// The ends of a 95% interval.
pub type Interval = [f64; 2];

/// Resamples that one matrix product sums.
const AT_ONCE: usize = 50;

/// An interval for each of the `N` numbers that `pick` takes from the scores.
pub fn intervals<const N: usize>(
    outcomes: &[Outcome],
    classes: usize,
    seed: u64,
    pick: impl Fn(&Scores) -> [f64; N] + Sync,
) -> [Interval; N] {
    let mut order: Vec<usize> = (0..outcomes.len()).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    let pools = POOLS.min(outcomes.len());
    if pools == 0 {
        return [[f64::NAN; 2]; N];
    }
    // Each pool is a row of sums: rows, exact matches and loss, and three counts for each class.
    let width = 3 + 3 * classes;
    let mut sums = vec![0.0; pools * width];
    sums.par_chunks_mut(width)
        .enumerate()
        .for_each(|(first, sums)| {
            let mut tally = Tally::new(classes);
            order
                .iter()
                .skip(first)
                .step_by(POOLS)
                .for_each(|&row| tally.add(&outcomes[row]));
            let counts = tally.classes.iter().flat_map(|class| {
                [class.hits, class.predicted, class.support].map(|count| count as f32)
            });
            let all = [tally.rows as f32, tally.exact as f32, tally.loss as f32]
                .into_iter()
                .chain(counts);
            sums.iter_mut()
                .zip(all)
                .for_each(|(sum, value)| *sum = value);
        });
    let resample = |number: usize| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed ^ (number as u64 + 1) << 32);
        let (mut drawn, mut totals) = (vec![0.0; AT_ONCE * pools], vec![0.0; AT_ONCE * width]);
        for drawn in drawn.chunks_mut(pools) {
            (0..pools).for_each(|_| drawn[random.random_range(0..pools as u32) as usize] += 1.0);
        }
        quire_numerics::multiply(
            Matrix::new(&drawn, AT_ONCE, pools),
            Matrix::new(&sums, pools, width),
            &mut totals,
            width,
        );
        let score = |totals: &[f32]| {
            let class = |counts: &[f32]| ClassCounts {
                hits: counts[0] as u64,
                predicted: counts[1] as u64,
                support: counts[2] as u64,
            };
            let classes = totals[3..].chunks(3).map(class).collect();
            pick(
                &Tally {
                    rows: totals[0] as u64,
                    exact: totals[1] as u64,
                    loss: totals[2].into(),
                    classes,
                }
                .scores(),
            )
        };
        Vec::from_iter(totals.chunks(width).map(score))
    };
    let draws: Vec<[f64; N]> = (0..RESAMPLES / AT_ONCE)
        .into_par_iter()
        .flat_map_iter(resample)
        .collect();
    std::array::from_fn(|number| {
        let mut values: Vec<f64> = draws.iter().map(|draw| draw[number]).collect();
        values.sort_by(f64::total_cmp);
        [
            values[values.len() / 40],
            values[values.len() - 1 - values.len() / 40],
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Against the normal approximation, 0.8 ± 1.96 √(0.8 × 0.2 / n), with and without pooling.
    #[test]
    fn accuracy_has_the_binomial_interval() {
        for rows in [500, 20_000] {
            let outcome = |row: usize| Outcome {
                truth: &[0],
                predicted: if row < rows / 5 { &[1] } else { &[0] },
                loss: 0.0,
            };
            let outcomes: Vec<_> = (0..rows).map(outcome).collect();
            let [[low, high]] = intervals(&outcomes, 2, 0, |scores| [scores.accuracy]);
            let half = 1.96 * (0.16 / rows as f64).sqrt();
            assert!(
                (0.8 - low - half).abs() < 0.2 * half && (high - 0.8 - half).abs() < 0.2 * half,
                "{low} {high}"
            );
        }
    }
}
