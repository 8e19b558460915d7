//! The members of a stack.

mod class_counts;
mod svm_block;

use featurize::View;
use serde::Serialize;
use tables::Row;

pub(crate) use svm::Svm;

use super::evidence::Scores;
use super::task::Task;
use super::weights::Column;

/// A learner is one module, with a [`Learner`] and a function `offers`, and one line here.
macro_rules! learners {
    ($($module:ident,)*) => {
        $(mod $module;)*

        /// Every member that some learner would try on a view.
        pub(crate) fn offers(occasion: &Occasion) -> Vec<Offer> {
            [$($module::offers(occasion),)*].into_iter().flatten().collect()
        }
    };
}

learners! {
    svm,
    naive_bayes,
    kneser_ney,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effort {
    Fast,
    Normal,
    Best,
}

/// What a learner goes by in choosing its members for one view.
pub(crate) struct Occasion<'a> {
    pub view: &'a View<'a>,
    pub rows: usize,
    pub several: bool,
    pub effort: Effort,
    /// Whether the view is of style and stands beside the text itself, so that it can add only a little.
    pub is_side_view: bool,
}

impl Occasion<'_> {
    /// The vocabulary, where each class's texts can be modelled by counting: they are whole, and of one class each.
    fn countable(&self) -> Option<&text::Vocabulary> {
        let vocabulary = &*self.view.counts_of?.vocabulary;
        (!self.several && vocabulary.analyzer.head.is_none()).then_some(vocabulary)
    }
}

/// A member, and the least effort at which it is tried.
pub(crate) type Offer = (Effort, Box<dyn Learner>);

pub(crate) struct Learned {
    /// The final fit: one column for each class.
    pub columns: Vec<Column>,
    /// For each held-out row, each class's score from the fit that did not see the row.
    pub out_of_fold: Vec<f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reads {
    /// Rows of about unit length: TF-IDF, where the view has counts.
    Weighed,
    Counts,
}

pub(crate) trait Learner: Sync {
    fn name(&self) -> String;

    fn reads(&self) -> Reads {
        Reads::Weighed
    }

    fn scores(&self) -> Scores;

    /// Fits on `rows`, one for each row of the task.
    fn learn(&self, rows: &[Row], view: &View, task: &Task) -> Learned;
}
