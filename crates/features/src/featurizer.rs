//! A fitted featurizer: a list of views.

use std::ops::Range;
use std::path::Path;

use quire_core::{
    AsDocuments, Context, Documents, Encoded, Error, Features, FileKind, Result, SavedFile, Shape,
    TEXT,
};
use quire_text::normalize::copy_key;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::embedding::Vectors;
use crate::encoder::{FittedEncoder, Omission};
use crate::fitting::Fitting;
use crate::seen::Seen;
use crate::settings::FeaturizerSettings;
use crate::view::{Fitted, View};

/// What a row costs in a batch, besides its text.
pub const ROW_COST: usize = 32;

/// Turns rows into one or more [`View`]s. It is fitted once, and never learns again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Featurizer {
    views: Vec<View>,
    recipes: Vec<Recipe>,
    #[serde(default)]
    fitted_on: Seen,
}

/// A record of how some views were fitted. It is kept as plain JSON, which only
/// [`Featurizer::refit`] decodes, so loading and transforming never depend on today's settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    pub kind: String,
    pub settings: Value,
    pub source: String,
    /// Whether the settings and the training rows were all that it read.
    repeatable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omission: Option<Omission>,
    /// The names of the encoders among its views.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    encoders: Vec<String>,
}

impl Featurizer {
    /// Fits on the `text` of all of `rows`, so give it training rows only. With their labels,
    /// `auto` can tell whether an encoder pays.
    pub fn fit(
        settings: impl Into<FeaturizerSettings>,
        rows: &(impl AsDocuments + ?Sized),
        context: &Context,
    ) -> Result<Self> {
        Self::fit_column(&settings.into(), &rows.as_documents(), TEXT, context)
    }

    /// Fits on the text column `source`.
    pub fn fit_column(
        settings: &FeaturizerSettings,
        documents: &Documents,
        source: &str,
        context: &Context,
    ) -> Result<Self> {
        Self::fit_after(None, settings, documents, source, context)
    }

    fn fit_after(
        earlier: Option<Vec<FittedEncoder>>,
        settings: &FeaturizerSettings,
        documents: &Documents,
        source: &str,
        context: &Context,
    ) -> Result<Self> {
        settings.check()?;
        let texts = documents.text(source)?;
        if texts.is_empty() {
            return Err(
                Error::data("there are no rows to fit a featurizer on").hint("give it some texts")
            );
        }
        let view = |fitted: Fitted| {
            let counted = match (&fitted, settings) {
                (Fitted::Counts(counts), _) => Some(counts.counted.name()),
                (Fitted::Encoder(_), FeaturizerSettings::Auto(_)) => Some("meaning"),
                _ => None,
            };
            let words = ["features"]
                .into_iter()
                .chain((source != TEXT).then_some(source))
                .chain(counted);
            View {
                name: Vec::from_iter(words).join("_"),
                source: source.to_owned(),
                fitted,
            }
        };
        let (corpus, is_pretrained) = settings.outside_data();
        let mut record = serde_json::to_value(settings).map_err(Error::internal)?;
        context.install(|| {
            let labels = documents.labels().ok();
            let (views, omission) = settings.fit(
                &Fitting {
                    texts,
                    labels,
                    context,
                },
                earlier,
            )?;
            let alone = |fitted| Self {
                views: vec![view(fitted)],
                ..Self::default()
            };
            let mut featurizer = views
                .into_iter()
                .map(alone)
                .fold(Self::default(), Self::union);
            featurizer.recipes = vec![Recipe {
                kind: record["kind"].as_str().unwrap_or_default().to_owned(),
                settings: record["settings"].take(),
                source: source.to_owned(),
                repeatable: corpus.is_empty() && !is_pretrained,
                omission,
                encoders: featurizer
                    .encoders()
                    .map(|encoder| encoder.name().to_owned())
                    .collect(),
            }];
            let read = texts
                .par_iter()
                .copied()
                .chain(corpus.par_iter().map(String::as_str));
            featurizer.fitted_on = Seen::new(read.map(copy_key).collect());
            Ok(featurizer)
        })
    }

    /// Passes on the caller's own column of vectors, such as embeddings, as a view of the same
    /// name.
    pub fn of_vectors(column: &str, shape: Shape, width: usize) -> Self {
        let view = View {
            name: column.to_owned(),
            source: column.to_owned(),
            fitted: Fitted::Given { shape, width },
        };
        Self {
            views: vec![view],
            ..Self::default()
        }
    }

