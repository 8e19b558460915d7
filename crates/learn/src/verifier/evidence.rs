//! The few numbers that a pair is judged by, and the small models that judge it.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::regression::Regression;
use super::verdict::Sides;

/// The numbers of texts a side that it is calibrated on. More count as the last.
pub(super) const SIDE_SIZES: [usize; 5] = [1, 2, 4, 8, 16];
/// Mistaking a stranger for a known author costs far more than the reverse.
const KNOWN_SHARE: f32 = 0.2;

#[derive(Serialize, Deserialize)]
pub(super) struct Experts {
    known: Regression,
    stranger: Regression,
    /// Nothing where there were too few authors to imitate strangers.
    is_known: Option<Regression>,
}

/// What is known of some texts, a row each.
pub(super) struct Profiles {
    pub places: Array2<f32>,
    /// The probability of each known author, had all written equally much.
    pub authors: Array2<f32>,
    pub log_lengths: Vec<f32>,
}

/// What is known of a pair. Nothing in it depends on the order of the sides.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// In the style space.
    cosine: f32,
    /// The log odds, over chance, that the attribution names one author for both sides.
    agreement: f32,
    /// The log odds of each side's likeliest author: low for a stranger.
    familiarity: f32,
    length: f32,
    /// The log of the texts on a side.
    pub size: f32,
}

impl Evidence {
    fn if_known(self) -> [f32; 6] {
        let Self {
            agreement,
            cosine,
            length,
            size,
            ..
        } = self;
        [
            agreement,
            agreement * size,
            agreement * length,
            cosine,
            size,
            length,
        ]
    }

    fn if_stranger(self) -> [f32; 7] {
        let Self {
            cosine,
            length,
            size,
            ..
        } = self;
        [
            cosine,
            cosine * size,
            cosine * length,
            cosine * size * size,
            size,
            size * size,
            length,
        ]
    }

    fn of_knowing(self) -> [f32; 4] {
        [
            self.familiarity,
            self.familiarity * self.size,
            self.size,
            self.length,
        ]
    }
}

fn logit(probability: f32, margin: f32) -> f32 {
    let probability = probability.clamp(margin, 1.0 - margin);
    (probability / (1.0 - probability)).ln()
}

pub(super) fn to_shares(mut rows: Array2<f32>) -> Array2<f32> {
    rows.rows_mut()
        .into_iter()
        .for_each(|mut row| row /= row.sum());
    rows
}

impl Profiles {
    pub fn evidence(&self, sides: &Sides) -> Evidence {
        let [a, b] = sides.each_ref().map(|side| {
            let count = side.len() as f32;
            let sum = |matrix: &Array2<f32>| {
                side[1..]
                    .iter()
                    .fold(matrix.row(side[0]).to_owned(), |sum, &row| {
                        sum + matrix.row(row)
                    })
            };
            // Texts by one person share their quirks, so their evidence grows only as the root of
            // their number.
            let logs = side.iter().fold(
                Array1::zeros(self.authors.ncols()),
                |sum: Array1<f32>, &row| sum + (&self.authors.row(row) + 1e-6).ln(),
            );
            let mut pooled = (logs / count.sqrt()).to_vec();
            crate::probabilities::to_probabilities(&mut pooled, false);
            let familiarity = logit(
                sum(&self.authors).fold(0.0, |best: f32, &share| best.max(share)) / count,
                1e-3,
            );
            let length = side.iter().map(|&row| self.log_lengths[row]).sum::<f32>() / count;
            let size = (side.len().min(SIDE_SIZES[SIDE_SIZES.len() - 1]) as f32).ln();
            (
                sum(&self.places),
                Array1::from(pooled),
                [familiarity, length, size],
            )
        });
        let [familiarity, length, size] = std::array::from_fn(|term| (a.2[term] + b.2[term]) / 2.0);
        Evidence {
            cosine: a.0.dot(&b.0) / (a.0.dot(&a.0).sqrt() * b.0.dot(&b.0).sqrt()).max(1e-12),
            agreement: logit(a.1.dot(&b.1), 1e-4) + (self.authors.ncols().max(2) as f32 - 1.0).ln(),
            familiarity,
            length: length - 5.0,
            size,
        }
    }
}

impl Experts {
    pub fn fit(known: &[(Evidence, bool)], strangers: &[(Evidence, bool)]) -> Self {
        fn fit<const N: usize>(
            pairs: &[(Evidence, bool)],
            terms: fn(Evidence) -> [f32; N],
        ) -> Regression {
            Regression::fit(&Vec::from_iter(
                pairs
                    .iter()
                    .map(|&(evidence, same)| (terms(evidence), same, 1.0)),
            ))
        }
        let total = (known.len() + strangers.len()) as f32;
        let weighed = [
            (known, true, KNOWN_SHARE),
            (strangers, false, 1.0 - KNOWN_SHARE),
        ]
        .into_iter()
        .flat_map(|(pairs, is_known, share)| {
            pairs.iter().map(move |pair| {
                (
                    pair.0.of_knowing(),
                    is_known,
                    share * total / pairs.len() as f32,
                )
            })
        });
        Self {
            known: fit(known, Evidence::if_known),
            stranger: fit(
                if strangers.is_empty() {
                    known
                } else {
                    strangers
                },
                Evidence::if_stranger,
            ),
            is_known: (!strangers.is_empty()).then(|| Regression::fit(&Vec::from_iter(weighed))),
        }
    }

    pub fn log_odds(&self, evidence: Evidence) -> f32 {
        let trust = self
            .is_known
            .as_ref()
            .map_or(0.5, |gate| gate.probability(evidence.of_knowing()));
        let (known, stranger) = (
            self.known.probability(evidence.if_known()),
            self.stranger.probability(evidence.if_stranger()),
        );
        logit(trust * known + (1.0 - trust) * stranger, 1e-5)
    }
}

/// Probabilities as they would be had every author written equally much.
pub(super) fn evened(probabilities: &[&[f32]], author_rows: &[f32]) -> Array2<f32> {
    to_shares(Array2::from_shape_fn(
        (probabilities.len(), author_rows.len()),
        |(row, author)| (probabilities[row][author] + 1e-9) / author_rows[author],
    ))
}
