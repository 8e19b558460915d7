//! Trains a network: finds its settings if asked, stops it on validation rows, and calibrates it
//! there.

use std::sync::OnceLock;
use std::time::Instant;

use quire_core::wording::{counted, grid};
use quire_core::{Context, Error, Fingerprint, Result, Tensor};
use quire_neural::{
    Architecture, Diverged, Example, Examples, Hyperparameters, Input, Predictor, Snapshot, Trainer,
};
use rayon::prelude::*;

use super::design::Design;
use super::fitted::{Network, examples, probabilities};
use super::{repeats, search};
use crate::checkpoint::Checkpoint;
use crate::dataset::Dataset;
use crate::decision::DecisionRule;
use crate::precisions::PrecisionCurve;
use crate::training::{Fit, Training};

/// Four gigabytes of weights, before Adam's moments triple them.
const MAX_WEIGHTS: usize = 1 << 30;
const FOLDS: usize = 5;
/// With fewer validation rows than this, a fitted temperature would be mostly noise.
const CALIBRATION_ROWS: usize = 100;

/// The data that every run of one training shares.
struct Inputs<'a> {
    data: &'a Dataset,
    context: &'a Context,
    inputs: Vec<Example<'a>>,
}

pub(crate) fn train(training: Training, design: Design) -> Result<Fit<(Network, DecisionRule)>> {
    let Training {
        data,
        options,
        context,
    } = training;
    let (settings, seed) = (design.settings, design.seed);
    let mut architecture = Architecture {
        input: design.input,
        layers: design.layers,
        multi_label: data.rows.labels.multi_label,
    };
    if architecture.size() > MAX_WEIGHTS {
        return Err(Error::usage(format!(
            "the network would have {} weights, and the limit is {MAX_WEIGHTS}",
            architecture.size()
        ))
        .hint("narrow its layers, or featurize with a lower --max-features or --max-words"));
    }
    let (training_rows, validation_rows) = data.with_validation(settings.valid, seed, context);
    let mut hyperparameters = settings.hyperparameters(&design.usual, training_rows.len(), seed);
    let inputs = examples(&data.features[0]);
    let tokens = if matches!(architecture.input, Input::Tokens { .. }) {
        data.features[0]
            .iter()
            .map(quire_core::Features::entries)
            .sum::<usize>()
            / inputs.len()
    } else {
        0
    };
    let in_batch = hyperparameters.batch_size.min(training_rows.len()) * (2 * tokens + 1);
    // The weights, their gradient, Adam's moments and the best so far, and a checkpoint's two
    // copies of them.
    let needed = 56 * architecture.size()
        + in_batch * 8 * architecture.values_per_step()
        + 100 * inputs.len();
    context.reserve(
        needed,
        "training",
        "lower --batch-size, narrow the layers, or featurize with fewer --max-features or \
         --max-words",
    )?;
    let shared = Inputs {
        data,
        context,
        inputs,
    };
    let [training, validation] =
        [&training_rows, &validation_rows].map(|rows| repeats::once_each(&shared.examples(rows)));

    let mut rate_curve = Vec::new();
    if settings.find_lr {
        rate_curve = shared
            .trainer(&architecture, hyperparameters, &training)
            .sweep(&training);
        let suggested = report_rates(&rate_curve, context).unwrap_or(hyperparameters.rate);
        hyperparameters.rate = if settings.rate.is_some() {
            hyperparameters.rate
        } else {
            suggested
        };
    }
    if let Some(trials) = settings.search {
        (architecture, hyperparameters) = shared.search(
            trials,
            &architecture,
            hyperparameters,
            &training,
            &validation,
        )?;
    }

    let run = serde_json::json!([
        data.fingerprint,
        architecture,
        hyperparameters,
        settings.valid,
        options.refit
    ]);
    let run = Fingerprint::default().add(run.to_string().as_bytes()).hex();
    let mut trainer = match options
        .checkpoints
        .map(|kept| kept.resume(&run))
        .transpose()?
        .flatten()
    {
        Some(checkpoint) => {
            Trainer::new(&architecture, hyperparameters, checkpoint.into_snapshot())
        }
        None => shared.trainer(&architecture, hyperparameters, &training),
    };
    while !trainer.is_done() {
        let (started, bar) = (
            Instant::now(),
            context.progress("training", Some(trainer.batches(&training))),
        );
        let epoch = trainer
            .epoch(&training, &validation, || bar.advance(1))?
            .map_err(diverged)?;
        drop(bar);
        let validated = epoch
            .valid_loss
            .zip(epoch.valid_accuracy)
            .map(|(loss, right)| format!(", valid loss {loss:.4}, top class right {right:.3}"));
        let (number, seconds) = (trainer.history().len(), started.elapsed().as_secs_f32());
        if let Some(checkpoints) = options.checkpoints {
            checkpoints.keep(&Checkpoint::new(&run, trainer.snapshot()))?;
        }
        context.notice(format!(
            "epoch {number} of {}: train loss {:.4}{} ({seconds:.4} s)",
            hyperparameters.epochs,
            epoch.train_loss,
            validated.unwrap_or_default()
        ));
    }
    let (history, best_epoch) = (trainer.history().to_vec(), trainer.best_epoch());
    let mut weights = shared.finish(trainer, &architecture, &training_rows);

    let validation = shared.examples(&validation_rows);
    let logits = Predictor::new(&architecture, weights.clone()).logits(&validation.inputs);
    let temperature = temperature(&logits, &validation.classes, &architecture);
    let rows_per_class = data.rows.rows_per_class();
    let validated = probabilities(logits, &architecture, temperature);
    let decision = DecisionRule::choose(
        architecture.multi_label,
        &validated,
        &validation.classes,
        &rows_per_class,
    );
    let precisions = PrecisionCurve::of_labels(
        &decision,
        &validated,
        &validation.classes,
        rows_per_class.len(),
    );

    // The same schedule, cut where validation stopped it.
    let again = |rows: &[usize]| {
        let examples = repeats::once_each(&shared.examples(rows));
        let mut trainer = shared.trainer(
            &architecture,
            Hyperparameters {
                patience: 0,
                ..hyperparameters
            },
            &examples,
        );
        for _ in 0..best_epoch {
            trainer
                .epoch(&examples, &Examples::default(), || {
                    context.check_cancelled()
                })?
                .map_err(diverged)?;
        }
        Ok::<_, Error>(shared.finish(trainer, &architecture, rows))
    };
    if options.refit && !validation_rows.is_empty() {
        context.notice(format!(
            "training again on all rows, for {}",
            counted(best_epoch, "epoch")
        ));
        weights = again(&data.rows.training)?;
    }
    let mut out_of_fold = Vec::new();
    if options.out_of_fold {
        let (classes, dealt) = (
            rows_per_class.len(),
            quire_split::folds(data.keys(), &data.rows.training, FOLDS, seed),
        );
        out_of_fold.resize(dealt.len() * classes, 1.0 / classes as f32);
        for fold in 0..FOLDS as u8 {
            let (held, rest): (Vec<usize>, Vec<usize>) =
                (0..dealt.len()).partition(|&place| dealt[place] == fold);
            let rows = |places: &[usize]| {
                places
                    .iter()
                    .map(|&place| data.rows.training[place])
                    .collect::<Vec<_>>()
            };
            if !held.is_empty() && !rest.is_empty() {
                let predictor = Predictor::new(&architecture, again(&rows(&rest))?);
                let logits = predictor.logits(&shared.examples(&rows(&held)).inputs);
                for (place, row) in held
                    .into_iter()
                    .zip(probabilities(logits, &architecture, temperature).chunks(classes))
                {
                    out_of_fold[place * classes..][..classes].copy_from_slice(row);
                }
            }
        }
    }
    context.notice(format!("keeping the weights of epoch {best_epoch}"));
    let network = Network {
        architecture,
        weights,
        temperature,
        hyperparameters,
        history,
        best_epoch,
        rate_curve,
        predictor: OnceLock::new(),
    };
    Ok(Fit {
        fitted: (network, decision),
        precisions,
        out_of_fold,
    })
}

