//! Featurizers: fitted on training rows, saved, and applied to any text.
//!
//! Settings such as [`Tfidf`] or [`AutoFeatures`] go into [`Featurizer::fit`], and a [`Featurizer`]
//! comes out. That is a list of [`View`]s, each sparse, dense or a sequence, and each read from one
//! column of the documents. [`Featurizer::union`] joins two lists.
//!
//! ```
//! use quire_core::{Context, Shape};
//! use quire_features::{Featurizer, Tfidf, Tokens};
//!
//! let (texts, context) = (["the red fox", "the red hen", "a fox"], Context::new());
//! let featurizer = Featurizer::fit(Tfidf::default(), &texts, &context)?.union(Featurizer::fit(
//!     Tokens::default(),
//!     &texts,
//!     &context,
//! )?);
//! let views = featurizer.transform(&["a red hen"], &context)?;
//! assert_eq!(
//!     [views[0][0].shape(), views[1][0].shape()],
//!     [Shape::Sparse, Shape::Sequence]
//! );
//! # Ok::<(), quire_core::Error>(())
//! ```

mod auto;
mod counts;
mod dense;
mod embedding;
mod encoder;
mod featurizer;
mod fitting;
mod glove;
pub mod map;
mod projection;
mod seen;
mod settings;
mod style;
mod svd;
mod terms;
mod text_settings;
mod tfidf;
mod tokens;
mod view;
mod word2vec;

pub use auto::AutoFeatures;
pub use counts::Counted;
pub use dense::{DenseSettings, Scaling};
pub use embedding::{Pooling, Tokenizing, VectorSettings, Vectors};
pub use encoder::{Encoder, EncoderChoice, FittedEncoder, Omission};
pub use featurizer::{Featurizer, ROW_COST, Recipe};
pub use glove::Glove;
pub use seen::Seen;
pub use settings::FeaturizerSettings;
pub use style::Style;
pub use terms::{Terms, sublinear};
pub use text_settings::{TextSettings, WordList};
pub use tfidf::Tfidf;
pub use tokens::Tokens;
pub use view::View;
pub use word2vec::Word2vec;
