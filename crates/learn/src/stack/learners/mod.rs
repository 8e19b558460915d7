//! Quire's own learners. Each module has a `Learner`, and `offers`, which says what to try on a
//! view.

mod class_counts;
mod kernel_ridge;
mod kneser_ney;
mod logistic;
mod naive_bayes;
mod neighbours;
mod reference;
mod situation;
mod svm;
mod svm_block;

pub(crate) use kernel_ridge::FittedKernelRidge;
pub(crate) use neighbours::FittedNeighbours;
pub use situation::Effort;
pub(crate) use situation::Situation;
pub(crate) use svm::Svm;

/// Every member that some learner would try on a view.
pub(crate) fn offers(situation: &Situation) -> Vec<situation::Offer> {
    [
        svm::offers,
        naive_bayes::offers,
        kneser_ney::offers,
        logistic::offers,
        neighbours::offers,
        kernel_ridge::offers,
    ]
    .iter()
    .flat_map(|offers| offers(situation))
    .collect()
}
