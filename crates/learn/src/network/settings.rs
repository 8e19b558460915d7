//! The settings that every network takes.

use std::fmt;
use std::str::FromStr;

use quire_core::{Error, Result, Shape, check};
use quire_neural::{self as neural, Hyperparameters, Input};
use serde::Serialize;

use crate::dataset::Dataset;

/// A kind's own defaults.
pub struct Defaults {
    pub rate: f32,
    pub epochs: usize,
    pub batch_size: usize,
}

/// However few the rows, a run has at least this many steps by default, within `MOST_EPOCHS`.
const LEAST_STEPS: usize = 400;
const MOST_EPOCHS: usize = 200;

/// How a network is trained.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(next_help_heading = "Training"))]
pub struct TrainingSettings {
    /// The most passes over the training rows [default: by kind, and more for few rows]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,
    /// Rows for each step [default: by kind]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub batch_size: Option<usize>,
    /// The learning rate; with one-cycle, its peak [default: by kind, 0.5 for SGD, or what
    /// --find-lr suggests]
    #[cfg_attr(feature = "clap", arg(long, visible_alias = "lr"))]
    pub rate: Option<f64>,
    /// Adam, or SGD without momentum
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().optimizer))]
    pub optimizer: Optimizer,
    /// How the rate changes
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().schedule))]
    pub schedule: Schedule,
    /// With the exponential schedule, the epochs at the full rate
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().hold))]
    pub hold: usize,
    /// With the exponential schedule, each later epoch multiplies the rate by e^-DECAY
    #[cfg_attr(feature = "clap", arg(long, default_value_t = Self::default().decay))]
    pub decay: f64,
    /// Each step shrinks the weights by the rate times this
    #[cfg_attr(feature = "clap", arg(long, value_name = "DECAY", default_value_t = Self::default().weight_decay))]
    pub weight_decay: f64,
    /// The longest that a gradient may be; 0 for no limit
    #[cfg_attr(feature = "clap", arg(long, value_name = "NORM", default_value_t = Self::default().clip))]
    pub clip: f64,
    /// Stop after N epochs without a better validation loss; 0 never stops early [default: 5; with
    /// one-cycle, half the epochs]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub patience: Option<usize>,
    /// Where the table has no valid rows, the share of train to validate on; 0 keeps the last
    /// epoch
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().valid))]
    pub valid: f64,
    /// First try rates from 1e-5 to 10, print the loss at each, and suggest one
    #[cfg_attr(feature = "clap", arg(long))]
    pub find_lr: bool,
    /// First try N settings of rate, dropout, width and weight decay, and keep the one that
    /// validates best
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub search: Option<usize>,
}

