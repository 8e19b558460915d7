//! What a model reads: text through its featurizer, or the user's own vectors.

use arrow_array::RecordBatch;
use featurize::{Featurizer, View};
use serde::{Deserialize, Serialize};
use tables::{Error, Features, Result, Shape, columns};

/// Wider than any vocabulary; past it, a stray index would cost gigabytes of weights.
const MAX_OWN_WIDTH: usize = 1 << 24;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inputs {
    Text(Box<Featurizer>),
    Own(Vec<OwnColumn>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OwnColumn {
    pub name: String,
    pub shape: Shape,
    pub width: usize,
}

impl Inputs {
    pub fn featurizer(&self) -> Option<&Featurizer> {
        if let Self::Text(featurizer) = self { Some(featurizer) } else { None }
    }

    pub fn views(&self) -> Vec<View<'_>> {
        match self {
            Self::Text(featurizer) => featurizer.views(),
            Self::Own(columns) => columns
                .iter()
                .map(|own| View {
                    column: own.name.clone(),
                    shape: own.shape,
                    width: own.width,
                    counts_of: None,
                })
                .collect(),
        }
    }

    /// Forgets views that no member reads, which makes the model smaller and quicker.
    pub(crate) fn keep_views(&mut self, keep: impl Fn(&str) -> bool) {
        match self {
            Self::Text(featurizer) => featurizer.keep_views(&keep),
            Self::Own(columns) => columns.retain(|column| keep(&column.name)),
        }
    }

    /// The features of a batch, whose texts are `texts`.
    pub(crate) fn features(&self, batch: &RecordBatch, texts: &[&str]) -> Result<Vec<Features>> {
        let read = |view: View| {
            let features = Features::from_column(columns::get(batch, &view.column)?)?;
            // A sparse column that training never saw has no weight, and is no fault.
            if view.shape != Shape::Sparse && batch.num_rows() > 0 {
                check(&view, &features)?;
            }
            Ok(features)
        };
        match self {
            Self::Text(featurizer) => Ok(featurizer.transform(texts)),
            Self::Own(_) => self.views().into_iter().map(read).collect(),
        }
    }
}

pub(crate) fn check(view: &View, features: &Features) -> Result<()> {
    let (width, limit) =
        (features.width(), if view.counts_of.is_some() { usize::MAX } else { MAX_OWN_WIDTH });
    let fits =
        if view.shape == Shape::Dense { width == view.width } else { width <= view.width && width <= limit };
    if features.shape() == view.shape && fits {
        return Ok(());
    }
    let wanted = format!("{} and {} wide", view.shape.name(), view.width.min(limit));
    Err(Error::data(format!(
        "column \"{}\" is {} and {width} wide, not {wanted}",
        view.column,
        features.shape().name()
    ))
    .hint("every row's features must come from the same featurizer or embedding model"))
}
