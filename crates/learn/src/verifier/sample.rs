//! The texts that the default verifier is fitted on, and its trials on known authors and on
//! strangers.

use std::ops::Range;

use ndarray::{Array2, Axis};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::evidence::{Evidence, Profiles, SIDE_SIZES, to_shares};
use super::style_space::StyleSpace;
use crate::dataset::Dataset;

/// The style space is fitted on a sample: at most this many rows, and from this few to this many of
/// an author.
const MOST_ROWS: usize = 8000;
const AUTHOR_ROWS: Range<usize> = 10..300;

/// The rows that the style space and the judges are fitted on, author by author.
pub(super) struct Sample<'a> {
    pub data: &'a Dataset,
    /// Each author's class, and their rows of the sample.
    pub authors: Vec<(usize, Range<usize>)>,
    /// Each row's number in the table.
    pub rows: Vec<usize>,
    pub weighed: Array2<f32>,
    pub probabilities: Array2<f32>,
    pub log_lengths: Vec<f32>,
    pub seed: u64,
}

impl Sample<'_> {
    fn rows_of(authors: &[&(usize, Range<usize>)]) -> Vec<usize> {
        authors.iter().flat_map(|author| author.1.clone()).collect()
    }

    fn lengths_of(&self, rows: &[usize]) -> Vec<f32> {
        rows.iter().map(|&row| self.log_lengths[row]).collect()
    }

    /// Fits a space, and gives it with the evidence of `count` pairs. With a `fold`, the pairs are
    /// of that fold's authors, as strangers to both the space and the attribution.
    pub fn trial(
        &self,
        fold: Option<(usize, usize)>,
        count: usize,
    ) -> (StyleSpace, Vec<(Evidence, bool)>) {
        let group = |held: bool| {
            let belongs =
                |place: usize| fold.is_none_or(|(fold, folds)| (place % folds == fold) == held);
            Vec::from_iter(
                self.authors
                    .iter()
                    .enumerate()
                    .filter(|(place, _)| belongs(*place))
                    .map(|(_, author)| author),
            )
        };
        let (fitted, tested) = (group(false), group(true));
        let spans = end_to_end(fitted.iter().map(|author| author.1.len()));
        let rows = Self::rows_of(&fitted);
        let space = StyleSpace::fit(
            self.weighed.select(Axis(0), &rows),
            &self.lengths_of(&rows),
            &spans,
            self.seed,
        );

        let rows = Self::rows_of(&tested);
        let is_named =
            |class: &usize| fold.is_none() || tested.iter().all(|author| author.0 != *class);
        let named: Vec<usize> = (0..self.probabilities.ncols()).filter(is_named).collect();
        let log_lengths = self.lengths_of(&rows);
        let profiles = Profiles {
            places: space.place(self.weighed.select(Axis(0), &rows), &log_lengths),
            authors: to_shares(
                self.probabilities
                    .select(Axis(0), &rows)
                    .select(Axis(1), &named),
            ),
            log_lengths,
        };
        let in_table: Vec<usize> = rows.iter().map(|&row| self.rows[row]).collect();
        let place_of: foldhash::HashMap<usize, usize> = in_table.iter().copied().zip(0..).collect();
        let draw = |&size: &usize| {
            self.data.keys().pairs(
                &in_table,
                count.div_ceil(SIDE_SIZES.len()).max(2),
                size,
                self.seed,
            )
        };
        let judge = |pair: quire_split::Pair| {
            (
                profiles.evidence(
                    &pair
                        .sides
                        .map(|side| side.iter().map(|row| place_of[row]).collect()),
                ),
                pair.same,
            )
        };
        let evidence = SIDE_SIZES.par_iter().flat_map(draw).map(judge).collect();
        (space, evidence)
    }
}

/// Runs of these lengths, one after another from 0.
pub(super) fn end_to_end(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths
        .scan(0, |end, length| {
            Some(std::mem::replace(end, *end + length)..*end)
        })
        .collect()
}

/// Places among the training rows: a few of each of some authors, in random order, without blank
/// texts.
pub(super) fn choose(data: &Dataset, lengths: &[usize], seed: u64) -> Vec<(usize, Vec<usize>)> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut authors: Vec<(usize, Vec<usize>)> = (0..data.rows.labels.classes.len())
        .map(|class| (class, Vec::new()))
        .collect();
    for (place, &row) in data
        .rows
        .training
        .iter()
        .enumerate()
        .filter(|(_, row)| lengths[**row] > 0)
    {
        data.rows
            .labels
            .of(row)
            .into_iter()
            .flatten()
            .for_each(|&class| authors[class as usize].1.push(place));
    }
    authors.retain(|author| author.1.len() > 1);
    authors.shuffle(&mut random);
    authors.truncate(MOST_ROWS / AUTHOR_ROWS.start);
    let each = (MOST_ROWS / authors.len().max(1)).min(AUTHOR_ROWS.end);
    for (_, places) in &mut authors {
        places.shuffle(&mut random);
        places.truncate(each);
    }
    authors
}
