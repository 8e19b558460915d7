//! How text becomes tokens, and how long a sequence of them may be.

use quire_core::wording::counted;
use quire_core::{Context, Result, check};
use quire_text::{Analyzer, Edge, Unit};
use serde::{Deserialize, Serialize};

use crate::fitting::Fitting;
use crate::text_settings::TextSettings;

/// How text becomes tokens.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Tokenizing {
    /// Tokens are characters, not words
    #[cfg_attr(feature = "clap", arg(long))]
    pub chars: bool,
    /// Cut sequences at N tokens [default: just above the mean length plus two standard
    /// deviations]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_length: Option<usize>,
    /// Keep only the N commonest tokens; of loaded vectors, the first N
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_words: Option<usize>,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub text: TextSettings,
}

impl Tokenizing {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--max-length", self.max_length, 100_000)?;
        check::count("--max-words", self.max_words, 1_000_000_000)
    }

    pub(crate) fn analyzer(&self) -> Analyzer {
        self.text.analyzer(
            if self.chars { Unit::Chars } else { Unit::Words },
            Edge::Nothing,
        )
    }

    /// Each token's number, in the corpus and in a copy.
    pub(crate) fn memory(&self, training: &Fitting) -> usize {
        12 * crate::terms::symbols(self.analyzer().unit, training.bytes())
    }

    /// The length at which to cut sequences. `lengths` are the training texts', in tokens, of which
    /// `known` in all have an id.
    pub(crate) fn cut(&self, lengths: &[usize], known: usize, context: &Context) -> usize {
        report_coverage(lengths, known, context);
        let mean = |power: i32| {
            lengths
                .iter()
                .map(|&length| (length as f64).powi(power))
                .sum::<f64>()
                / lengths.len() as f64
        };
        let max_length = self
            .max_length
            .unwrap_or((mean(1) + 2.0 * (mean(2) - mean(1).powi(2)).max(0.0).sqrt()) as usize + 1);
        let cut = lengths
            .iter()
            .filter(|&&length| length > max_length)
            .count();
        context.notice(format!(
            "sequences are cut at {}, which shortens {}",
            counted(max_length, "token"),
            counted(cut, "training row")
        ));
        max_length
    }
}

/// The lengths of the rows, and how many of all their tokens are known.
pub(super) fn measure(ids: &[Vec<u32>]) -> (Vec<usize>, usize) {
    (
        ids.iter().map(Vec::len).collect(),
        ids.iter().flatten().filter(|&&id| id > 0).count(),
    )
}

pub(super) fn report_coverage(lengths: &[usize], known: usize, context: &Context) {
    let tokens: usize = lengths.iter().sum();
    let report = format!(
        "the vocabulary covers {:.1}% of the training rows' tokens",
        100.0 * known as f64 / tokens.max(1) as f64
    );
    if 2 * known < tokens {
        context.warn(report)
    } else {
        context.notice(report)
    }
}
