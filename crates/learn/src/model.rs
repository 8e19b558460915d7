//! A model: everything between raw text and an answer.

use std::path::Path;

use quire_core::{
    AsDocuments, BATCH_BYTES, Context, Encoded, Error, FileKind, Result, SavedFile, SourceColumns,
    Step, check, cut_by_cost,
};
use quire_features::{Featurizer, ROW_COST, Seen};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::abstention::Abstention;
use crate::answers::Answers;
use crate::batch::Batch;
use crate::decision::DecisionRule;
use crate::head::{Head, Scorer};
use crate::network::{Curves, Network};
use crate::precisions::PrecisionCurve;
use crate::stack::MemberKinds;
use crate::verdicts::{Pair, Verdicts};

/// The settings that a model was fitted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Auto,
    Linear,
    Perceptron,
    Mlp,
    Lstm,
    CnnGru,
    Verifier,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A fitted featurizer, what scores its features, and the rules that turn scores into answers. It
/// never learns again, and any number of threads may use it at once.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub(crate) kind: Kind,
    pub(crate) classes: Vec<String>,
    pub(crate) training_rows: usize,
    pub(crate) training_shares: Vec<f32>,
    /// The user's names for the columns that it was trained on.
    pub source: Option<SourceColumns>,
    /// The steps that made it, oldest first.
    pub history: Vec<Step>,
    pub(crate) seen: Seen,
    pub(crate) featurizer: Featurizer,
    pub(crate) head: Head,
    pub(crate) precisions: PrecisionCurve,
}

