//! A verifier's answers for a batch of pairs, and the columns that they make.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float32Array};
use rayon::prelude::*;
use tables::Result;
use tables::columns::{CONFIDENCE, PREDICTED, SCORE};

use super::explanation::Explanation;
use crate::verifier::{self, Verifier};
use crate::{Model, explain};

/// The texts on each side.
pub(super) type Sides<'a> = [Vec<&'a str>; 2];

pub(super) struct Compared<'a> {
    model: &'a Model,
    verifier: &'a Verifier,
    pairs: &'a [Sides<'a>],
    /// The log odds of one author. A side with nothing on it gives nothing.
    log_odds: Vec<Option<f32>>,
    least_certainty: f32,
}

impl<'a> Compared<'a> {
    pub fn new(model: &'a Model, verifier: &'a Verifier, pairs: &'a [Sides], least_certainty: f32) -> Self {
        Self { model, verifier, pairs, log_odds: verifier.log_odds(&model.inputs, pairs), least_certainty }
    }

    pub fn score(&self, pair: usize) -> f32 {
        verifier::probability(self.log_odds[pair].unwrap_or(0.0))
    }

    /// Whether one person wrote both sides; nothing for "cannot tell".
    pub fn verdict(&self, pair: usize) -> Option<bool> {
        let score = self.score(pair);
        self.log_odds[pair]
            .filter(|_| verifier::certainty(score) >= self.least_certainty)
            .map(|_| score > 0.5)
    }

    pub fn columns(&self) -> [(&'static str, ArrayRef); 3] {
        let scores = || (0..self.pairs.len()).map(|pair| self.score(pair));
        [
            (
                PREDICTED,
                Arc::new((0..self.pairs.len()).map(|pair| self.verdict(pair)).collect::<BooleanArray>()),
            ),
            (CONFIDENCE, Arc::new(Float32Array::from_iter_values(scores().map(verifier::certainty)))),
            (SCORE, Arc::new(Float32Array::from_iter_values(scores()))),
        ]
    }

    /// What moved each pair toward its likelier answer, on one side, whose texts are shown a line apart.
    pub fn explain(&self, side: usize) -> Result<Vec<Explanation>> {
        let explain = |(pair, sides): (usize, &Sides)| {
            let toward = if self.score(pair) > 0.5 { 1.0 } else { -1.0 };
            let (mut spans, mut start) = (Vec::new(), 0);
            for (place, text) in sides[side].iter().enumerate() {
                let answer = |versions: &[&str]| {
                    let mut pairs: Vec<Sides> = vec![sides.clone(); versions.len()];
                    pairs.iter_mut().zip(versions).for_each(|(pair, version)| pair[side][place] = version);
                    let log_odds = self.verifier.log_odds(&self.model.inputs, &pairs);
                    log_odds.into_iter().map(|log_odds| toward * log_odds.unwrap_or(0.0)).collect()
                };
                let shifted = |span: explain::Span| explain::Span {
                    bytes: start + span.bytes.start..start + span.bytes.end,
                    ..span
                };
                spans.extend(explain::spans(text, answer)?.into_iter().map(shifted));
                start += text.len() + 1;
            }
            Ok(Explanation { text: sides[side].join("\n"), spans })
        };
        self.pairs.par_iter().enumerate().map(explain).collect()
    }
}
