//! From text to numbers: normalising, tokenising, n-grams and vocabularies.

mod analyzer;
mod edges;
mod lexicon;
mod ngram_fit;
mod ngrams;
pub mod normalize;
mod orders;
mod tokens;
mod vocabulary;

pub use analyzer::{Analyzer, Edge, Unit};
pub use lexicon::Lexicon;
pub use ngram_fit::Limits;
pub use ngrams::{Ngrams, ROOT, Scratch};
pub use orders::Orders;
pub use tokens::{is_word, tokens};
pub use vocabulary::{MAX_SYMBOLS, Vocabulary};
