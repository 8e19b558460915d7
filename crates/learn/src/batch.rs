//! Some rows in the views of a featurizer.

use std::ops::Range;

use quire_core::{Documents, Features, Result};
use quire_features::{Featurizer, View};
use rayon::prelude::*;

pub struct Batch<'a> {
    views: Vec<&'a View>,
    pub features: Vec<Features>,
}

impl<'a> Batch<'a> {
    /// In every view.
    pub fn new(
        featurizer: &'a Featurizer,
        documents: &Documents,
        rows: Range<usize>,
    ) -> Result<Self> {
        Self::of_views(featurizer, |_| true, documents, rows)
    }

    pub fn of_views(
        featurizer: &'a Featurizer,
        is_wanted: impl Fn(&View) -> bool,
        documents: &Documents,
        rows: Range<usize>,
    ) -> Result<Self> {
        let views = Vec::from_iter(featurizer.views().iter().filter(|view| is_wanted(view)));
        let transform = |view: &&View| view.transform(documents, rows.clone());
        // Encoders take long to start, so several do it side by side.
        let features = match views.iter().filter_map(|view| view.encoder()).count() {
            0 | 1 => views.iter().map(transform).collect::<Result<_>>(),
            _ => views.par_iter().with_max_len(1).map(transform).collect(),
        };
        Ok(Self {
            features: features?,
            views,
        })
    }

    pub fn rows(&self) -> usize {
        self.features.first().map_or(0, Features::rows)
    }

    pub fn has(&self, name: &str) -> bool {
        self.views.iter().any(|view| view.name() == name)
    }

    /// The view of this name, and its features as a list of one batch.
    pub fn view(&self, name: &str) -> (&'a View, &[Features]) {
        let place = self
            .views
            .iter()
            .position(|view| view.name() == name)
            .expect("a model keeps the views that it reads");
        (self.views[place], &self.features[place..=place])
    }
}
