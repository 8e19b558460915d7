//! One linear support vector machine for each class, with the squared hinge loss.
//!
//! Reading a row costs far more than the arithmetic on it. So sixteen problems, each a class in one
//! fit, are solved side by side, and share every read.

use std::sync::Arc;

use quire_core::{Result, Shape};
use quire_features::View;
use quire_numerics::LANES;
use rayon::prelude::*;

use super::class_counts::{PerFit, per_fit};
use super::logistic::MOST_CLASSES;
use super::situation::{Effort, Offer, Situation};
use super::svm_block::{Block, Problem, Workspace};
use crate::stack::evidence::Scores;
use crate::stack::learner::{Learned, Learner};
use crate::stack::rows::{Rows, Vector};
use crate::stack::task::Task;
use crate::stack::weights::{ClassWeights, Weights};

#[derive(Clone)]
pub(crate) struct Svm {
    /// The cost of a mistake against the size of the weights, for rows of unit length.
    pub cost: f32,
    /// How far each feature is scaled by its naive Bayes log-count ratio (Wang and Manning 2012),
    /// from 0 to 1.
    pub ratio_share: f32,
    /// Stops when a pass over all rows gains less than this share of the objective.
    pub tolerance: f32,
    /// Only this many features are used, of a view whose commonest come first.
    pub max_features: usize,
}

impl Default for Svm {
    fn default() -> Self {
        Self {
            cost: 1.0,
            ratio_share: 0.0,
            tolerance: 0.02,
            max_features: 400_000,
        }
    }
}

impl Svm {
    /// Large tables tend to be noisy ones, and a lower cost also converges in fewer passes.
    pub fn usual_cost(rows: usize) -> f32 {
        (15_000.0 / rows as f32).sqrt().clamp(0.25, 1.0)
    }
}

pub(super) fn offers(situation: &Situation) -> Vec<Offer> {
    use Effort::*;
    // The least effort, the cost and the share of naive Bayes ratios.
    let members: &[_] = match (situation.view.terms(), situation.view.shape()) {
        (_, Shape::Sequence) => &[],
        _ if situation.is_side_view => &[(Best, 1.5, 0.0)],
        _ if situation.view.encoder().is_some() => match situation.classes > MOST_CLASSES {
            true => &[(Normal, 1.0, 0.0)],
            false => &[(Best, 1.0, 0.0)],
        },
        (Some(_), _) => &[
            (Normal, 1.5, 0.0),
            (Fast, 0.7, 1.0),
            (Best, 0.15, 1.0),
            (Best, 6.0, 0.5),
        ],
        (None, Shape::Dense) => &[(Fast, 1.0, 0.0), (Normal, 0.1, 0.0), (Normal, 8.0, 0.0)],
        (None, _) => &[(Fast, 1.5, 0.0), (Fast, 0.7, 1.0)],
    };
    let tolerance = [0.1, 0.02, 0.005][situation.effort as usize];
    let damping = Svm::usual_cost(situation.rows);
    let offer = |&(effort, cost, ratio_share): &(Effort, f32, f32)| -> Offer {
        (
            effort,
            Arc::new(Svm {
                cost: cost * damping,
                ratio_share,
                tolerance,
                ..Svm::default()
            }),
        )
    };
    members.iter().map(offer).collect()
}

impl Learner for Svm {
    fn name(&self) -> String {
        format!(
            "{}, cost {:.2}",
            if self.ratio_share > 0.0 {
                "NB-SVM"
            } else {
                "SVM"
            },
            self.cost
        )
    }

    fn scores(&self) -> Scores {
        Scores::Margins
    }

    fn learn(&self, rows: &Rows, view: &View, task: &Task) -> Result<Learned> {
        match rows {
            Rows::Sparse(rows) => self.solve(rows, view, task),
            Rows::Dense(rows) => self.solve(rows, view, task),
            Rows::Sequence(_) => unreachable!("an SVM accepts no sequence"),
        }
    }
}

