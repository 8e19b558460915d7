//! What learners that only count have in common. A fit's counts are the totals less its fold's, so
//! one pass over a class's rows serves every fit.

use quire_core::{Result, SparseRow};
use rayon::prelude::*;

use crate::stack::learner::Learned;
use crate::stack::task::{MAX_FOLDS, Task};
use crate::stack::weights::{ClassWeights, Weights};

/// One number for each fit.
pub(super) type PerFit = [f32; MAX_FOLDS + 1];

#[inline(always)]
pub(super) fn per_fit(value: impl Fn(usize) -> f32) -> PerFit {
    let mut values = PerFit::default();
    for (fit, slot) in values.iter_mut().enumerate() {
        *slot = value(fit);
    }
    values
}

/// The features of one class's rows, with their summed values.
pub(super) struct Counts<'a> {
    /// Rising.
    pub features: Vec<u32>,
    pub sums: Vec<PerFit>,
    /// For each of this class's features, its place in `features`.
    pub place_of: &'a [u32],
}

/// One class's weights in every fit.
pub(super) struct Fits {
    pub features: Vec<u32>,
    pub weights: Vec<PerFit>,
    pub shared: PerFit,
}

/// Counts each class, has `weigh` turn the counts into weights, and scores the held-out rows.
pub(super) fn learn(
    rows: &[SparseRow],
    width: usize,
    task: &Task,
    weigh: impl Fn(Counts) -> Fits + Sync,
) -> Result<Learned> {
    let count_and_weigh = |place_of: &mut Vec<u32>, members: &Vec<u32>| {
        task.context.check_cancelled()?;
        Ok(weigh(count(rows, members, task, width, place_of)))
    };
    let batch = task.classes().div_ceil(8 * rayon::current_num_threads());
    let classes: Vec<Fits> = task
        .rows_of
        .par_iter()
        .with_min_len(batch)
        .map_init(|| vec![0; width], count_and_weigh)
        .collect::<Result<_>>()?;
    let columns = |fit: usize| -> Vec<ClassWeights> {
        let column = |class: &Fits| {
            let entries = class
                .features
                .iter()
                .zip(&class.weights)
                .map(|(&feature, weights)| (feature, weights[fit]));
            let (features, weights) = entries.filter(|entry| entry.1 != 0.0).unzip();
            ClassWeights {
                features,
                weights,
                intercept: 0.0,
                shared: class.shared[fit],
            }
        };
        classes.iter().map(column).collect()
    };
    let mut out_of_fold = vec![0.0; task.held_out.len() * task.classes()];
    let mut by_fold: Vec<Vec<(SparseRow, &mut [f32])>> =
        (0..task.folds).map(|_| Vec::new()).collect();
    for (&row, scores) in task
        .held_out
        .iter()
        .zip(out_of_fold.chunks_mut(task.classes()))
    {
        by_fold[usize::from(task.fold_of[row as usize])].push((rows[row as usize], scores));
    }
    let score_fold = |(fold, held_out): (usize, Vec<(SparseRow, &mut [f32])>)| {
        let weights = Weights::new(&columns(fold));
        held_out
            .into_par_iter()
            .with_min_len(256)
            .for_each_init(Vec::new, |sums, (row, scores)| {
                weights.score_row(row, sums, scores)
            });
    };
    let (weights, ()) = rayon::join(
        || Weights::new(&columns(task.folds)),
        || by_fold.into_par_iter().enumerate().for_each(score_fold),
    );
    Ok(Learned::new(weights, out_of_fold))
}

fn count<'a>(
    rows: &[SparseRow],
    members: &[u32],
    task: &Task,
    width: usize,
    place_of: &'a mut [u32],
) -> Counts<'a> {
    let mut present = vec![0u64; width.div_ceil(64)];
    for &feature in members.iter().flat_map(|&row| rows[row as usize].indices) {
        present[feature as usize / 64] |= 1 << (feature % 64);
    }
    let mut features = Vec::new();
    for (word, mut bits) in (0..).zip(present) {
        while bits != 0 {
            let feature = word * 64 + bits.trailing_zeros();
            place_of[feature as usize] = features.len() as u32;
            features.push(feature);
            bits &= bits - 1;
        }
    }
    let mut sums = vec![PerFit::default(); features.len()];
    for &row in members {
        let trains = per_fit(|fit| f32::from(usize::from(task.fold_of[row as usize]) != fit));
        for (feature, value) in rows[row as usize].entries() {
            let sum = &mut sums[place_of[feature] as usize];
            *sum = per_fit(|fit| sum[fit] + trains[fit] * value);
        }
    }
    Counts {
        features,
        sums,
        place_of,
    }
}