impl Inputs<'_> {
    fn examples(&self, rows: &[usize]) -> Examples<'_> {
        let (inputs, classes) = rows
            .iter()
            .map(|&row| {
                (
                    self.inputs[row],
                    self.data.rows.labels.of(row).unwrap_or_default(),
                )
            })
            .unzip();
        Examples { inputs, classes }
    }

    /// A trainer at the start: with the featurizer's vectors if it has any, and each class at its
    /// base rate.
    fn trainer<'a>(
        &'a self,
        architecture: &'a Architecture,
        hyperparameters: Hyperparameters,
        training: &Examples,
    ) -> Trainer<'a> {
        let mut weights = architecture.initial_weights(hyperparameters.seed);
        let vectors = self.data.featurizer.vectors();
        if let (Input::Tokens { dimensions, .. }, Some(vectors)) = (architecture.input, vectors) {
            let (unknown, known) = weights[architecture.table().span()].split_at_mut(dimensions);
            unknown.fill(0.0);
            known.copy_from_slice(vectors.values());
        }
        let bias = architecture.output_bias();
        weights[bias.span()].copy_from_slice(&repeats::base_rates(
            training,
            bias.columns,
            architecture.multi_label,
        ));
        Trainer::new(
            architecture,
            hyperparameters,
            Snapshot::starting_from(weights),
        )
    }

    /// The best weights, with the classes as common as they are among all `rows`, repeats included.
    fn finish(&self, trainer: Trainer, architecture: &Architecture, rows: &[usize]) -> Tensor<f32> {
        let (mut weights, bias, all) = (
            trainer.best_weights(),
            architecture.output_bias(),
            self.examples(rows),
        );
        let [learned, real] = [&repeats::once_each(&all), &all]
            .map(|rows| repeats::base_rates(rows, bias.columns, architecture.multi_label));
        weights[bias.span()]
            .iter_mut()
            .zip(real.iter().zip(learned))
            .for_each(|(bias, (real, learned))| *bias += real - learned);
        weights.into()
    }

    fn search(
        &self,
        trials: usize,
        architecture: &Architecture,
        hyperparameters: Hyperparameters,
        training: &Examples,
        validation: &Examples,
    ) -> Result<(Architecture, Hyperparameters)> {
        if validation.inputs.is_empty() {
            return Err(
                Error::usage("--search needs validation rows, and there are none")
                    .hint("raise --valid"),
            );
        }
        let (context, mut best) = (self.context, (f32::INFINITY, 0));
        for number in 0..trials {
            let (architecture, hyperparameters, changes) =
                search::trial(number, architecture.clone(), hyperparameters);
            let (mut trainer, mut least) = (
                self.trainer(&architecture, hyperparameters, training),
                f32::INFINITY,
            );
            while !trainer.is_done() {
                match trainer.epoch(training, validation, || context.check_cancelled())? {
                    Ok(epoch) => least = least.min(epoch.valid_loss.unwrap_or(least)),
                    Err(_) => {
                        least = f32::INFINITY;
                        break;
                    }
                }
            }
            context.notice(format!(
                "trial {} of {trials}: valid loss {least:.4}; {changes}",
                number + 1
            ));
            best = if least < best.0 {
                (least, number)
            } else {
                best
            };
        }
        context.notice(format!("training with trial {}", best.1 + 1));
        let (architecture, hyperparameters, _) =
            search::trial(best.1, architecture.clone(), hyperparameters);
        Ok((architecture, hyperparameters))
    }
}

