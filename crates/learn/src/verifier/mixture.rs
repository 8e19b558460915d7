//! The default verifier. Two small models give the chance of one author, one for authors that
//! training knew and one for strangers, and a third says how far to believe each.
//!
//! All three are fitted on pairs of texts that the attribution did not see. Strangers are imitated
//! by fitting the style space without some authors, and striking those authors from the
//! attribution's probabilities.

use ndarray::Array2;
use quire_core::wording::counted;
use quire_core::{Features, Result, Shape, Tensor};
use quire_features::{Counted, View};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::domain::{self, Domain};
use super::evidence::{Experts, Profiles, evened};
use super::sample::{Sample, choose, end_to_end};
use super::style_space::{self, StyleSpace, VIEW_COLUMNS};
use super::verdict::{self, Sides, too_few_texts};
use crate::batch::Batch;
use crate::precisions::PrecisionCurve;
use crate::stack::{self, Effort, Plan, Rows, Stack};
use crate::training::{Fit, TrainOptions, Training};

/// The views that the style space reads: the first two of these that there are.
const STYLE_VIEWS: [Counted; 4] = [
    Counted::Shapes,
    Counted::Words,
    Counted::Style,
    Counted::Chars,
];
const STRANGER_FOLDS: usize = 3;
/// A pair beyond its reach scores about a half, which must be "cannot tell" however easy training
/// was.
const LEAST_RESERVE: f32 = 0.55;

#[derive(Serialize, Deserialize)]
pub(crate) struct Mixture {
    pub(super) attribution: Stack,
    /// The training rows of each author, which are divided out of the attribution's probabilities.
    author_rows: Tensor<f32>,
    views: Vec<String>,
    space: StyleSpace,
    experts: Experts,
    /// The lengths between which nearly all training texts lay.
    lengths: [usize; 2],
    domain: Domain,
}

/// The chosen rows of some views, weighed for the style space.
fn weighed<'a>(views: impl Iterator<Item = &'a [Features]>, chosen: &[usize]) -> Array2<f32> {
    let views = Vec::from_iter(views.map(|batches| Rows::new(Shape::Sparse, batches)));
    let width = views.len() * VIEW_COLUMNS;
    let mut values = vec![0.0; chosen.len() * width];
    for (&row, weighed) in chosen.iter().zip(values.chunks_mut(width)) {
        style_space::weigh(views.iter().map(|view| view.sparse()[row]), weighed);
    }
    Array2::from_shape_vec((chosen.len(), width), values).expect("every row is whole")
}

