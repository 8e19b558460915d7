//! The members of a stack. A learner is one module that implements [`Learner`], and a line in `auto`'s roster.

mod class_counts;
mod kneser_ney;
mod naive_bayes;
mod svm;
mod svm_block;

use featurize::View;
use tables::Row;

pub(crate) use kneser_ney::KneserNey;
pub(crate) use naive_bayes::NaiveBayes;
pub(crate) use svm::Svm;

use super::evidence::Scores;
use super::task::Task;
use super::weights::Column;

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
