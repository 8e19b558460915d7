//! One run of training: what every kind is given, and what it gives back.

use quire_core::Context;

use crate::checkpoint::Checkpoints;
use crate::dataset::Dataset;
use crate::precisions::PrecisionCurve;

/// What is asked of a run, whatever its kind.
#[derive(Clone, Copy, Default)]
pub struct TrainOptions<'a> {
    /// Also answer each training row by a fit that did not see it.
    pub out_of_fold: bool,
    /// Once validation has stopped a network, train it again for as long on all the training rows.
    pub refit: bool,
    /// Where a network's state goes after each epoch.
    pub checkpoints: Option<&'a dyn Checkpoints>,
}

#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub data: &'a Dataset,
    pub options: TrainOptions<'a>,
    pub context: &'a Context,
}

pub struct Fit<T> {
    pub fitted: T,
    pub precisions: PrecisionCurve,
    /// Each training row's probabilities from a fit that did not see it, where they were asked
    /// for.
    pub out_of_fold: Vec<f32>,
}

impl<T> Fit<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Fit<U> {
        Fit {
            fitted: change(self.fitted),
            precisions: self.precisions,
            out_of_fold: self.out_of_fold,
        }
    }
}
