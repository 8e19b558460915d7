//! What fits a member of a stack.

use std::fmt;

use quire_core::{Result, Shape};
use quire_features::View;
use rayon::prelude::*;

use super::evidence::Scores;
use super::member::{AnyMember, Member};
use super::rows::Rows;
use super::task::Task;

/// The values that a learner is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reads {
    /// Rows of about unit length: TF-IDF where the view has counts, and centred where it is dense.
    Weighed,
    /// The view's own values, such as raw counts.
    Raw,
}

/// Fits one [`Member`] on one view. Folds, calibration and the choice among members are the stack's
/// work.
pub trait Learner: Send + Sync {
    /// For the table of members.
    fn name(&self) -> String;

    /// Whether to try it on this view.
    fn accepts(&self, view: &View) -> bool {
        view.shape() != Shape::Sequence
    }

    fn reads(&self) -> Reads {
        Reads::Weighed
    }

    fn scores(&self) -> Scores;

    /// On an encoder's view, what its scores add to the log odds until held-out rows say otherwise.
    fn usual_slope(&self) -> f32 {
        0.0
    }

    /// Fits on `rows`, one for each of the task's labels. [`Learned::cross_fit`] is the plain way
    /// to.
    fn learn(&self, rows: &Rows, view: &View, task: &Task) -> Result<Learned>;
}

impl fmt::Debug for dyn Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

/// A member, and how it scores rows that it has not seen.
pub struct Learned {
    pub(super) member: Box<dyn AnyMember>,
    pub(super) out_of_fold: Vec<f32>,
}

impl Learned {
    /// `member` was fitted on all rows. `out_of_fold` has, for each of [`Task::held_out`], each
    /// class's score from a fit without that row's fold.
    pub fn new(member: impl Member, out_of_fold: Vec<f32>) -> Self {
        Self {
            member: Box::new(member),
            out_of_fold,
        }
    }

    /// Calls `fit`, with rows and their classes, once without each fold and once with all rows. A
    /// class may have no row in a fit.
    pub fn cross_fit<M: Member>(
        rows: &Rows,
        task: &Task,
        fit: impl Fn(&Rows, &[&[u32]]) -> Result<M> + Sync,
    ) -> Result<Self> {
        let fit_without = |fold: usize| {
            task.context.check_cancelled()?;
            let kept = || (0..rows.len()).filter(|&row| task.fold(row) != Some(fold));
            fit(
                &rows.select(kept()),
                &Vec::from_iter(kept().map(|row| task.labels[row])),
            )
        };
        let classes = task.classes();
        let score_fold = |fold: usize| {
            let held = rows.select((0..rows.len()).filter(|&row| task.fold(row) == Some(fold)));
            let mut scores = vec![0.0; held.len() * classes];
            // With very few distinct texts, a fold may hold none or all of the rows.
            if !held.is_empty() && held.len() < rows.len() {
                Member::score(&fit_without(fold)?, &held, &mut scores);
            }
            Ok(scores)
        };
        let by_fold: Vec<Vec<f32>> = (0..task.folds)
            .into_par_iter()
            .map(score_fold)
            .collect::<Result<_>>()?;
        let mut by_fold: Vec<_> = by_fold
            .iter()
            .map(|scores| scores.chunks(classes))
            .collect();
        let next = |&row: &u32| by_fold[task.fold(row as usize)?].next();
        let out_of_fold = task
            .held_out
            .iter()
            .filter_map(next)
            .flatten()
            .copied()
            .collect();
        Ok(Self::new(fit_without(task.folds)?, out_of_fold))
    }
}
