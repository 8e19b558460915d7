//! A verifier's settings.

use quire_core::{Error, Result, check};
use quire_features::{AutoFeatures, FeaturizerSettings, Tfidf};
use serde::Serialize;

use crate::estimator::{Estimator, Learn};
use crate::head::Head;
use crate::model::Kind;
use crate::training::{Fit, Training};
use crate::verifier::{FittedVerifier, PairNetwork, mixture};

/// Says whether one person wrote both sides of a pair. The labels are authors.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Verifier {
    /// How pairs are judged
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().method))]
    pub method: VerifierMethod,
    /// How many pairs to draw from the training rows and fit on
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().pairs))]
    pub pairs: usize,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub perceptron: PairNetwork,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for Verifier {
    fn default() -> Self {
        Self {
            method: VerifierMethod::Auto,
            pairs: 20_000,
            perceptron: PairNetwork::default(),
            seed: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum VerifierMethod {
    /// Attribution for authors that it knows and a style space for strangers, over `quire-featurize
    /// auto`
    Auto,
    /// A small network over two dense vectors, such as those of `quire-featurize tfidf --svd`
    Perceptron,
}

impl Estimator for Verifier {
    fn check(&self) -> Result<()> {
        check::count("--pairs", self.pairs, 10_000_000)?;
        if self.method == VerifierMethod::Auto && self.perceptron != PairNetwork::default() {
            return Err(
                Error::usage("the flags of a network do not apply to this method")
                    .hint("add --method perceptron"),
            );
        }
        self.perceptron.check()
    }

    fn usual_features(&self) -> FeaturizerSettings {
        match self.method {
            VerifierMethod::Auto => AutoFeatures::without_encoder().into(),
            VerifierMethod::Perceptron => Tfidf {
                svd: Some(300),
                seed: self.seed,
                ..Tfidf::default()
            }
            .into(),
        }
    }
}

impl Learn for Verifier {
    fn record(&self) -> (Kind, serde_json::Value) {
        (Kind::Verifier, serde_json::json!(self))
    }

    fn learn(&self, training: Training) -> Result<Fit<Head>> {
        let data = training.data;
        data.rows.labels.require_one_author(&data.rows.name)?;
        if !data.featurizer.reads_only_text() {
            return Err(Error::usage(
                "a verifier reads pairs of texts, and these features came from no featurizer of \
                 `text`",
            )
            .hint("make them with `quire-featurize auto split.parquet -o features.parquet`"));
        }
        if training.options.out_of_fold {
            return Err(
                Error::usage("a verifier gives no labels, so it has no --out-of-fold")
                    .hint("`quire-train auto` has"),
            );
        }
        let fit = match self.method {
            VerifierMethod::Auto => {
                mixture::train(training, self.pairs, self.seed)?.map(FittedVerifier::of_mixture)
            }
            VerifierMethod::Perceptron => self
                .perceptron
                .train(training, self.pairs, self.seed)?
                .map(FittedVerifier::of_perceptron),
        };
        Ok(fit.map(Head::Verifier))
    }
}
