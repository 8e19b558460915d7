//! Training rows that a member keeps, to compare new rows with.

use quire_core::Tensor;
use quire_neural::Quantized;
use quire_numerics::{LANES, PackedWeights, to_bytes, to_unit_length, vectorized};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// Comparing a row with this many takes a twentieth of the time that encoding it does.
const MOST_KEPT: usize = 20_000;
/// The rows that are compared at once.
const BATCH_ROWS: usize = 32;

/// Rows of unit length as 8-bit integers, and their classes.
#[derive(Serialize, Deserialize)]
pub(super) struct Reference {
    /// Followed by rows of zeros, up to a whole number of vectors.
    vectors: Quantized,
    /// Row `i` has `classes[starts[i]..starts[i + 1]]`.
    starts: Tensor<u32>,
    classes: Tensor<u32>,
    #[serde(skip)]
    packed: OnceLock<PackedWeights>,
}

/// At most `most` rows, rising. Rare classes keep all theirs, and the rest an even spread.
pub(super) fn balanced_sample(labels: &[&[u32]], most: usize) -> Vec<usize> {
    let mut taken = foldhash::HashMap::<Option<u32>, usize>::default();
    let mut rows = Vec::from_iter(0..labels.len());
    // Tables are often in order of time or source.
    rows.sort_by_key(|&row| row.reverse_bits());
    let rank = |row: usize| {
        let classes = labels[row]
            .iter()
            .copied()
            .map(Some)
            .chain(labels[row].is_empty().then_some(None));
        let earlier = classes.map(|class| {
            *taken
                .entry(class)
                .and_modify(|count| *count += 1)
                .or_default()
        });
        (earlier.min(), row)
    };
    let mut ranked = Vec::from_iter(rows.into_iter().map(rank));
    ranked.sort_unstable();
    let mut kept = Vec::from_iter(ranked.into_iter().take(most).map(|(_, row)| row));
    kept.sort_unstable();
    kept
}

impl Reference {
    pub fn new(rows: &[&[f32]], labels: &[&[u32]]) -> Self {
        let (kept, width) = (balanced_sample(labels, MOST_KEPT), rows[0].len());
        let mut values = vec![0.0; kept.len().next_multiple_of(LANES) * width];
        let (mut starts, mut classes) = (vec![0], Vec::new());
        for (&row, values) in kept.iter().zip(values.chunks_mut(width)) {
            values.copy_from_slice(rows[row]);
            to_unit_length(values);
            classes.extend(labels[row]);
            starts.push(classes.len() as u32);
        }
        Self {
            vectors: Quantized::of_weights(&values, width),
            starts: starts.into(),
            classes: classes.into(),
            packed: OnceLock::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn width(&self) -> usize {
        self.vectors.integers().columns()
    }

    pub fn classes_of(&self, row: usize) -> &[u32] {
        &self.classes[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    /// The cosines of these rows with each other.
    pub fn gram(&self, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f32> {
        let (count, width) = (rows.len(), self.width());
        let (mut vectors, mut cosines) = (vec![0.0; count * width], vec![0.0; count * count]);
        vectorized(
            #[inline(always)]
            || {
                for (row, vector) in rows.zip(vectors.chunks_mut(width)) {
                    self.vectors.read_row(row, vector);
                }
            },
        );
        let vectors = quire_numerics::Matrix::new(&vectors, count, width);
        quire_numerics::multiply(vectors, vectors.t(), &mut cosines, count);
        cosines
    }

    /// Calls `score` with each row's cosines to the kept rows, and that row's part of `scores`.
    pub fn compare(
        &self,
        rows: &[&[f32]],
        scores: &mut [f32],
        score: impl Fn(&mut [f32], &mut [f32]) + Sync,
    ) {
        let (width, scales) = (self.width(), self.vectors.scales());
        let packed = self
            .packed
            .get_or_init(|| PackedWeights::new(self.vectors.integers(), width));
        let classes = (scores.len() / rows.len().max(1)).max(1);
        let batches = rows
            .par_chunks(BATCH_ROWS)
            .zip(scores.par_chunks_mut(BATCH_ROWS * classes));
        batches.for_each(|(rows, scores)| {
            let (mut bytes, mut all) = (
                vec![0; rows.len() * width],
                vec![0.0; rows.len() * scales.len()],
            );
            let round = |(row, bytes): (&&[f32], &mut [u8])| {
                let mut unit = row.to_vec();
                to_unit_length(&mut unit);
                vectorized(
                    #[inline(always)]
                    || to_bytes(&unit, bytes),
                )
            };
            let grids = Vec::from_iter(rows.iter().zip(bytes.chunks_mut(width)).map(round));
            packed.multiply(&bytes, bytemuck::cast_slice_mut(&mut all));
            for ((cosines, grid), scores) in all
                .chunks_mut(scales.len())
                .zip(grids)
                .zip(scores.chunks_mut(classes))
            {
                vectorized(
                    #[inline(always)]
                    || packed.to_floats(cosines, grid, scales),
                );
                score(&mut cosines[..self.len()], scores);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_keeps_rare_classes_whole() {
        let labels =
            Vec::from_iter((0..1000).map(|row| if row % 100 == 7 { &[1][..] } else { &[0] }));
        let kept = balanced_sample(&labels, 50);
        assert_eq!(kept.len(), 50);
        assert_eq!(kept.iter().filter(|&&row| labels[row] == [1]).count(), 10);
        assert!(kept.iter().filter(|&&row| row >= 500).count() > 15);
    }
}
