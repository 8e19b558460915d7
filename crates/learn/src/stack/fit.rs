//! Fits a stack: every candidate with its folds, then the combiner, which picks among them.

use quire_core::{Error, Result};
use rayon::prelude::*;

use super::combiner::{Combiner, HeldOut};
use super::evidence::{self, HeldOutScores};
use super::fitted::{Entry, Stack, Trial};
use super::learner::{Learned, Reads};
use super::member::Slot;
use super::plan::{Candidate, Plan};
use super::rows::Rows;
use super::shortcut::Shortcut;
use super::task::Task;
use super::weighting::Weighting;
use crate::dataset::Dataset;
use crate::decision::DecisionRule;
use crate::precisions::PrecisionCurve;
use crate::training::{Fit, Training};

/// The combiner has a few dozen parameters, and gains nothing from more held-out rows than this.
const MOST_ROWS: usize = 25_000;

/// The most held-out scores, rows times classes, that one member holds.
const MAX_SCORES: usize = 10_000_000;

pub(crate) fn train(training: Training, plan: &Plan) -> Result<Fit<(Stack, DecisionRule)>> {
    let Training {
        data,
        options,
        context,
    } = training;
    let labels = data.rows.labels.select(&data.rows.training);
    let (sets, classes) = (labels.sets(), labels.classes.len());
    let mut task = Task::new(&sets, classes, labels.multi_label, plan.seed, context);
    task.class_weights = plan.class_weights.clone().unwrap_or(task.class_weights);
    // On a large table one fold is enough for the combiner, and costs a third as much.
    let one_fold = sets.len() > 2 * MOST_ROWS || sets.len() * classes > MAX_SCORES;
    let folds = if one_fold {
        sets.len()
            .div_ceil(MOST_ROWS.min(MAX_SCORES / classes))
            .clamp(plan.folds, 250)
    } else {
        plan.folds
    };
    let dealt = quire_split::folds(data.keys(), &data.rows.training, folds, plan.seed);
    // The rows of a group are alike, so there a count of rows overstates what a fold can teach.
    let enough_rows = if data.keys().groups.is_some() {
        usize::MAX
    } else {
        plan.enough_rows
    };
    let is_enough = |&held: &usize| {
        one_fold
            || dealt
                .iter()
                .filter(|&&fold| usize::from(fold) < held)
                .count()
                >= enough_rows
    };
    let held_folds = (1..folds).find(is_enough).unwrap_or(folds);
    task.hold_out(&dealt, 0..held_folds as u8);

    let views = data.views();
    context.reserve(
        memory(data, plan, &task, options.out_of_fold),
        "training",
        "train on fewer rows, or use --effort fast",
    )?;
    let mut candidates: Vec<&Candidate> = plan.candidates.iter().collect();
    candidates.sort_by_key(|candidate| (candidate.view, candidate.learner.reads() == Reads::Raw));
    let (members, held_scores) = fit_all(data, &candidates, &task)?;
    context.check_cancelled()?;
    let held_out = HeldOut::new(&task, &held_scores.iter().collect::<Vec<_>>());
    let (combiner, kept) = held_out.choose();
    context.check_cancelled()?;
    let kept_scores: Vec<&HeldOutScores> =
        kept.iter().map(|&member| &held_scores[member]).collect();
    let mut probabilities = combiner.out_of_fold(&task, &kept_scores);
    let shortcut = plan
        .takes_shortcut
        .then(|| Shortcut::fit(&task, views, &kept_scores, &mut probabilities))
        .flatten();
    let truth: Vec<&[u32]> = task
        .held_out
        .iter()
        .map(|&row| sets[row as usize])
        .collect();
    let decision = DecisionRule::choose(
        labels.multi_label,
        &probabilities,
        &truth,
        &labels.rows_per_class(),
    );

    let enough = if held_out.is_enough() { truth.len() } else { 0 };
    let precisions =
        PrecisionCurve::of_labels(&decision, &probabilities, &truth[..enough], classes);

    let name = |candidate: &Candidate| {
        let view = views[candidate.view]
            .name()
            .trim_start_matches("features")
            .trim_start_matches('_');
        format!("{view} {}", candidate.learner.name())
            .trim_start()
            .to_owned()
    };
    let trial = |name, chosen: &[usize], kept| {
        held_out
            .trial(chosen)
            .map(|(top_accuracy, log_loss)| Trial {
                name,
                top_accuracy,
                log_loss,
                kept,
            })
    };
    let alone = candidates
        .par_iter()
        .enumerate()
        .filter(|_| candidates.len() > 1);
    let mut trials: Vec<Trial> = alone
        .filter_map(|(member, candidate)| trial(name(candidate), &[member], kept.contains(&member)))
        .collect();
    let whole = if candidates.len() > 1 {
        "together".into()
    } else {
        name(candidates[0])
    };
    trials.extend(
        held_out
            .is_enough()
            .then(|| summarise(whole, &probabilities, &truth, labels.multi_label)),
    );

    let out_of_fold = match options.out_of_fold {
        false => Vec::new(),
        true if held_folds == folds => probabilities,
        true => cross_validate(
            data,
            &kept
                .iter()
                .map(|&member| candidates[member])
                .collect::<Vec<_>>(),
            task,
            &combiner,
            plan.folds,
        )?,
    };
    let members = members
        .into_iter()
        .enumerate()
        .filter(|(member, _)| kept.contains(member))
        .map(|(_, member)| member)
        .collect();
    let stack = Stack {
        members,
        combiner,
        trials,
        shortcut,
    };
    context.notice(stack.describe());
    Ok(Fit {
        fitted: (stack, decision),
        precisions,
        out_of_fold,
    })
}

