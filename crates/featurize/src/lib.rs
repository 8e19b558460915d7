//! Featurizers: fitted on training rows, saved, and applied to any text.

mod counts;
mod dense;
mod embedding;
pub mod map;
mod options;
mod projection;
mod stage;
mod svd;
mod terms;

use serde::{Deserialize, Serialize};
use tables::memory::Budget;
use tables::saved::Saved;
use tables::{Features, Result, Shape, Tensor};

pub use embedding::Vectors;
pub use stage::{Common, apply, beside, write};
pub use terms::{Terms, sublinear};

/// One features column that a featurizer makes.
pub struct View<'a> {
    pub column: String,
    pub shape: Shape,
    /// The number of columns, or of token ids.
    pub width: usize,
    /// Where the values are raw n-gram counts, what they count. Column 0 is the text's length.
    pub counts_of: Option<&'a Terms>,
}

/// What a featurizer is fitted on.
pub(crate) struct Training<'a> {
    texts: &'a [&'a str],
    seed: u64,
    /// With the texts already taken from it.
    budget: Budget,
}

impl Training<'_> {
    fn bytes(&self) -> usize {
        self.texts.iter().map(|text| text.len() + 2).sum()
    }

    /// The budget once `bytes` more are held.
    fn take(&self, bytes: usize, shrink: &str) -> Result<Budget> {
        let shrink = format!("{shrink}, or fit on a sample and use `quire-featurize apply` on the rest");
        self.budget.take(bytes, "fitting the featurizer", &shrink)
    }
}

/// What a fitted featurizer does. It never learns.
pub trait Transform {
    fn views(&self) -> Vec<View<'_>>;

    /// One batch of features for each view. A row does not depend on the others.
    fn transform(&self, texts: &[&str]) -> Vec<Features>;

    /// Stops making the views that `keep` declines, where there are several.
    fn keep_views(&mut self, _keep: &dyn Fn(&str) -> bool) {}

    fn vectors(&self) -> Option<&Vectors> {
        None
    }

    /// Fingerprints of the files that it read besides the table.
    fn files(&self) -> &[String] {
        &[]
    }

    /// Copy keys of the texts that it has just been fitted on besides the table's.
    fn corpus_keys(&self) -> &[u64] {
        &[]
    }
}

/// A featurizer is one module, with a `Settings` that has `fit` and a `Fitted` that is a [`Transform`],
/// and one line here.
macro_rules! featurizers {
    ($($(#[$help:meta])* $variant:ident => $module:ident,)*) => {
        $(mod $module;)*

        #[derive(Clone, clap::Subcommand, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Settings {
            $($(#[$help])* $variant($module::Settings),)*
        }

        #[derive(Clone, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Fitted {
            $($variant($module::Fitted),)*
        }

        impl Settings {
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => stringify!($module),)*
                }
            }

            fn fit(&self, training: &Training) -> Result<Fitted> {
                match self {
                    $(Self::$variant(settings) => settings.fit(training).map(Fitted::$variant),)*
                }
            }
        }

        impl std::ops::Deref for Featurizer {
            type Target = dyn Transform + Sync;

            fn deref(&self) -> &Self::Target {
                match &self.fitted {
                    $(Fitted::$variant(fitted) => fitted,)*
                }
            }
        }

        impl std::ops::DerefMut for Featurizer {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match &mut self.fitted {
                    $(Fitted::$variant(fitted) => fitted,)*
                }
            }
        }
    };
}

featurizers! {
    /// Counts of word and character n-grams, sized to the data, for `quire-train auto`
    Auto => auto,
    /// TF-IDF of word and character n-grams, sparse or reduced by --svd
    Tfidf => tfidf,
    /// Function words, punctuation, casing, spacing and word shapes, with content words masked
    Style => style,
    /// word2vec vectors, trained or loaded: pooled, or as sequences
    Word2vec => word2vec,
    /// GloVe vectors, trained or loaded: pooled, or as sequences
    Glove => glove,
    /// Word or character ids, for a network that learns its own vectors
    Tokens => tokens,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Featurizer {
    pub settings: Settings,
    seed: u64,
    fitted: Fitted,
    pub fitted_on: Seen,
}

impl Saved for Featurizer {
    const KIND: &str = "featurizer";
    const MADE_BY: &str = "quire-featurize";
}

impl Featurizer {
    /// The same featurizer fitted on other texts, unless that would need files whose paths it does not keep.
    pub fn refit(&self, texts: &[&str], budget: Budget) -> Option<Result<Self>> {
        self.files().is_empty().then(|| Self::fit(&self.settings, texts, self.seed, budget))
    }

    fn fit(settings: &Settings, texts: &[&str], seed: u64, budget: Budget) -> Result<Self> {
        use rayon::prelude::*;
        let featurizer = Self {
            settings: settings.clone(),
            seed,
            fitted: settings.fit(&Training { texts, seed, budget })?,
            fitted_on: Seen::default(),
        };
        let mut keys = featurizer.corpus_keys().to_vec();
        keys.par_extend(texts.par_iter().map(|text| text::normalize::copy_key(text)));
        Ok(Self { fitted_on: Seen::new(keys), ..featurizer })
    }
}

/// Hashes of the texts that something was fitted on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen(Tensor<u64>);

impl Seen {
    pub fn new(mut copy_keys: Vec<u64>) -> Self {
        copy_keys.sort_unstable();
        copy_keys.dedup();
        Self(copy_keys.into())
    }

    pub fn keys(&self) -> &[u64] {
        &self.0
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.binary_search(&text::normalize::copy_key(text)).is_ok()
    }
}
