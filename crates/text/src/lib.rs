//! From text to numbers: normalising, tokenising, n-grams and vocabularies.
//!
//! An [`Analyzer`] says how a text becomes symbols: words or characters, folded, filtered or
//! masked. A [`Vocabulary`] is the n-grams of a corpus as a trie, ready to be counted in any text.
//! [`normalize::copy_key`] is equal for texts that differ only in case and spacing, which is how
//! every other crate knows copies.
//!
//! ```
//! use quire_core::Context;
//! use quire_text::{Analyzer, Edge, Limits, Orders, Unit, Vocabulary};
//!
//! let (words, limits) = (
//!     Analyzer::new(Unit::Words, Edge::Nothing),
//!     Limits {
//!         min_documents: 2,
//!         max_ngrams: 100,
//!     },
//! );
//! let texts = ["A red fox", "a red hen"];
//! let (vocabulary, _) =
//!     Vocabulary::fit(words, Orders::up_to(2), limits, &texts, &Context::new())?;
//! assert_eq!(vocabulary.spell(3), "a red");
//! # Ok::<(), quire_core::Error>(())
//! ```

mod analyzer;
mod corpus;
mod edges;
mod lexicon;
mod mask;
mod ngram_fit;
mod ngrams;
pub mod normalize;
mod orders;
mod tokens;
mod vocabulary;
mod word_filter;

pub use analyzer::{Analyzer, Edge, Unit};
pub use corpus::Corpus;
pub use edges::ROOT;
pub use lexicon::Lexicon;
pub use mask::Mask;
pub use ngram_fit::Limits;
pub use ngrams::{Ngrams, Scratch};
pub use orders::Orders;
pub use rust_stemmers::Algorithm as Stemming;
pub use tokens::{is_word, tokens};
pub use vocabulary::Vocabulary;
pub use word_filter::{ENGLISH_STOP_WORDS, WordFilter, stemmer};