/// What fitting holds besides the features: for the costliest view, a weighed copy and a learner's
/// tables on each thread; for every candidate, its weights and its held-out scores.
fn memory(data: &Dataset, plan: &Plan, task: &Task, out_of_fold: bool) -> usize {
    let (rows, classes, threads) = (
        task.labels.len(),
        task.classes(),
        rayon::current_num_threads(),
    );
    let (mut working, mut kept) = (0, 0);
    for (index, view) in data.views().iter().enumerate() {
        let candidates = plan
            .candidates
            .iter()
            .filter(|candidate| candidate.view == index)
            .count();
        let entries = data.features[index]
            .iter()
            .map(quire_core::Features::entries)
            .sum::<usize>()
            / data.rows.labels.len()
            * rows;
        // A class has weights for about the features that its rows have, and those of some rows
        // near it.
        let weights = (view.width() * classes).min((entries / 2).max(classes * 13_000));
        // Each thread's fit has its own sample of a dense view, or a kernel matrix and its factors.
        let samples = match view.shape() {
            quire_core::Shape::Dense => {
                threads * (4 * view.width() * rows.min(60_000) + 12 * rows.min(2500).pow(2))
            }
            _ => 0,
        };
        let is_unit_length = view.terms().is_none()
            && view.shape() == quire_core::Shape::Sparse
            && view.reads_text();
        let weighed = if is_unit_length { 0 } else { 4 * entries };
        let solvers =
            threads.min(candidates * (classes * task.fits()).div_ceil(quire_numerics::LANES));
        let tables = solvers * 160 * (rows + view.width().min(400_000))
            + threads.min(candidates) * 36 * weights;
        working = working.max(if candidates > 0 {
            weighed + 100 * rows + tables + samples
        } else {
            0
        });
        kept +=
            candidates * (4 * weights + task.held_out.len() * (4 * classes + 24 * classes.min(14)));
    }
    // The allocator keeps some of what each thread has freed.
    let slack = working.min(threads * (48 << 20));
    working + slack + kept + if out_of_fold { 4 * rows * classes } else { 0 }
}

