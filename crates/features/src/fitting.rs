//! What a featurizer is fitted on.

use quire_core::{Context, Labels, Result};

pub(crate) struct Fitting<'a> {
    pub texts: &'a [&'a str],
    /// Only to tell whether a view is worth making.
    pub labels: Option<&'a Labels>,
    pub context: &'a Context,
}

impl Fitting<'_> {
    pub fn bytes(&self) -> usize {
        self.texts.iter().map(|text| text.len() + 2).sum()
    }

    /// The context once `bytes` more are held.
    pub fn reserve(&self, bytes: usize, shrink: &str) -> Result<Context> {
        let shrink =
            format!("{shrink}, or fit on a sample and use `quire-featurize apply` on the rest");
        self.context
            .reserve(bytes, "fitting the featurizer", &shrink)
    }
}
