//! Trains a network: finds its settings if asked, stops it on validation rows, and calibrates it there.

use std::time::Instant;

use neural::{Architecture, Diverged, Example, Examples, Input, Progress, Recipe, Trainer};
use rayon::prelude::*;
use tables::console::{self, grid};
use tables::files::Fingerprint;
use tables::{Error, Result};

use super::checkpoint::Checkpoint;
use super::{Design, Network, Options, examples, probabilities, repeats, search, tensorboard};
use crate::Common;
use crate::dataset::Dataset;
use crate::decision::Decision;
use crate::model::{Classifier, Labeller};
use crate::precisions::Precisions;
use crate::train::Trained;

/// Four gigabytes of weights, before Adam's moments triple them.
const MAX_WEIGHTS: usize = 1 << 30;
const FOLDS: usize = 5;
/// With fewer validation rows than this, a fitted temperature would be mostly noise.
const CALIBRATION_ROWS: usize = 100;

/// The data that every run of one training shares.
struct Bench<'a> {
    data: &'a Dataset,
    inputs: Vec<Example<'a>>,
}

pub(crate) fn train(data: &Dataset, common: &Common, options: &Options, design: Design) -> Result<Trained> {
    let mut architecture =
        Architecture { input: design.input, layers: design.layers, several: data.labels.several };
    if architecture.size() > MAX_WEIGHTS {
        return Err(Error::usage(format!(
            "the network would have {} weights, and the limit is {MAX_WEIGHTS}",
            architecture.size()
        ))
        .hint("narrow its layers, or featurize with a lower --max-features or --max-words"));
    }
    let (training_rows, validation_rows) = data.with_validation(options.valid, common.seed);
    let mut recipe = options.recipe(&design.usual, training_rows.len(), common.seed);
    let inputs = examples(&data.features[0]);
    let tokens = if matches!(architecture.input, Input::Tokens { .. }) {
        data.features[0].iter().map(tables::Features::entries).sum::<usize>() / inputs.len()
    } else {
        0
    };
    let in_batch = recipe.batch_size.min(training_rows.len()) * (2 * tokens + 1);
    // The weights, their gradient, Adam's moments and the best so far, and a checkpoint's two copies of them.
    let needed =
        56 * architecture.size() + in_batch * 8 * architecture.values_per_step() + 100 * inputs.len();
    data.budget.take(
        needed,
        "training",
        "lower --batch-size, narrow the layers, or featurize with fewer --max-features or --max-words",
    )?;
    let bench = Bench { data, inputs };
    let [training, validation] =
        [&training_rows, &validation_rows].map(|rows| repeats::once_each(&bench.examples(rows)));

    let mut rate_curve = Vec::new();
    if options.find_lr {
        rate_curve = bench.trainer(&architecture, recipe, &training).sweep(&training);
        let suggested = report_rates(&rate_curve).unwrap_or(recipe.rate);
        recipe.rate = if options.rate.is_some() { recipe.rate } else { suggested };
    }
    if let Some(trials) = options.search {
        (architecture, recipe) = bench.search(trials, &architecture, recipe, &training, &validation)?;
    }

    let run =
        serde_json::json!([data.table.fingerprint, architecture, recipe, options.valid, common]).to_string();
    let checkpoint = Checkpoint::beside(&data.model_path, Fingerprint::default().add(run.as_bytes()).hex());
    let mut trainer = match options.resume.then(|| checkpoint.load()).transpose()?.flatten() {
        Some(progress) => Trainer::new(&architecture, recipe, progress),
        None => bench.trainer(&architecture, recipe, &training),
    };
    while !trainer.is_done() {
        let (started, bar) =
            (Instant::now(), console::progress("training", Some(trainer.batches(&training))));
        let epoch = trainer.epoch(&training, &validation, || bar.inc(1)).map_err(diverged)?;
        drop(bar);
        let validated = epoch
            .valid_loss
            .zip(epoch.valid_accuracy)
            .map(|(loss, right)| format!(", valid loss {loss:.4}, top class right {right:.3}"));
        let (number, seconds) = (trainer.history().len(), started.elapsed().as_secs_f32());
        checkpoint.save(trainer.progress())?;
        options
            .tensorboard
            .as_deref()
            .map(|folder| tensorboard::write(folder, trainer.history()))
            .transpose()?;
        console::notice(format!(
            "epoch {number} of {}: train loss {:.4}{} ({seconds:.4} s)",
            recipe.epochs,
            epoch.train_loss,
            validated.unwrap_or_default()
        ));
    }
    let (history, best_epoch) = (trainer.history().to_vec(), trainer.best_epoch());
    let mut weights = bench.finish(trainer, &architecture, &training_rows);

    let validation = bench.examples(&validation_rows);
    let logits = neural::logits(&architecture, &weights, &validation.inputs);
    let temperature = temperature(&logits, &validation.classes, &architecture);
    let rows_per_class = data.labels.select(&data.training).rows_per_class();
    let validated = probabilities(logits, &architecture, temperature);
    let decision = Decision::choose(architecture.several, &validated, &validation.classes, &rows_per_class);
    let precisions = Precisions::of_labels(&decision, &validated, &validation.classes, rows_per_class.len());

    // The same schedule, cut where validation stopped it.
    let again = |rows: &[usize]| {
        let examples = repeats::once_each(&bench.examples(rows));
        let mut trainer = bench.trainer(&architecture, Recipe { patience: 0, ..recipe }, &examples);
        (0..best_epoch)
            .try_for_each(|_| trainer.epoch(&examples, &Examples::default(), || {}).map(drop))
            .map_err(diverged)?;
        Ok::<_, Error>(bench.finish(trainer, &architecture, rows))
    };
    if common.refit && !validation_rows.is_empty() {
        console::notice(format!("training again on all rows, for {}", console::counted(best_epoch, "epoch")));
        weights = again(&data.training)?;
    }
    let mut out_of_fold = Vec::new();
    if common.out_of_fold.is_some() {
        let (classes, dealt) =
            (rows_per_class.len(), split::folds(data.keys(), &data.training, FOLDS, common.seed));
        out_of_fold.resize(dealt.len() * classes, 1.0 / classes as f32);
        for fold in 0..FOLDS as u8 {
            let (held, rest): (Vec<usize>, Vec<usize>) =
                (0..dealt.len()).partition(|&place| dealt[place] == fold);
            let rows =
                |places: &[usize]| places.iter().map(|&place| data.training[place]).collect::<Vec<_>>();
            if !held.is_empty() && !rest.is_empty() {
                let logits = neural::logits(
                    &architecture,
                    &again(&rows(&rest))?,
                    &bench.examples(&rows(&held)).inputs,
                );
                for (place, row) in
                    held.into_iter().zip(probabilities(logits, &architecture, temperature).chunks(classes))
                {
                    out_of_fold[place * classes..][..classes].copy_from_slice(row);
                }
            }
        }
    }
    console::notice(format!("keeping the weights of epoch {best_epoch}"));
    let network = Network {
        architecture,
        weights: weights.into(),
        temperature,
        recipe,
        history,
        best_epoch,
        rate_curve,
    };
    Ok(Trained {
        head: Labeller { classifier: Classifier::Network(network), decision },
        precisions,
        out_of_fold,
        spent_file: checkpoint.path,
    })
}

