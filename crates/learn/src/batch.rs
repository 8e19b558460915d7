//! Some rows in every view of a featurizer.

use std::ops::Range;

use quire_core::{Documents, Features, Result};
use quire_features::{Featurizer, View};

pub struct Batch<'a> {
    featurizer: &'a Featurizer,
    pub features: Vec<Features>,
}

impl<'a> Batch<'a> {
    pub fn new(
        featurizer: &'a Featurizer,
        documents: &Documents,
        rows: Range<usize>,
    ) -> Result<Self> {
        Ok(Self {
            featurizer,
            features: featurizer.transform_batch(documents, rows)?,
        })
    }

    pub fn rows(&self) -> usize {
        self.features.first().map_or(0, Features::rows)
    }

    /// The view of this name, and its features as a list of one batch.
    pub fn view(&self, name: &str) -> (&'a View, &[Features]) {
        let place = self
            .featurizer
            .position(name)
            .expect("a model keeps the views that it reads");
        (
            &self.featurizer.views()[place],
            &self.features[place..=place],
        )
    }
}
