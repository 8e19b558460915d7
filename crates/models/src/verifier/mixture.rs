//! The default verifier. Two small models give the chance of one author, one for authors that training knew and
//! one for strangers, and a third says how far to believe each.
//!
//! All three are fitted on pairs of texts that the attribution did not see. Strangers are imitated by fitting the
//! style space without some authors, and striking those authors from the attribution's probabilities.

use featurize::View;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tables::columns::{self, TEXT};
use tables::{Features, Result, Row, Shape, Tensor, console, flags};

use super::evidence::{Judges, Profiles, evened};
use super::reach::{self, Reach};
use super::sample::{Sample, choose};
use super::style_space::{self, StyleSpace, VIEW_COLUMNS};
use super::{Compare, Method, Sides, Verifier};
use crate::dataset::Dataset;
use crate::model::{Classifier, Fitted};
use crate::precisions::Precisions;
use crate::train::Trained;
use crate::{Common, auto, stack};

/// The views that the style space reads: the first two of these that there are.
const STYLE_VIEWS: [&str; 4] = ["features_shapes", "features_words", "features_style", "features_chars"];
const STRANGER_FOLDS: usize = 3;
/// A pair beyond its reach scores about a half, which must be "cannot tell" however easy training was.
const LEAST_RESERVE: f32 = 0.55;

#[derive(Serialize, Deserialize)]
pub(super) struct Mixture {
    attribution: Classifier,
    /// The training rows of each author, which are divided out of the attribution's probabilities.
    author_rows: Tensor<f32>,
    columns: Vec<String>,
    space: StyleSpace,
    judges: Judges,
    /// The lengths between which nearly all training texts lay.
    lengths: [usize; 2],
    reach: Reach,
}

fn place_of(column: &str, views: &[View]) -> usize {
    views.iter().position(|view| view.column == column).expect("a model keeps the views that it reads")
}

/// The chosen rows of the views in `columns`, weighed for the style space.
fn weighed(columns: &[String], views: &[View], features: &[&[Features]], chosen: &[usize]) -> Array2<f32> {
    let rows_of = |column: &String| -> Vec<Row> {
        features[place_of(column, views)]
            .iter()
            .filter_map(Features::sparse)
            .flat_map(|batch| batch.rows())
            .collect()
    };
    let (rows, width): (Vec<_>, _) = (columns.iter().map(rows_of).collect(), columns.len() * VIEW_COLUMNS);
    let mut values = vec![0.0; chosen.len() * width];
    for (&row, weighed) in chosen.iter().zip(values.chunks_mut(width)) {
        style_space::weigh(rows.iter().map(|view| view[row]), weighed);
    }
    Array2::from_shape_vec((chosen.len(), width), values).expect("every row is whole")
}