fn diverged(Diverged { epoch, loss }: Diverged) -> Error {
    Error::usage(format!(
        "training diverged in epoch {epoch}, where the loss became {loss:.3e}; no model was \
         written"
    ))
    .hint(
        "lower --rate, which --find-lr can choose; set --clip; or for dense features, featurize \
         with --scale",
    )
}

/// Prints the curve, and suggests a tenth of the rate at which the loss was least.
fn report_rates(curve: &[(f32, f32)], context: &Context) -> Option<f32> {
    let suggested = curve
        .iter()
        .skip(curve.len() / 6)
        .min_by(|a, b| a.1.total_cmp(&b.1))?
        .0
        / 10.0;
    let rows = curve
        .iter()
        .step_by(6)
        .map(|(rate, loss)| vec![format!("{rate:.1e}"), format!("{loss:.4}")]);
    let rows: Vec<_> = [vec!["rate".into(), "loss".into()]]
        .into_iter()
        .chain(rows)
        .collect();
    context.notice(format!("{}suggested rate: {suggested:.1e}", grid(&rows, 0)));
    Some(suggested)
}

/// The divisor of the logits with the least validation loss (Guo et al. 2017). With several labels
/// the thresholds do that work.
fn temperature(logits: &[f32], truth: &[&[u32]], architecture: &Architecture) -> f32 {
    if architecture.multi_label || truth.len() < CALIBRATION_ROWS {
        return 1.0;
    }
    let loss = |temperature: f32| -> f64 {
        let rows = probabilities(logits.to_vec(), architecture, temperature);
        rows.chunks(logits.len() / truth.len())
            .zip(truth)
            .map(|(row, truth)| quire_metrics::log_loss(row[truth[0] as usize]))
            .sum()
    };
    let tried: Vec<(f64, f32)> = (-12..=20)
        .into_par_iter()
        .map(|step| 1.06f32.powi(step))
        .map(|temperature| (loss(temperature), temperature))
        .collect();
    tried
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(1.0, |best| best.1)
}
