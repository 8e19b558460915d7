//! `quire-train auto`: which members are tried on which views.

use featurize::View;
use serde::Serialize;
use tables::{Result, Shape};
use text::Unit;

use crate::Common;
use crate::dataset::Dataset;
use crate::stack::learners::{KneserNey, NaiveBayes, Svm};
use crate::stack::{self, Candidate, Plan};
use crate::train::Trained;

/// With more classes than this, they are hardly writers, and style is not tried beside content.
const STYLED_CLASSES: usize = 60;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// How many members and folds to try; the result never depends on the clock
    #[arg(long, value_enum, default_value = "normal")]
    effort: Effort,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Effort {
    Fast,
    Normal,
    Best,
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        stack::train(data, common, &self.plan(data, common.out_of_fold.is_some())?)
    }

    pub(crate) fn plan(&self, data: &Dataset, out_of_fold: bool) -> Result<Plan> {
        let views = data.require("auto", &[Shape::Sparse, Shape::Dense], "auto")?;
        let candidates = views
            .iter()
            .enumerate()
            .flat_map(|(index, view)| roster(index, view, self.effort, data))
            .collect();
        let folds = match self.effort {
            Effort::Fast => 3,
            Effort::Normal => 5,
            Effort::Best => 7,
        };
        Ok(Plan { candidates, folds, class_weights: None, out_of_fold })
    }
}

/// The members to try on one view. Each line is a member, and the least effort at which it is tried.
fn roster(index: usize, view: &View, effort: Effort, data: &Dataset) -> Vec<Candidate> {
    use Effort::*;
    let tolerance = [0.1, 0.02, 0.005][effort as usize];
    // Large tables tend to be noisy ones, and a lower cost also converges in fewer passes.
    let damping = (15_000.0 / data.training.len() as f32).sqrt().clamp(0.25, 1.0);
    let several = data.labels.several;
    let svm = |cost: f32, ratio_share| {
        Candidate::new(index, Svm { cost: cost * damping, ratio_share, tolerance, ..Svm::default() })
    };
    let bayes = |alpha| Candidate::new(index, NaiveBayes { alpha });
    let language = |order, discount| Candidate::new(index, KneserNey { order, discount });
    let has_content = data
        .inputs
        .views()
        .iter()
        .any(|view| view.counts_of.is_none_or(|terms| terms.vocabulary.analyzer.mask.is_none()));
    let mut members = Vec::new();
    match view.counts_of.map(|terms| &terms.vocabulary) {
        None if view.shape == Shape::Dense => {
            members.extend([(Fast, svm(1.0, 0.0)), (Normal, svm(0.1, 0.0)), (Normal, svm(8.0, 0.0))])
        }
        None => members.extend([(Fast, svm(1.5, 0.0)), (Fast, svm(0.7, 1.0))]),
        // Beside the text itself, its style is a small help in telling a few writers apart.
        Some(vocabulary) if vocabulary.analyzer.mask.is_some() && has_content => {
            let longest = vocabulary.orders.longest as u8;
            if !several && data.labels.classes.len() <= STYLED_CLASSES {
                members.extend([(Best, svm(1.5, 0.0)), (Normal, language(longest, 0.75))]);
            }
        }
        Some(vocabulary) => {
            members.extend([
                (Normal, svm(1.5, 0.0)),
                (Fast, svm(0.7, 1.0)),
                (Best, svm(0.15, 1.0)),
                (Best, svm(6.0, 0.5)),
            ]);
            // A model of one class's text says little about a text that mixes several.
            if !several && vocabulary.analyzer.head.is_none() {
                let longest = vocabulary.orders.longest as u8;
                members.extend([
                    (Normal, bayes(0.02)),
                    (Best, bayes(0.2)),
                    (Fast, language(longest, 0.75)),
                    (Best, language(longest, 0.95)),
                ]);
                let shorter: &[_] = if vocabulary.analyzer.unit == Unit::Words {
                    &[(Best, 1)]
                } else {
                    &[(Normal, 4), (Best, 3), (Best, 2)]
                };
                members.extend(
                    shorter
                        .iter()
                        .filter(|(_, order)| *order < longest)
                        .map(|&(effort, order)| (effort, language(order, 0.75))),
                );
            }
        }
    }
    members.into_iter().filter(|(least, _)| *least <= effort).map(|(_, member)| member).collect()
}
