//! Which members a stack tries, and on how many folds.

use std::sync::Arc;

use quire_core::{Result, Shape};
use quire_features::{Counted, View};

use super::learner::Learner;
use super::learners::{self, Effort, Situation, Svm};
use crate::dataset::Dataset;

/// Held-out rows that calibrate one member, or any number where each row has very many classes to
/// teach with.
const ENOUGH_ROWS: usize = 1500;

const MANY_CLASSES: usize = 200;

/// With more classes than this, they are hardly writers, and style is not tried beside content.
const STYLED_CLASSES: usize = 60;

pub(super) struct Candidate {
    /// A place among the dataset's views.
    pub view: usize,
    pub learner: Arc<dyn Learner>,
}

pub(crate) struct Plan {
    pub(super) candidates: Vec<Candidate>,
    pub(super) folds: usize,
    /// Every fold costs a fit, so only as many are held out as give the combiner this many rows.
    pub(super) enough_rows: usize,
    pub class_weights: Option<Vec<f32>>,
    /// Whether to look for rows that need no encoder.
    pub takes_shortcut: bool,
    pub(super) seed: u64,
}

impl Plan {
    /// All that our learners offer for each view at this effort, and those of `others` that accept
    /// it.
    pub fn auto(
        data: &Dataset,
        effort: Effort,
        others: &[Arc<dyn Learner>],
        seed: u64,
    ) -> Result<Self> {
        let is_usable = |view: &View| {
            view.shape() != Shape::Sequence || others.iter().any(|other| other.accepts(view))
        };
        let (views, labels) = (data.require("auto", is_usable, "auto")?, &data.rows.labels);
        let is_style = |view: &View| view.counted().is_some_and(Counted::is_style);
        let mut candidates = Vec::new();
        for (index, view) in views.iter().enumerate() {
            let is_side_view = is_style(view) && !views.iter().all(is_style);
            let mut learners = Vec::new();
            if !is_side_view || !labels.multi_label && labels.classes.len() <= STYLED_CLASSES {
                let (rows, multi_label) = (data.rows.training.len(), labels.multi_label);
                let offers = learners::offers(&Situation {
                    view,
                    rows,
                    classes: labels.classes.len(),
                    multi_label,
                    effort,
                    is_side_view,
                });
                learners.extend(
                    offers
                        .into_iter()
                        .filter(|(least, _)| *least <= effort)
                        .map(|(_, learner)| learner),
                );
            }
            learners.extend(others.iter().filter(|other| other.accepts(view)).cloned());
            candidates.extend(learners.into_iter().map(|learner| Candidate {
                view: index,
                learner,
            }));
        }
        let folds = match effort {
            Effort::Fast => 3,
            Effort::Normal => 5,
            Effort::Best => 7,
        };
        let enough_rows = if labels.classes.len() > MANY_CLASSES && effort < Effort::Best {
            ENOUGH_ROWS
        } else {
            usize::MAX
        };
        Ok(Self {
            candidates,
            folds,
            enough_rows,
            class_weights: None,
            takes_shortcut: false,
            seed,
        })
    }

    /// For authors, whom the meaning of a text would tell by their topics.
    pub fn without_encoders(mut self, views: &[View]) -> Self {
        self.candidates
            .retain(|candidate| views[candidate.view].encoder().is_none());
        self
    }

    /// One SVM for each view.
    pub fn linear(data: &Dataset, cost: Option<f32>, ratio_share: f32, seed: u64) -> Result<Self> {
        let views = data.require(
            "a linear model",
            |view| view.shape() != Shape::Sequence,
            "tfidf",
        )?;
        let (cost, labels) = (
            cost.unwrap_or(Svm::usual_cost(data.rows.training.len())),
            &data.rows.labels,
        );
        let candidate = |(index, view): (usize, &View)| {
            let ratio_share = if view.shape() == Shape::Sparse {
                ratio_share
            } else {
                0.0
            };
            Candidate {
                view: index,
                learner: Arc::new(Svm {
                    cost,
                    ratio_share,
                    ..Svm::default()
                }),
            }
        };
        // With several labels those rows also set the thresholds, which gain from all that can be
        // afforded.
        let enough_rows = if labels.multi_label && labels.classes.len() <= MANY_CLASSES {
            usize::MAX
        } else {
            ENOUGH_ROWS
        };
        let candidates = views.iter().enumerate().map(candidate).collect();
        Ok(Self {
            candidates,
            folds: 5,
            enough_rows,
            class_weights: None,
            takes_shortcut: false,
            seed,
        })
    }
}
