//! Percentile bootstrap intervals.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::{ClassCounts, Outcome, Scores, Tally};

const RESAMPLES: u64 = 1000;
/// More rows than this are pooled at random, and the pools resampled. Every score is a function of sums,
/// so the interval is the same, and its cost stops growing.
const POOLS: usize = 1000;

/// The ends of a 95% interval.
pub type Interval = [f64; 2];

struct Pool {
    rows: u64,
    exact: u64,
    loss: f64,
    classes: Vec<(usize, ClassCounts)>,
}

/// An interval for each of the `N` numbers that `pick` takes from the scores.
pub fn intervals<const N: usize>(
    outcomes: &[Outcome],
    classes: usize,
    seed: u64,
    pick: impl Fn(&Scores) -> [f64; N] + Sync,
) -> [Interval; N] {
    let mut order: Vec<usize> = (0..outcomes.len()).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    let pool = |first: usize| {
        let mut tally = Tally::new(classes);
        order.iter().skip(first).step_by(POOLS).for_each(|&row| tally.add(&outcomes[row]));
        let classes = tally.classes.into_iter().enumerate().filter(|(_, counts)| counts.occurs()).collect();
        Pool { rows: tally.rows, exact: tally.exact, loss: tally.loss, classes }
    };
    let pools: Vec<Pool> = (0..POOLS.min(outcomes.len())).map(pool).collect();
    let resample = |number: u64| {
        let (mut random, mut tally) =
            (Xoshiro256PlusPlus::seed_from_u64(seed ^ (number + 1) << 32), Tally::new(classes));
        for _ in 0..pools.len() {
            let pool = &pools[random.random_range(0..pools.len() as u32) as usize];
            tally.rows += pool.rows;
            tally.exact += pool.exact;
            tally.loss += pool.loss;
            pool.classes.iter().for_each(|&(class, counts)| tally.classes[class].add(counts));
        }
        pick(&tally.scores())
    };
    let draws: Vec<[f64; N]> = (0..RESAMPLES).into_par_iter().map(resample).collect();
    std::array::from_fn(|number| {
        let mut values: Vec<f64> = draws.iter().map(|draw| draw[number]).collect();
        values.sort_by(f64::total_cmp);
        [values[values.len() / 40], values[values.len() - 1 - values.len() / 40]]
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