impl Bench<'_> {
    fn examples(&self, rows: &[usize]) -> Examples<'_> {
        let (inputs, classes) =
            rows.iter().map(|&row| (self.inputs[row], self.data.labels.of(row).unwrap_or_default())).unzip();
        Examples { inputs, classes }
    }

    /// A trainer at the start: with the featurizer's vectors if it has any, and each class at its base rate.
    fn trainer<'a>(
        &'a self,
        architecture: &'a Architecture,
        recipe: Recipe,
        training: &Examples,
    ) -> Trainer<'a> {
        let mut weights = architecture.initial_weights(recipe.seed);
        let vectors = self.data.inputs.featurizer().and_then(|featurizer| featurizer.vectors());
        if let (Input::Tokens { dimensions, .. }, Some(vectors)) = (architecture.input, vectors) {
            let (unknown, known) = weights[architecture.table().span()].split_at_mut(dimensions);
            unknown.fill(0.0);
            known.copy_from_slice(vectors.values());
        }
        let bias = architecture.output_bias();
        weights[bias.span()].copy_from_slice(&repeats::base_rates(
            training,
            bias.columns,
            architecture.several,
        ));
        Trainer::new(architecture, recipe, Progress::starting_from(weights))
    }

    /// The best weights, with the classes as common as they are among all `rows`, repeats included.
    fn finish(&self, trainer: Trainer, architecture: &Architecture, rows: &[usize]) -> Vec<f32> {
        let (mut weights, bias, all) =
            (trainer.best_weights(), architecture.output_bias(), self.examples(rows));
        let [learned, real] = [&repeats::once_each(&all), &all]
            .map(|rows| repeats::base_rates(rows, bias.columns, architecture.several));
        weights[bias.span()]
            .iter_mut()
            .zip(real.iter().zip(learned))
            .for_each(|(bias, (real, learned))| *bias += real - learned);
        weights
    }

    fn search(
        &self,
        trials: usize,
        architecture: &Architecture,
        recipe: Recipe,
        training: &Examples,
        validation: &Examples,
    ) -> Result<(Architecture, Recipe)> {
        if validation.inputs.is_empty() {
            return Err(
                Error::usage("--search needs validation rows, and there are none").hint("raise --valid")
            );
        }
        let mut best = (f32::INFINITY, 0);
        for number in 0..trials {
            let (architecture, recipe, changes) = search::trial(number, architecture.clone(), recipe);
            let (mut trainer, mut least) = (self.trainer(&architecture, recipe, training), f32::INFINITY);
            while !trainer.is_done() {
                match trainer.epoch(training, validation, || {}) {
                    Ok(epoch) => least = least.min(epoch.valid_loss.unwrap_or(least)),
                    Err(_) => {
                        least = f32::INFINITY;
                        break;
                    }
                }
            }
            console::notice(format!("trial {} of {trials}: valid loss {least:.4}; {changes}", number + 1));
            best = if least < best.0 { (least, number) } else { best };
        }
        console::notice(format!("training with trial {}", best.1 + 1));
        let (architecture, recipe, _) = search::trial(best.1, architecture.clone(), recipe);
        Ok((architecture, recipe))
    }
}

