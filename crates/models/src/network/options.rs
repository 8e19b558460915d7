//! The flags that every network takes.

use std::path::PathBuf;
use std::str::FromStr;

use neural::{Activation, Input, Optimizer, Recipe, Schedule};
use serde::Serialize;
use tables::{Error, Result, Shape, flags};

use crate::dataset::Dataset;

/// A kind's own defaults.
pub(crate) struct Usual {
    pub rate: f32,
    pub epochs: usize,
    pub batch_size: usize,
}

/// However few the rows, a run has at least this many steps by default, within `MOST_EPOCHS`.
const LEAST_STEPS: usize = 400;
const MOST_EPOCHS: usize = 200;

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Training")]
pub(crate) struct Options {
    /// The most passes over the training rows [default: by kind, and more for few rows]
    #[arg(long, value_name = "N", value_parser = flags::count::<1_000_000>)]
    epochs: Option<usize>,
    /// Rows for each step [default: by kind]
    #[arg(long, value_name = "N", value_parser = flags::count::<1_000_000>)]
    batch_size: Option<usize>,
    /// The learning rate; with one-cycle, its peak [default: by kind, 0.5 for SGD, or what --find-lr suggests]
    #[arg(long, visible_alias = "lr", value_parser = flags::positive)]
    pub rate: Option<f64>,
    #[arg(long, value_enum, default_value = "adam", help = "Adam, or SGD without momentum")]
    optimizer: OptimizerFlag,
    /// How the rate changes
    #[arg(long, value_enum, default_value = "one-cycle")]
    schedule: ScheduleFlag,
    /// With the exponential schedule, the epochs at the full rate
    #[arg(long, value_name = "N", default_value_t = 0)]
    hold: usize,
    /// With the exponential schedule, each later epoch multiplies the rate by e^-DECAY
    #[arg(long, default_value_t = 0.1, value_parser = flags::not_negative)]
    decay: f64,
    /// Each step shrinks the weights by the rate times this
    #[arg(long, value_name = "DECAY", default_value_t = 0.0, value_parser = flags::not_negative)]
    weight_decay: f64,
    /// The longest that a gradient may be; 0 for no limit
    #[arg(long, value_name = "NORM", default_value_t = 5.0, value_parser = flags::not_negative)]
    clip: f64,
    /// Stop after N epochs without a better validation loss; 0 never stops early [default: 5; with one-cycle, half the epochs]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Where the table has no valid rows, the share of train to validate on; 0 keeps the last epoch
    #[arg(long, value_name = "SHARE", default_value_t = 0.1, value_parser = flags::share_below_one)]
    pub valid: f64,
    /// First try rates from 1e-5 to 10, print the loss at each, and suggest one
    #[arg(long)]
    pub find_lr: bool,
    /// First try N settings of rate, dropout, width and weight decay, and keep the one that validates best
    #[arg(long, value_name = "N", value_parser = flags::count::<10_000>)]
    pub search: Option<usize>,
    /// Go on from MODEL.checkpoint, which each epoch writes and a finished run removes
    #[arg(long)]
    #[serde(skip)]
    pub resume: bool,
    /// Write each epoch's figures into DIR, for TensorBoard
    #[arg(long, value_name = "DIR")]
    #[serde(skip)]
    pub tensorboard: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum OptimizerFlag {
    Adam,
    Sgd,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum ScheduleFlag {
    Constant,
    /// Held for --hold epochs, then falling by --decay
    Exponential,
    /// Up from a tenth of the rate, then down to nearly nothing
    OneCycle,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ActivationFlag {
    Relu,
    Tanh,
}

impl From<ActivationFlag> for Activation {
    fn from(flag: ActivationFlag) -> Self {
        if flag == ActivationFlag::Relu { Self::Relu } else { Self::Tanh }
    }
}

impl Options {
    pub fn recipe(&self, usual: &Usual, rows: usize, seed: u64) -> Recipe {
        let batch_size = self.batch_size.unwrap_or(usual.batch_size.min(rows.div_ceil(10)));
        let epochs = self
            .epochs
            .unwrap_or(LEAST_STEPS.div_ceil(rows.div_ceil(batch_size)).clamp(usual.epochs, MOST_EPOCHS));
        let (optimizer, usual_rate) = if self.optimizer == OptimizerFlag::Adam {
            (Optimizer::Adam, usual.rate)
        } else {
            (Optimizer::Sgd, 0.5)
        };
        let (schedule, patience) = match self.schedule {
            ScheduleFlag::Constant => (Schedule::Constant, 5),
            ScheduleFlag::Exponential => {
                (Schedule::Exponential { hold: self.hold, decay: self.decay as f32 }, 5)
            }
            // The loss often stalls at the peak, and falls again with the rate.
            ScheduleFlag::OneCycle => (Schedule::OneCycle, epochs.div_ceil(2)),
        };
        let (rate, patience) =
            (self.rate.map_or(usual_rate, |rate| rate as f32), self.patience.unwrap_or(patience));
        Recipe {
            optimizer,
            rate,
            schedule,
            epochs,
            batch_size,
            weight_decay: self.weight_decay as f32,
            clip: self.clip as f32,
            patience,
            seed,
        }
    }
}

/// `512,256`, or `none`.
#[derive(Clone, Serialize)]
pub(crate) struct Widths(pub Vec<usize>);

impl FromStr for Widths {
    type Err = String;

    fn from_str(spelled: &str) -> Result<Self, String> {
        spelled
            .split(',')
            .filter(|_| !["none", "0"].contains(&spelled))
            .map(flags::count::<16384>)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

#[derive(clap::Args, Serialize)]
pub(crate) struct Embedding {
    /// The length of a token's vector, where the features bring none [default: 40 for under 1,000 tokens, else 100]
    #[arg(long, value_name = "N", value_parser = flags::count::<4096>)]
    embedding: Option<usize>,
    /// Leave the token vectors as they start, and do not tune them with the network
    #[arg(long)]
    frozen: bool,
    /// Dropout of the vectors' channels, the same at every step [default: 0 for under 1,000 tokens, else 0.3]
    #[arg(long, value_name = "SHARE", value_parser = flags::share_below_one)]
    spatial_dropout: Option<f64>,
}

impl Embedding {
    /// The network's input, and the rate of spatial dropout on it.
    pub fn input(&self, data: &Dataset, model: &str) -> Result<(Input, f32)> {
        let vocabulary = data.require_one(model, &[Shape::Sequence], "tokens")?.width.max(1);
        let given = data
            .inputs
            .featurizer()
            .and_then(|featurizer| featurizer.vectors())
            .map(|vectors| vectors.dimensions());
        if let Some((given, _)) = given.zip(self.embedding).filter(|(given, asked)| given != asked) {
            return Err(Error::usage(format!("the features bring vectors of {given} dimensions"))
                .hint("leave out --embedding"));
        }
        let (usual_dimensions, usual_dropout) = if vocabulary < 1000 { (40, 0.0) } else { (100, 0.3) };
        let input = Input::Tokens {
            vocabulary,
            dimensions: given.or(self.embedding).unwrap_or(usual_dimensions),
            frozen: self.frozen,
        };
        Ok((input, self.spatial_dropout.unwrap_or(usual_dropout) as f32))
    }
}
