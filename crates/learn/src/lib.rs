//! Learners, the stack, verifiers, and the model with its decisions.
//!
//! Each kind of model is a struct of settings, such as [`Auto`] or [`Lstm`], and an [`Estimator`].
//! Fitting one gives a [`Model`], which holds its featurizer and so answers raw text. The model
//! makes every decision: [`Answers`] has the labels and the top classes, [`Abstention`] leaves
//! unsure rows to a person, and an [`Explanation`] says which words counted. A [`Verifier`]'s model
//! compares [`Pair`]s instead, and gives [`Verdicts`].
//!
//! `Auto` is a stack. A [`Learner`] fits a [`Member`] on one view, and a combiner weighs the
//! members by their out-of-fold scores. Both traits are open to your own types.
//!
//! ```
//! use quire_core::{Context, Documents, Labels};
//! use quire_learn::{Auto, Estimator};
//!
//! let texts = [
//!     "Refund my card",
//!     "I was charged twice",
//!     "The app crashes",
//!     "It crashes at login",
//! ];
//! let documents =
//!     Documents::new(&texts).with_labels(Labels::single(["billing", "billing", "bug", "bug"]));
//! let context = Context::new();
//! let model = Auto::default().fit(&documents, &context)?;
//! assert_eq!(
//!     model
//!         .predict(&["My card was charged twice"], &context)?
//!         .label(0),
//!     Some("billing")
//! );
//! # Ok::<(), quire_core::Error>(())
//! ```

mod abstention;
mod answers;
mod batch;
mod checkpoint;
mod dataset;
mod decision;
mod estimator;
mod explanation;
mod head;
mod kinds;
mod lbfgs;
mod logit;
mod model;
mod network;
mod precisions;
mod probabilities;
mod spans;
mod stack;
mod training;
mod training_rows;
mod verdicts;
mod verifier;

pub use abstention::Abstention;
pub use answers::Answers;
pub use checkpoint::{Checkpoint, Checkpoints};
pub use dataset::{Dataset, TextKey};
pub use estimator::{Estimator, Trained};
pub use explanation::Explanation;
pub use kinds::{
    Auto, ClassWeight, CnnGru, Linear, Lstm, Mlp, Perceptron, StepPooling, Verifier, VerifierMethod,
};
pub use model::{Kind, Model};
pub use network::{
    Activation, Curves, EmbeddingSettings, Optimizer, Schedule, TrainingSettings, Widths,
};
pub use spans::{Span, check_explainable};
pub use stack::{Effort, Learned, Learner, Member, MemberKinds, Reads, Rows, Scores, Task};
pub use training::TrainOptions;
pub use training_rows::TrainingRows;
pub use verdicts::{Pair, Verdicts};
pub use verifier::{Combine, PairNetwork};
