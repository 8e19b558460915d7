//! Turns members' scores into probabilities, and decides which members are worth keeping.

use ndarray::{Array1, Array2, Axis};
use quire_core::Tensor;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::evidence::{Design, HeldOutScores, RowScores, Scale, Scores};
use super::task::Task;
use crate::logit::{self, Piece, Prior, Solution};

/// With fewer held-out rows than this nothing is fitted, and with fewer than `RICH_ROWS` one weight
/// a member.
const LEAST_ROWS: usize = 40;
const RICH_ROWS: usize = 1500;
/// A row's likeliest classes and its true ones are all used; a few of the rest stand for the
/// others.
const LIKELIEST: usize = 10;
const SAMPLED: usize = 4;
const PIECE_ROWS: usize = 256;
/// The slope of log odds against an SVM's margin that is typical, and is assumed until data says
/// otherwise.
const USUAL_SLOPE: f64 = 3.5;
const SLOPE_BESIDE_ENCODER: f64 = 1.5;
/// With more, the n-grams may have caught up with an encoder.
const FEW_ROWS_A_CLASS: usize = 60;

#[derive(Serialize, Deserialize)]
pub(super) struct Combiner {
    design: Design,
    scales: Vec<Scale>,
    weights: Vec<f32>,
    /// Each class's standardised log frequency.
    frequencies: Tensor<f32>,
    /// The log of each class's weight, added to its log odds.
    leanings: Tensor<f32>,
}

/// Class sizes as inputs: their logs, about the mean of a training row's class.
fn frequencies(task: &Task, fit: usize) -> Vec<f32> {
    let sizes = task.class_sizes(fit);
    let total = sizes.iter().sum::<usize>().max(1) as f32;
    let log = |size: usize| ((size as f32 + 0.5) / total).ln();
    let mean: f32 = sizes
        .iter()
        .map(|&size| log(size) * size as f32 / total)
        .sum();
    sizes
        .into_iter()
        .map(|size| (log(size) - mean) / 2.0)
        .collect()
}

impl Combiner {
    pub fn classes(&self) -> usize {
        self.frequencies.len()
    }

    /// `frequencies` are a fold's own, where the scores are a fold's.
    pub fn probabilities(
        &self,
        scores: &[&[f32]],
        sizes: &[f32],
        frequencies: Option<&[f32]>,
        probabilities: &mut [f32],
    ) {
        let of_members: Vec<RowScores> = self
            .scales
            .iter()
            .zip(scores)
            .zip(sizes)
            .map(|((scale, scores), &size)| scale.row_scores(scores, size))
            .collect();
        for (class, (logit, &frequency)) in probabilities
            .iter_mut()
            .zip(frequencies.unwrap_or(&self.frequencies))
            .enumerate()
        {
            let (mut weights, mut sum) = (self.weights.iter(), self.leanings[class]);
            inputs(self.design, &of_members, class, frequency, |input| {
                sum += input * weights.next().unwrap_or(&0.0)
            });
            *logit = sum;
        }
        crate::probabilities::to_probabilities(probabilities, self.design.multi_label);
    }

    /// The probabilities of the task's held-out rows.
    pub fn out_of_fold(&self, task: &Task, held_scores: &[&HeldOutScores]) -> Vec<f32> {
        let (classes, frequencies): (_, Vec<_>) = (
            task.classes(),
            (0..task.folds)
                .map(|fold| frequencies(task, fold))
                .collect(),
        );
        let mut all = vec![0.0; task.held_out.len() * classes];
        all.par_chunks_mut(classes)
            .zip(&task.held_out)
            .enumerate()
            .for_each(|(place, (probabilities, &row))| {
                let (scores, sizes): (Vec<_>, Vec<_>) = held_scores
                    .iter()
                    .map(|held| {
                        (
                            &held.scores[place * classes..][..classes],
                            held.sizes[place],
                        )
                    })
                    .unzip();
                self.probabilities(
                    &scores,
                    &sizes,
                    Some(&frequencies[usize::from(task.fold_of[row as usize])]),
                    probabilities,
                );
            });
        all
    }
}

#[inline]
fn inputs(
    design: Design,
    of_members: &[RowScores],
    class: usize,
    frequency: f32,
    mut input: impl FnMut(f32),
) {
    design.shared(frequency, &mut input);
    of_members
        .iter()
        .for_each(|row_scores| design.member(row_scores, class, frequency, &mut input));
}

