//! A linear map from a row's features to a score for each class.  Each of our own learners fits
//! one.

use quire_core::Tensor;
use quire_numerics::{LANES, Lanes, vectorized};
use serde::{Deserialize, Serialize};

use super::member::Member;
use super::rows::{Rows, Vector};

/// The weights of one class, as a learner gives them.
#[derive(Clone, Default)]
pub(crate) struct ClassWeights {
    /// Rising.
    pub features: Vec<u32>,
    pub weights: Vec<f32>,
    pub intercept: f32,
    /// A weight that every feature has besides its own.
    pub shared: f32,
}

/// Weights are 16-bit multiples of `step`, feature by feature.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Weights {
    width: usize,
    step: f32,
    /// Followed by padding, so that a whole vector can be read from any weight on.
    values: Tensor<i16>,
    /// Where each feature's weights start. Empty where every feature has a weight for every class.
    starts: Tensor<u32>,
    /// The class of each weight, where there are `starts`.
    class_of: Tensor<u16>,
    intercepts: Tensor<f32>,
    shared: Tensor<f32>,
}

impl Weights {
    pub fn new(columns: &[ClassWeights]) -> Self {
        let classes = columns.len();
        let width = columns
            .iter()
            .filter_map(|column| column.features.last())
            .max()
            .map_or(0, |&last| last as usize + 1);
        let largest = columns
            .iter()
            .flat_map(|column| &column.weights)
            .fold(f32::MIN_POSITIVE, |largest, weight| {
                largest.max(weight.abs())
            });
        let step = (largest / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
        let steps = |weight: f32| (weight / step + 0.5f32.copysign(weight)) as i16;
        let entries = || {
            columns.iter().enumerate().flat_map(|(class, column)| {
                column
                    .features
                    .iter()
                    .zip(&column.weights)
                    .map(move |(&feature, &weight)| (class, feature as usize, weight))
            })
        };
        let count: usize = columns.iter().map(|column| column.features.len()).sum();

        let (mut starts, mut class_of, mut values) = (Vec::new(), Vec::new(), Vec::new());
        if width * classes <= 2 * (width + count) {
            values.resize(width * classes + LANES, 0);
            entries().for_each(|(class, feature, weight)| {
                values[feature * classes + class] = steps(weight)
            });
        } else {
            starts.resize(width + 1, 0u32);
            entries().for_each(|(_, feature, _)| starts[feature] += 1);
            // Vector steps over a full row beat single steps over a sixth of one.
            let padded = |count: u32| {
                if count as usize > LANES.max(classes / 6) {
                    classes as u32
                } else {
                    count
                }
            };
            let total = starts.iter_mut().fold(0, |total, start| {
                total + padded(std::mem::replace(start, total))
            });
            (values, class_of) = (vec![0; total as usize + LANES], vec![0; total as usize]);
            let mut next = starts.clone();
            entries().for_each(|(class, feature, weight)| {
                let is_full = (starts[feature + 1] - starts[feature]) as usize == classes;
                let place = if is_full {
                    starts[feature] as usize + class
                } else {
                    next[feature] as usize
                };
                (values[place], class_of[place]) = (steps(weight), class as u16);
                next[feature] += 1;
            });
        }
        Self {
            width,
            step,
            values: values.into(),
            starts: starts.into(),
            class_of: class_of.into(),
            intercepts: columns.iter().map(|column| column.intercept).collect(),
            shared: columns.iter().map(|column| column.shared).collect(),
        }
    }

    fn classes(&self) -> usize {
        self.intercepts.len()
    }

    /// Writes the row's score for each class. `sums` is scratch.
    pub fn score_row(&self, row: impl Vector, sums: &mut Vec<f32>, scores: &mut [f32]) {
        let classes = self.classes();
        sums.clear();
        sums.resize(classes.next_multiple_of(LANES), 0.0);
        vectorized(
            #[inline(always)]
            || self.accumulate(row.within(self.width), sums),
        );
        let mass: f32 = if self.shared.iter().any(|&shared| shared != 0.0) {
            row.values().iter().sum()
        } else {
            0.0
        };
        for (class, score) in scores.iter_mut().enumerate() {
            *score = sums[class] * self.step + self.intercepts[class] + self.shared[class] * mass;
        }
    }

    /// Lanes past the last class read the next feature's weights, and are ignored.
    #[inline(always)]
    fn accumulate(&self, row: impl Vector, sums: &mut [f32]) {
        let (classes, values) = (self.classes(), &*self.values);
        if self.starts.is_empty() {
            for (block, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let mut sum = Lanes::ZERO;
                for (feature, value) in row.entries() {
                    sum += load(values, feature * classes + block * LANES) * value;
                }
                *sums = sum.0;
            }
            return;
        }
        let (starts, class_of) = (&*self.starts, &*self.class_of);
        // Rare features miss the cache. Touching them all first, with no branch between, overlaps
        // the misses.
        let touch = |(feature, _): (usize, f32)| {
            let start = starts[feature] as usize;
            values[start] as u16 | class_of[start.min(class_of.len() - 1)]
        };
        std::hint::black_box(row.entries().map(touch).fold(0, |any, found| any | found));
        for (feature, value) in row.entries() {
            let (start, end) = (starts[feature] as usize, starts[feature + 1] as usize);
            if end - start == classes {
                for (block, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                    *sums = (Lanes(*sums) + load(values, start + block * LANES) * value).0;
                }
            } else {
                for (&class, &weight) in class_of[start..end].iter().zip(&values[start..end]) {
                    sums[usize::from(class)] += f32::from(weight) * value;
                }
            }
        }
    }
}

impl Member for Weights {
    const KIND: &str = "linear";

