//! One interpolated Kneser-Ney language model for each class, written as a linear map of n-gram
//! counts.
//!
//! With γ(h) the share that context h leaves to the shorter context h′,
//! p(w | h) = (count(hw) − D)⁺ / total(h) + γ(h) p(w | h′). So a text's log-likelihood is a sum
//! over its n-grams g = hw: ln(p(w | h) / (γ(h) p(w | h′))) for ending there, and ln γ(g) for being
//! the next context. Both terms are zero unless the class has seen g, so the map is as sparse as
//! the counts.
//!
//! An occurrence whose longer n-gram the vocabulary has dropped counts as a type of its own and
//! goes wholly to γ. Where nothing is dropped this is exactly the textbook model (Chen and Goodman
//! 1998).

use std::sync::Arc;

use quire_core::{Result, SparseRow};
use quire_features::View;
use quire_numerics::{ln, vectorized};
use quire_text::ROOT;
use rayon::prelude::*;

use super::class_counts::{self, Counts, Fits, PerFit, per_fit};
use super::situation::{Effort, Offer, Situation};
use crate::stack::evidence::Scores;
use crate::stack::learner::{Learned, Learner, Reads};
use crate::stack::rows::Rows;
use crate::stack::task::Task;

struct KneserNey {
    order: u8,
    discount: f32,
}

/// The shape of the vocabulary's trie, node by node.
struct Trie<'a> {
    parents: &'a [u32],
    suffixes: &'a [u32],
    start: u32,
    alphabet: usize,
}

pub(super) fn offers(situation: &Situation) -> Vec<Offer> {
    use Effort::*;
    let Some(vocabulary) = situation.countable() else {
        return Vec::new();
    };
    let longest = vocabulary.orders.longest as u8;
    let offer =
        |effort, order, discount| -> Offer { (effort, Arc::new(KneserNey { order, discount })) };
    if situation.is_side_view {
        return vec![offer(Normal, longest, 0.75)];
    }
    let shorter: &[_] = if vocabulary.analyzer.unit == quire_text::Unit::Words {
        &[(Best, 1)]
    } else {
        &[(Normal, 4), (Best, 3), (Best, 2)]
    };
    let shorter = shorter
        .iter()
        .filter(|(_, order)| *order < longest)
        .map(|&(effort, order)| offer(effort, order, 0.75));
    [offer(Fast, longest, 0.75), offer(Best, longest, 0.95)]
        .into_iter()
        .chain(shorter)
        .collect()
}

impl Learner for KneserNey {
    fn name(&self) -> String {
        format!("Kneser-Ney {}, discount {}", self.order, self.discount)
    }

    fn reads(&self) -> Reads {
        Reads::Raw
    }

    fn scores(&self) -> Scores {
        Scores::LogLikelihoods
    }

    fn learn(&self, rows: &Rows, view: &View, task: &Task) -> Result<Learned> {
        let rows = rows.sparse();
        let ngrams = &view
            .terms()
            .expect("a language model is given counts")
            .vocabulary
            .ngrams;
        let orders = ngrams.orders();
        let alphabet = orders.iter().filter(|&&order| order == 1).count();
        let trie = Trie {
            parents: ngrams.parents(),
            suffixes: ngrams.suffixes(),
            start: ngrams.start(),
            alphabet,
        };
        // Leaving the longer n-grams out first spares a short model most of the work.
        let is_short = |entry: &(usize, f32)| orders[entry.0] <= self.order;
        let shortened: Option<Vec<(Vec<u32>, Vec<f32>)>> =
            orders.iter().any(|&order| order > self.order).then(|| {
                rows.par_iter()
                    .map(|row| {
                        row.entries()
                            .filter(is_short)
                            .map(|(node, count)| (node as u32, count))
                            .unzip()
                    })
                    .collect()
            });
        let short_rows: Option<Vec<SparseRow>> = shortened.as_ref().map(|rows| {
            rows.iter()
                .map(|(indices, values)| SparseRow { indices, values })
                .collect()
        });
        class_counts::learn(
            short_rows.as_deref().unwrap_or(rows),
            view.width(),
            task,
            |counts| {
                vectorized(
                    #[inline(always)]
                    || self.weigh(counts, &trie),
                )
            },
        )
    }
}

