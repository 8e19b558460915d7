//! `quire-train auto`: a stack of all that the learners offer for each view.

use featurize::View;
use serde::Serialize;
use tables::{Result, Shape};

use crate::Common;
use crate::dataset::Dataset;
use crate::stack::learners::{self, Effort, Occasion};
use crate::stack::{self, Candidate, ENOUGH_ROWS, MANY_CLASSES, Plan};
use crate::train::Trained;

/// With more classes than this, they are hardly writers, and style is not tried beside content.
const STYLED_CLASSES: usize = 60;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// How many members and folds to try; the result never depends on the clock
    #[arg(long, value_enum, default_value = "normal")]
    effort: Effort,
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained> {
        stack::train(data, common, &self.plan(data, common.out_of_fold.is_some())?)
    }

    pub(crate) fn plan(&self, data: &Dataset, out_of_fold: bool) -> Result<Plan> {
        let views = data.require("auto", &[Shape::Sparse, Shape::Dense], "auto")?;
        let (is_style, several) = (
            |view: &View| view.counts_of.is_some_and(|terms| terms.vocabulary.analyzer.mask.is_some()),
            data.labels.several,
        );
        let mut candidates = Vec::new();
        for (index, view) in views.iter().enumerate() {
            let is_side_view = is_style(view) && !views.iter().all(is_style);
            if !is_side_view || !several && data.labels.classes.len() <= STYLED_CLASSES {
                let offers = learners::offers(&Occasion {
                    view,
                    rows: data.training.len(),
                    several,
                    effort: self.effort,
                    is_side_view,
                });
                let afforded = offers.into_iter().filter(|(least, _)| *least <= self.effort);
                candidates.extend(afforded.map(|(_, learner)| Candidate { view: index, learner }));
            }
        }
        let folds = match self.effort {
            Effort::Fast => 3,
            Effort::Normal => 5,
            Effort::Best => 7,
        };
        let enough_rows = if data.labels.classes.len() > MANY_CLASSES && self.effort < Effort::Best {
            ENOUGH_ROWS
        } else {
            usize::MAX
        };
        Ok(Plan { candidates, folds, enough_rows, class_weights: None, out_of_fold })
    }
}
