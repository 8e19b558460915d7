//! The training loop.

use quire_core::Result;
use rand::seq::SliceRandom;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::engine::Engine;
use crate::schedule::Update;
use crate::{Architecture, Example, Hyperparameters, Optimizer, device, inference};

/// Programs are written for this many batches at a time, on all threads.
const BATCHES_AHEAD: usize = 16;
/// A mean training loss this many times the untrained network's is taken for divergence.
const DIVERGED: f32 = 20.0;

#[derive(Clone, Default)]
pub struct Examples<'a> {
    pub inputs: Vec<Example<'a>>,
    pub classes: Vec<&'a [u32]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Epoch {
    /// At the epoch's last step.
    pub rate: f32,
    /// The mean over the epoch, with dropout on.
    pub train_loss: f32,
    pub valid_loss: Option<f32>,
    /// The share of validation rows whose top class is right.
    pub valid_accuracy: Option<f32>,
}

/// The loss stopped being a sensible number in this epoch, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Diverged {
    pub epoch: usize,
    pub loss: f32,
}

/// All that a run needs to go on exactly as if it had never stopped.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub history: Vec<Epoch>,
    /// The weights, and Adam's two moments.
    pub state: [Vec<f32>; 3],
    /// The trained part of the best epoch's weights.
    pub best: Vec<f32>,
}

pub struct Trainer<'a> {
    architecture: &'a Architecture,
    hyperparameters: Hyperparameters,
    engine: Box<dyn Engine>,
    history: Vec<Epoch>,
    best: Vec<f32>,
}

impl Snapshot {
    pub fn starting_from(weights: Vec<f32>) -> Self {
        Self {
            state: [weights, Vec::new(), Vec::new()],
            ..Self::default()
        }
    }
}

impl<'a> Trainer<'a> {
    pub fn new(
        architecture: &'a Architecture,
        hyperparameters: Hyperparameters,
        Snapshot {
            history,
            mut state,
            best,
        }: Snapshot,
    ) -> Self {
        if hyperparameters.optimizer == Optimizer::Adam {
            state[1..]
                .iter_mut()
                .for_each(|moment| moment.resize(architecture.trained_size(), 0.0));
        }
        let [weights, first, second] = state;
        let engine = device::start(architecture, weights.into(), [first, second]);
        Self {
            architecture,
            hyperparameters,
            engine,
            history,
            best,
        }
    }

    pub fn history(&self) -> &[Epoch] {
        &self.history
    }

    /// How many epochs the best weights had: the least validation loss, or without validation the
    /// last.
    pub fn best_epoch(&self) -> usize {
        let losses = (1..)
            .zip(&self.history)
            .filter_map(|(number, epoch)| Some((number, epoch.valid_loss?)));
        losses
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(self.history.len(), |best| best.0)
    }

