//! The texts that a verifier can speak for: those that are long enough, and worded somewhat like
//! its own.
//!
//! Two texts that are both unlike all that it knows have that in common, which it would take for
//! one author.

use ndarray::Array1;
use quire_core::{Features, SparseRow};
use quire_features::View;
use serde::{Deserialize, Serialize};

use super::verdict::Sides;

/// A side of fewer characters says little, unless the training texts were as short.
const FEW_CHARACTERS: usize = 25;
/// An n-gram is familiar if this many training texts have it, not counting the one that is being
/// read.
const FAMILIAR_TEXTS: u32 = 3;
/// How many standard deviations less familiar than the training texts trust begins to fall, and
/// where it ends.
const ODD: [f32; 2] = [1.0, 2.0];
/// The training texts are put in this many bands by length, since short ones vary more.
const BANDS: usize = 8;
const BAND_ROWS: usize = 30;

#[derive(Serialize, Deserialize)]
pub(super) struct Domain {
    enough_characters: f32,
    /// For each band, its longest text, and the mean and spread of familiarity.
    bands: Vec<(usize, f32, f32)>,
}

/// For every row of a view of counts, its familiar n-grams for each symbol.
pub(super) fn familiarity(view: &View, batches: &[Features], are_training_rows: bool) -> Vec<f32> {
    let familiar = view.terms().map_or(0, |terms| {
        terms.nodes_in_at_least(FAMILIAR_TEXTS + u32::from(are_training_rows))
    });
    let share = |row: SparseRow| {
        row.within(familiar)
            .values
            .split_first()
            .map_or(0.0, |(symbols, counts)| {
                counts.iter().sum::<f32>() / symbols
            })
    };
    batches
        .iter()
        .filter_map(Features::sparse)
        .flat_map(|batch| batch.rows())
        .map(share)
        .collect()
}

impl Domain {
    /// From the length and the familiarity of some training texts. Also gives the lengths between
    /// which nearly all lie.
    pub fn new(mut texts: Vec<(usize, f32)>) -> (Self, [usize; 2]) {
        texts.sort_by_key(|text| text.0);
        let length_at = |share: usize| texts[texts.len() * share / 100].0;
        let band = |texts: &[(usize, f32)]| {
            let familiarities: Array1<f32> = texts.iter().map(|text| text.1).collect();
            (
                texts[texts.len() - 1].0,
                familiarities.mean().unwrap_or(0.0),
                familiarities.std(0.0).max(0.15),
            )
        };
        let count = (texts.len() / BAND_ROWS).clamp(1, BANDS);
        let domain = Self {
            enough_characters: FEW_CHARACTERS
                .min(length_at(50) / 2)
                .max(length_at(5) / 2)
                .max(1) as f32,
            bands: (0..count)
                .map(|number| {
                    band(&texts[number * texts.len() / count..(number + 1) * texts.len() / count])
                })
                .collect(),
        };
        (domain, [1, 99].map(length_at))
    }

    /// From 0 to 1: how much of a pair's log odds to keep.
    pub fn trust(&self, sides: &Sides, lengths: &[usize], familiarities: &[f32]) -> f32 {
        let oddness = |&row: &usize| {
            let (_, mean, spread) = self.bands[self
                .bands
                .partition_point(|band| band.0 < lengths[row])
                .min(self.bands.len() - 1)];
            (mean - familiarities[row]) / spread
        };
        let [a, b] = sides.each_ref().map(|side| {
            (
                side.iter().map(|&row| lengths[row]).sum::<usize>(),
                side.iter().map(oddness).sum::<f32>() / side.len() as f32,
            )
        });
        let substance = (a.0.min(b.0) as f32 / self.enough_characters).min(1.0);
        (substance * ((ODD[1] - a.1.min(b.1)) / (ODD[1] - ODD[0])).clamp(0.0, 1.0)).powi(2)
    }
}
