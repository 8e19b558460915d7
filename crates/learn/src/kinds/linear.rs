//! One member of the stack on its own, with the same calibration.

use std::str::FromStr;

use quire_core::wording::listed;
use quire_core::{Error, Result, check};
use quire_features::{FeaturizerSettings, Tfidf};
use serde::Serialize;

use crate::dataset::Dataset;
use crate::estimator::{Estimator, Learn};
use crate::head::Head;
use crate::model::Kind;
use crate::stack::{self, Plan};
use crate::training::{Fit, Training};

/// One linear classifier with calibrated probabilities.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Linear {
    /// The cost of a mistake against the size of the weights; lower is smoother [default: 1,
    /// falling to 0.25 from 15,000 rows to 240,000]
    #[cfg_attr(feature = "clap", arg(long, short = 'c'))]
    pub cost: Option<f64>,
    /// How far sparse features are scaled by their naive Bayes ratios: 0 is a plain SVM, 1 is
    /// NB-SVM
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().ratio_share))]
    pub ratio_share: f64,
    /// `balanced`, or CLASS=WEIGHT, which may be repeated. Probabilities then lean to the heavier
    /// classes
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "WEIGHT", visible_alias = "class-weights")
    )]
    pub class_weight: Vec<ClassWeight>,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for Linear {
    fn default() -> Self {
        Self {
            cost: None,
            ratio_share: 0.4,
            class_weight: Vec::new(),
            seed: 0,
        }
    }
}

/// What a mistake on a class costs.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassWeight {
    /// The inverse of each class's size.
    Balanced,
    Of(String, f64),
}

impl FromStr for ClassWeight {
    type Err = String;

    fn from_str(spelled: &str) -> Result<Self, String> {
        match spelled.rsplit_once('=') {
            Some((class, weight)) => Ok(Self::Of(
                class.to_owned(),
                weight.parse().map_err(|_| "give a number above 0")?,
            )),
            None if spelled == "balanced" => Ok(Self::Balanced),
            None => Err("give balanced, or CLASS=WEIGHT".into()),
        }
    }
}

impl Estimator for Linear {
    fn check(&self) -> Result<()> {
        check::positive("--cost", self.cost)?;
        check::share("--ratio-share", self.ratio_share)?;
        self.class_weight.iter().try_for_each(|asked| match asked {
            ClassWeight::Balanced => Ok(()),
            ClassWeight::Of(_, weight) => check::positive("--class-weight", *weight),
        })
    }

    fn usual_features(&self) -> FeaturizerSettings {
        Tfidf::default().into()
    }
}

impl Learn for Linear {
    fn record(&self) -> (Kind, serde_json::Value) {
        (Kind::Linear, serde_json::json!(self))
    }

    fn learn(&self, training: Training) -> Result<Fit<Head>> {
        let cost = self.cost.map(|cost| cost as f32);
        let mut plan = Plan::linear(training.data, cost, self.ratio_share as f32, self.seed)?;
        plan.class_weights = Some(self.class_weights(training.data)?);
        stack::train(training, &plan).map(Head::of_stack)
    }
}

impl Linear {
    fn class_weights(&self, data: &Dataset) -> Result<Vec<f32>> {
        let (classes, sizes) = (&data.rows.labels.classes, data.rows.rows_per_class());
        let mean_size = sizes.iter().sum::<u64>() as f32 / sizes.len() as f32;
        let mut weights = vec![1.0; classes.len()];
        for asked in &self.class_weight {
            match asked {
                ClassWeight::Balanced => weights
                    .iter_mut()
                    .zip(&sizes)
                    .for_each(|(weight, &size)| *weight *= mean_size / size as f32),
                ClassWeight::Of(class, weight) => {
                    let unknown = |_| {
                        Error::usage(format!(
                            "--class-weight names \"{class}\", which no training row has"
                        ))
                        .hint(format!("the classes are: {}", listed(classes)))
                    };
                    weights[classes.binary_search(class).map_err(unknown)?] *= *weight as f32;
                }
            }
        }
        Ok(weights
            .into_iter()
            .map(|weight| weight.clamp(1e-6, 1e6))
            .collect())
    }
}
