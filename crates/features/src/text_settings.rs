//! The settings that most featurizers share.

use quire_text::{Analyzer, Edge, Unit, WordFilter};
use serde::{Deserialize, Serialize};

/// How a text is cut into words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[cfg_attr(feature = "clap", command(next_help_heading = "Text options"))]
pub struct TextSettings {
    /// Do not lower-case the text
    #[cfg_attr(feature = "clap", arg(long))]
    pub keep_case: bool,
    /// Drop common English words
    #[cfg_attr(feature = "clap", arg(long))]
    pub stop_words: bool,
    /// Drop these words
    #[cfg_attr(feature = "clap", arg(skip))]
    pub extra_stop_words: Option<WordList>,
    /// Reduce English words to their dictionary forms
    #[cfg_attr(feature = "clap", arg(long))]
    pub lemmas: bool,
    /// Cut words to their Snowball stems: --stem for English, or as in --stem=german
    #[cfg_attr(feature = "clap", arg(long, value_name = "LANGUAGE", num_args = 0..=1, require_equals = true, default_missing_value = "english", value_parser = quire_text::stemmer))]
    pub stem: Option<quire_text::Stemming>,
}

/// Words in lower case, such as those of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WordList(String);

impl WordList {
    /// The words in `text`, whatever separates them.
    pub fn new(text: &str) -> Self {
        let text = text.to_lowercase();
        let text = quire_text::normalize::composed(&text);
        Self(
            Vec::from_iter(quire_text::tokens(&text).filter(|token| quire_text::is_word(token)))
                .join(" "),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }
}

impl TextSettings {
    pub(crate) fn analyzer(&self, unit: Unit, edge: Edge) -> Analyzer {
        let lists = [
            self.stop_words.then_some(quire_text::ENGLISH_STOP_WORDS),
            self.extra_stop_words.as_ref().map(|words| words.0.as_str()),
        ];
        let stop_words = lists
            .into_iter()
            .flatten()
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect();
        Analyzer {
            keep_case: self.keep_case,
            filter: WordFilter {
                stop_words,
                lemmas: self.lemmas,
                stemmer: self.stem,
            },
            ..Analyzer::new(unit, edge)
        }
    }
}