/// The combiner's training data.
pub(super) struct HeldOut<'a> {
    task: &'a Task<'a>,
    design: Design,
    scales: Vec<Scale>,
    /// See [`HeldOutScores::encoder_slope`].
    encoder_slopes: Vec<Option<f32>>,
    pieces: Vec<Piece>,
    rows: usize,
    /// Where each member's inputs start, and where the last end. The shared ones come before.
    starts: Vec<usize>,
}

impl<'a> HeldOut<'a> {
    pub fn new(task: &'a Task<'a>, held_scores: &[&HeldOutScores]) -> Self {
        let classes = task.classes();
        let sizes: Vec<Vec<usize>> = (0..task.folds).map(|fold| task.class_sizes(fold)).collect();
        let frequencies: Vec<Vec<f32>> = (0..task.folds)
            .map(|fold| frequencies(task, fold))
            .collect();
        let fold = |place: usize| usize::from(task.fold_of[task.held_out[place] as usize]);
        let truth = |place: usize| task.labels[task.held_out[place] as usize];
        // A row whose only class its fit never saw would teach that members are to be disbelieved.
        let is_fair =
            |&place: &usize| task.multi_label || sizes[fold(place)][truth(place)[0] as usize] > 0;
        let places: Vec<usize> = (0..task.held_out.len()).filter(is_fair).collect();
        let design = Design {
            multi_label: task.multi_label,
            rich: places.len() >= RICH_ROWS,
        };
        let scales: Vec<Scale> = held_scores
            .par_iter()
            .map(|held| scale(held, classes))
            .collect();

        let mut starts = vec![0];
        design.shared(0.0, |_| starts[0] += 1);
        for scale in &scales {
            let mut end = starts[starts.len() - 1];
            design.member(&scale.row_scores(&[0.0], 1.0), 0, 0.0, |_| end += 1);
            starts.push(end);
        }
        let piece = |places: &[usize]| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(task.seed ^ places[0] as u64);
            let (mut values, mut ends, mut is_true, mut stands_for) =
                (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for &place in places {
                let span = place * classes..(place + 1) * classes;
                let of_members: Vec<RowScores> = held_scores
                    .iter()
                    .zip(&scales)
                    .map(|(held, scale)| {
                        scale.row_scores(&held.scores[span.clone()], held.sizes[place])
                    })
                    .collect();
                let mut merits = vec![0.0; classes];
                for held in held_scores.iter().filter(|held| leads(held.kind, &scales)) {
                    merits
                        .iter_mut()
                        .zip(&held.scores[span.clone()])
                        .for_each(|(merit, score)| *merit += score);
                }
                for (class, count) in
                    candidates(&merits, truth(place), task.multi_label, &mut random)
                {
                    inputs(
                        design,
                        &of_members,
                        class,
                        frequencies[fold(place)][class],
                        |input| values.push(input),
                    );
                    is_true.push(truth(place).contains(&(class as u32)));
                    stands_for.push(count);
                }
                ends.push(is_true.len());
            }
            Piece {
                inputs: Array2::from_shape_vec((is_true.len(), starts[scales.len()]), values)
                    .expect("every candidate has every input"),
                ends,
                is_true,
                stands_for,
            }
        };
        let pieces = places.par_chunks(PIECE_ROWS).map(piece).collect();
        Self {
            task,
            design,
            scales,
            encoder_slopes: held_scores.iter().map(|held| held.encoder_slope).collect(),
            pieces,
            rows: places.len(),
            starts,
        }
    }

    pub fn is_enough(&self) -> bool {
        self.rows >= LEAST_ROWS
    }

    fn columns(&self, members: &[usize]) -> Vec<usize> {
        (0..self.starts[0])
            .chain(
                members
                    .iter()
                    .flat_map(|&member| self.starts[member]..self.starts[member + 1]),
            )
            .collect()
    }