pub(super) fn train(data: &Dataset, common: &Common, count: usize) -> Result<Trained<Verifier>> {
    let views = data.require("this verifier", &[Shape::Sparse], "auto")?;
    let has = |column: &&str| views.iter().any(|view| view.column == *column && view.counts_of.is_some());
    let columns: Vec<String> = STYLE_VIEWS.into_iter().filter(has).take(2).map(String::from).collect();
    if columns.is_empty() {
        return Err(data.unusable("no n-gram counts", "this verifier", "auto"));
    }
    let measure =
        |batch| Ok(Vec::from_iter(columns::texts(&columns::strings(&batch, TEXT)?).map(super::length)));
    let lengths = data.table.scan(&[TEXT], measure)?.concat();
    let chosen = choose(data, &lengths, common.seed);
    let places: Vec<usize> = chosen.iter().flat_map(|author| author.1.clone()).collect();
    let rows: Vec<usize> = places.iter().map(|&place| data.training[place]).collect();
    if data.keys().pairs(&rows, 2, 1, common.seed).is_empty() {
        return Err(super::too_few_texts(data));
    }
    let copies = 1 + rayon::current_num_threads().min(1 + STRANGER_FOLDS);
    data.budget.take(
        copies * 4 * rows.len() * columns.len() * VIEW_COLUMNS + 400 * count,
        "fitting the style space",
        "lower --threads or --pairs",
    )?;
    let Trained { head, out_of_fold, .. } =
        stack::train(data, common, &flags::settings::<auto::Settings>(&[]).plan(data, true)?)?;

    let author_rows: Vec<f32> =
        data.labels.select(&data.training).rows_per_class().into_iter().map(|rows| rows as f32).collect();
    let mut end = 0;
    let span = |(class, places): &(usize, Vec<usize>)| {
        end += places.len();
        (*class, end - places.len()..end)
    };
    let of_sample = out_of_fold.chunks(author_rows.len()).collect::<Vec<_>>();
    let worded = place_of(&columns[columns.len() - 1], &views);
    let familiarities = reach::familiarity(&views[worded], &data.features[worded], true);
    let reach = Reach::new(rows.iter().map(|&row| (lengths[row], familiarities[row])).collect());
    let mut sorted: Vec<usize> = rows.iter().map(|&row| lengths[row]).collect();
    sorted.sort_unstable();
    let usual_lengths = [1, 99].map(|share| sorted[sorted.len() * share / 100]);
    let sample = Sample {
        data,
        authors: chosen.iter().map(span).collect(),
        weighed: weighed(&columns, &views, &Vec::from_iter(data.features.iter().map(Vec::as_slice)), &rows),
        probabilities: evened(&Vec::from_iter(places.iter().map(|&place| of_sample[place])), &author_rows),
        log_lengths: rows.iter().map(|&row| style_space::log_length(lengths[row], usual_lengths)).collect(),
        rows,
        seed: common.seed,
    };
    let folds = Some(STRANGER_FOLDS.min(chosen.len() / 2)).filter(|&folds| folds > 1).unwrap_or(0);
    let ((space, known), strangers): (_, Vec<_>) = rayon::join(
        || sample.trial(None, count / 2),
        || {
            (0..folds)
                .into_par_iter()
                .flat_map(|fold| sample.trial(Some((fold, folds)), count / 2 / folds).1)
                .collect()
        },
    );
    if known.is_empty() {
        return Err(super::too_few_texts(data));
    }
    if strangers.is_empty() {
        console::warn(
            "with under four authors, none can be held out as strangers; do not trust its scores for other people",
        );
    }
    let judges = Judges::fit(&known, &strangers);
    let single = || known.iter().chain(&strangers).filter(|pair| pair.0.size == 0.0);
    let least_certainty = super::least_certainty(
        &Vec::from_iter(single().map(|pair| judges.log_odds(pair.0))),
        single().map(|pair| pair.1),
    );
    console::notice(format!(
        "calibrated on {} of known authors and {} of strangers",
        console::counted(known.len(), "pair"),
        console::counted(strangers.len(), "pair")
    ));
    let mixture = Mixture {
        attribution: head.classifier,
        author_rows: author_rows.into(),
        columns,
        space,
        judges,
        lengths: usual_lengths,
        reach,
    };
    let head = Verifier {
        method: Method::Mixture(Box::new(mixture)),
        least_certainty: least_certainty.max(LEAST_RESERVE),
    };
    Ok(Trained { head, precisions: Precisions::of_calibrated(), out_of_fold: Vec::new(), spent_file: None })
}

impl Compare for Mixture {
    fn log_odds(
        &self,
        views: &[View],
        features: &[Features],
        lengths: &[usize],
        pairs: &[Sides],
    ) -> Vec<f32> {
        let log_lengths: Vec<f32> =
            lengths.iter().map(|&length| style_space::log_length(length, self.lengths)).collect();
        let rows = weighed(
            &self.columns,
            views,
            &Vec::from_iter(features.chunks(1)),
            &Vec::from_iter(0..lengths.len()),
        );
        let probabilities = self.attribution.probabilities(views, features);
        let worded = place_of(&self.columns[self.columns.len() - 1], views);
        let familiarities = reach::familiarity(&views[worded], &features[worded..=worded], false);
        let profiles = Profiles {
            places: self.space.place(rows, &log_lengths),
            authors: evened(&Vec::from_iter(probabilities.chunks(self.author_rows.len())), &self.author_rows),
            log_lengths,
        };
        pairs
            .iter()
            .map(|sides| {
                self.judges.log_odds(profiles.evidence(sides))
                    * self.reach.trust(sides, lengths, &familiarities)
            })
            .collect()
    }
}

impl Fitted for Mixture {
    fn reads(&self, column: &str) -> bool {
        self.attribution.reads(column) || self.columns.iter().any(|own| own == column)
    }

    fn describe(&self) -> String {
        format!(
            "For strangers, a style space over {}\nFor known authors, attribution. {}",
            self.columns.join(" and "),
            self.attribution.describe()
        )
    }
}