fn diverged(Diverged { epoch, loss }: Diverged) -> Error {
    Error::usage(format!(
        "training diverged in epoch {epoch}, where the loss became {loss:.3e}; no model was written"
    ))
    .hint(
        "lower --rate, which --find-lr can choose; set --clip; or for dense features, featurize with --scale",
    )
}

/// Prints the curve, and suggests a tenth of the rate at which the loss was least.
fn report_rates(curve: &[(f32, f32)]) -> Option<f32> {
    let suggested = curve.iter().skip(curve.len() / 6).min_by(|a, b| a.1.total_cmp(&b.1))?.0 / 10.0;
    let rows = curve.iter().step_by(6).map(|(rate, loss)| vec![format!("{rate:.1e}"), format!("{loss:.4}")]);
    let rows: Vec<_> = [vec!["rate".into(), "loss".into()]].into_iter().chain(rows).collect();
    console::notice(format!("{}suggested rate: {suggested:.1e}", grid(&rows, 0)));
    Some(suggested)
}

/// The divisor of the logits with the least validation loss (Guo et al. 2017). With several labels the
/// thresholds do that work.
fn temperature(logits: &[f32], truth: &[&[u32]], architecture: &Architecture) -> f32 {
    if architecture.several || truth.len() < CALIBRATION_ROWS {
        return 1.0;
    }
    let loss = |temperature: f32| -> f64 {
        let rows = probabilities(logits.to_vec(), architecture, temperature);
        rows.chunks(logits.len() / truth.len())
            .zip(truth)
            .map(|(row, truth)| metrics::log_loss(row[truth[0] as usize]))
            .sum()
    };
    let tried: Vec<(f64, f32)> = (-12..=20)
        .into_par_iter()
        .map(|step| 1.06f32.powi(step))
        .map(|temperature| (loss(temperature), temperature))
        .collect();
    tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |best| best.1)
}
