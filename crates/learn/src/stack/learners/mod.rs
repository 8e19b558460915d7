//! Quire's own learners. Each module has a `Learner`, and `offers`, which says what to try on a
//! view.

mod class_counts;
mod kneser_ney;
mod naive_bayes;
mod situation;
mod svm;
mod svm_block;

pub use situation::Effort;
pub(crate) use situation::Situation;
pub(crate) use svm::Svm;

/// Every member that some learner would try on a view.
pub(crate) fn offers(situation: &Situation) -> Vec<situation::Offer> {
    [svm::offers, naive_bayes::offers, kneser_ney::offers]
        .iter()
        .flat_map(|offers| offers(situation))
        .collect()
}
