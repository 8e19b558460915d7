//! The texts that a verifier can speak for: those about as long as its training texts, and of their kind.
//!
//! Two texts that are both unlike all that it knows have that in common, which it would take for one author.

use ndarray::{Array1, Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::Sides;

/// A side of fewer characters says little, unless the training texts were as short.
const FEW_CHARACTERS: usize = 25;
/// How many standard deviations from the training texts trust begins to fall, and where it ends.
const ODD: [f32; 2] = [2.0, 3.5];
/// The training texts are put in this many bands by length, since short ones lie farther out.
const BANDS: usize = 8;
const BAND_ROWS: usize = 30;

#[derive(Serialize, Deserialize)]
pub(super) struct Reach {
    enough_characters: f32,
    /// For each band, its longest text, and the mean and spread of the log distance from the centre.
    bands: Vec<(usize, f32, f32)>,
}

fn log_distance(place: ArrayView1<f32>) -> f32 {
    place.dot(&place).max(f32::MIN_POSITIVE).ln()
}

impl Reach {
    /// From the lengths of texts that the style space was not fitted on, and their places in it.
    pub fn new(mut texts: Vec<(usize, f32)>) -> Self {
        texts.sort_by_key(|text| text.0);
        let length_at = |share: usize| texts[texts.len() * share / 100].0;
        let band = |texts: &[(usize, f32)]| {
            let distances: Array1<f32> = texts.iter().map(|text| text.1).collect();
            (texts[texts.len() - 1].0, distances.mean().unwrap_or(0.0), distances.std(0.0).max(0.1))
        };
        let count = (texts.len() / BAND_ROWS).clamp(1, BANDS);
        Self {
            enough_characters: FEW_CHARACTERS.min(length_at(50) / 2).max(length_at(5) / 2).max(1) as f32,
            bands: (0..count)
                .map(|number| band(&texts[number * texts.len() / count..(number + 1) * texts.len() / count]))
                .collect(),
        }
    }

    pub fn distances(places: &Array2<f32>) -> impl Iterator<Item = f32> {
        places.rows().into_iter().map(log_distance)
    }

    /// From 0 to 1: how much of a pair's log odds to keep.
    pub fn trust(&self, sides: &Sides, lengths: &[usize], places: &Array2<f32>) -> f32 {
        let oddness = |&row: &usize| {
            let (_, mean, spread) = self.bands
                [self.bands.partition_point(|band| band.0 < lengths[row]).min(self.bands.len() - 1)];
            (log_distance(places.row(row)) - mean) / spread
        };
        let [a, b] = sides.each_ref().map(|side| {
            (
                side.iter().map(|&row| lengths[row]).sum::<usize>(),
                side.iter().map(oddness).sum::<f32>() / side.len() as f32,
            )
        });
        let substance = (a.0.min(b.0) as f32 / self.enough_characters).min(1.0);
        if std::env::var_os("ODD").is_some() {
            eprintln!("ODD {} {}", a.1, b.1);
        }
        substance * substance * ((ODD[1] - a.1.min(b.1)) / (ODD[1] - ODD[0])).clamp(0.0, 1.0)
    }
}