impl KneserNey {
    #[inline(always)]
    fn weigh(
        &self,
        Counts {
            features,
            sums: mut counts,
            place_of,
        }: Counts,
        trie: &Trie,
    ) -> Fits {
        let discount = self.discount;
        // The places of each n-gram's prefix and suffix, which come before it.
        let links = |(place, &node): (usize, &u32)| {
            let linked = |links: &[u32]| place_of[links[node as usize] as usize] as usize;
            (place, node, linked(trie.parents), linked(trie.suffixes))
        };
        let ngrams = || features.iter().enumerate().skip(1).map(links);

        // Occurrences of each context that none of its kept continuations accounts for.
        let mut left_over = counts.clone();
        for (place, _, parent, suffix) in ngrams() {
            let count = counts[place];
            left_over[parent] = per_fit(
                #[inline(always)]
                |fit| left_over[parent][fit] - count[fit],
            );
            // A shorter n-gram counts each distinct symbol before it once.
            counts[suffix] = per_fit(
                #[inline(always)]
                |fit| counts[suffix][fit] - (count[fit] - 1.0).max(0.0),
            );
        }
        // Past 2^24 a float's sum is inexact, which may leave a little less than nothing.
        left_over.iter_mut().for_each(|left| {
            *left = per_fit(
                #[inline(always)]
                |fit| left[fit].max(0.0),
            )
        });
        let (mut totals, mut gammas) = (left_over.clone(), left_over);
        for (place, _, parent, _) in ngrams().filter(|ngram| ngram.1 != trie.start) {
            let count = per_fit(
                #[inline(always)]
                |fit| counts[place][fit].max(0.0),
            );
            totals[parent] = per_fit(
                #[inline(always)]
                |fit| totals[parent][fit] + count[fit],
            );
            gammas[parent] = per_fit(
                #[inline(always)]
                |fit| gammas[parent][fit] + count[fit].min(discount),
            );
        }
        for (gamma, total) in gammas.iter_mut().zip(&mut totals) {
            *gamma = per_fit(
                #[inline(always)]
                |fit| {
                    if total[fit] > 0.0 {
                        gamma[fit] / total[fit]
                    } else {
                        1.0
                    }
                },
            );
            *total = per_fit(
                #[inline(always)]
                |fit| total[fit].max(1.0),
            );
        }

        // Each count gives way to its probability, and then to its weight.
        let mut probabilities = counts;
        let mut weights = vec![PerFit::default(); features.len()];
        if features.first() == Some(&ROOT) {
            probabilities[0] = per_fit(|_| 1.0 / trie.alphabet.max(1) as f32);
            weights[0] = per_fit(|fit| ln(gammas[0][fit]));
        }
        for (place, node, parent, suffix) in ngrams() {
            let (count, total, gamma) = (probabilities[place], totals[parent], gammas[place]);
            let backed_off = per_fit(
                #[inline(always)]
                |fit| (gammas[parent][fit] * probabilities[suffix][fit]).max(1e-30),
            );
            let probability = per_fit(
                #[inline(always)]
                |fit| (count[fit] - discount).max(0.0) / total[fit] + backed_off[fit],
            );
            // The start mark is not predicted, so it takes back the root's share of it.
            let gain = if node == trie.start {
                per_fit(|fit| 1.0 / gammas[0][fit])
            } else {
                per_fit(
                    #[inline(always)]
                    |fit| probability[fit] / backed_off[fit],
                )
            };
            probabilities[place] = probability;
            weights[place] = per_fit(
                #[inline(always)]
                |fit| ln(gain[fit] * gamma[fit]),
            );
        }
        Fits {
            features,
            weights,
            shared: PerFit::default(),
        }
    }
}
