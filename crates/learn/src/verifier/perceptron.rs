//! A verifier that is a small network over the two sides' dense vectors.

use quire_core::{DenseRows, Features, Labels, Result, Shape};
use serde::{Deserialize, Serialize};

use super::verdict::{self, Sides, too_few_texts};
use crate::network::{self, Activation, Defaults, Design, Network, TrainingSettings, Widths};
use crate::stack::Rows;
use crate::training::{Fit, Training};

/// The settings of the perceptron method.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(
    feature = "clap",
    command(next_help_heading = "Options of --method perceptron")
)]
pub struct PairNetwork {
    /// The units of each hidden layer, such as 40
    #[cfg_attr(feature = "clap", arg(long, value_name = "UNITS", default_value_t = Self::default().hidden))]
    pub hidden: Widths,
    /// Of the hidden layers
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().activation))]
    pub activation: Activation,
    /// How two vectors become one input
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().combine))]
    pub combine: Combine,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub training: TrainingSettings,
}

impl Default for PairNetwork {
    fn default() -> Self {
        Self {
            hidden: Widths::default(),
            activation: Activation::Relu,
            combine: Combine::Difference,
            training: TrainingSettings::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Combine {
    /// One after the other. Without a hidden layer, that cannot express a match
    Concat,
    /// Their absolute difference, and their product
    Difference,
}

impl Combine {
    /// A side of several texts is their mean.
    fn rows<'a>(
        self,
        vectors: &[&[f32]],
        pairs: impl Iterator<Item = [&'a Vec<usize>; 2]>,
    ) -> DenseRows {
        let (width, mut values) = (vectors[0].len(), Vec::new());
        let mean = |side: &Vec<usize>| {
            Vec::from_iter((0..width).map(|column| {
                side.iter().map(|&row| vectors[row][column]).sum::<f32>() / side.len() as f32
            }))
        };
        for [a, b] in pairs.map(|sides| sides.map(mean)) {
            match self {
                Self::Concat => values.extend(a.iter().chain(&b)),
                Self::Difference => {
                    values.extend(a.iter().zip(&b).map(|(a, b)| (a - b).abs()));
                    values.extend(a.iter().zip(&b).map(|(a, b)| a * b));
                }
            }
        }
        DenseRows::new(2 * width, values)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PairPerceptron {
    combine: Combine,
    /// Its classes are `false` and `true`.
    pub(super) network: Network,
}

impl PairNetwork {
    pub(crate) fn check(&self) -> Result<()> {
        Widths::check(&self.hidden.0)?;
        self.training.check()
    }

    /// Gives the network, and the certainty below which it should not answer.
    pub(crate) fn train(
        &self,
        training: Training,
        count: usize,
        seed: u64,
    ) -> Result<Fit<(PairPerceptron, f32)>> {
        let Training { data, context, .. } = training;
        let width = data
            .require_one("the perceptron method", &[Shape::Dense], "tfidf --svd 300")?
            .width();
        context.reserve(20 * width * count, "holding the pairs", "lower --pairs")?;
        let (fitting, validation) = data.with_validation(self.training.valid, seed, context);
        let mut pairs = data.keys().pairs(&fitting, count, 1, seed);
        let fitted_on = pairs.len();
        if fitted_on < 2 {
            return Err(too_few_texts(data));
        }
        pairs.extend(data.keys().pairs(&validation, count / 5, 1, seed));
        let vectors = Rows::new(Shape::Dense, &data.features[0]);

        let combined = data.derived(
            self.combine.rows(
                vectors.dense(),
                pairs.iter().map(|pair| pair.sides.each_ref()),
            ),
            Labels::single(
                pairs
                    .iter()
                    .map(|pair| if pair.same { "true" } else { "false" }),
            ),
            fitted_on,
            &serde_json::json!([count, self.combine]).to_string(),
        );
        let (input, layers) = network::feed_forward(
            &combined,
            "a verifier",
            &self.hidden.0,
            self.activation.into(),
            0.0,
        )?;
        let usual = Defaults {
            rate: 0.01,
            epochs: 10,
            batch_size: 64,
        };
        let design = Design {
            input,
            layers,
            usual,
            settings: &self.training,
            seed,
        };
        let fit = network::train(
            Training {
                data: &combined,
                ..training
            },
            design,
        )?;
        Ok(fit.map(|(network, _)| {
            let (perceptron, held_out) = (
                PairPerceptron {
                    combine: self.combine,
                    network,
                },
                &pairs[fitted_on..],
            );
            let sides = Vec::from_iter(held_out.iter().map(|pair| pair.sides.clone()));
            let log_odds = perceptron.log_odds(&data.features[0], &sides);
            (
                perceptron,
                verdict::least_certainty(&log_odds, held_out.iter().map(|pair| pair.same)),
            )
        }))
    }
}

impl PairPerceptron {
    /// The mean of both orders, so that it does not matter which text comes first.
    pub(super) fn log_odds(&self, features: &[Features], pairs: &[Sides]) -> Vec<f32> {
        let vectors = Rows::new(Shape::Dense, features);
        let rows = self.combine.rows(
            vectors.dense(),
            pairs.iter().flat_map(|[a, b]| [[a, b], [b, a]]),
        );
        let probabilities = self.network.probabilities(&[Features::Dense(rows)]);
        probabilities
            .chunks(4)
            .map(|both| ((both[1] / both[0]).ln() + (both[3] / both[2]).ln()) / 2.0)
            .collect()
    }
}