    /// The views of both. One whose name is taken gets a number: `features`, then `features_2`.
    pub fn union(mut self, other: Self) -> Self {
        for mut view in other.views {
            let numbered = (2..).map(|number| format!("{}_{number}", view.name));
            let mut names = [view.name.clone()].into_iter().chain(numbered);
            view.name = names
                .find(|name| self.position(name).is_none())
                .expect("the numbers never end");
            self.views.push(view);
        }
        self.recipes.extend(other.recipes);
        self.fitted_on = Seen::new([self.fitted_on.keys(), other.fitted_on.keys()].concat());
        self
    }

    /// The same featurizer fitted on other rows, or nothing where it read a corpus or vectors that
    /// it does not keep.
    pub fn refit(&self, documents: &Documents, context: &Context) -> Result<Option<Self>> {
        if !self.recipes.iter().all(|recipe| recipe.repeatable)
            || !self.views.iter().all(View::reads_text)
        {
            return Ok(None);
        }
        let refit = |all: Self, recipe: &Recipe| {
            let settings =
                serde_json::from_value(serde_json::json!(recipe)).map_err(Error::internal)?;
            let named = |name: &String| {
                self.encoders()
                    .find(|encoder| encoder.name() == name)
                    .cloned()
            };
            let mut again = Self::fit_after(
                Some(recipe.encoders.iter().filter_map(named).collect()),
                &settings,
                documents,
                &recipe.source,
                context,
            )?;
            again.recipes[0].omission.clone_from(&recipe.omission);
            Ok(all.union(again))
        };
        self.recipes
            .iter()
            .try_fold(Self::default(), refit)
            .map(Some)
    }

    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// The place of the view of this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.views.iter().position(|view| view.name == name)
    }

    /// Stops making the views that `keep` declines.
    pub fn retain(&mut self, keep: impl FnMut(&View) -> bool) {
        self.views.retain(keep);
    }

    /// Whether the `text` column is all that it reads.
    pub fn reads_only_text(&self) -> bool {
        self.views
            .iter()
            .all(|view| view.reads_text() && view.source == TEXT)
    }

    /// Whether the row has any word or letter that it was fitted on.
    pub fn knows(&self, documents: &Documents, row: usize) -> bool {
        let only_shapes = self.views.iter().all(View::is_masked);
        self.views
            .iter()
            .any(|view| view.is_masked() == only_shapes && view.knows(documents, row))
    }

    /// The pretrained encoders of its views.
    pub fn encoders(&self) -> impl Iterator<Item = &FittedEncoder> {
        self.views.iter().filter_map(View::encoder)
    }

    /// The first word vectors that a view has.
    pub fn vectors(&self) -> Option<&Vectors> {
        self.views.iter().find_map(View::vectors)
    }

    pub fn recipes(&self) -> &[Recipe] {
        &self.recipes
    }

    pub fn fitted_on(&self) -> &Seen {
        &self.fitted_on
    }

    /// For each view, all the rows, batch by batch.
    pub fn transform(
        &self,
        rows: &(impl AsDocuments + ?Sized),
        context: &Context,
    ) -> Result<Vec<Vec<Features>>> {
        let documents = rows.as_documents();
        documents.check()?;
        let transform = |rows| {
            context
                .check_cancelled()
                .and_then(|()| self.transform_batch(&documents, rows))
        };
        let batches: Vec<_> = context.install(|| {
            documents
                .batches(ROW_COST)
                .into_par_iter()
                .map(transform)
                .collect()
        })?;
        let mut views = vec![Vec::new(); self.views.len()];
        for batch in batches {
            views
                .iter_mut()
                .zip::<Vec<Features>>(batch)
                .for_each(|(view, features)| view.push(features));
        }
        Ok(views)
    }

    /// One batch for each view, made on the calling thread from documents that have passed their
    /// check.
    pub fn transform_batch(
        &self,
        documents: &Documents,
        rows: Range<usize>,
    ) -> Result<Vec<Features>> {
        self.views
            .iter()
            .map(|view| view.transform(documents, rows.clone()))
            .collect()
    }

    pub fn encode(&self) -> Result<Encoded> {
        Encoded::new(FileKind::Featurizer, self)
    }

    pub fn decode(file: &SavedFile) -> Result<Self> {
        file.content(FileKind::Featurizer)
    }

    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.encode()?.save(path.as_ref())
    }

    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::decode(&SavedFile::load(path.as_ref(), FileKind::Featurizer)?)
    }
}
