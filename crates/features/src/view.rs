//! One view of the rows, and the fitted state that makes it.

use std::ops::Range;

use quire_core::{DenseRows, Documents, Error, Features, Result, Shape};
use serde::{Deserialize, Serialize};

use crate::counts::{Counted, FittedCounts};
use crate::embedding::{FittedEmbedding, Vectors};
use crate::encoder::FittedEncoder;
use crate::terms::Terms;
use crate::tfidf::FittedTfidf;

/// Wider than any vocabulary; past it, a stray index would cost gigabytes of weights.
const MAX_WIDTH: usize = 1 << 24;

/// One way in which a featurizer shows each row to a learner.
#[derive(Clone, Serialize, Deserialize)]
pub struct View {
    pub(crate) name: String,
    pub(crate) source: String,
    pub(crate) fitted: Fitted,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fitted {
    Counts(FittedCounts),
    Tfidf(FittedTfidf),
    Embedding(FittedEmbedding),
    Encoder(FittedEncoder),
    /// The caller's own vectors, as they are.
    Given {
        shape: Shape,
        width: usize,
    },
}

impl View {
    /// Its column in a features table, such as `features_words`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The column of the documents that it reads.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether its source is text, and not the caller's own vectors.
    pub fn reads_text(&self) -> bool {
        !matches!(self.fitted, Fitted::Given { .. })
    }

    pub fn shape(&self) -> Shape {
        match &self.fitted {
            Fitted::Counts(_) => Shape::Sparse,
            Fitted::Tfidf(tfidf) => tfidf.shape(),
            Fitted::Embedding(embedding) => embedding.shape(),
            Fitted::Encoder(_) => Shape::Dense,
            Fitted::Given { shape, .. } => *shape,
        }
    }

    /// The number of columns, or of token ids.
    pub fn width(&self) -> usize {
        match &self.fitted {
            Fitted::Counts(counts) => counts.terms.nodes(),
            Fitted::Tfidf(tfidf) => tfidf.width(),
            Fitted::Embedding(embedding) => embedding.width(),
            Fitted::Encoder(encoder) => encoder.width(),
            Fitted::Given { width, .. } => *width,
        }
    }

    /// Where the values are raw n-gram counts, the n-grams. Column 0 is then the text's length.
    pub fn terms(&self) -> Option<&Terms> {
        if let Fitted::Counts(counts) = &self.fitted {
            Some(&counts.terms)
        } else {
            None
        }
    }

    /// Where the values are raw n-gram counts, what they are n-grams of.
    pub fn counted(&self) -> Option<Counted> {
        if let Fitted::Counts(counts) = &self.fitted {
            Some(counts.counted)
        } else {
            None
        }
    }

    /// The word vectors that it looks tokens up in, if it has any.
    pub fn vectors(&self) -> Option<&Vectors> {
        if let Fitted::Embedding(embedding) = &self.fitted {
            embedding.vectors()
        } else {
            None
        }
    }

    /// The pretrained encoder that makes it, if one does.
    pub fn encoder(&self) -> Option<&FittedEncoder> {
        if let Fitted::Encoder(encoder) = &self.fitted {
            Some(encoder)
        } else {
            None
        }
    }

    /// Whether it reads only the start of this text, as an encoder or a sequence of limited length.
    pub fn truncates(&self, text: &str) -> bool {
        matches!(&self.fitted, Fitted::Embedding(embedding) if embedding.truncates(text))
            || self
                .encoder()
                .is_some_and(|encoder| encoder.truncates(text))
    }

    /// Whether it sees only the shapes of words, which a text in any script has.
    pub(crate) fn is_masked(&self) -> bool {
        self.terms()
            .is_some_and(|terms| terms.vocabulary.analyzer.mask.is_some())
    }

    pub(crate) fn knows(&self, documents: &Documents, row: usize) -> bool {
        let text = documents.text(&self.source).map_or("", |texts| texts[row]);
        match &self.fitted {
            Fitted::Counts(_) if self.is_masked() => !text.trim_start().is_empty(),
            Fitted::Counts(counts) => counts.terms.vocabulary.knows(text),
            Fitted::Tfidf(tfidf) => tfidf.knows(text),
            Fitted::Embedding(embedding) => embedding.knows(text),
            Fitted::Encoder(encoder) => encoder.knows(text),
            Fitted::Given { .. } => true,
        }
    }

    /// Refuses features that this view cannot have made.
    pub fn check(&self, features: &Features) -> Result<()> {
        let (shape, width) = (self.shape(), features.width());
        let most = if self.terms().is_some() {
            self.width()
        } else {
            self.width().min(MAX_WIDTH)
        };
        if features.shape() == shape
            && if shape == Shape::Dense {
                width == self.width()
            } else {
                width <= most
            }
        {
            return Ok(());
        }
        let (name, found, wanted) = (&self.name, features.shape().name(), shape.name());
        Err(Error::data(format!(
            "column \"{name}\" is {found} and {width} wide, not {wanted} and {most} wide"
        ))
        .hint("every row's features must come from the same featurizer or embedding model"))
    }

    /// Of documents that have passed their check. A row's features do not depend on the other rows.
    pub fn transform(&self, documents: &Documents, rows: Range<usize>) -> Result<Features> {
        let texts = || {
            documents
                .text(&self.source)
                .map(|texts| &texts[rows.clone()])
        };
        match &self.fitted {
            Fitted::Counts(counts) => Ok(counts.transform(texts()?)),
            Fitted::Tfidf(tfidf) => Ok(tfidf.transform(texts()?)),
            Fitted::Embedding(embedding) => Ok(embedding.transform(texts()?)),
            Fitted::Encoder(encoder) => Ok(Features::Dense(DenseRows::new(
                encoder.width(),
                encoder.encode(texts()?)?,
            ))),
            Fitted::Given { shape, .. } => {
                let all = documents.vectors(&self.source)?;
                let given = if rows.len() == all.rows() {
                    all.clone()
                } else {
                    all.select(rows)
                };
                // A sparse column that training never saw has no weight, and is no fault.
                let is_sparse = *shape == Shape::Sparse && given.shape() == Shape::Sparse;
                if !is_sparse && given.rows() > 0 {
                    self.check(&given)?;
                }
                Ok(given)
            }
        }
    }
}
