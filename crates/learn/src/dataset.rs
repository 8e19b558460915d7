//! Rows in every view, ready to be learned from.

use quire_core::{Context, DenseRows, Documents, Error, Features, Labels, Result, Shape};
use quire_features::{Featurizer, Seen, View};
use quire_split::{RowKeys, rows_in};
use rayon::prelude::*;

use crate::training_rows::TrainingRows;

/// Four bytes, and the room that decoding leaves spare.
const HELD_PER_VALUE: usize = 5;

/// Its labels, keys and side.
const HELD_PER_ROW: usize = 80;

/// A feature's place in the featurizer.
const HELD_PER_COLUMN: usize = 64;

/// Stopping on fewer rows than this is stopping at random.
const LEAST_VALIDATION_ROWS: usize = 10;

/// What training needs to know of a text, in place of the text.
#[derive(Clone, Copy, Debug)]
pub struct TextKey {
    copy: u64,
    length: usize,
}

impl TextKey {
    pub fn of(text: &str) -> Self {
        Self {
            copy: quire_text::normalize::copy_key(text),
            length: length(text),
        }
    }
}

/// In characters, however the file that held it ended its lines.
pub(crate) fn length(text: &str) -> usize {
    let text = text.trim();
    text.chars().count() - text.bytes().filter(|&byte| byte == b'\r').count()
}

/// Features with their labels, and with what folds must keep together.
pub struct Dataset {
    pub(crate) rows: TrainingRows,
    pub(crate) featurizer: Featurizer,
    /// For each view, all rows, batch by batch.
    pub(crate) features: Vec<Vec<Features>>,
    /// Nothing where the rows have no text.
    pub(crate) lengths: Option<Vec<usize>>,
    copies: Vec<u64>,
    groups: Option<Vec<Option<u64>>>,
    /// Tells these rows from others, in a checkpoint.
    pub(crate) fingerprint: String,
}

const SAMPLE_ROWS: usize = 500;

/// The indices and values in a view's batches.
fn numbers(view: &View, batches: &[Features]) -> usize {
    let entries: usize = batches.iter().map(Features::entries).sum();
    if view.shape() == Shape::Sparse {
        2 * entries
    } else {
        entries
    }
}

impl Dataset {
    /// `features` holds, for each of the featurizer's views, all rows, batch by batch. Rows with
    /// equal `texts` or `groups` stay in one fold.
    pub fn new(
        rows: TrainingRows,
        featurizer: Featurizer,
        features: Vec<Vec<Features>>,
        texts: Option<Vec<TextKey>>,
        groups: Option<Vec<Option<u64>>>,
    ) -> Result<Self> {
        let count = rows.labels.len();
        let mut counts = (features
            .iter()
            .map(|batches| batches.iter().map(Features::rows).sum()))
        .chain(texts.as_ref().map(Vec::len))
        .chain(groups.as_ref().map(Vec::len));
        if features.is_empty()
            || features.len() != featurizer.views().len()
            || counts.any(|found| found != count)
        {
            return Err(Error::usage(format!(
                "{} lacks a view, or has one with another number of rows",
                rows.name
            ))
            .hint("give every row in every view of a featurizer that has some"));
        }
        for (view, batches) in featurizer.views().iter().zip(&features) {
            batches
                .par_iter()
                .try_for_each(|batch| batch.check().and_then(|()| view.check(batch)))
                .map_err(|error| error.within(&rows.name))?;
        }
        let (copies, lengths) = match texts {
            Some(texts) => (
                texts.iter().map(|text| text.copy).collect(),
                Some(texts.iter().map(|text| text.length).collect()),
            ),
            None => ((0..count as u64).collect(), None),
        };
        Ok(Self {
            rows,
            featurizer,
            features,
            lengths,
            copies,
            groups,
            fingerprint: String::new(),
        })
    }

    /// Transforms `documents`, all of whose labelled rows train.
    pub fn from_documents(
        featurizer: Featurizer,
        documents: &Documents,
        context: &Context,
    ) -> Result<Self> {
        let rows = TrainingRows::new("the data", documents.labels()?, None)?;
        // Refuse on a sample's sizes, before the memory is taken.
        let (count, step) = (
            documents.len(),
            documents.len().div_ceil(SAMPLE_ROWS).max(1),
        );
        if step > 1 {
            let sample = featurizer.transform(
                &documents.select(&Vec::from_iter((0..count).step_by(step))),
                context,
            )?;
            let estimate = |view: &View| {
                featurizer
                    .position(view.name())
                    .map_or(0, |place| step * numbers(view, &sample[place]))
            };
            Self::reserve_for(count, featurizer.views(), estimate, context)?;
        }
        let features = featurizer.transform(documents, context)?;
        let keys = |texts: &[&str]| texts.par_iter().map(|text| TextKey::of(text)).collect();
        let texts = context.install(|| Ok(documents.main_text().map(keys)))?;
        Self::new(
            rows,
            featurizer,
            features,
            texts,
            documents.groups().map(<[_]>::to_vec),
        )
    }

