//! Looks tokens up in a table.

use quire_core::{DenseRows, Features, Shape, Tensor, TokenRows};
use quire_text::Analyzer;
use serde::{Deserialize, Serialize};

use super::vectors::Vectors;
use crate::dense::DenseSteps;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FittedEmbedding {
    analyzer: Analyzer,
    vectors: Vectors,
    pub(super) output: Output,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Output {
    /// Id 0 is any unknown token, and word `n` of the vectors is id `n + 1`.
    Sequence { max_length: usize },
    /// Without weights, every word counts the same.
    Pooled {
        weights: Tensor<f32>,
        steps: DenseSteps,
    },
}

impl FittedEmbedding {
    pub fn sequences(analyzer: Analyzer, vectors: Vectors, max_length: usize) -> Self {
        Self {
            analyzer,
            vectors,
            output: Output::Sequence { max_length },
        }
    }

    pub fn shape(&self) -> Shape {
        match self.output {
            Output::Sequence { .. } => Shape::Sequence,
            Output::Pooled { .. } => Shape::Dense,
        }
    }

    pub fn width(&self) -> usize {
        match &self.output {
            Output::Sequence { .. } => self.vectors.len() + 1,
            Output::Pooled { steps, .. } => steps.width(self.vectors.dimensions()),
        }
    }

    /// Nothing where it only numbers tokens.
    pub fn vectors(&self) -> Option<&Vectors> {
        (self.vectors.dimensions() > 0).then_some(&self.vectors)
    }

    pub fn transform(&self, texts: &[&str]) -> Features {
        match &self.output {
            Output::Pooled { weights, steps } => {
                Features::Dense(steps.apply(self.pool(texts, weights)))
            }
            Output::Sequence { max_length } => {
                let cut = |text: &&str| self.ids(text).into_iter().take(*max_length).collect();
                Features::Sequence(TokenRows::new(&texts.iter().map(cut).collect::<Vec<_>>()))
            }
        }
    }

    pub fn knows(&self, text: &str) -> bool {
        self.analyzer.any_telling_token(text, |token| {
            self.vectors.find(token, !self.analyzer.keep_case).is_some()
        })
    }

    pub fn truncates(&self, text: &str) -> bool {
        // A text has no more tokens than bytes, besides its edges.
        matches!(self.output, Output::Sequence { max_length } if text.len() + 2 > max_length && self.ids(text).len() > max_length)
    }

    pub(super) fn ids(&self, text: &str) -> Vec<u32> {
        let mut ids = Vec::with_capacity(text.len() / 4);
        self.analyzer.each_token(text, |token| {
            ids.push(
                self.vectors
                    .find(token, !self.analyzer.keep_case)
                    .map_or(0, |word| word + 1),
            )
        });
        ids
    }

    /// A text with no known word is all zeros.
    pub(super) fn pool(&self, texts: &[&str], weights: &[f32]) -> DenseRows {
        let mut values = Vec::new();
        for text in texts {
            let words = self
                .ids(text)
                .into_iter()
                .filter_map(|id| id.checked_sub(1));
            let words: Vec<(usize, f32)> = words
                .map(|word| {
                    (
                        word as usize,
                        weights.get(word as usize).copied().unwrap_or(1.0),
                    )
                })
                .collect();
            let total: f32 = words.iter().map(|word| word.1).sum();
            self.vectors.table.apply(
                words
                    .into_iter()
                    .map(|(word, weight)| (word, weight / total)),
                &mut values,
            );
        }
        DenseRows::new(self.vectors.dimensions(), values)
    }
}
