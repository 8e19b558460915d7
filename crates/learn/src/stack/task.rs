//! The labels and folds that every learner of a stack shares.

use quire_core::Context;

/// The most folds that are held out at once.
pub(super) const MAX_FOLDS: usize = 7;
/// The fold of a row that is never held out.
pub(super) const NO_FOLD: u8 = u8::MAX;

/// A learner fits one model without each fold, and one on all rows. Each of these is a *fit*, and
/// the last, numbered `folds`, is the final one.
pub struct Task<'a> {
    /// Each row's classes, rising.
    pub labels: &'a [&'a [u32]],
    pub multi_label: bool,
    /// The rows of each class, rising.
    pub(crate) rows_of: Vec<Vec<u32>>,
    pub(crate) fold_of: Vec<u8>,
    pub folds: usize,
    /// The rows that are in some fold, rising. Out-of-fold scores come in this order.
    pub held_out: Vec<u32>,
    /// What a mistake on a row of each class costs.
    pub(crate) class_weights: Vec<f32>,
    pub seed: u64,
    pub context: &'a Context,
}

impl<'a> Task<'a> {
    pub(crate) fn new(
        labels: &'a [&'a [u32]],
        classes: usize,
        multi_label: bool,
        seed: u64,
        context: &'a Context,
    ) -> Self {
        let mut rows_of = vec![Vec::new(); classes];
        for (row, classes) in (0..).zip(labels) {
            classes
                .iter()
                .for_each(|&class| rows_of[class as usize].push(row));
        }
        let fold_of = vec![NO_FOLD; labels.len()];
        Self {
            labels,
            multi_label,
            rows_of,
            fold_of,
            folds: 0,
            held_out: Vec::new(),
            class_weights: vec![1.0; classes],
            seed,
            context,
        }
    }

    /// Holds out the folds in `folds`, of those that `dealt` gives each row.
    pub(crate) fn hold_out(&mut self, dealt: &[u8], folds: std::ops::Range<u8>) {
        assert!(folds.len() <= MAX_FOLDS);
        self.fold_of = dealt
            .iter()
            .map(|fold| {
                if folds.contains(fold) {
                    fold - folds.start
                } else {
                    NO_FOLD
                }
            })
            .collect();
        self.held_out = (0..)
            .zip(&self.fold_of)
            .filter(|(_, fold)| **fold != NO_FOLD)
            .map(|(row, _)| row)
            .collect();
        self.folds = folds.len();
    }

    /// The fold in which a row is held out, if it is in one.
    pub fn fold(&self, row: usize) -> Option<usize> {
        (self.fold_of[row] != NO_FOLD).then(|| self.fold_of[row].into())
    }

    pub fn classes(&self) -> usize {
        self.rows_of.len()
    }

    pub(crate) fn fits(&self) -> usize {
        self.folds + 1
    }

    /// How many rows of each class a fit trains on.
    pub(crate) fn class_sizes(&self, fit: usize) -> Vec<usize> {
        self.rows_of
            .iter()
            .map(|rows| {
                rows.iter()
                    .filter(|&&row| usize::from(self.fold_of[row as usize]) != fit)
                    .count()
            })
            .collect()
    }
}
