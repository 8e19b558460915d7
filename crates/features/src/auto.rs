//! Which views suit the texts.

use quire_core::{Result, check};
use quire_text::{Analyzer, Edge, Unit};
use serde::{Deserialize, Serialize};

use crate::counts::{self, Counted, FittedCounts};
use crate::encoder::{self, Encoder, EncoderChoice, FittedEncoder, Omission};
use crate::fitting::Fitting;
use crate::style;
use crate::text_settings::TextSettings;

/// The most character n-gram occurrences in the training rows. Larger corpora get shorter n-grams,
/// which bounds the memory of training, and there the words have the data to make up for it.
const MAX_OCCURRENCES: usize = 250_000_000;
/// Texts longer than this on average tend to open with a title or subject, which gets a view of its
/// own.
const LONG_TEXT: usize = 300;
const OPENING: usize = 80;
/// Texts shorter than this on average are phrases, with little style to read.
const STYLED_TEXT: usize = 70;

/// Counts of word and character n-grams, sized to the data, and a sentence encoder where it pays.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[cfg_attr(
    feature = "clap",
    command(
        after_help = "The text options shape the views of words. Characters are always read as \
                      they were typed."
    )
)]
pub struct AutoFeatures {
    /// The longest word n-gram [default: 2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub longest_words: Option<usize>,
    /// The longest character n-gram [default: 6, or less for a large corpus or a large alphabet]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub longest_chars: Option<usize>,
    /// Add the view of function words from `quire-featurize style`, which takes about a quarter
    /// more time
    #[cfg_attr(feature = "clap", arg(long))]
    pub style: bool,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub encoder: Encoder,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub text: TextSettings,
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
        let tokens: usize = sample
            .clone()
            .map(|text| quire_text::tokens(text).count())
            .sum();
        let (count, dense_script) = (sample.count(), 2 * dense > characters);
        Self {
            mean_characters: characters / count,
            dense_script,
            has_words: 10 * tokens > 12 * count,
        }
    }
}

impl AutoFeatures {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--longest-words", self.longest_words, 8)?;
        check::count("--longest-chars", self.longest_chars, 12)
    }

    /// The n-grams alone.
    pub fn without_encoder() -> Self {
        Self {
            encoder: Encoder {
                encoder: Some(EncoderChoice::None),
                prefix: None,
            },
            ..Self::default()
        }
    }

    /// And why any was left out.
    pub(crate) fn encoders(
        &self,
        counts: &[FittedCounts],
        training: &Fitting,
    ) -> Result<(Vec<FittedEncoder>, Option<Omission>)> {
        let has_language = || {
            let outline = Outline::of(training.texts);
            outline.has_words || outline.dense_script
        };
        match &self.encoder.encoder {
            Some(EncoderChoice::None) => Ok((Vec::new(), None)),
            Some(_) => Ok((vec![self.encoder.fit(training)?], None)),
            None if has_language() => encoder::choose(&self.encoder, counts, training),
            None => Ok((
                Vec::new(),
                Some(Omission::NotWorthIt("the texts are single words".into())),
            )),
        }
    }

    pub(crate) fn counts(&self, training: &Fitting) -> Result<Vec<FittedCounts>> {
        let texts = training.texts;
        let outline = Outline::of(texts);
        let affordable = MAX_OCCURRENCES / (outline.mean_characters * texts.len()).max(1);
        let longest_chars = self
            .longest_chars
            .unwrap_or(affordable.clamp(2, if outline.dense_script { 4 } else { 6 }));
        let words = self.text.analyzer(Unit::Words, Edge::Marks);
        let mut plan = vec![(
            Counted::Chars,
            Analyzer {
                keep_case: true,
                ..Analyzer::new(Unit::Keystrokes, Edge::Marks)
            },
            longest_chars,
        )];
        if outline.has_words {
            plan.push((
                Counted::Words,
                words.clone(),
                self.longest_words.unwrap_or(2),
            ));
        }
        if outline.has_words && outline.mean_characters > LONG_TEXT {
            plan.push((
                Counted::Opening,
                Analyzer {
                    head: Some(OPENING),
                    ..words
                },
                2,
            ));
        }
        if outline.has_words
            && !outline.dense_script
            && affordable > 6
            && outline.mean_characters >= STYLED_TEXT
        {
            plan.push(style::shapes());
        }
        plan.extend(self.style.then(|| style::function_words(texts, None)));
        counts::fit(plan, training)
    }
}
