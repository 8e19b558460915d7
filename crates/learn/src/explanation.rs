//! Why a model answers as it does.

use quire_core::{Context, Documents, Error, Result};
use rayon::prelude::*;

use crate::model::Model;
use crate::probabilities::most_likely;
use crate::spans::{Span, spans};
use crate::verdicts::Pair;

/// A text, cut into spans that each have a weight.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub text: String,
    /// In the text's order.
    pub spans: Vec<Span>,
}

impl Explanation {
    /// Strongest for the answer first, and strongest against it last.
    pub fn ranked(&self) -> Vec<&Span> {
        let mut ranked: Vec<&Span> = self.spans.iter().collect();
        ranked.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        ranked
    }

    pub fn text_of(&self, span: &Span) -> &str {
        &self.text[span.bytes.clone()]
    }
}

impl Model {
    /// What moved each text toward its likeliest class. Each span is deleted in turn, and the text
    /// answered again.
    pub fn explain<S: AsRef<str> + Sync>(
        &self,
        texts: &[S],
        context: &Context,
    ) -> Result<Vec<Explanation>> {
        if !self.featurizer().reads_only_text() {
            return Err(Error::usage(
                "this model reads more than one text, or vectors, so a text cannot be explained",
            )
            .hint("explain with a model that reads only `text`"));
        }
        let (classes, multi_label) = (self.classes().len(), self.is_multi_label());
        let explain = |(text, row): (&S, &[f32])| {
            let (text, class) = (text.as_ref(), most_likely(row));
            let log_odds = |row: &[f32]| {
                // Summing the others keeps the digits that 1 − p would lose.
                let others = row[..class].iter().chain(&row[class + 1..]).sum();
                (row[class]
                    / if multi_label {
                        1.0 - row[class]
                    } else {
                        others
                    })
                .ln()
            };
            let answer = |texts: &[&str]| {
                // Every version must be answered by the same members.
                Ok(self
                    .score(&Documents::new(texts), false, context)?
                    .chunks(classes)
                    .map(log_odds)
                    .collect())
            };
            Ok(Explanation {
                text: text.to_owned(),
                spans: spans(text, answer)?,
            })
        };
        let probabilities = self.probabilities(texts, context)?;
        context.install(|| {
            texts
                .par_iter()
                .zip(probabilities.par_chunks(classes))
                .map(explain)
                .collect()
        })
    }

    /// For each side of each pair, what moved the pair toward its likelier answer. A side's texts
    /// are a line apart.
    pub fn explain_pairs(
        &self,
        pairs: &[Pair],
        context: &Context,
    ) -> Result<Vec<[Explanation; 2]>> {
        let verdicts = self.compare(pairs, context)?;
        let explain_side = |pair: usize, side: usize| {
            let (sides, toward) = (
                &pairs[pair],
                if verdicts.score(pair) > 0.5 {
                    1.0
                } else {
                    -1.0
                },
            );
            let (mut found, mut start) = (Vec::new(), 0);
            for (place, text) in sides[side].iter().enumerate() {
                let answer = |versions: &[&str]| {
                    let mut pairs: Vec<Pair> = vec![sides.clone(); versions.len()];
                    pairs
                        .iter_mut()
                        .zip(versions)
                        .for_each(|(pair, version)| pair[side][place] = version);
                    let log_odds = self.compare(&pairs, context)?.log_odds;
                    Ok(log_odds
                        .into_iter()
                        .map(|log_odds| toward * log_odds.unwrap_or(0.0))
                        .collect())
                };
                let shifted = |span: Span| Span {
                    bytes: start + span.bytes.start..start + span.bytes.end,
                    ..span
                };
                found.extend(spans(text, answer)?.into_iter().map(shifted));
                start += text.len() + 1;
            }
            Ok::<_, Error>(Explanation {
                text: sides[side].join("\n"),
                spans: found,
            })
        };
        let explain = |pair| Ok([explain_side(pair, 0)?, explain_side(pair, 1)?]);
        context.install(|| (0..pairs.len()).into_par_iter().map(explain).collect())
    }
}