    fn score(&self, rows: &Rows, scores: &mut [f32]) {
        let (mut sums, scores) = (Vec::new(), scores.chunks_mut(self.classes()));
        match rows {
            Rows::Sparse(rows) => rows
                .iter()
                .zip(scores)
                .for_each(|(&row, scores)| self.score_row(row, &mut sums, scores)),
            Rows::Dense(rows) => rows
                .iter()
                .zip(scores)
                .for_each(|(&row, scores)| self.score_row(row, &mut sums, scores)),
            Rows::Sequence(_) => unreachable!("no linear learner accepts a sequence"),
        }
    }

    fn parameters(&self) -> usize {
        self.values.len() - LANES
    }
}

#[inline(always)]
fn load(values: &[i16], start: usize) -> Lanes {
    let weights = &values[start..start + LANES];
    Lanes::from_fn(
        #[inline(always)]
        |lane| weights[lane].into(),
    )
}

#[cfg(test)]
mod tests {
    use quire_core::SparseRow;

    use super::*;

    /// Both layouts, and full and short rows of the sparse one, against a plain sum.
    #[test]
    fn scores_match_a_plain_sum() {
        for (classes, rarity) in [(3, 1), (21, 1), (40, 9)] {
            let weight = |class: usize, feature: u32| {
                (feature < 4 || (class + feature as usize).is_multiple_of(rarity))
                    .then(|| (class as f32 * 1.3 + feature as f32).sin())
            };
            let column = |class| {
                let (features, weights) = (0..200)
                    .filter_map(|feature| Some((feature, weight(class, feature)?)))
                    .unzip();
                ClassWeights {
                    features,
                    weights,
                    intercept: class as f32,
                    shared: -0.25,
                }
            };
            let weights = Weights::new(&(0..classes).map(column).collect::<Vec<_>>());
            assert_eq!(weights.starts.is_empty(), rarity == 1);
            let row = SparseRow {
                indices: &[1, 7, 18, 199, 500],
                values: &[0.5, -1.0, 2.0, 0.25, 1.0],
            };
            let mut scores = vec![0.0; classes];
            weights.score_row(row, &mut Vec::new(), &mut scores);
            for (class, score) in scores.into_iter().enumerate() {
                let term = |(feature, value): (usize, f32)| {
                    value
                        * (weight(class, feature as u32)
                            .filter(|_| feature < 200)
                            .unwrap_or(0.0)
                            - 0.25)
                };
                assert!((score - class as f32 - row.entries().map(term).sum::<f32>()).abs() < 1e-4);
            }
        }
    }
}