impl Default for TrainingSettings {
    fn default() -> Self {
        Self {
            epochs: None,
            batch_size: None,
            rate: None,
            optimizer: Optimizer::Adam,
            schedule: Schedule::OneCycle,
            hold: 0,
            decay: 0.1,
            weight_decay: 0.0,
            clip: 5.0,
            patience: None,
            valid: 0.1,
            find_lr: false,
            search: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Optimizer {
    Adam,
    Sgd,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    Constant,
    /// Held for --hold epochs, then falling by --decay
    Exponential,
    /// Up from a tenth of the rate, then down to nearly nothing
    OneCycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    Relu,
    Tanh,
}

impl From<Activation> for neural::Activation {
    fn from(flag: Activation) -> Self {
        if flag == Activation::Relu {
            Self::Relu
        } else {
            Self::Tanh
        }
    }
}

impl TrainingSettings {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--epochs", self.epochs, 1_000_000)?;
        check::count("--batch-size", self.batch_size, 1_000_000)?;
        check::positive("--rate", self.rate)?;
        check::not_negative("--decay", self.decay)?;
        check::not_negative("--weight-decay", self.weight_decay)?;
        check::not_negative("--clip", self.clip)?;
        check::share_below_one("--valid", self.valid)?;
        check::count("--search", self.search, 10_000)
    }

    pub(crate) fn hyperparameters(
        &self,
        usual: &Defaults,
        rows: usize,
        seed: u64,
    ) -> Hyperparameters {
        let batch_size = self
            .batch_size
            .unwrap_or(usual.batch_size.min(rows.div_ceil(10)));
        let epochs = self.epochs.unwrap_or(
            LEAST_STEPS
                .div_ceil(rows.div_ceil(batch_size))
                .clamp(usual.epochs, MOST_EPOCHS),
        );
        let (optimizer, usual_rate) = if self.optimizer == Optimizer::Adam {
            (neural::Optimizer::Adam, usual.rate)
        } else {
            (neural::Optimizer::Sgd, 0.5)
        };
        let (schedule, patience) = match self.schedule {
            Schedule::Constant => (neural::Schedule::Constant, 5),
            Schedule::Exponential => (
                neural::Schedule::Exponential {
                    hold: self.hold,
                    decay: self.decay as f32,
                },
                5,
            ),
            // The loss often stalls at the peak, and falls again with the rate.
            Schedule::OneCycle => (neural::Schedule::OneCycle, epochs.div_ceil(2)),
        };
        let (rate, patience) = (
            self.rate.map_or(usual_rate, |rate| rate as f32),
            self.patience.unwrap_or(patience),
        );
        Hyperparameters {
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

/// The units of each hidden layer, spelled `512,256` or `none`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Widths(pub Vec<usize>);

impl Widths {
    pub(crate) fn check(units: &[usize]) -> Result<()> {
        units
            .iter()
            .try_for_each(|&units| check::count("--hidden", units, 16384))
    }
}

impl FromStr for Widths {
    type Err = &'static str;

    fn from_str(spelled: &str) -> Result<Self, Self::Err> {
        let widths = spelled
            .split(',')
            .filter(|_| !["none", "0"].contains(&spelled))
            .map(str::parse);
        widths
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(|_| "give whole numbers, such as 512,256, or none")
    }
}

impl fmt::Display for Widths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = Vec::from_iter(self.0.iter().map(usize::to_string)).join(",");
        f.write_str(if widths.is_empty() { "none" } else { &widths })
    }
}

/// How a network's tokens become vectors.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct EmbeddingSettings {
    /// The length of a token's vector, where the features bring none [default: 40 for under 1,000
    /// tokens, else 100]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub embedding: Option<usize>,
    /// Leave the token vectors as they start, and do not tune them with the network
    #[cfg_attr(feature = "clap", arg(long))]
    pub frozen: bool,
    /// Dropout of the vectors' channels, the same at every step [default: 0 for under 1,000
    /// tokens, else 0.3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub spatial_dropout: Option<f64>,
}

impl EmbeddingSettings {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--embedding", self.embedding, 4096)?;
        check::share_below_one("--spatial-dropout", self.spatial_dropout)
    }

    /// The network's input, and the rate of spatial dropout on it.
    pub(crate) fn input(&self, data: &Dataset, model: &str) -> Result<(Input, f32)> {
        let vocabulary = data
            .require_one(model, &[Shape::Sequence], "tokens")?
            .width()
            .max(1);
        let given = data
            .featurizer
            .vectors()
            .map(|vectors| vectors.dimensions());
        if let Some((given, _)) = given
            .zip(self.embedding)
            .filter(|(given, asked)| given != asked)
        {
            return Err(
                Error::usage(format!("the features bring vectors of {given} dimensions"))
                    .hint("leave out --embedding"),
            );
        }
        let (usual_dimensions, usual_dropout) = if vocabulary < 1000 {
            (40, 0.0)
        } else {
            (100, 0.3)
        };
        let input = Input::Tokens {
            vocabulary,
            dimensions: given.or(self.embedding).unwrap_or(usual_dimensions),
            frozen: self.frozen,
        };
        Ok((input, self.spatial_dropout.unwrap_or(usual_dropout) as f32))
    }
}
