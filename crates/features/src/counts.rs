//! Views of a text as raw n-gram counts, which each learner weighs in its own way.

use quire_core::{Error, Features, Result, SparseBuilder};
use quire_text::{Analyzer, Limits, Orders, Scratch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fitting::Fitting;
use crate::terms::{self, Terms};

/// The most n-grams in one view, which bounds the size of a model.
const MAX_NGRAMS: usize = 1_000_000;

/// What a view counts n-grams of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counted {
    Chars,
    Words,
    /// The words at the start of a text.
    Opening,
    /// Punctuation, casing and spacing, with every word masked.
    Shapes,
    /// The same, with the function words left in.
    Style,
}

impl Counted {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Chars => "chars",
            Self::Words => "words",
            Self::Opening => "opening",
            Self::Shapes => "shapes",
            Self::Style => "style",
        }
    }

    /// Whether it hides what a text is about.
    pub fn is_style(self) -> bool {
        matches!(self, Self::Shapes | Self::Style)
    }
}

/// What a view counts, how it reads a text, and its longest n-gram.
pub(crate) type Planned = (Counted, Analyzer, usize);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FittedCounts {
    pub counted: Counted,
    pub terms: Terms,
}

pub(crate) fn fit(plan: Vec<Planned>, training: &Fitting) -> Result<Vec<FittedCounts>> {
    if training.texts.iter().all(|text| text.trim().is_empty()) {
        return Err(Error::data("every training text is empty")
            .hint("check which column `quire-ingest --text` read"));
    }
    let (limits, bytes) = (
        Limits {
            min_documents: 1,
            max_ngrams: MAX_NGRAMS,
        },
        training.bytes(),
    );
    let memory = |(_, analyzer, longest): &Planned| {
        let read = analyzer
            .head
            .map_or(bytes, |head| bytes.min(head * training.texts.len()));
        // A masked text is about half as long.
        terms::memory(
            analyzer.unit,
            Orders::up_to(*longest),
            limits,
            if analyzer.mask.is_some() {
                read / 2
            } else {
                read
            },
        )
    };
    training.reserve(
        plan.iter().map(memory).sum::<usize>() + terms::buffers(bytes),
        "shorten the n-grams",
    )?;
    let fit = |(counted, analyzer, longest): Planned| {
        let terms = Terms::fit(analyzer, Orders::up_to(longest), limits, training)?;
        Ok(FittedCounts { counted, terms })
    };
    plan.into_par_iter().map(fit).collect()
}

impl FittedCounts {
    pub fn transform(&self, texts: &[&str]) -> Features {
        let (mut rows, mut scratch) = (SparseBuilder::default(), Scratch::default());
        for text in texts {
            self.terms
                .vocabulary
                .count(text, &mut scratch, |node, count| {
                    rows.indices.push(node);
                    rows.values.push(count as f32);
                });
            rows.end_row();
        }
        Features::Sparse(rows.finish())
    }
}
