//! Views of a text as raw n-gram counts, which each learner weighs in its own way.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tables::{Error, Features, Result, Shape, SparseBuilder};
use text::{Analyzer, Limits, Orders, Scratch};

use crate::{Terms, Training, Transform, View, terms};

/// The most n-grams in one view, which bounds the size of a model.
const MAX_NGRAMS: usize = 1_000_000;

/// A view's name, how it reads a text, and its longest n-gram.
pub(crate) type Planned = (&'static str, Analyzer, usize);

#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    views: Vec<(String, Terms)>,
}

impl Fitted {
    pub(crate) fn new(plan: Vec<Planned>, training: &Training) -> Result<Self> {
        if training.texts.iter().all(|text| text.trim().is_empty()) {
            return Err(Error::data("every training text is empty")
                .hint("check which column `quire-ingest --text` read"));
        }
        let (limits, bytes) = (Limits { min_documents: 1, max_ngrams: MAX_NGRAMS }, training.bytes());
        let memory = |(_, analyzer, longest): &Planned| {
            let read = analyzer.head.map_or(bytes, |head| bytes.min(head * training.texts.len()));
            // A masked text is about half as long.
            terms::memory(
                analyzer.unit,
                Orders::up_to(*longest),
                limits,
                if analyzer.mask.is_some() { read / 2 } else { read },
            )
        };
        training
            .take(plan.iter().map(memory).sum::<usize>() + terms::buffers(bytes), "shorten the n-grams")?;
        let fit = |(name, analyzer, longest): Planned| {
            Ok((
                format!("features_{name}"),
                Terms::fit(analyzer, Orders::up_to(longest), limits, training.texts)?,
            ))
        };
        Ok(Self { views: plan.into_par_iter().map(fit).collect::<Result<_>>()? })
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

    fn keep_views(&mut self, keep: &dyn Fn(&str) -> bool) {
        self.views.retain(|(column, _)| keep(column));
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
