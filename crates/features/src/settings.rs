//! The kinds of featurizer.

use quire_core::Result;
use serde::{Deserialize, Serialize};

use crate::auto::AutoFeatures;
use crate::encoder::{Encoder, FittedEncoder, Omission};
use crate::fitting::Fitting;
use crate::glove::Glove;
use crate::style::Style;
use crate::tfidf::Tfidf;
use crate::tokens::Tokens;
use crate::view::Fitted;
use crate::word2vec::Word2vec;

/// The settings of any kind of featurizer. Each kind's own settings convert into it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", content = "settings", rename_all = "snake_case")]
pub enum FeaturizerSettings {
    Auto(AutoFeatures),
    Encoder(Encoder),
    Tfidf(Tfidf),
    Style(Style),
    Word2vec(Word2vec),
    Glove(Glove),
    Tokens(Tokens),
}

macro_rules! conversions {
    ($($settings:ident => $variant:ident),*) => {
        $(impl From<$settings> for FeaturizerSettings {
            fn from(settings: $settings) -> Self {
                Self::$variant(settings)
            }
        })*
    };
}

conversions!(AutoFeatures => Auto, Encoder => Encoder, Tfidf => Tfidf, Style => Style, Word2vec => Word2vec, Glove => Glove, Tokens => Tokens);

impl FeaturizerSettings {
    /// Refuses settings that are out of range or at odds. Fitting does this first.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Auto(auto) => auto.check(),
            Self::Encoder(encoder) => encoder.check(),
            Self::Tfidf(tfidf) => tfidf.check(),
            Self::Style(_) => Ok(()),
            Self::Word2vec(word2vec) => word2vec.check(),
            Self::Glove(glove) => glove.check(),
            Self::Tokens(tokens) => tokens.check(),
        }
    }

    /// The state of each view, and why any encoder was left out. Encoders learn nothing
    /// from the rows, so a second fit takes the `earlier` ones.
    pub(crate) fn fit(
        &self,
        training: &Fitting,
        earlier: Option<Vec<FittedEncoder>>,
    ) -> Result<(Vec<Fitted>, Option<Omission>)> {
        let mut omission = None;
        let views = match self {
            Self::Auto(auto) => {
                let encoders;
                let counts = auto.counts(training)?;
                (encoders, omission) = earlier.map_or_else(
                    || auto.encoders(&counts, training),
                    |earlier| Ok((earlier, None)),
                )?;
                counts
                    .into_iter()
                    .map(Fitted::Counts)
                    .chain(encoders.into_iter().map(Fitted::Encoder))
                    .collect()
            }
            Self::Encoder(encoder) => {
                let encoders =
                    earlier.map_or_else(|| encoder.fit(training).map(|one| vec![one]), Ok)?;
                encoders.into_iter().map(Fitted::Encoder).collect()
            }
            Self::Tfidf(tfidf) => vec![Fitted::Tfidf(tfidf.fit(training)?)],
            Self::Style(style) => style
                .fit(training)?
                .into_iter()
                .map(Fitted::Counts)
                .collect(),
            Self::Word2vec(word2vec) => vec![Fitted::Embedding(word2vec.fit(training)?)],
            Self::Glove(glove) => vec![Fitted::Embedding(glove.fit(training)?)],
            Self::Tokens(tokens) => vec![Fitted::Embedding(tokens.fit(training)?)],
        };
        Ok((views, omission))
    }

    /// The texts that it learns from besides the training rows, and whether it is given its word
    /// vectors.
    pub(crate) fn outside_data(&self) -> (&[String], bool) {
        match self {
            Self::Word2vec(Word2vec { vectors, .. }) | Self::Glove(Glove { vectors, .. }) => {
                (&vectors.corpus, vectors.pretrained.is_some())
            }
            _ => (&[], false),
        }
    }
}
