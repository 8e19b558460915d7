//! From text to numbers: normalising, tokenising, n-grams and vocabularies.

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
pub use corpus::{Corpus, MAX_SYMBOLS};
pub use lexicon::Lexicon;
pub use mask::Mask;
pub use ngram_fit::Limits;
pub use ngrams::{Ngrams, ROOT, Scratch};
pub use orders::Orders;
pub use rust_stemmers::Algorithm as Stemming;
pub use tokens::{is_word, tokens};
pub use vocabulary::Vocabulary;
pub use word_filter::{ENGLISH_STOP_WORDS, WordFilter, stemmer};
