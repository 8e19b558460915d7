//! Fits a stack: every candidate with its folds, then the combiner, which picks among them.

use featurize::View;
use rayon::prelude::*;
use tables::{Result, Row, console};

use super::combiner::{Combiner, HeldOut};
use super::evidence::{self, Voice};
use super::learners::{Learner, Reads};
use super::task::Task;
use super::weighting::{Given, Weighting};
use super::weights::Weights;
use super::{Member, Stack, Trial};
use crate::Common;
use crate::dataset::Dataset;
use crate::decision::Decision;
use crate::model::{Classifier, Fitted as _, Labeller};
use crate::precisions::Precisions;
use crate::train::Trained;

/// The combiner has a few dozen parameters, and gains nothing from more held-out rows than this.
const MOST_ROWS: usize = 25_000;
/// Held-out rows that calibrate one member, or any number where each row has very many classes to teach with.
pub(crate) const ENOUGH_ROWS: usize = 1500;
pub(crate) const MANY_CLASSES: usize = 200;
/// The most held-out scores, rows times classes, that one member holds.
const MAX_SCORES: usize = 10_000_000;

pub(crate) struct Candidate {
    pub view: usize,
    pub learner: Box<dyn Learner>,
}

pub(crate) struct Plan {
    pub candidates: Vec<Candidate>,
    pub folds: usize,
    /// Every fold costs a fit, so only as many are held out as give the combiner this many rows.
    pub enough_rows: usize,
    pub class_weights: Option<Vec<f32>>,
    /// Whether every training row needs probabilities from a fit that did not see it.
    pub out_of_fold: bool,
}

/// A candidate after fitting.
struct Fitted {
    member: Member,
    voice: Voice,
}

pub(crate) fn train(data: &Dataset, common: &Common, plan: &Plan) -> Result<Trained> {
    let labels = data.labels.select(&data.training);
    let (sets, classes) = (labels.sets(), labels.classes.len());
    let mut task = Task::new(&sets, classes, labels.several, common.seed);
    task.class_weights = plan.class_weights.clone().unwrap_or(task.class_weights);
    // On a large table one fold is enough for the combiner, and costs a third as much.
    let one_fold = sets.len() > 2 * MOST_ROWS || sets.len() * classes > MAX_SCORES;
    let folds = if one_fold {
        sets.len().div_ceil(MOST_ROWS.min(MAX_SCORES / classes)).clamp(plan.folds, 250)
    } else {
        plan.folds
    };
    let dealt = split::folds(data.keys(), &data.training, folds, common.seed);
    // The rows of a group are alike, so there a count of rows overstates what a fold can teach.
    let enough_rows = if data.keys().groups.is_some() { usize::MAX } else { plan.enough_rows };
    let is_enough = |&held: &usize| {
        one_fold || dealt.iter().filter(|&&fold| usize::from(fold) < held).count() >= enough_rows
    };
    let held_folds = (1..folds).find(is_enough).unwrap_or(folds);
    task.hold_out(&dealt, 0..held_folds as u8);

    let views = data.inputs.views();
    data.budget.take(
        memory(data, &views, plan, &task),
        "training",
        "train on fewer rows, or use --effort fast",
    )?;
    let mut candidates: Vec<&Candidate> = plan.candidates.iter().collect();
    candidates.sort_by_key(|candidate| (candidate.view, candidate.learner.reads() == Reads::Counts));
    let (members, voices): (Vec<_>, Vec<_>) = fit_all(data, &views, &candidates, &task)
        .into_iter()
        .map(|fitted| (fitted.member, fitted.voice))
        .unzip();
    let held_out = HeldOut::new(&task, &voices.iter().collect::<Vec<_>>());
    let (combiner, kept) = held_out.choose();
    let kept_voices: Vec<&Voice> = kept.iter().map(|&member| &voices[member]).collect();
    let probabilities = combiner.out_of_fold(&task, &kept_voices);
    let truth: Vec<&[u32]> = task.held_out.iter().map(|&row| sets[row as usize]).collect();
    let decision = Decision::choose(labels.several, &probabilities, &truth, &labels.rows_per_class());

    let enough = if held_out.is_enough() { truth.len() } else { 0 };
    let precisions = Precisions::of_labels(&decision, &probabilities, &truth[..enough], classes);

    let name = |candidate: &Candidate| {
        let view = views[candidate.view].column.trim_start_matches("features").trim_start_matches('_');
        format!("{view} {}", candidate.learner.name()).trim_start().to_owned()
    };
    let trial = |name, chosen: &[usize], kept| {
        held_out.trial(chosen).map(|(top_accuracy, log_loss)| Trial { name, top_accuracy, log_loss, kept })
    };
    let alone = candidates.par_iter().enumerate().filter(|_| candidates.len() > 1);
    let mut trials: Vec<Trial> = alone
        .filter_map(|(member, candidate)| trial(name(candidate), &[member], kept.contains(&member)))
        .collect();
    let whole = if candidates.len() > 1 { "together".into() } else { name(candidates[0]) };
    trials.extend(held_out.is_enough().then(|| summarise(whole, &probabilities, &truth, labels.several)));

    let out_of_fold = match plan.out_of_fold {
        false => Vec::new(),
        true if held_folds == folds => probabilities,
        true => cross_validate(
            data,
            &views,
            &kept.iter().map(|&member| candidates[member]).collect::<Vec<_>>(),
            task,
            &combiner,
            plan.folds,
        ),
    };
    let members = members
        .into_iter()
        .enumerate()
        .filter(|(member, _)| kept.contains(member))
        .map(|(_, member)| member)
        .collect();
    let stack = Stack { members, combiner, trials };
    console::notice(stack.describe());
    let head = Labeller { classifier: Classifier::Stack(stack), decision };
    Ok(Trained { head, precisions, out_of_fold, spent_file: None })
}