impl Svm {
    fn solve<V: Vector>(&self, rows: &[V], view: &View, task: &Task) -> Result<Learned> {
        // An n-gram of one row moves only that row's margin, and most n-grams are such.
        let common = |terms: &quire_features::Terms| {
            let fitting = (2..)
                .map(|documents| terms.nodes_in_at_least(documents))
                .find(|&nodes| nodes <= self.max_features);
            if terms.nodes() <= self.max_features / 4 {
                terms.nodes()
            } else {
                fitting.unwrap_or_default()
            }
        };
        let width = view.terms().map_or(view.width(), common);
        let rows: Vec<V> = rows.par_iter().map(|row| row.within(width)).collect();

        // With two classes and one label, the second machine would be the first with its signs
        // changed.
        let mirrored = task.classes() == 2 && !task.multi_label;
        // Classes of a size have a like number of rows near their margins, and finish together.
        let mut classes: Vec<usize> = (usize::from(mirrored)..task.classes()).collect();
        classes.sort_by_key(|&class| std::cmp::Reverse(task.rows_of[class].len()));
        let problems: Vec<Problem> = classes
            .iter()
            .flat_map(|&class| (0..task.fits()).map(move |fit| Problem { class, fit }))
            .collect();
        let lanes_used = problems.len().div_ceil(problems.len().div_ceil(LANES));
        let frequencies =
            (self.ratio_share > 0.0).then(|| document_frequencies(&rows, width, task));

        let blocks: Vec<_> = problems.chunks(lanes_used).collect();
        let Self {
            cost,
            ratio_share,
            tolerance,
            ..
        } = *self;
        let workspaces = std::sync::Mutex::new(Vec::<Workspace>::new());
        let solve = |problems: &&[Problem]| {
            let mut workspace = workspaces
                .lock()
                .expect("no thread panicked")
                .pop()
                .unwrap_or_default();
            let solved = Block {
                cost,
                ratio_share,
                tolerance,
                rows: &rows,
                width,
                task,
                problems,
                frequencies: frequencies.as_deref(),
            }
            .solve(&mut workspace);
            workspaces
                .lock()
                .expect("no thread panicked")
                .push(workspace);
            solved
        };
        let solved: Vec<_> = blocks
            .par_iter()
            .with_max_len(1)
            .map(solve)
            .collect::<Result<_>>()?;

        let mut columns = vec![ClassWeights::default(); task.classes()];
        let mut out_of_fold = vec![0.0; task.held_out.len() * task.classes()];
        for (class, column) in solved.iter().flat_map(|solved| &solved.columns) {
            columns[*class] = column.clone();
        }
        out_of_fold
            .par_chunks_mut(task.classes())
            .zip(&task.held_out)
            .enumerate()
            .for_each(|(place, (scores, &row))| {
                let fit = usize::from(task.fold_of[row as usize]);
                for (rank, &class) in classes.iter().enumerate() {
                    let problem = rank * task.fits() + fit;
                    scores[class] =
                        solved[problem / lanes_used].margins[place].0[problem % lanes_used];
                }
                if mirrored {
                    scores[0] = -scores[1];
                }
            });
        if let [first, second] = &mut columns[..]
            && mirrored
        {
            *first = ClassWeights {
                weights: second.weights.iter().map(|weight| -weight).collect(),
                intercept: -second.intercept,
                ..second.clone()
            };
        }
        Ok(Learned::new(Weights::new(&columns), out_of_fold))
    }
}

/// For each feature, how many rows of each fit have it.
fn document_frequencies<V: Vector>(rows: &[V], width: usize, task: &Task) -> Vec<PerFit> {
    let count = |(rows, folds): (&[V], &[u8])| {
        let mut frequencies = vec![PerFit::default(); width];
        for (row, &fold) in rows.iter().zip(folds) {
            let trains = per_fit(|fit| f32::from(usize::from(fold) != fit));
            for (feature, _) in row.entries() {
                let frequency = &mut frequencies[feature];
                *frequency = per_fit(|fit| frequency[fit] + trains[fit]);
            }
        }
        frequencies
    };
    let add = |mut a: Vec<PerFit>, b: Vec<PerFit>| {
        a.iter_mut()
            .zip(b)
            .for_each(|(a, b)| *a = per_fit(|fit| a[fit] + b[fit]));
        a
    };
    let piece = rows.len().div_ceil(4).max(50_000);
    let pieces: Vec<_> = rows
        .par_chunks(piece)
        .zip(task.fold_of.par_chunks(piece))
        .map(count)
        .collect();
    pieces.into_iter().reduce(add).unwrap_or_default()
}
