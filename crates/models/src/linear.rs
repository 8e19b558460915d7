//! `quire-train linear`: one member of the stack on its own, with the same calibration.

use std::str::FromStr;

use serde::Serialize;
use tables::{Error, Result, Shape, flags};

use crate::Common;
use crate::dataset::Dataset;
use crate::stack::learners::Svm;
use crate::stack::{self, Candidate, ENOUGH_ROWS, MANY_CLASSES, Plan};
use crate::train::Trained;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// The cost of a mistake against the size of the weights; lower is smoother [default: 1, falling to 0.25 from
    /// 15,000 rows to 240,000]
    #[arg(long, short = 'c', value_parser = flags::positive)]
    cost: Option<f64>,
    /// How far sparse features are scaled by their naive Bayes ratios: 0 is a plain SVM, 1 is NB-SVM
    #[arg(long, value_name = "SHARE", default_value_t = 0.4, value_parser = flags::share)]
    ratio_share: f64,
    /// `balanced`, or CLASS=WEIGHT, which may be repeated. Probabilities then lean to the heavier classes
    #[arg(long, value_name = "WEIGHT", visible_alias = "class-weights")]
    class_weight: Vec<ClassWeight>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
enum ClassWeight {
    Balanced,
    Of(String, f64),
}

impl FromStr for ClassWeight {
    type Err = String;

    fn from_str(spelled: &str) -> Result<Self, String> {
        match spelled.rsplit_once('=') {
            Some((class, weight)) => Ok(Self::Of(class.to_owned(), flags::positive(weight)?)),
            None if spelled == "balanced" => Ok(Self::Balanced),
            None => Err("give balanced, or CLASS=WEIGHT".into()),
        }
    }
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        let views = data.require("a linear model", &[Shape::Sparse, Shape::Dense], "tfidf")?;
        let cost = self.cost.map_or(Svm::usual_cost(data.training.len()), |cost| cost as f32);
        let candidate = |(view, found): (usize, &featurize::View)| {
            let ratio_share = if found.shape == Shape::Sparse { self.ratio_share as f32 } else { 0.0 };
            Candidate { view, learner: Box::new(Svm { cost, ratio_share, ..Svm::default() }) }
        };
        let candidates = views.iter().enumerate().map(candidate).collect();
        stack::train(
            data,
            common,
            &Plan {
                candidates,
                folds: 5,
                // With several labels those rows also set the thresholds, which gain from all that can be afforded.
                enough_rows: if data.labels.several && data.labels.classes.len() <= MANY_CLASSES {
                    usize::MAX
                } else {
                    ENOUGH_ROWS
                },
                class_weights: Some(self.class_weights(data)?),
                out_of_fold: common.out_of_fold.is_some(),
            },
        )
    }

    fn class_weights(&self, data: &Dataset) -> Result<Vec<f32>> {
        let (classes, sizes) = (&data.labels.classes, data.labels.select(&data.training).rows_per_class());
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
                        Error::usage(format!("--class-weight names \"{class}\", which no training row has"))
                            .hint(format!("the classes are: {}", tables::console::listed(classes)))
                    };
                    weights[classes.binary_search(class).map_err(unknown)?] *= *weight as f32;
                }
            }
        }
        Ok(weights.into_iter().map(|weight| weight.clamp(1e-6, 1e6)).collect())
    }
}
