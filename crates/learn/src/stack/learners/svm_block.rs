//! Solves up to sixteen binary SVMs at once by dual coordinate descent (Hsieh et al. 2008).
//!
//! Each lane minimises ½‖w‖² + Σ Cᵢ max(0, 1 − yᵢ w·xᵢ)². A step on row i sets
//! αᵢ ← max(0, αᵢ − (yᵢ w·xᵢ − 1 + αᵢ/2Cᵢ) / (‖xᵢ‖² + 1/2Cᵢ)), and keeps w = Σ αᵢ yᵢ xᵢ.

use quire_core::Result;
use quire_numerics::{LANES, Lanes, ln, sum_of_squares, vectorized};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::class_counts::PerFit;
use crate::stack::rows::Vector;
use crate::stack::task::Task;
use crate::stack::weights::ClassWeights;

const MAX_ROUNDS: usize = 200;
/// With fewer rows, there is too little work in a pass to share out.
const SCREENED_ROWS: usize = 50_000;
/// The square of the constant feature whose weight is the intercept. A smaller one converges
/// sooner.
const BIAS_SQUARE: f32 = 0.25;
/// Added to the counts behind a naive Bayes ratio.
const SMOOTHING: f32 = 1.0;
/// With many classes, smaller weights are dropped; that is most of them (Babbar and Schölkopf
/// 2017).
const NEGLIGIBLE: f32 = 0.005;

#[derive(Clone, Copy)]
pub(super) struct Problem {
    pub class: usize,
    pub fit: usize,
}

pub(super) struct Block<'a, V> {
    pub cost: f32,
    pub ratio_share: f32,
    pub tolerance: f32,
    pub rows: &'a [V],
    pub width: usize,
    pub task: &'a Task<'a>,
    pub problems: &'a [Problem],
    pub frequencies: Option<&'a [PerFit]>,
}

pub(super) struct Solved {
    /// The classes whose final fit was in the block.
    pub columns: Vec<(usize, ClassWeights)>,
    /// For each held-out row.
    pub margins: Vec<Lanes>,
}

/// The large buffers, kept from block to block.
#[derive(Default)]
pub(super) struct Workspace {
    weights: Vec<Lanes>,
    /// With ratios r, the machine sees r ⊙ x. `weights` holds r ⊙ w, so only updates need these,
    /// which are r².
    scales: Vec<Lanes>,
    alphas: Vec<Lanes>,
    /// ‖x‖² of each row, worked out when first needed.
    squares: Vec<Lanes>,
}

struct Solver<'a, V> {
    block: &'a Block<'a, V>,
    space: &'a mut Workspace,
    intercept: Lanes,
    /// For each row, a bit for each lane in whose class it is.
    positive: Vec<u16>,
    /// For each fold, a bit for each lane that trains on it.
    trains: [u16; 256],
    /// 1/2C for a row of the lane's class.
    positive_softness: Lanes,
    /// How much the steps so far have raised the dual objective.
    objective: Lanes,
}

impl<V: Vector> Block<'_, V> {
    pub fn solve(&self, space: &mut Workspace) -> Result<Solved> {
        vectorized(
            #[inline(always)]
            || {
                let mut solver = Solver::new(self, space);
                solver.descend()?;
                let mut margins = Vec::with_capacity(self.task.held_out.len());
                for &row in &self.task.held_out {
                    margins.push(
                        dot(self.rows[row as usize], &solver.space.weights) + solver.intercept,
                    );
                }
                Ok(Solved {
                    columns: solver.final_columns(),
                    margins,
                })
            },
        )
    }

    fn lanes_where(&self, holds: impl Fn(&Problem) -> bool) -> u16 {
        self.problems
            .iter()
            .enumerate()
            .filter(|(_, problem)| holds(problem))
            .map(|(lane, _)| 1 << lane)
            .sum()
    }
}

impl<'a, V: Vector> Solver<'a, V> {
    #[inline(always)]
    fn new(block: &'a Block<'a, V>, space: &'a mut Workspace) -> Self {
        for (buffer, length) in [
            (&mut space.weights, block.width),
            (&mut space.alphas, block.rows.len()),
            (&mut space.squares, block.rows.len()),
        ] {
            buffer.clear();
            buffer.resize(length, Lanes::ZERO);
        }
        let mut positive = vec![0u16; block.rows.len()];
        for (lane, problem) in block.problems.iter().enumerate() {
            block.task.rows_of[problem.class]
                .iter()
                .for_each(|&row| positive[row as usize] |= 1 << lane);
        }
        let weight = |lane: usize| {
            block
                .problems
                .get(lane)
                .map_or(1.0, |problem| block.task.class_weights[problem.class])
        };
        let mut solver = Self {
            block,
            space,
            intercept: Lanes::ZERO,
            positive,
            trains: std::array::from_fn(|fold| block.lanes_where(|problem| problem.fit != fold)),
            positive_softness: Lanes::from_fn(|lane| 0.5 / (block.cost * weight(lane))),
            objective: Lanes::ZERO,
        };
        if let Some(frequencies) = block.frequencies {
            solver.scale_by_ratios(frequencies);
        }
        solver
    }

