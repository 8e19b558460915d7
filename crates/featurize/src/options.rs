//! The text options that every featurizer takes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tables::{Error, Result};
use text::{Analyzer, Edge, Unit, WordFilter};

#[derive(Clone, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Text options")]
pub(crate) struct TextOptions {
    /// Do not lower-case the text
    #[arg(long)]
    pub keep_case: bool,
    /// Drop common English words
    #[arg(long)]
    stop_words: bool,
    /// Drop the words in this file
    #[arg(long, value_name = "FILE", value_parser = read_words)]
    stop_words_file: Option<Words>,
    /// Reduce English words to their dictionary forms
    #[arg(long)]
    lemmas: bool,
    /// Cut words to their Snowball stems: --stem for English, or as in --stem=german
    #[arg(long, value_name = "LANGUAGE", num_args = 0..=1, require_equals = true, default_missing_value = "english", value_parser = text::stemmer)]
    stem: Option<text::Stemming>,
}

/// A file's words, kept in the settings so that nothing saved depends on a path.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Words(String);

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }
}

pub(crate) fn read_words(path: &str) -> Result<Words> {
    let words = ingest::read_text(&PathBuf::from(path), None)?.to_lowercase();
    Ok(Words(
        text::tokens(&text::normalize::composed(&words))
            .filter(|token| text::is_word(token))
            .collect::<Vec<_>>()
            .join(" "),
    ))
}

impl TextOptions {
    pub fn analyzer(&self, unit: Unit, edge: Edge) -> Analyzer {
        let lists = [
            self.stop_words.then_some(text::ENGLISH_STOP_WORDS),
            self.stop_words_file.as_ref().map(|words| words.0.as_str()),
        ];
        let stop_words =
            lists.into_iter().flatten().flat_map(str::split_whitespace).map(String::from).collect();
        Analyzer {
            keep_case: self.keep_case,
            filter: WordFilter { stop_words, lemmas: self.lemmas, stemmer: self.stem },
            ..Analyzer::new(unit, edge)
        }
    }
}

pub(crate) fn too_much_text() -> Error {
    Error::data(format!("the training rows hold more than {} characters", text::MAX_SYMBOLS))
        .hint("fit on a sample, then use `quire-featurize apply` on the rest")
}