/// Gives the mixture, and the certainty below which it should not answer.
pub(crate) fn train(training: Training, count: usize, seed: u64) -> Result<Fit<(Mixture, f32)>> {
    let Training {
        data,
        options,
        context,
    } = training;
    let all = data.require(
        "this verifier",
        |view| view.shape() == Shape::Sparse || view.encoder().is_some(),
        "auto",
    )?;
    let find = |wanted| all.iter().find(|view| view.counted() == Some(wanted));
    let views: Vec<&View> = STYLE_VIEWS.into_iter().filter_map(find).take(2).collect();
    let (Some(worded), Some(lengths)) = (views.last(), &data.lengths) else {
        return Err(data.unusable("no text or no n-gram counts", "this verifier", "auto"));
    };
    let chosen = choose(data, lengths, seed);
    let places: Vec<usize> = chosen.iter().flat_map(|author| author.1.clone()).collect();
    let rows: Vec<usize> = places
        .iter()
        .map(|&place| data.rows.training[place])
        .collect();
    if data.keys().pairs(&rows, 2, 1, seed).is_empty() {
        return Err(too_few_texts(data));
    }
    let copies = 1 + rayon::current_num_threads().min(1 + STRANGER_FOLDS);
    context.reserve(
        copies * 4 * rows.len() * views.len() * VIEW_COLUMNS + 400 * count,
        "fitting the style space",
        "lower --threads or --pairs",
    )?;
    let attributing = Training {
        options: TrainOptions {
            out_of_fold: true,
            ..options
        },
        ..training
    };
    let Fit {
        fitted: (attribution, _),
        out_of_fold,
        ..
    } = stack::train(
        attributing,
        &Plan::auto(data, Effort::Normal, &[], seed)?.without_encoders(all),
    )?;
    let author_rows: Vec<f32> = data
        .rows
        .rows_per_class()
        .into_iter()
        .map(|rows| rows as f32)
        .collect();
    let of_sample = out_of_fold.chunks(author_rows.len()).collect::<Vec<_>>();
    let familiarities = domain::familiarity(worded, data.batches(worded), true);
    let (domain, usual_lengths) = Domain::new(
        rows.iter()
            .map(|&row| (lengths[row], familiarities[row]))
            .collect(),
    );
    let spans = end_to_end(chosen.iter().map(|(_, places)| places.len()));
    let sample = Sample {
        data,
        authors: chosen.iter().map(|(class, _)| *class).zip(spans).collect(),
        weighed: weighed(views.iter().map(|view| data.batches(view)), &rows),
        probabilities: evened(
            &Vec::from_iter(places.iter().map(|&place| of_sample[place])),
            &author_rows,
        ),
        log_lengths: rows
            .iter()
            .map(|&row| style_space::log_length(lengths[row], usual_lengths))
            .collect(),
        rows,
        seed,
    };
    let folds = Some(STRANGER_FOLDS.min(chosen.len() / 2))
        .filter(|&folds| folds > 1)
        .unwrap_or(0);
    let ((space, known), strangers): (_, Vec<_>) = rayon::join(
        || sample.trial(None, count / 2),
        || {
            (0..folds)
                .into_par_iter()
                .flat_map(|fold| sample.trial(Some((fold, folds)), count / 2 / folds).1)
                .collect()
        },
    );
    context.check_cancelled()?;
    if known.is_empty() {
        return Err(too_few_texts(data));
    }
    if strangers.is_empty() {
        context.warn(
            "with under four authors, none can be held out as strangers; do not trust its scores \
             for other people",
        );
    }
    let experts = Experts::fit(&known, &strangers);
    let single = || {
        known
            .iter()
            .chain(&strangers)
            .filter(|pair| pair.0.size == 0.0)
    };
    let least_certainty = verdict::least_certainty(
        &Vec::from_iter(single().map(|pair| experts.log_odds(pair.0))),
        single().map(|pair| pair.1),
    );
    context.notice(format!(
        "calibrated on {} of known authors and {} of strangers",
        counted(known.len(), "pair"),
        counted(strangers.len(), "pair")
    ));
    let mixture = Mixture {
        attribution,
        author_rows: author_rows.into(),
        views: views.iter().map(|view| view.name().to_owned()).collect(),
        space,
        experts,
        lengths: usual_lengths,
        domain,
    };
    let fitted = (mixture, least_certainty.max(LEAST_RESERVE));
    Ok(Fit {
        fitted,
        precisions: PrecisionCurve::of_calibrated(),
        out_of_fold: Vec::new(),
    })
}

impl Mixture {
    /// The log odds of one author for each pair of the rows of `batch`, whose texts have these
    /// `lengths`.
    pub(super) fn log_odds(&self, batch: &Batch, lengths: &[usize], pairs: &[Sides]) -> Vec<f32> {
        let log_lengths: Vec<f32> = lengths
            .iter()
            .map(|&length| style_space::log_length(length, self.lengths))
            .collect();
        let rows = weighed(
            self.views.iter().map(|name| batch.view(name).1),
            &Vec::from_iter(0..lengths.len()),
        );
        let probabilities = self.attribution.probabilities(batch);
        let (worded, features) = batch.view(&self.views[self.views.len() - 1]);
        let familiarities = domain::familiarity(worded, features, false);
        let profiles = Profiles {
            places: self.space.place(rows, &log_lengths),
            authors: evened(
                &Vec::from_iter(probabilities.chunks(self.author_rows.len())),
                &self.author_rows,
            ),
            log_lengths,
        };
        pairs
            .iter()
            .map(|sides| {
                self.experts.log_odds(profiles.evidence(sides))
                    * self.domain.trust(sides, lengths, &familiarities)
            })
            .collect()
    }

    pub(super) fn reads(&self, view: &str) -> bool {
        self.attribution.reads(view) || self.views.iter().any(|own| own == view)
    }

    pub(super) fn describe(&self) -> String {
        format!(
            "For strangers, a style space over {}\nFor known authors, attribution. {}",
            self.views.join(" and "),
            self.attribution.describe()
        )
    }
}
