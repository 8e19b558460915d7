//! Optimisers and learning-rate schedules.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Optimizer {
    Sgd,
    Adam,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    Constant,
    /// The full rate for `hold` epochs, then e^-decay times the last epoch's.
    Exponential {
        hold: usize,
        decay: f32,
    },
    /// Up from a tenth of the rate over 30% of the run, then down to nearly nothing, both by half
    /// cosines.
    OneCycle,
}

impl Schedule {
    /// The share of the full rate at `time`, which is counted in epochs from 0.
    pub(crate) fn factor(self, time: f32, epochs: usize) -> f32 {
        const WARM_UP: f32 = 0.3;
        let ease = |from: f32, to: f32, along: f32| {
            to + (from - to) * (1.0 + (std::f32::consts::PI * along).cos()) / 2.0
        };
        match (self, time / epochs as f32) {
            (Self::Constant, _) => 1.0,
            (Self::Exponential { hold, decay }, _) => {
                (-decay * (time.floor() + 1.0 - hold as f32).max(0.0)).exp()
            }
            (Self::OneCycle, along) if along < WARM_UP => ease(0.1, 1.0, along / WARM_UP),
            (Self::OneCycle, along) => ease(1.0, 0.001, (along - WARM_UP) / (1.0 - WARM_UP)),
        }
    }
}

/// How a network is trained.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hyperparameters {
    pub optimizer: Optimizer,
    pub rate: f32,
    pub schedule: Schedule,
    pub epochs: usize,
    pub batch_size: usize,
    pub weight_decay: f32,
    /// The longest gradient; 0 for no limit.
    pub clip: f32,
    /// Stops after this many epochs without a better validation loss; 0 never stops early.
    pub patience: usize,
    pub seed: u64,
}

pub(crate) const BETAS: [f32; 2] = [0.9, 0.999];
pub(crate) const EPSILON: f32 = 1e-8;

/// One step of the optimiser. Only the table's touched rows take part, as in PyTorch's
/// `SparseAdam`.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub adam: bool,
    /// The rate, with Adam's correction of the first moment's bias.
    pub step_size: f32,
    /// Adam's correction of the second moment's bias, as a factor of its root.
    pub root_correction: f32,
    /// What each weight is multiplied by first: decoupled weight decay.
    pub shrink: f32,
    /// The gradient is scaled down to at most this length.
    pub max_norm: f32,
}

impl Update {
    /// `step` counts from 0.
    pub fn new(hyperparameters: &Hyperparameters, rate: f32, step: usize) -> Self {
        let adam = hyperparameters.optimizer == Optimizer::Adam;
        let correction = |beta: f32| {
            if adam {
                (1.0 - f64::from(beta).powf(step as f64 + 1.0)) as f32
            } else {
                1.0
            }
        };
        Self {
            adam,
            step_size: rate / correction(BETAS[0]),
            root_correction: correction(BETAS[1]).sqrt().recip(),
            shrink: 1.0 - rate * hyperparameters.weight_decay,
            max_norm: if hyperparameters.clip > 0.0 {
                hyperparameters.clip
            } else {
                f32::MAX
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_have_their_shapes() {
        let held = Schedule::Exponential {
            hold: 2,
            decay: 0.1,
        };
        assert_eq!(
            [0.0, 1.9, 2.0, 3.5].map(|time| held.factor(time, 9)),
            [1.0, 1.0, (-0.1f32).exp(), (-0.2f32).exp()]
        );
        let cycle = [0.0, 3.0, 10.0].map(|time| Schedule::OneCycle.factor(time, 10));
        assert!(
            cycle
                .iter()
                .zip([0.1, 1.0, 0.001])
                .all(|(found, expected)| (found - expected).abs() < 1e-5),
            "{cycle:?}"
        );
    }
}