/// What fitting holds besides the features: for the costliest view, a weighed copy and a learner's tables on each
/// thread; for every candidate, its weights and its held-out scores.
fn memory(data: &Dataset, views: &[View], plan: &Plan, task: &Task) -> usize {
    let (rows, classes, threads) = (task.labels.len(), task.classes(), rayon::current_num_threads());
    let (mut working, mut kept) = (0, 0);
    for (index, view) in views.iter().enumerate() {
        let candidates = plan.candidates.iter().filter(|candidate| candidate.view == index).count();
        let entries = data.features[index].iter().map(tables::Features::entries).sum::<usize>()
            / data.table.rows()
            * rows;
        // A class has weights for about the features that its rows have, and those of some rows near it.
        let weights = (view.width * classes).min((entries / 2).max(classes * 13_000));
        let is_unit_length = view.counts_of.is_none()
            && view.shape == tables::Shape::Sparse
            && data.inputs.featurizer().is_some();
        let weighed = if is_unit_length { 0 } else { 4 * entries };
        let solvers = threads.min(candidates * (classes * task.fits()).div_ceil(numerics::LANES));
        let tables =
            solvers * 160 * (rows + view.width.min(400_000)) + threads.min(candidates) * 36 * weights;
        working = working.max(if candidates > 0 { weighed + 100 * rows + tables } else { 0 });
        kept += candidates * (4 * weights + task.held_out.len() * (4 * classes + 24 * classes.min(14)));
    }
    // The allocator keeps some of what each thread has freed.
    let slack = working.min(threads * (48 << 20));
    working + slack + kept + if plan.out_of_fold { 4 * rows * classes } else { 0 }
}

fn summarise(name: String, probabilities: &[f32], truth: &[&[u32]], several: bool) -> Trial {
    let (mut right, mut loss) = (0.0, 0.0);
    for (row, truth) in probabilities.chunks(probabilities.len() / truth.len()).zip(truth) {
        right += f64::from(truth.contains(&(crate::decision::most_likely(row) as u32)));
        loss += if several {
            metrics::log_loss_of_set(row, truth)
        } else {
            metrics::log_loss(row[truth[0] as usize])
        };
    }
    Trial {
        name,
        top_accuracy: (right / truth.len() as f64) as f32,
        log_loss: (loss / truth.len() as f64) as f32,
        kept: true,
    }
}

/// Candidates come sorted by view, and each view is weighed once.
fn fit_all(data: &Dataset, views: &[View], candidates: &[&Candidate], task: &Task) -> Vec<Fitted> {
    let progress = console::progress("training", Some(candidates.len()));
    let mut fitted = Vec::new();
    for candidates in candidates.chunk_by(|a, b| a.view == b.view) {
        let (view, given) = (&views[candidates[0].view], Given::new(&data.features[candidates[0].view]));
        let all_rows = given.rows();
        let rows: Vec<Row> = data.training.iter().map(|&row| all_rows[row]).collect();
        let sizes: Vec<f32> =
            task.held_out.iter().map(|&row| evidence::size(view, rows[row as usize])).collect();
        let weighting =
            if view.counts_of.is_some() { Weighting::TfIdf } else { Weighting::standard(view, &rows) };
        let mut store = Vec::new();
        let weighed = weighting.apply_to_all(view, &rows, &mut store, true);
        let fit = |candidate: &&Candidate| {
            let (weighting, rows) = if candidate.learner.reads() == Reads::Counts {
                (Weighting::AsGiven, &rows)
            } else {
                (weighting.clone(), &weighed)
            };
            let learned = candidate.learner.learn(rows, view, task);
            progress.inc(1);
            let member =
                Member { column: view.column.clone(), weighting, weights: Weights::new(&learned.columns) };
            Fitted {
                member,
                voice: Voice {
                    kind: candidate.learner.scores(),
                    scores: learned.out_of_fold,
                    sizes: sizes.clone(),
                },
            }
        };
        fitted.par_extend(candidates.par_iter().with_max_len(1).map(fit));
    }
    fitted
}

/// Out-of-fold probabilities for all rows where the combiner was fitted on only some.
fn cross_validate(
    data: &Dataset,
    views: &[View],
    kept: &[&Candidate],
    mut task: Task,
    combiner: &Combiner,
    folds: usize,
) -> Vec<f32> {
    let (dealt, classes) = (split::folds(data.keys(), &data.training, folds, task.seed), task.classes());
    let mut all = vec![0.0; dealt.len() * classes];
    let at_once = (MAX_SCORES * folds / all.len()).clamp(1, folds);
    for first in (0..folds).step_by(at_once) {
        task.hold_out(&dealt, first as u8..folds.min(first + at_once) as u8);
        let fitted = fit_all(data, views, kept, &task);
        let probabilities =
            combiner.out_of_fold(&task, &fitted.iter().map(|fitted| &fitted.voice).collect::<Vec<_>>());
        for (&row, probabilities) in task.held_out.iter().zip(probabilities.chunks(classes)) {
            all[row as usize * classes..][..classes].copy_from_slice(probabilities);
        }
    }
    all
}