    #[inline(always)]
    fn lanes_that_train(&self, row: usize) -> u16 {
        self.trains[usize::from(self.block.task.fold_of[row])]
    }

    /// r = ln(p / ‖p‖₁) − ln(q / ‖q‖₁), where p and q count the rows with the feature, in the class
    /// and not.
    #[inline(always)]
    fn scale_by_ratios(&mut self, frequencies: &[PerFit]) {
        let block = self.block;
        let mut scales = std::mem::take(&mut self.space.scales);
        scales.clear();
        scales.resize(block.width, Lanes::ZERO);
        let (mut inside, mut outside) = (Lanes::ZERO, Lanes::ZERO);
        for (index, row) in block.rows.iter().enumerate() {
            let (trains, length) = (
                self.lanes_that_train(index),
                Lanes::splat(row.values().len() as f32),
            );
            let counted = self.positive[index] & trains;
            inside += Lanes::select(counted, length, Lanes::ZERO);
            outside += Lanes::select(trains & !counted, length, Lanes::ZERO);
            if counted != 0 {
                let ones = Lanes::select(counted, Lanes::splat(1.0), Lanes::ZERO);
                for (feature, _) in row.entries() {
                    scales[feature] += ones;
                }
            }
        }
        let smoothed = SMOOTHING * block.width as f32;
        let balance = (outside + smoothed) / (inside + smoothed);
        let fits: [usize; LANES] =
            std::array::from_fn(|lane| block.problems.get(lane).map_or(0, |problem| problem.fit));
        for (scale, frequency) in scales.iter_mut().zip(frequencies) {
            let all = Lanes::from_fn(
                #[inline(always)]
                |lane| frequency[fits[lane] % frequency.len()],
            );
            let ratio = ((*scale + SMOOTHING)
                / ((all - *scale).map(
                    #[inline(always)]
                    |q| q.max(0.0),
                ) + SMOOTHING)
                * balance)
                .map(ln);
            *scale = ratio * ratio;
        }
        // Rows of unit length on average, so that one cost suits every class and view.
        let (mut squares, mut sampled) = (Lanes::splat(1e-6), 0.0);
        for &row in block.rows.iter().step_by(block.rows.len().div_ceil(500)) {
            squares += scaled_square(row, &scales);
            sampled += 1.0;
        }
        let unit = Lanes::splat(sampled * block.ratio_share) / squares;
        for scale in &mut scales {
            *scale = *scale * unit + (1.0 - block.ratio_share);
        }
        self.space.scales = scales;
    }

