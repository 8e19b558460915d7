//! Several views of each text as raw n-gram counts, which each learner weighs in its own way.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tables::{Error, Features, Result, Shape, SparseBuilder};
use text::{Analyzer, Edge, Limits, Orders, Scratch, Unit};

use crate::options::TextOptions;
use crate::{Terms, Training, Transform, View};

/// The most n-grams in one view, which bounds the size of a model.
const MAX_NGRAMS: usize = 1_000_000;
/// The most character n-gram occurrences in the training rows. Larger corpora get shorter n-grams, which
/// bounds the memory of training, and there the words have the data to make up for it.
const MAX_OCCURRENCES: usize = 250_000_000;
/// Texts longer than this on average tend to open with a title or subject, which gets a view of its own.
const LONG_TEXT: usize = 300;
const OPENING: usize = 80;

#[derive(Clone, clap::Args, Serialize, Deserialize)]
#[command(
    after_help = "The text options shape the views of words. Characters are always read as they were typed."
)]
pub struct Settings {
    /// The longest word n-gram [default: 2]
    #[arg(long, value_name = "N", value_parser = tables::flags::count::<8>)]
    longest_words: Option<usize>,
    /// The longest character n-gram [default: 6, or less for a large corpus or a large alphabet]
    #[arg(long, value_name = "N", value_parser = tables::flags::count::<12>)]
    longest_chars: Option<usize>,
    #[command(flatten)]
    #[serde(flatten)]
    text: TextOptions,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    views: Vec<(String, Terms)>,
}

/// What the choice of views goes by, from a sample of the texts.
struct Outline {
    mean_characters: usize,
    /// Whether most characters are ideographs or syllables, of which a few say as much as a word.
    dense_script: bool,
    /// Whether words are worth a view: not where texts are one word, or have no breaks.
    has_words: bool,
}

impl Outline {
    fn of(texts: &[&str]) -> Self {
        let sample = texts.iter().step_by(texts.len().div_ceil(2000));
        let characters: usize = sample.clone().map(|text| text.chars().count()).sum();
        let dense = sample
            .clone()
            .flat_map(|text| text.chars())
            .filter(|&c| c >= '\u{3040}' && c.is_alphabetic())
            .count();
        let tokens: usize = sample.clone().map(|text| text::tokens(text).count()).sum();
        let (count, dense_script) = (sample.count(), 2 * dense > characters);
        Self { mean_characters: characters / count, dense_script, has_words: 10 * tokens > 12 * count }
    }
}

impl Settings {
    pub(crate) fn fit(&self, &Training { texts, .. }: &Training) -> Result<Fitted> {
        if texts.iter().all(|text| text.trim().is_empty()) {
            return Err(Error::data("every training text is empty")
                .hint("check which column `quire-ingest --text` read"));
        }
        let outline = Outline::of(texts);
        let affordable = MAX_OCCURRENCES / (outline.mean_characters * texts.len()).max(1);
        let longest_chars =
            self.longest_chars.unwrap_or(affordable.clamp(2, if outline.dense_script { 4 } else { 6 }));
        let words = self.text.analyzer(Unit::Words, Edge::Marks);
        let mut plan = vec![(
            "chars",
            Analyzer { keep_case: true, ..Analyzer::new(Unit::Keystrokes, Edge::Marks) },
            longest_chars,
        )];
        if outline.has_words {
            plan.push(("words", words.clone(), self.longest_words.unwrap_or(2)));
        }
        if outline.has_words && outline.mean_characters > LONG_TEXT {
            plan.push(("opening", Analyzer { head: Some(OPENING), ..words }, 2));
        }
        let limits = Limits { min_documents: 1, max_ngrams: MAX_NGRAMS };
        let fit = |(name, analyzer, longest): (&str, _, _)| {
            Ok((format!("features_{name}"), Terms::fit(analyzer, Orders::up_to(longest), limits, texts)?))
        };
        Ok(Fitted { views: plan.into_par_iter().map(fit).collect::<Result<_>>()? })
    }
}

impl Fitted {
    pub(crate) fn keep_views(&mut self, keep: impl Fn(&str) -> bool) {
        self.views.retain(|(column, _)| keep(column));
    }
}

impl Transform for Fitted {
    fn views(&self) -> Vec<View<'_>> {
        let views = self.views.iter();
        views
            .map(|(name, terms)| View {
                column: name.clone(),
                shape: Shape::Sparse,
                width: terms.nodes(),
                counts_of: Some(terms),
            })
            .collect()
    }

    fn transform(&self, texts: &[&str]) -> Vec<Features> {
        let mut scratch = Scratch::default();
        let count = |(_, terms): &(String, Terms)| {
            let mut rows = SparseBuilder::default();
            for text in texts {
                terms.vocabulary.count(text, &mut scratch, |node, count| {
                    rows.indices.push(node);
                    rows.values.push(count as f32);
                });
                rows.end_row();
            }
            Features::Sparse(rows.finish())
        };
        self.views.iter().map(count).collect()
    }
}
