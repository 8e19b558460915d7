//! Settings in, a model out.

use quire_core::{Column, Context, Documents, Error, Result, Step};
use quire_features::{Featurizer, FeaturizerSettings};
use serde_json::Value;

use crate::dataset::Dataset;
use crate::head::Head;
use crate::model::{Kind, Model};
use crate::training::{Fit, TrainOptions, Training};
use crate::training_rows::TrainingRows;

/// What each kind of model has of its own. Other crates cannot name it.
pub trait Learn: Sync {
    /// The kind, and the settings for the model's history.
    fn record(&self) -> (Kind, Value);

    fn learn(&self, training: Training) -> Result<Fit<Head>>;
}

/// A model, and what its training found besides.
pub struct Trained {
    pub model: Model,
    /// With [`TrainOptions::out_of_fold`], the probabilities of the dataset's training rows.
    /// [`Model::decide`] turns them into answers.
    pub out_of_fold: Vec<f32>,
}

/// The settings of a kind of model, such as [`Auto`](crate::Auto).
pub trait Estimator: Learn {
    /// Refuses settings that are out of range or at odds. Fitting does this first.
    fn check(&self) -> Result<()>;

    /// The features that [`Estimator::fit`] makes of a text column.
    fn usual_features(&self) -> FeaturizerSettings;

    /// Fits a featurizer and a model on the labelled rows. Every column of `documents` is read.
    fn fit(&self, documents: &Documents, context: &Context) -> Result<Model> {
        self.check()?;
        documents.check()?;
        let rows = TrainingRows::new("the data", documents.labels()?, None)?;
        let labelled = documents.select(rows.training());
        let add = |all: Featurizer, (name, column): (&str, &Column)| {
            Ok::<_, Error>(all.union(match column {
                Column::Text(_) => {
                    Featurizer::fit_column(&self.usual_features(), &labelled, name, context)?
                }
                Column::Vectors(vectors) => {
                    Featurizer::of_vectors(name, vectors.shape(), vectors.width())
                }
            }))
        };
        self.fit_with(
            labelled.columns().try_fold(Featurizer::default(), add)?,
            &labelled,
            context,
        )
    }

    /// Fits a model on the labelled rows, through a featurizer that you have fitted.
    fn fit_with(
        &self,
        featurizer: Featurizer,
        documents: &Documents,
        context: &Context,
    ) -> Result<Model> {
        self.check()?;
        let data = Dataset::from_documents(featurizer, documents, context)?;
        Ok(self
            .train(&data, TrainOptions::default(), &data.reserve(context)?)?
            .model)
    }

    /// Fits a model on features that are already made.
    fn train(&self, data: &Dataset, options: TrainOptions, context: &Context) -> Result<Trained> {
        self.check()?;
        context.notice(data.rows.describe());
        let Fit {
            fitted: head,
            precisions,
            out_of_fold,
        } = context.install(|| {
            self.learn(Training {
                data,
                options,
                context,
            })
        })?;
        context.check_cancelled()?;
        let mut featurizer = data.featurizer.clone();
        featurizer.retain(|view| head.reads(view.name()));
        let training_rows = data.rows.training.len();
        let (kind, settings) = self.record();
        let model = Model {
            kind,
            classes: data.rows.labels.classes.clone(),
            training_rows,
            training_shares: data
                .rows
                .rows_per_class()
                .iter()
                .map(|&rows| rows as f32 / training_rows as f32)
                .collect(),
            source: None,
            history: vec![Step::new(&format!("train {kind}"), &settings, [])],
            seen: data.seen(),
            featurizer,
            head,
            precisions,
        };
        Ok(Trained { model, out_of_fold })
    }
}