    pub fn is_done(&self) -> bool {
        self.history.len() >= self.hyperparameters.epochs
            || self.hyperparameters.patience > 0
                && self.history.len() >= self.best_epoch() + self.hyperparameters.patience
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            history: self.history.clone(),
            state: self.engine.state(),
            best: self.best.clone(),
        }
    }

    pub fn best_weights(self) -> Vec<f32> {
        let mut weights = self.engine.weights().to_vec();
        weights[..self.best.len()].copy_from_slice(&self.best);
        weights
    }

    pub fn batches(&self, training: &Examples) -> usize {
        training
            .inputs
            .len()
            .div_ceil(self.hyperparameters.batch_size)
    }

    /// One pass over `training`, then a look at `validation`. Calls `stepping` before each batch,
    /// and stops with its error.
    pub fn epoch(
        &mut self,
        training: &Examples,
        validation: &Examples,
        mut stepping: impl FnMut() -> Result<()>,
    ) -> Result<Result<Epoch, Diverged>> {
        let (number, batches, hyperparameters) = (
            self.history.len(),
            self.batches(training),
            self.hyperparameters,
        );
        let rate = |step: usize| {
            hyperparameters.rate
                * hyperparameters.schedule.factor(
                    number as f32 + step as f32 / batches as f32,
                    hyperparameters.epochs,
                )
        };
        let mut going = Ok(());
        self.pass(training, number, |engine, step, batch| {
            going = stepping();
            engine.learn(
                batch,
                Update::new(&hyperparameters, rate(step), number * batches + step),
            );
            going.is_ok()
        });
        going?;
        let train_loss = (self.engine.take_loss() / training.inputs.len() as f64) as f32;
        let scores = (!validation.inputs.is_empty()).then(|| self.score(validation));
        let classes = self.architecture.output_bias().columns as f32;
        let untrained = if self.architecture.multi_label {
            classes * std::f32::consts::LN_2
        } else {
            classes.ln()
        };
        if let Some(loss) = [
            train_loss,
            scores
                .map(|scores| scores.0)
                .filter(|loss| !loss.is_finite())
                .unwrap_or(0.0),
        ]
        .into_iter()
        .find(|&loss| loss.is_nan() || loss > DIVERGED * untrained)
        {
            return Ok(Err(Diverged {
                epoch: number + 1,
                loss,
            }));
        }
        let epoch = Epoch {
            rate: rate(batches - 1),
            train_loss,
            valid_loss: scores.map(|scores| scores.0),
            valid_accuracy: scores.map(|scores| scores.1),
        };
        self.history.push(epoch);
        if scores.is_some() && self.best_epoch() == self.history.len() {
            self.best = self.engine.weights()[..self.architecture.trained_size()].to_vec();
        }
        Ok(Ok(epoch))
    }

    /// Smith's range test: raises the rate from 1e-5 to 10, a step at a time, until the loss blows
    /// up. Returns each rate with the smoothed loss there.
    pub fn sweep(mut self, training: &Examples) -> Vec<(f32, f32)> {
        const STEPS: usize = 120;
        const SMOOTHING: f64 = 0.8;
        let (hyperparameters, mut curve, mut average, mut going) =
            (self.hyperparameters, Vec::<(f32, f32)>::new(), 0.0, true);
        for pass in 0.. {
            self.pass(training, pass, |engine, _, batch| {
                let rate = 1e-5 * 1e6f32.powf(curve.len() as f32 / (STEPS - 1) as f32);
                engine.learn(batch, Update::new(&hyperparameters, rate, curve.len()));
                let rows: usize = batch.shards.iter().map(|shard| shard.members.len()).sum();
                average =
                    SMOOTHING * average + (1.0 - SMOOTHING) * engine.take_loss() / rows as f64;
                let loss = (average / (1.0 - SMOOTHING.powi(curve.len() as i32 + 1))) as f32;
                going = loss.is_finite() && curve.first().is_none_or(|first| loss < 3.0 * first.1);
                curve.extend(going.then_some((rate, loss)));
                going &= curve.len() < STEPS;
                going
            });
            if !going {
                break;
            }
        }
        curve
    }

    /// Hands `learn` each batch of a pass, with its number, while it answers true. The order and
    /// the dropout follow from the seed and the pass alone, which is what lets a run resume.
    fn pass(
        &mut self,
        training: &Examples,
        pass: usize,
        mut learn: impl FnMut(&mut dyn Engine, usize, &Batch) -> bool,
    ) {
        let mut random =
            Xoshiro256PlusPlus::seed_from_u64(self.hyperparameters.seed ^ (pass as u64 + 1) << 32);
        let mut order: Vec<usize> = (0..training.inputs.len()).collect();
        order.shuffle(&mut random);
        let plans: Vec<(&[usize], u64)> = order
            .chunks(self.hyperparameters.batch_size)
            .map(|members| (members, random.next_u64()))
            .collect();
        let (architecture, shards) = (
            self.architecture,
            self.engine.shards(self.hyperparameters.batch_size),
        );
        let write = |&(members, seed): &(&[usize], u64)| {
            let (inputs, classes): (Vec<_>, Vec<_>) = members
                .iter()
                .map(|&member| (training.inputs[member], training.classes[member]))
                .unzip();
            Batch::new(architecture, &inputs, Some(&classes), Some(seed), shards)
        };
        for (group, plans) in plans.chunks(BATCHES_AHEAD).enumerate() {
            for (step, batch) in
                (group * BATCHES_AHEAD..).zip(plans.par_iter().map(write).collect::<Vec<_>>())
            {
                if !learn(&mut *self.engine, step, &batch) {
                    return;
                }
            }
        }
    }

    /// The mean loss, and the share of rows whose top class is right.
    fn score(&self, examples: &Examples) -> (f32, f32) {
        let logits = inference::logits(&*self.engine, self.architecture, &examples.inputs);
        let (mut loss, mut right, mut scratch) =
            (0.0, 0.0, vec![0.0; logits.len() / examples.inputs.len()]);
        for (logits, classes) in logits.chunks(scratch.len()).zip(&examples.classes) {
            loss += f64::from(crate::cpu::loss(
                logits,
                classes,
                self.architecture.multi_label,
                &mut scratch,
            ));
            let top = (0..).zip(logits).max_by(|a, b| a.1.total_cmp(b.1));
            right += f64::from(top.is_some_and(|(class, _)| classes.contains(&class)));
        }
        (
            (loss / examples.inputs.len() as f64) as f32,
            (right / examples.inputs.len() as f64) as f32,
        )
    }
}

/// The mean loss of a batch and its gradient, as one step of plain SGD at rate 1 reveals it.
/// With a seed, dropout is on.
pub fn gradient(
    architecture: &Architecture,
    weights: &[f32],
    examples: &[Example],
    classes: &[&[u32]],
    seed: Option<u64>,
) -> (f64, Vec<f32>) {
    let mut engine = device::start(architecture, weights.to_vec().into(), Default::default());
    let update = Update {
        adam: false,
        step_size: 1.0,
        root_correction: 1.0,
        shrink: 1.0,
        max_norm: f32::MAX,
    };
    let batch = Batch::new(
        architecture,
        examples,
        Some(classes),
        seed,
        engine.shards(examples.len()),
    );
    engine.learn(&batch, update);
    let slopes = weights
        .iter()
        .zip(engine.weights())
        .map(|(before, after)| before - after)
        .collect();
    (engine.take_loss() / examples.len() as f64, slopes)
}
