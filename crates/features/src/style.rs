//! How a text is written, with what it is about masked.

use std::collections::BTreeSet;

use quire_core::Result;
use quire_text::{Analyzer, Edge, Mask, Unit};
use serde::{Deserialize, Serialize};

use crate::counts::{self, Counted, FittedCounts, Planned};
use crate::fitting::Fitting;
use crate::text_settings::WordList;

/// Texts are taken for English where this share of their words are its function words. Prose has
/// about half.
const ENGLISH_SHARE: f64 = 0.15;
/// In any other language, this many of the most widespread words stand in for them.
const COMMONEST: usize = 60;

/// Function words, punctuation, casing, spacing and word shapes, with content words masked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Style {
    /// The words to leave unmasked. By default English function words or, in other languages, the
    /// 60 commonest.
    pub function_words: Option<WordList>,
}

impl Style {
    pub(crate) fn fit(&self, training: &Fitting) -> Result<Vec<FittedCounts>> {
        counts::fit(
            vec![
                function_words(training.texts, self.function_words.as_ref()),
                shapes(),
            ],
            training,
        )
    }
}

fn masking(unit: Unit, mask: Mask) -> Analyzer {
    Analyzer {
        keep_case: true,
        mask: Some(mask),
        ..Analyzer::new(unit, Edge::Marks)
    }
}

/// Punctuation, casing and spacing alone: every word is masked.
pub(crate) fn shapes() -> Planned {
    (Counted::Shapes, masking(Unit::Verbatim, Mask::default()), 4)
}

/// The same, with the function words left in.
pub(crate) fn function_words(texts: &[&str], given: Option<&WordList>) -> Planned {
    let kept = given.map_or_else(
        || usual_words(texts),
        |words| words.iter().map(String::from).collect(),
    );
    (Counted::Style, masking(Unit::Keystrokes, kept.into()), 6)
}

fn usual_words(texts: &[&str]) -> BTreeSet<String> {
    let english: BTreeSet<String> = quire_text::ENGLISH_STOP_WORDS
        .split(' ')
        .map(String::from)
        .collect();
    let mut spread = std::collections::BTreeMap::<String, usize>::new();
    for text in texts.iter().step_by(texts.len().div_ceil(2000)) {
        let words = quire_text::tokens(text)
            .filter(|token| token.starts_with(char::is_alphabetic))
            .take(100);
        words
            .map(str::to_lowercase)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(|word| *spread.entry(word).or_default() += 1);
    }
    let in_english: usize = english.iter().filter_map(|word| spread.get(word)).sum();
    if in_english as f64 >= ENGLISH_SHARE * spread.values().sum::<usize>() as f64 {
        return english;
    }
    let mut ranked = Vec::from_iter(spread);
    ranked.sort_by_key(|(_, texts)| std::cmp::Reverse(*texts));
    ranked
        .into_iter()
        .take(COMMONEST)
        .map(|(word, _)| word)
        .collect()
}
