//! A verifier that is a small network over the two sides' dense vectors.

use std::sync::Arc;

use featurize::View;
use serde::{Deserialize, Serialize};
use split::Pair;
use tables::{DenseRows, Features, Labels, Result, Shape};

use super::{Compare, Method, Sides, Verifier};
use crate::dataset::Dataset;
use crate::model::{Classifier, Curves, Fitted};
use crate::network::{self, ActivationFlag, Design, Options, Usual, Widths};
use crate::train::Trained;
use crate::{Common, mlp};

#[derive(clap::Args, Serialize)]
#[group(skip)]
#[command(next_help_heading = "Options of --method perceptron")]
pub(super) struct Settings {
    /// The units of each hidden layer, such as 40
    #[arg(long, value_name = "UNITS", default_value = "none")]
    hidden: Widths,
    /// Of the hidden layers
    #[arg(long, value_enum, default_value = "relu")]
    activation: ActivationFlag,
    /// How two vectors become one input
    #[arg(long, value_enum, default_value = "difference")]
    combine: Combine,
    #[command(flatten)]
    #[serde(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Combine {
    /// One after the other. Without a hidden layer, that cannot express a match
    Concat,
    /// Their absolute difference, and their product
    Difference,
}

impl Combine {
    /// A side of several texts is their mean.
    fn rows<'a>(self, vectors: &[&[f32]], pairs: impl Iterator<Item = [&'a Vec<usize>; 2]>) -> DenseRows {
        let (width, mut values) = (vectors[0].len(), Vec::new());
        let mean =
            |side: &Vec<usize>| {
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
pub(super) struct Perceptron {
    combine: Combine,
    /// Its classes are `false` and `true`.
    network: Classifier,
}

fn vectors(batches: &[Features]) -> Vec<&[f32]> {
    batches.iter().filter_map(Features::dense).flat_map(DenseRows::rows).collect()
}

impl Settings {
    pub fn train(&self, data: &Dataset, common: &Common, count: usize) -> Result<Trained<Verifier>> {
        let width = data.require_one("the perceptron method", &[Shape::Dense], "tfidf --svd 300")?.width;
        data.budget.take(20 * width * count, "holding the pairs", "lower --pairs")?;
        let (training, validation) = data.with_validation(self.options.valid, common.seed);
        let mut pairs = data.keys().pairs(&training, count, 1, common.seed);
        let fitted_on = pairs.len();
        if fitted_on < 2 {
            return Err(super::too_few_texts(data));
        }
        pairs.extend(data.keys().pairs(&validation, count / 5, 1, common.seed));
        let vectors = vectors(&data.features[0]);
        let same = arrow_array::BooleanArray::from(Vec::from_iter(pairs.iter().map(|pair| pair.same)));
        let combined = data.derived(
            self.combine.rows(&vectors, pairs.iter().map(|pair| pair.sides.each_ref())),
            Labels::from_chunks(&[Arc::new(same)])?,
            fitted_on,
            &serde_json::json!([count, self.combine]).to_string(),
        );
        let (input, layers) =
            mlp::feed_forward(&combined, "a verifier", &self.hidden.0, self.activation.into(), 0.0)?;
        let usual = Usual { rate: 0.01, epochs: 10, batch_size: 64 };
        let Trained { head, precisions, spent_file, .. } =
            network::train(&combined, common, &self.options, Design { input, layers, usual })?;

        let perceptron = Perceptron { combine: self.combine, network: head.classifier };
        let held_out: &[Pair] = &pairs[fitted_on..];
        let log_odds =
            perceptron.compare(&vectors, &Vec::from_iter(held_out.iter().map(|pair| pair.sides.clone())));
        let least_certainty = super::least_certainty(&log_odds, held_out.iter().map(|pair| pair.same));
        let head = Verifier { method: Method::Perceptron(Box::new(perceptron)), least_certainty };
        Ok(Trained { head, precisions, out_of_fold: Vec::new(), spent_file })
    }
}

impl Perceptron {
    /// The mean of both orders, so that it does not matter which text comes first.
    fn compare(&self, vectors: &[&[f32]], pairs: &[Sides]) -> Vec<f32> {
        let rows = self.combine.rows(vectors, pairs.iter().flat_map(|[a, b]| [[a, b], [b, a]]));
        let probabilities = self.network.probabilities(&[], &[Features::Dense(rows)]);
        probabilities
            .chunks(4)
            .map(|both| ((both[1] / both[0]).ln() + (both[3] / both[2]).ln()) / 2.0)
            .collect()
    }
}

impl Compare for Perceptron {
    fn log_odds(
        &self,
        _views: &[View],
        features: &[Features],
        _lengths: &[usize],
        pairs: &[Sides],
    ) -> Vec<f32> {
        self.compare(&vectors(features), pairs)
    }
}

impl Fitted for Perceptron {
    fn reads(&self, _column: &str) -> bool {
        true
    }

    fn curves(&self) -> Curves<'_> {
        self.network.curves()
    }

    fn describe(&self) -> String {
        self.network.describe()
    }
}
