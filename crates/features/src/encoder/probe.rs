//! What an encoder adds to the n-grams, measured on a sample of the training rows.
//!
//! Each view gets a kernel ridge regression, whose leave-one-out scores have a closed form. The
//! views' scores are added, and the measure is how many rows' top class is wrong.

use std::collections::HashSet;

use quire_core::{Features, Labels, Result};
use quire_numerics::{Matrix, multiply, solve_positive, to_unit_length};
use rand::SeedableRng;
use rand::seq::index;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::fitted::FittedEncoder;
use crate::counts::FittedCounts;
use crate::terms::sublinear;

/// The sample is about a second's work for an encoder.
const SAMPLE_BYTES: usize = 48_000;
const MOST_ROWS: usize = 1000;
/// Only the start of a longer text is read, by every view.
const TEXT_BYTES: usize = 160;
const RIDGE: f32 = 0.3;
/// On so few rows the n-grams are the weaker view.
const NGRAM_SHARE: f32 = 0.5;

pub(super) struct Probe<'a> {
    texts: Vec<&'a str>,
    /// Numbered among those in the sample.
    classes: Vec<Vec<usize>>,
    /// Class by class, each row's score so far.
    scores: Vec<f32>,
}

impl<'a> Probe<'a> {
    pub fn new(texts: &[&'a str], labels: &Labels, counts: &[FittedCounts]) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut probe, mut numbers) = (
            Self {
                texts: Vec::new(),
                classes: Vec::new(),
                scores: Vec::new(),
            },
            indexmap::IndexSet::new(),
        );
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        // A form's opening is the same in every row, and would be all that was read.
        let alike = |text: &&str| {
            text.bytes()
                .zip(texts[0].bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let shared = texts.iter().map(alike).min().unwrap_or(0);
        for row in index::sample(&mut random, texts.len(), texts.len().min(4 * MOST_ROWS)) {
            let own = &texts[row][texts[row].floor_char_boundary(shared)..];
            let text = &own[..own.floor_char_boundary(TEXT_BYTES)];
            // A copy would give its row's label away.
            let Some(classes) = labels
                .of(row)
                .filter(|classes| !classes.is_empty() && seen.insert(own))
            else {
                continue;
            };
            probe.texts.push(text);
            probe.classes.push(
                classes
                    .iter()
                    .map(|&class| numbers.insert_full(class).0)
                    .collect(),
            );
            bytes += text.len();
            if bytes >= SAMPLE_BYTES || probe.rows() == MOST_ROWS {
                break;
            }
        }
        probe.scores = vec![0.0; numbers.len() * probe.rows()];
        let of_content = Vec::from_iter(counts.iter().filter(|view| !view.counted.is_style()));
        if probe.rows() > 0 {
            let left_out = |view: &&FittedCounts| probe.left_out(probe.cosines(view));
            for scores in of_content.par_iter().map(left_out).collect::<Vec<_>>() {
                probe.add(&scores, NGRAM_SHARE / of_content.len() as f32);
            }
        }
        probe
    }

    pub fn rows(&self) -> usize {
        self.texts.len()
    }

    /// Adds the encoder's scores, and gives the share of the mistakes that this mends.
    pub fn gain(&mut self, encoder: &FittedEncoder) -> Result<f64> {
        let (rows, width, before) = (self.rows(), encoder.width(), self.mistakes());
        if rows == 0 {
            return Ok(0.0);
        }
        let mut vectors = encoder.encode(&self.texts)?;
        let mean = Vec::from_iter(
            (0..width)
                .map(|column| vectors[column..].iter().step_by(width).sum::<f32>() / rows as f32),
        );
        for vector in vectors.chunks_mut(width) {
            vector
                .iter_mut()
                .zip(&mean)
                .for_each(|(value, mean)| *value -= mean);
            to_unit_length(vector);
        }
        let (vectors, mut kernel) = (Matrix::new(&vectors, rows, width), vec![0.0; rows * rows]);
        multiply(vectors, vectors.t(), &mut kernel, rows);
        kernel
            .iter_mut()
            .for_each(|cosine| *cosine = quire_numerics::exp(2.0 * (*cosine - 1.0)));
        self.add(&self.left_out(kernel), 1.0);
        Ok((before as f64 - self.mistakes() as f64) / before.max(1) as f64)
    }

    fn add(&mut self, scores: &[f32], share: f32) {
        self.scores
            .iter_mut()
            .zip(scores)
            .for_each(|(sum, score)| *sum += share * score);
    }

    fn mistakes(&self) -> usize {
        let is_wrong = |&row: &usize| {
            let scores = self.scores[row..].iter().step_by(self.rows()).enumerate();
            let top = scores.max_by(|a, b| a.1.total_cmp(b.1));
            top.is_none_or(|(class, _)| !self.classes[row].contains(&class))
        };
        (0..self.rows()).filter(is_wrong).count()
    }

    /// Of the rows' TF-IDF vectors, with each other.
    fn cosines(&self, view: &FittedCounts) -> Vec<f32> {
        let (Features::Sparse(counts), idf) = (view.transform(&self.texts), view.terms.idf())
        else {
            unreachable!("counts are sparse")
        };
        let mut entries = Vec::new();
        for (row, counts) in counts.rows().enumerate() {
            // Column 0 is the text's length.
            let ngrams = || counts.entries().filter(|&(column, _)| column > 0);
            let mut weights = Vec::from_iter(
                ngrams().map(|(column, count)| sublinear(count as u32) * idf[column]),
            );
            to_unit_length(&mut weights);
            entries.extend(
                ngrams()
                    .zip(weights)
                    .map(|((column, _), weight)| (column, row, weight)),
            );
        }
        entries.sort_unstable_by_key(|&(column, row, _)| (column, row));
        let mut cosines = vec![0.0; self.rows() * self.rows()];
        for sharing in entries.chunk_by(|a, b| a.0 == b.0) {
            for &(_, row, weight) in sharing {
                let own = &mut cosines[row * self.rows()..];
                sharing
                    .iter()
                    .for_each(|&(_, other, term)| own[other] += weight * term);
            }
        }
        cosines
    }

    /// With A = kernel + ridge, a row's score without itself is y − (A⁻¹ y) / A⁻¹ᵢᵢ.
    fn left_out(&self, mut kernel: Vec<f32>) -> Vec<f32> {
        let (rows, mut scores) = (self.rows(), vec![0.0; self.scores.len()]);
        let mut inverse = vec![0.0; rows * rows];
        for diagonal in (0..rows * rows).step_by(rows + 1) {
            (kernel[diagonal], inverse[diagonal]) = (kernel[diagonal] + RIDGE, 1.0);
        }
        if solve_positive(&kernel, rows, &mut inverse).is_none() {
            return scores;
        }
        for (row, weights) in inverse.chunks(rows).enumerate() {
            for (other, classes) in self
                .classes
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != row)
            {
                classes
                    .iter()
                    .for_each(|class| scores[class * rows + row] -= weights[other] / weights[row]);
            }
        }
        scores
    }
}
