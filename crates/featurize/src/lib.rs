//! Featurizers: fitted on training rows, saved, and applied to any text.

mod auto;
mod stage;
mod terms;
mod tfidf;

use serde::{Deserialize, Serialize};
use tables::saved::Saved;
use tables::{Features, Result, Shape, Tensor};

pub use stage::{apply, beside, write};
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

/// What a fitted featurizer does. It never learns.
pub trait Transform {
    fn views(&self) -> Vec<View<'_>>;

    /// One batch of features for each view. A row does not depend on the others.
    fn transform(&self, texts: &[&str]) -> Vec<Features>;

    /// What a column of a sparse view stands for.
    fn spell(&self, _view: usize, _column: u32) -> Option<String> {
        None
    }
}

/// A featurizer is one module, with a `Settings` that has `fit` and a `Fitted` that is a [`Transform`],
/// and one line here.
macro_rules! featurizers {
    ($($(#[$help:meta])* $variant:ident => $module:ident,)*) => {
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

            fn fit(&self, texts: &[&str]) -> Result<Fitted> {
                match self {
                    $(Self::$variant(settings) => settings.fit(texts).map(Fitted::$variant),)*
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
    };
}

featurizers! {
    /// Counts of word and character n-grams, sized to the data, for `quire-train auto`
    Auto => auto,
    /// TF-IDF of word and character n-grams
    Tfidf => tfidf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Featurizer {
    pub settings: Settings,
    fitted: Fitted,
    pub fitted_on: Seen,
}

impl Saved for Featurizer {
    const KIND: &str = "featurizer";
    const MADE_BY: &str = "quire-featurize";
}

impl Featurizer {
    /// Stops making the views that `keep` declines, where there are several.
    pub fn keep_views(&mut self, keep: impl Fn(&str) -> bool) {
        if let Fitted::Auto(fitted) = &mut self.fitted {
            fitted.keep_views(keep);
        }
    }

    /// Whether its settings are all that fitting needs; the paths of vector and corpus files are not saved.
    pub fn can_refit(&self) -> bool {
        true
    }

    pub fn fit(settings: &Settings, texts: &[&str]) -> Result<Self> {
        use rayon::prelude::*;
        let fitted_on = Seen::new(texts.par_iter().map(|text| text::normalize::copy_key(text)).collect());
        Ok(Self { settings: settings.clone(), fitted: settings.fit(texts)?, fitted_on })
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