fn summarise(name: String, probabilities: &[f32], truth: &[&[u32]], multi_label: bool) -> Trial {
    let (mut right, mut loss) = (0.0, 0.0);
    for (row, truth) in probabilities
        .chunks(probabilities.len() / truth.len())
        .zip(truth)
    {
        right += f64::from(truth.contains(&(crate::probabilities::most_likely(row) as u32)));
        loss += if multi_label {
            quire_metrics::log_loss_of_set(row, truth)
        } else {
            quire_metrics::log_loss(row[truth[0] as usize])
        };
    }
    Trial {
        name,
        top_accuracy: (right / truth.len() as f64) as f32,
        log_loss: (loss / truth.len() as f64) as f32,
        kept: true,
    }
}

const SLOW_CLASSES: usize = 2000;

/// Candidates come sorted by view, and each view is weighed once.
fn fit_all(
    data: &Dataset,
    candidates: &[&Candidate],
    task: &Task,
) -> Result<(Vec<Entry>, Vec<HeldOutScores>)> {
    let progress = task.context.progress("training", Some(candidates.len()));
    if task.classes() > SLOW_CLASSES {
        task.context.notice(
            "each class gets a model of its own, so with this many training may take minutes",
        );
    }
    progress.advance(0)?;
    let mut fitted = Vec::new();
    for candidates in candidates.chunk_by(|a, b| a.view == b.view) {
        let view = &data.views()[candidates[0].view];
        let rows =
            Rows::new(view.shape(), data.batches(view)).select(data.rows.training.iter().copied());
        let sizes = evidence::sizes(
            view,
            &rows.select(task.held_out.iter().map(|&row| row as usize)),
        );
        let (weighting, mut store) = (Weighting::fit(view, &rows), Vec::new());
        let weighed = weighting.apply(view, &rows, &mut store, true);
        let fit = |Candidate { learner, .. }: &&Candidate| {
            let (weighting, rows) = match learner.reads() {
                Reads::Raw => (Weighting::AsGiven, &rows),
                Reads::Weighed => (weighting.clone(), &weighed),
            };
            let Learned {
                member,
                out_of_fold: scores,
            } = learner.learn(rows, view, task)?;
            if scores.len() != sizes.len() * task.classes()
                || !scores.iter().all(|score| score.is_finite())
            {
                return Err(Error::data(format!(
                    "{} did not give every held-out row of {} a finite score for each class",
                    learner.name(),
                    view.name()
                ))
                .hint(
                    "check the features for huge values and, if the learner is your own, its \
                     scores",
                ));
            }
            progress.advance(1)?;
            let entry = Entry {
                view: view.name().to_owned(),
                weighting,
                member: Slot::Ready(member),
            };
            Ok((
                entry,
                HeldOutScores {
                    kind: learner.scores(),
                    encoder_slope: view.encoder().map(|_| learner.usual_slope()),
                    scores,
                    sizes: sizes.clone(),
                },
            ))
        };
        fitted.extend(
            candidates
                .par_iter()
                .with_max_len(1)
                .map(fit)
                .collect::<Result<Vec<_>>>()?,
        );
    }
    Ok(fitted.into_iter().unzip())
}

/// Out-of-fold probabilities for all rows where the combiner was fitted on only some.
fn cross_validate(
    data: &Dataset,
    kept: &[&Candidate],
    mut task: Task,
    combiner: &Combiner,
    folds: usize,
) -> Result<Vec<f32>> {
    let (dealt, classes) = (
        quire_split::folds(data.keys(), &data.rows.training, folds, task.seed),
        task.classes(),
    );
    let mut all = vec![0.0; dealt.len() * classes];
    let at_once = (MAX_SCORES * folds / all.len()).clamp(1, folds);
    for first in (0..folds).step_by(at_once) {
        task.hold_out(&dealt, first as u8..folds.min(first + at_once) as u8);
        let (_, held_scores) = fit_all(data, kept, &task)?;
        let probabilities = combiner.out_of_fold(&task, &Vec::from_iter(&held_scores));
        for (&row, probabilities) in task.held_out.iter().zip(probabilities.chunks(classes)) {
            all[row as usize * classes..][..classes].copy_from_slice(probabilities);
        }
    }
    Ok(all)
}