    /// A checkpoint is resumed only on rows with the same `fingerprint`.
    pub fn with_fingerprint(self, fingerprint: String) -> Self {
        Self {
            fingerprint,
            ..self
        }
    }

    pub fn rows(&self) -> &TrainingRows {
        &self.rows
    }

    /// `context` once `rows` rows of `views` are held. `numbers` counts the indices and values of a
    /// view.
    pub fn reserve_for(
        rows: usize,
        views: &[View],
        numbers: impl Fn(&View) -> usize,
        context: &Context,
    ) -> Result<Context> {
        let of_view = |view: &View| {
            numbers(view)
                .saturating_mul(HELD_PER_VALUE)
                .saturating_add(view.width().min(1 << 24) * HELD_PER_COLUMN)
        };
        let held = views
            .iter()
            .map(of_view)
            .fold(rows * HELD_PER_ROW, usize::saturating_add);
        context.reserve(
            held,
            "holding the features",
            "use fewer rows or shorter n-grams",
        )
    }

    pub(crate) fn reserve(&self, context: &Context) -> Result<Context> {
        let numbers = |view: &View| numbers(view, self.batches(view));
        Self::reserve_for(self.rows.labels.len(), self.views(), numbers, context)
    }

    pub(crate) fn views(&self) -> &[View] {
        self.featurizer.views()
    }

    /// All rows of one of its views.
    pub(crate) fn batches(&self, view: &View) -> &[Features] {
        &self.features[self
            .featurizer
            .position(view.name())
            .expect("the view is one of its own")]
    }

    /// New rows, such as pairs of these, of which the first `training` are fitted on and the rest
    /// validate. `made` says how, for a checkpoint to tell them from others.
    pub(crate) fn derived(
        &self,
        rows: DenseRows,
        labels: Labels,
        training: usize,
        made: &str,
    ) -> Self {
        Self {
            featurizer: Featurizer::of_vectors("features", Shape::Dense, rows.width),
            features: vec![vec![Features::Dense(rows)]],
            lengths: None,
            copies: (0..labels.len() as u64).collect(),
            groups: None,
            fingerprint: self.fingerprint.clone() + made,
            rows: TrainingRows {
                name: self.rows.name.clone(),
                training: (0..training).collect(),
                validation: (training..labels.len()).collect(),
                labels,
            },
        }
    }

    pub(crate) fn keys(&self) -> RowKeys<'_> {
        RowKeys {
            labels: &self.rows.labels,
            copies: &self.copies,
            groups: self.groups.as_deref(),
        }
    }

    /// Rows to train on and rows to validate on: the `valid` rows, or else `share` of the training
    /// rows.
    pub(crate) fn with_validation(
        &self,
        share: f64,
        seed: u64,
        context: &Context,
    ) -> (Vec<usize>, Vec<usize>) {
        let TrainingRows {
            training,
            validation,
            ..
        } = &self.rows;
        if !validation.is_empty() || share == 0.0 {
            return (training.clone(), validation.clone());
        }
        let parts = self.keys().at_random(training, &[1.0 - share, share], seed);
        let validation = rows_in(1, training, &parts);
        if validation.len() < LEAST_VALIDATION_ROWS {
            context.notice("there are too few rows to validate on, so the last epoch is kept");
            return (training.clone(), Vec::new());
        }
        (rows_in(0, training, &parts), validation)
    }

    /// The texts that the model or its featurizer was fitted on.
    pub(crate) fn seen(&self) -> Seen {
        let trained = self
            .rows
            .training
            .iter()
            .filter(|_| self.lengths.is_some())
            .map(|&row| self.copies[row]);
        Seen::new(
            trained
                .chain(self.featurizer.fitted_on().keys().iter().copied())
                .collect(),
        )
    }

    /// Refuses a view that `model` cannot use, naming the command that makes the right ones.
    pub(crate) fn require(
        &self,
        model: &str,
        usable: impl Fn(&View) -> bool,
        kind_and_flags: &str,
    ) -> Result<&[View]> {
        match self.views().iter().find(|view| !usable(view)) {
            None => Ok(self.views()),
            Some(view) => Err(self.unusable(
                &format!("{} features", view.shape().name()),
                model,
                kind_and_flags,
            )),
        }
    }

    /// Like [`Dataset::require`], for a model that reads one view, and not raw counts.
    pub(crate) fn require_one(
        &self,
        model: &str,
        shapes: &[Shape],
        kind_and_flags: &str,
    ) -> Result<&View> {
        match self.require(model, |view| shapes.contains(&view.shape()), kind_and_flags)? {
            [view] if view.terms().is_none() => Ok(view),
            _ => Err(self.unusable("several views or raw counts", model, kind_and_flags)),
        }
    }

    pub(crate) fn unusable(&self, features: &str, model: &str, kind_and_flags: &str) -> Error {
        Error::data(format!(
            "{} has {features}, which {model} cannot use",
            self.rows.name
        ))
        .hint(format!(
            "make the right ones with `quire-featurize {kind_and_flags} split.parquet -o \
             features.parquet`"
        ))
    }
}