    /// Alternates a pass over all rows with passes over those that are inside some margin.
    #[inline(always)]
    fn descend(&mut self) -> Result<()> {
        let rows = self.block.rows.len() as u32;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.block.task.seed);
        let mut all: Vec<u32> = (0..rows).collect();
        let mut active = Vec::new();
        let tolerance = self.block.tolerance;
        // A rare class learns most from its own rows, so a cheap start on those spares a pass over
        // all.
        let members = self.positive.iter().filter(|&&lanes| lanes != 0).count();
        if members * 8 < all.len() {
            all.shuffle(&mut random);
            let others = (3 * members).max(all.len() / 16);
            active.extend(
                all.iter()
                    .enumerate()
                    .filter(|&(place, &row)| place < others || self.positive[row as usize] != 0)
                    .map(|(_, &row)| row),
            );
            active.shuffle(&mut random);
            self.pass(&mut active);
        }
        let mut mattering = all.len();
        for _ in 0..MAX_ROUNDS {
            self.block.task.context.check_cancelled()?;
            all.shuffle(&mut random);
            // Where few rows matter, finding them is most of a pass, and all threads can share
            // that.
            if all.len() >= SCREENED_ROWS && mattering * 4 < all.len() {
                active = self.screen(&all);
            } else {
                active.clone_from(&all);
            }
            let gained = self.pass(&mut active);
            mattering = active.len();
            let settled = !(gained - self.objective * tolerance).any_above(0.0);
            for _ in 0..(if settled { 1 } else { 2 }) {
                if active.len() * 2 > all.len() {
                    break;
                }
                active.shuffle(&mut random);
                self.pass(&mut active);
            }
            if settled {
                break;
            }
        }
        Ok(())
    }

    /// Steps on each of `rows`, keeps those that still matter, and returns what the objective
    /// gained.
    #[inline(always)]
    fn pass(&mut self, rows: &mut Vec<u32>) -> Lanes {
        let (mut gained, mut kept) = (Lanes::ZERO, 0);
        for place in 0..rows.len() {
            let row = rows[place];
            rows[kept] = row;
            kept += usize::from(self.step(row as usize, &mut gained));
        }
        rows.truncate(kept);
        self.objective += gained;
        gained
    }

    /// Those of `rows` on which a step would do something, with the weights as they are now.
    fn screen(&self, rows: &[u32]) -> Vec<u32> {
        let screen_piece = |rows: &[u32]| {
            vectorized(
                #[inline(always)]
                || {
                    let mut kept = Vec::new();
                    for &row in rows {
                        kept.extend(self.slope(row as usize).map(|_| row));
                    }
                    kept
                },
            )
        };
        rows.par_chunks(1024).flat_map_iter(screen_piece).collect()
    }

    /// A row's sign, its softness and the objective's slope along its α; nothing if it is at rest
    /// in every lane.
    #[inline(always)]
    fn slope(&self, index: usize) -> Option<[Lanes; 3]> {
        let (positive, alpha) = (self.positive[index], self.space.alphas[index]);
        let sign = Lanes::select(positive, Lanes::splat(1.0), Lanes::splat(-1.0));
        let softness = Lanes::select(
            positive,
            self.positive_softness,
            Lanes::splat(0.5 / self.block.cost),
        );
        let margin = sign * (dot(self.block.rows[index], &self.space.weights) + self.intercept);
        let slope = Lanes::select(
            self.lanes_that_train(index),
            Lanes::splat(1.0) - margin - alpha * softness,
            Lanes::splat(-1.0),
        );
        (slope.any_above(0.0) || alpha.any_above(0.0)).then_some([sign, softness, slope])
    }

    #[inline(always)]
    fn step(&mut self, index: usize, gained: &mut Lanes) -> bool {
        let Some([sign, softness, slope]) = self.slope(index) else {
            return false;
        };
        let Workspace {
            weights,
            scales,
            alphas,
            squares,
        } = &mut *self.space;
        let (row, alpha) = (self.block.rows[index], alphas[index]);
        let scaled = self.block.frequencies.is_some();
        if squares[index].0[0] == 0.0 {
            let square = if scaled {
                scaled_square(row, scales)
            } else {
                Lanes::splat(sum_of_squares(row.values()))
            };
            squares[index] = square + BIAS_SQUARE;
        }
        let curvature = squares[index] + softness;
        let moved = (alpha + slope / curvature).map(
            #[inline(always)]
            |alpha| alpha.max(0.0),
        );
        let change = moved - alpha;
        alphas[index] = moved;
        *gained += change * (slope - change * curvature * 0.5);
        let change = change * sign;
        self.intercept += change * BIAS_SQUARE;
        if scaled {
            for (feature, value) in row.entries() {
                weights[feature] += scales[feature] * (change * value);
            }
        } else {
            for (feature, value) in row.entries() {
                weights[feature] += change * value;
            }
        }
        moved.any_above(0.0)
    }

    fn final_columns(&self) -> Vec<(usize, ClassWeights)> {
        let finals = self
            .block
            .problems
            .iter()
            .enumerate()
            .filter(|(_, problem)| problem.fit == self.block.task.folds);
        let mut columns: Vec<_> = finals
            .map(|(lane, problem)| {
                (
                    lane,
                    problem.class,
                    ClassWeights {
                        intercept: self.intercept.0[lane],
                        ..ClassWeights::default()
                    },
                )
            })
            .collect();
        let negligible = if self.block.task.classes() > LANES {
            NEGLIGIBLE
        } else {
            0.0
        };
        for (feature, weights) in (0..).zip(&self.space.weights) {
            for (lane, _, column) in &mut columns {
                if weights.0[*lane].abs() > negligible {
                    column.features.push(feature);
                    column.weights.push(weights.0[*lane]);
                }
            }
        }
        columns
            .into_iter()
            .map(|(_, class, column)| (class, column))
            .collect()
    }
}

/// Σ value × table[column], in two sums so that each addition need not wait for the last.
#[inline(always)]
fn dot(row: impl Vector, table: &[Lanes]) -> Lanes {
    let (mut even, mut odd, mut entries) = (Lanes::ZERO, Lanes::ZERO, row.entries());
    while let Some((column, value)) = entries.next() {
        even += table[column] * value;
        let Some((column, value)) = entries.next() else {
            break;
        };
        odd += table[column] * value;
    }
    even + odd
}

#[inline(always)]
fn scaled_square(row: impl Vector, scales: &[Lanes]) -> Lanes {
    let mut square = Lanes::ZERO;
    for (feature, value) in row.entries() {
        square += scales[feature] * (value * value);
    }
    square
}