    /// Its weight among `members` before any data: the SVMs are averaged at their usual slope. An
    /// encoder's members have their own, and then the SVMs count for less.
    fn usual_slope(&self, member: usize, members: &[usize]) -> f64 {
        let is_machine = |&member: &usize| {
            self.encoder_slopes[member].is_none() && leads(self.scales[member].kind, &self.scales)
        };
        let machines = members.iter().copied().filter(is_machine).count() as f64;
        match self.encoder_slopes[member] {
            Some(slope) => f64::from(slope),
            None if !is_machine(&member) => 0.0,
            None if self.has_encoder(members) => SLOPE_BESIDE_ENCODER / machines,
            None => USUAL_SLOPE / machines,
        }
    }

    fn has_encoder(&self, members: &[usize]) -> bool {
        members
            .iter()
            .any(|&member| self.encoder_slopes[member].is_some_and(|slope| slope > 0.0))
    }

    /// A few hundred rows cannot weigh a dozen members, and with an encoder we know how they compare.
    fn keeps_proportions(&self, members: &[usize]) -> bool {
        let has_few_rows = self.rows <= FEW_ROWS_A_CLASS * self.task.classes();
        !self.design.rich && has_few_rows && self.has_encoder(members)
    }

    fn prior(&self, members: &[usize]) -> Array1<f64> {
        let weight = |column| {
            let starting = members
                .iter()
                .find(|&&member| self.starts[member] == column);
            starting.map_or(0.0, |&member| {
                f64::from(self.scales[member].spread) * self.usual_slope(member, members)
            })
        };
        self.columns(members).into_iter().map(weight).collect()
    }

    fn fit(&self, members: &[usize], start: Option<Array1<f64>>) -> Solution {
        let prior = match self.keeps_proportions(members) {
            true => Prior::in_proportion(self.prior(members), self.starts[0]),
            false => Prior::loose(self.prior(members)),
        };
        logit::fit(
            &self.pieces,
            &self.columns(members),
            self.design.multi_label,
            &prior,
            start.unwrap_or_else(|| prior.mean.clone()),
        )
    }

    /// The share of rows whose top class is right, and the log loss, of these members calibrated
    /// together.
    pub fn trial(&self, members: &[usize]) -> Option<(f32, f32)> {
        let solution = self.is_enough().then(|| self.fit(members, None))?;
        Some((
            solution.right as f32 / self.rows as f32,
            solution.loss as f32 / self.rows as f32,
        ))
    }

    /// The combiner, and the members that it keeps.
    pub fn choose(&self) -> (Combiner, Vec<usize>) {
        let mut members: Vec<usize> = (0..self.scales.len()).collect();
        let weights = if self.is_enough() {
            self.eliminate(&mut members)
        } else {
            None
        };
        let weights = weights.unwrap_or_else(|| {
            let all = Vec::from_iter(0..self.scales.len());
            members = Vec::from_iter(
                all.iter()
                    .copied()
                    .filter(|&member| self.usual_slope(member, &all) > 0.0),
            );
            self.prior(&members)
        });
        let combiner = Combiner {
            design: self.design,
            scales: members
                .iter()
                .map(|&member| self.scales[member].clone())
                .collect(),
            weights: weights.iter().map(|&weight| weight as f32).collect(),
            frequencies: frequencies(self.task, self.task.folds).into(),
            leanings: self
                .task
                .class_weights
                .iter()
                .map(|weight| weight.ln())
                .collect(),
        };
        (combiner, members)
    }

