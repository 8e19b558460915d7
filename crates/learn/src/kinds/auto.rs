//! A stack of all that the learners offer for each view.

use std::sync::Arc;

use quire_core::Result;
use quire_features::{AutoFeatures, FeaturizerSettings};
use serde::Serialize;

use crate::estimator::{Estimator, Learn};
use crate::head::Head;
use crate::model::Kind;
use crate::stack::{self, Effort, Learner, Plan};
use crate::training::{Fit, Training};

/// A stack of SVMs, naive Bayes, language models and an encoder's learners, chosen by cross-validation.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Auto {
    /// How many members and folds to try; the result never depends on the clock
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().effort))]
    pub effort: Effort,
    /// Learners of your own, to try beside Quire's
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub learners: Vec<Arc<dyn Learner>>,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Estimator for Auto {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn usual_features(&self) -> FeaturizerSettings {
        AutoFeatures::default().into()
    }
}

impl Learn for Auto {
    fn record(&self) -> (Kind, serde_json::Value) {
        (Kind::Auto, serde_json::json!(self))
    }

    fn learn(&self, training: Training) -> Result<Fit<Head>> {
        let mut plan = Plan::auto(training.data, self.effort, &self.learners, self.seed)?;
        plan.takes_shortcut = true;
        stack::train(training, &plan).map(Head::of_stack)
    }
}