impl Model {
    /// Answers every row: plain texts, or [`Documents`](quire_core::Documents) with the columns
    /// that it reads. A row that is blank, or has no word or letter that it knows, gets no label.
    pub fn predict(
        &self,
        rows: &(impl AsDocuments + ?Sized),
        context: &Context,
    ) -> Result<Answers<'_>> {
        let documents = rows.as_documents();
        let answers = self.decide(self.score(&documents, true, context)?)?;
        let is_unknown = |&row: &usize| !self.featurizer.knows(&documents, row);
        Ok(answers.withholding((0..documents.len()).filter(is_unknown)))
    }

    /// Each row's probability of each class, row after row.
    pub fn probabilities(
        &self,
        rows: &(impl AsDocuments + ?Sized),
        context: &Context,
    ) -> Result<Vec<f32>> {
        self.score(&rows.as_documents(), true, context)
    }

    /// With `may_skip`, a stack leaves its encoder out where the other members are sure.
    pub(crate) fn score(
        &self,
        documents: &quire_core::Documents,
        may_skip: bool,
        context: &Context,
    ) -> Result<Vec<f32>> {
        let (scorer, _) = self.classifier()?;
        documents.check()?;
        let score = |rows| {
            context.check_cancelled()?;
            match scorer {
                Scorer::Stack(stack) if may_skip => {
                    stack.quick_probabilities(&self.featurizer, documents, rows)
                }
                _ => Ok(scorer.probabilities(&Batch::new(&self.featurizer, documents, rows)?)),
            }
        };
        let batches = documents.batches(self.row_cost()).into_par_iter();
        Ok(context
            .install(|| batches.map(score).collect::<Result<Vec<_>>>())?
            .concat())
    }

    /// What a row costs in a batch, besides its text.
    pub fn row_cost(&self) -> usize {
        ROW_COST + self.classes.len() / 4
    }

    /// The model's decisions on probabilities that come from elsewhere, such as from its folds.
    pub fn decide(&self, probabilities: Vec<f32>) -> Result<Answers<'_>> {
        if !probabilities.len().is_multiple_of(self.classes.len()) {
            return Err(Error::usage("the probabilities are not whole rows")
                .hint("give one for each class of each row"));
        }
        Ok(Answers::new(
            &self.classes,
            self.classifier()?.1,
            probabilities,
        ))
    }

    fn classifier(&self) -> Result<(&Scorer, &DecisionRule)> {
        match &self.head {
            Head::Classifier { scorer, rule } => Ok((scorer, rule)),
            Head::Verifier(_) => {
                Err(Error::usage("a verifier gives no labels").hint("give it pairs to `compare`"))
            }
        }
    }

    /// A verifier's answer for each pair.
    pub fn compare(&self, pairs: &[Pair], context: &Context) -> Result<Verdicts> {
        let Head::Verifier(verifier) = &self.head else {
            return Err(Error::usage("only a verifier compares pairs")
                .hint("give this model texts to `predict`"));
        };
        let cost = |pair: usize| {
            ROW_COST
                + pairs[pair]
                    .iter()
                    .flatten()
                    .map(|text| text.len())
                    .sum::<usize>()
        };
        let compare = |batch: std::ops::Range<usize>| {
            context.check_cancelled()?;
            verifier.log_odds(&self.featurizer, &pairs[batch])
        };
        let batches = cut_by_cost(pairs.len(), BATCH_BYTES, cost).into_par_iter();
        let log_odds = context
            .install(|| batches.map(compare).collect::<Result<Vec<_>>>())?
            .concat();
        Ok(Verdicts {
            log_odds,
            abstention: verifier.abstention(),
        })
    }

    /// The rule under which held-out training rows were right `min_precision` of the time.
    pub fn abstention(&self, min_precision: f64, context: &Context) -> Result<Abstention> {
        check::share("--min-precision", min_precision)?;
        if min_precision == 0.0 {
            return Ok(Abstention::NEVER);
        }
        let best = self.precisions.best().ok_or_else(|| {
            Error::usage(
                "this model had too few held-out rows to choose a threshold for --min-precision",
            )
            .hint("train it on more rows or, for a network, with a larger --valid")
        })?;
        let threshold = self.precisions.threshold(min_precision);
        match threshold {
            Some(threshold) => {
                context.notice(format!("answering from a certainty of {threshold:.3}"))
            }
            None => context.warn(format!(
                "no row is answered: held-out rows assure a precision of {best:.3} at most, not \
                 {min_precision}"
            )),
        }
        Ok(Abstention::below(threshold))
    }

    /// Some precisions, each with the certainty from which held-out training rows had it.
    pub fn usual_thresholds(&self) -> Vec<(f64, Option<f32>)> {
        self.precisions.usual_thresholds()
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// In byte order, which is the order of the probabilities. A verifier's are the authors that it
    /// learned from.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Whether it gives a row any number of labels.
    pub fn is_multi_label(&self) -> bool {
        matches!(&self.head, Head::Classifier { rule, .. } if rule.is_multi_label())
    }

    /// Whether it compares pairs, and gives no labels.
    pub fn is_verifier(&self) -> bool {
        matches!(self.head, Head::Verifier(_))
    }

    pub fn featurizer(&self) -> &Featurizer {
        &self.featurizer
    }

    pub fn training_rows(&self) -> usize {
        self.training_rows
    }

    /// The share of the training rows that have each class.
    pub fn training_shares(&self) -> &[f32] {
        &self.training_shares
    }

    /// Whether the model or its featurizer was fitted on this text, or on a copy of it.
    pub fn has_seen(&self, text: &str) -> bool {
        self.seen.contains(text)
    }

    /// Its make-up, as plain text.
    pub fn describe(&self) -> String {
        self.head.describe()
    }

    /// How its training went, where it is a network.
    pub fn curves(&self) -> Option<Curves<'_>> {
        self.head.network().map(Network::curves)
    }

    /// The file appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.encode()?.save(path.as_ref())
    }

    /// Opens a file that this or an earlier release saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &MemberKinds::default())
    }

    /// As [`Model::load`], for a stack with members of your own.
    pub fn load_with(path: impl AsRef<Path>, kinds: &MemberKinds) -> Result<Self> {
        Self::decode(&SavedFile::load(path.as_ref(), FileKind::Model)?, kinds)
    }

    /// The bytes that [`Model::save`] writes.
    pub fn encode(&self) -> Result<Encoded> {
        Encoded::new(FileKind::Model, self)
    }

    /// From a file that was read, mapped or held in memory.
    pub fn decode(file: &SavedFile, kinds: &MemberKinds) -> Result<Self> {
        let mut model: Self = file.content(FileKind::Model)?;
        model
            .head
            .stack_mut()
            .map(|stack| stack.restore_members(file, kinds))
            .transpose()?;
        Ok(model)
    }
}
