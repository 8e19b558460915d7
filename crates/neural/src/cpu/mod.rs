//! Runs programs on the CPU. Each shard of a batch is one thread's, with a gradient of its own; the
//! gradients are then summed in a fixed order.

mod kernels;
mod memory;
mod recurrence;
mod transformer;

use std::sync::{Mutex, PoisonError};

use quire_core::Tensor;
use quire_numerics::vectorized;
use rayon::prelude::*;

pub use self::kernels::loss;
use self::memory::{IntegerMatrix, Workspace};
use crate::batch::{Batch, Shard};
use crate::engine::{Engine, State};
use crate::schedule::{BETAS, EPSILON, Update};
use crate::{Architecture, Parameter, Quantized};

/// Smaller shards would make the recurrent products too thin to run at full speed.
const SHARD_ROWS: usize = 128;
const PIECE: usize = 1 << 14;

pub(crate) struct Cpu {
    weights: Weights,
    matrices: Vec<IntegerMatrix>,
    /// Adam's two, of the weights that are trained.
    moments: [Vec<f32>; 2],
    table: Parameter,
    trains_table: bool,
    /// One for each shard of a training batch.
    workspaces: Vec<Workspace>,
    /// Those that no inference is using.
    spare: Mutex<Vec<Workspace>>,
    loss: f64,
}

/// A saved network's weights are read where they lie, and copied only if they are to change.
enum Weights {
    Shared(Tensor<f32>),
    Own(Vec<f32>),
}

impl Weights {
    fn own(&mut self) -> &mut Vec<f32> {
        match self {
            Self::Own(weights) => weights,
            Self::Shared(shared) => {
                *self = Self::Own(shared.to_vec());
                self.own()
            }
        }
    }
}

impl Cpu {
    pub fn new(architecture: &Architecture, weights: Tensor<f32>, moments: [Vec<f32>; 2]) -> Self {
        Self {
            moments,
            table: architecture.table(),
            trains_table: architecture.trains_table(),
            ..Self::quantized(weights, &[])
        }
    }

    /// It only infers.
    pub fn quantized(weights: Tensor<f32>, matrices: &[Quantized]) -> Self {
        Self {
            weights: Weights::Shared(weights),
            matrices: matrices.iter().map(IntegerMatrix::new).collect(),
            moments: Default::default(),
            table: Parameter::default(),
            trains_table: false,
            workspaces: Vec::new(),
            spare: Mutex::default(),
            loss: 0.0,
        }
    }
}

impl Engine for Cpu {
    fn shards(&self, rows: usize) -> usize {
        (rows / SHARD_ROWS).next_power_of_two().clamp(2, 16)
    }

    fn infer(&self, shard: &Shard) -> Vec<f32> {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let mut workspace = spare().pop().unwrap_or_default();
        let logits = kernels::run(&mut workspace, self.weights(), &self.matrices, shard).to_vec();
        spare().push(workspace);
        logits
    }

    fn learn(&mut self, batch: &Batch, update: Update) {
        let Self {
            weights,
            moments: [first, second],
            table,
            trains_table,
            workspaces,
            ..
        } = self;
        let weights = weights.own();
        let touched = if *trains_table {
            &batch.touched[..]
        } else {
            &[]
        };
        let length = table.offset + touched.len() * table.columns;
        workspaces.resize_with(workspaces.len().max(batch.shards.len()), Workspace::default);
        let run = |(workspace, shard): (&mut Workspace, _)| {
            workspace
                .gradient
                .resize(length + quire_numerics::LANES, 0.0);
            kernels::run(workspace, weights, &[], shard)
                .iter()
                .copied()
                .map(f64::from)
                .sum::<f64>()
        };
        self.loss += workspaces
            .par_iter_mut()
            .zip(&batch.shards)
            .with_max_len(1)
            .map(run)
            .collect::<Vec<_>>()
            .iter()
            .sum::<f64>();

        let (total, others) = workspaces[..batch.shards.len()]
            .split_first_mut()
            .expect("a batch has a shard");
        let sum_piece = |(piece, sums): (usize, &mut [f32])| {
            vectorized(
                #[inline(always)]
                || {
                    for other in &*others {
                        sums.iter_mut()
                            .zip(&other.gradient[piece * PIECE..])
                            .for_each(|(sum, term)| *sum += term);
                    }
                    f64::from(quire_numerics::sum_of_squares(sums))
                },
            )
        };
        let norm = total.gradient[..length]
            .par_chunks_mut(PIECE)
            .enumerate()
            .map(sum_piece)
            .collect::<Vec<_>>()
            .iter()
            .sum::<f64>()
            .sqrt() as f32;
        let scale = (update.max_norm / (norm + 1e-6)).min(1.0);

        // Runs of weights with their gradients: pieces of the dense part, then the touched rows.
        let (dense, rows) = total.gradient[..length].split_at(table.offset);
        let dense = dense
            .chunks(PIECE)
            .enumerate()
            .map(|(piece, gradient)| (piece * PIECE, gradient));
        let rows = touched
            .iter()
            .zip(rows.chunks(table.columns.max(1)))
            .map(|(&row, gradient)| (table.offset + row as usize * table.columns, gradient));
        let (mut rest, mut passed) = ([weights, first, second].map(Vec::as_mut_slice), 0);
        let mut runs = Vec::with_capacity(touched.len() + table.offset.div_ceil(PIECE));
        for (start, gradient) in dense.chain(rows) {
            let skipped = start - passed;
            runs.push((
                rest.each_mut().map(|rest| {
                    rest.split_off_mut(..skipped + gradient.len())
                        .map_or(&mut [][..], |run| &mut run[skipped..])
                }),
                gradient,
            ));
            passed = start + gradient.len();
        }
        runs.into_par_iter().for_each(|(state, gradient)| {
            vectorized(
                #[inline(always)]
                || step(state, gradient, scale, update),
            )
        });
    }

    fn take_loss(&mut self) -> f64 {
        std::mem::take(&mut self.loss)
    }

    fn weights(&self) -> &[f32] {
        match &self.weights {
            Weights::Shared(weights) => weights,
            Weights::Own(weights) => weights,
        }
    }

    fn state(&self) -> State {
        let [first, second] = self.moments.clone();
        [self.weights().to_vec(), first, second]
    }
}

#[inline(always)]
fn step([weights, first, second]: [&mut [f32]; 3], gradient: &[f32], scale: f32, update: Update) {
    if !update.adam {
        return weights
            .iter_mut()
            .zip(gradient)
            .for_each(|(weight, slope)| {
                *weight = *weight * update.shrink - update.step_size * scale * slope
            });
    }
    // The moments of a dead unit would fade into subnormal numbers, which are slow.
    let flushed = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
    for (((weight, first), second), slope) in
        weights.iter_mut().zip(first).zip(second).zip(gradient)
    {
        let slope = slope * scale;
        *first = flushed(BETAS[0] * *first + (1.0 - BETAS[0]) * slope);
        *second = flushed(BETAS[1] * *second + (1.0 - BETAS[1]) * slope * slope);
        *weight = *weight * update.shrink
            - update.step_size * *first / (second.sqrt() * update.root_correction + EPSILON);
    }
}