    /// Drops, one at a time, members whose loss of likelihood (by Wald's approximation) would be
    /// less than their parameters cost by Akaike's criterion. Gives nothing where the held-out
    /// rows show no signal.
    fn eliminate(&self, members: &mut Vec<usize>) -> Option<Array1<f64>> {
        let Solution {
            mut weights,
            mut covariance,
            loss,
            ..
        } = self.fit(members, None);
        if self.keeps_proportions(members) {
            // Too few rows to say that a member is of no use, unless they show no signal at all.
            let agreement = weights.dot(&self.prior(members));
            return (agreement > 0.0).then_some(weights);
        }
        let count = members.len();
        while members.len() > 1 {
            let columns = self.columns(members);
            let removal = |member: usize| {
                let own = self.starts[member]..self.starts[member + 1];
                let (own, others): (Vec<usize>, Vec<usize>) =
                    (0..columns.len()).partition(|&place| own.contains(&columns[place]));
                let (own_weights, precision) = (
                    weights.select(Axis(0), &own),
                    logit::invert(&covariance.select(Axis(0), &own).select(Axis(1), &own)),
                );
                let lost = own_weights.dot(&precision.dot(&own_weights)) / 2.0;
                // On few rows a negative weight is noise, and a small positive one is worth
                // averaging over.
                let worth = if self.design.rich {
                    lost - own.len() as f64 - 2e-4 * loss
                } else {
                    lost.copysign(own_weights[0]) - 0.1
                };
                (worth, member, own, others, precision)
            };
            let (worth, member, own, others, precision) = members
                .iter()
                .map(|&member| removal(member))
                .min_by(|a, b| a.0.total_cmp(&b.0))?;
            if worth > 0.0 {
                break;
            }
            let rest = covariance.select(Axis(0), &others);
            let (shared, gain) = (
                rest.select(Axis(1), &own),
                rest.select(Axis(1), &own).dot(&precision),
            );
            weights = weights.select(Axis(0), &others) - gain.dot(&weights.select(Axis(0), &own));
            covariance = rest.select(Axis(1), &others) - gain.dot(&shared.t());
            members.retain(|&kept| kept != member);
        }
        if members.len() < count {
            weights = self.fit(members, Some(weights)).weights;
        }
        let is_sound = weights.iter().all(|weight| weight.is_finite())
            && (self.design.rich || members.len() > 1 || weights[self.starts[0]] > 0.0);
        is_sound.then_some(weights)
    }
}

/// Whether a member is trusted before held-out rows have spoken: one with margins or, where there
/// is none, any.
fn leads(kind: Scores, all: &[Scale]) -> bool {
    kind == Scores::Margins || all.iter().all(|scale| scale.kind != Scores::Margins)
}

/// The classes of one row to fit on, each with the number of classes that it stands for.
fn candidates(
    merits: &[f32],
    truth: &[u32],
    multi_label: bool,
    random: &mut impl Rng,
) -> Vec<(usize, f32)> {
    let mut classes: Vec<usize> = (0..merits.len()).collect();
    if classes.len() <= LIKELIEST + SAMPLED {
        return classes.into_iter().map(|class| (class, 1.0)).collect();
    }
    classes.select_nth_unstable_by(LIKELIEST, |&a, &b| merits[b].total_cmp(&merits[a]));
    let (missed, mut others): (Vec<usize>, Vec<usize>) = classes[LIKELIEST..]
        .iter()
        .partition(|&&class| truth.contains(&(class as u32)));
    // Under a softmax, the fit is unbiased only if a missed true class looks like one of the
    // sample.
    let (certain, mut sampled) = if multi_label {
        (missed, Vec::new())
    } else {
        (Vec::new(), missed)
    };
    let unlikely = others.len() + sampled.len();
    while sampled.len() < SAMPLED && !others.is_empty() {
        sampled.push(others.swap_remove(random.random_range(0..others.len())));
    }
    let sampled = sampled
        .iter()
        .map(|&class| (class, unlikely as f32 / sampled.len() as f32));
    classes[..LIKELIEST]
        .iter()
        .chain(&certain)
        .map(|&class| (class, 1.0))
        .chain(sampled)
        .collect()
}

fn scale(held: &HeldOutScores, classes: usize) -> Scale {
    let rows = held
        .scores
        .chunks(classes)
        .zip(&held.sizes)
        .step_by(held.sizes.len().div_ceil(1000).max(1));
    let variance = |(scores, size): (&[f32], &f32)| {
        let mut likelier = scores.to_vec();
        likelier.sort_unstable_by(|a, b| b.total_cmp(a));
        likelier.truncate(LIKELIEST + SAMPLED);
        let variance = if classes > 1 {
            Array1::from(likelier).var(0.0)
        } else {
            scores[0] * scores[0]
        };
        variance
            / if held.kind == Scores::LogLikelihoods {
                *size
            } else {
                1.0
            }
    };
    let count = rows.clone().count().max(1) as f32;
    // Margins have a scale of their own, which a view with no signal would otherwise have blown up.
    let least = if held.kind == Scores::Margins {
        0.2
    } else {
        1e-3
    };
    let spread = (rows.clone().map(variance).sum::<f32>() / count)
        .sqrt()
        .max(least);
    Scale {
        kind: held.kind,
        spread,
        mean_log_size: rows.map(|(_, size)| size.ln()).sum::<f32>() / count,
    }
}
