//! One model's predictions, scored on each split.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use quire_core::wording::counted;
use quire_core::{Context, Documents, Error, Result, Side, Step};
use quire_learn::Model;
use quire_metrics::Cut;

use crate::metrics::{Metrics, shares};
use crate::predictions::Predictions;
use crate::{automation, slices};

/// The settings of scoring.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Scoring {
    /// Score a test set even though the model was fitted on most of its texts
    #[cfg_attr(feature = "clap", arg(long))]
    pub allow_seen: bool,
    /// The seed of the bootstrap intervals
    #[cfg_attr(feature = "clap", arg(long, default_value_t = Self::default().seed))]
    pub seed: u64,
}

/// Predictions with their scores.
pub struct Evaluation {
    /// What a report calls the model.
    pub name: String,
    pub predictions: Predictions,
    /// Never empty. The one that says most about new data comes last.
    pub splits: IndexMap<&'static str, Metrics>,
    /// With it, a report also shows the model's curves and what it learned.
    pub model: Option<Arc<Model>>,
    /// The steps that led here, for a report.
    pub history: Vec<Step>,
}

/// The one score that a table is judged by.
pub struct PrimaryScore {
    pub measure: &'static str,
    pub score: f64,
    pub interval: quire_metrics::Interval,
    pub baseline: f64,
}

impl Scoring {
    /// Scores a classifier on labelled rows, as a test set.
    pub fn score(
        &self,
        model: &Model,
        documents: &Documents,
        context: &Context,
    ) -> Result<Evaluation> {
        let predictions = Predictions::of_model(model, documents, context)?;
        let evaluation = self.score_predictions(&model.kind().to_string(), predictions, context)?;
        Ok(Evaluation {
            history: model.history.clone(),
            ..evaluation
        })
    }

    /// Scores predictions from anywhere.
    pub fn score_predictions(
        &self,
        name: &str,
        predictions: Predictions,
        context: &Context,
    ) -> Result<Evaluation> {
        predictions.check()?;
        let splits = context.install(|| by_split(&predictions, self, context))?;
        Ok(Evaluation {
            name: name.to_owned(),
            predictions,
            splits,
            model: None,
            history: Vec::new(),
        })
    }
}

impl Evaluation {
    /// The split that says most about new data.
    pub fn headline(&self) -> (&'static str, &Metrics) {
        let (split, summary) = self
            .splits
            .last()
            .expect("a table with nothing to score is refused");
        (split, summary)
    }

    pub(crate) fn headline_mut(&mut self) -> &mut Metrics {
        self.splits
            .last_mut()
            .expect("a table with nothing to score is refused")
            .1
    }

    pub fn primary(&self) -> PrimaryScore {
        let (summary, multi_label) = (self.headline().1, self.predictions.truth.multi_label);
        let (measure, score) = summary.scores.shown(multi_label)[0];
        PrimaryScore {
            measure,
            score,
            interval: summary.intervals.shown(multi_label)[0].1,
            baseline: summary.baseline.scores.shown(multi_label)[0].1,
        }
    }

    pub fn unit(&self) -> &'static str {
        if self.predictions.pairs.is_some() {
            "pair"
        } else {
            "row"
        }
    }

    /// Precision against coverage on the headline split, from the surest rows to all of them.
    pub fn automation_curve(&self) -> Vec<Cut> {
        quire_metrics::automation_curve(&automation::answers(
            &self.predictions,
            &self.headline().1.members,
        ))
    }
}

fn by_split(
    predictions: &Predictions,
    settings: &Scoring,
    context: &Context,
) -> Result<IndexMap<&'static str, Metrics>> {
    let labelled = (0..predictions.truth.len()).filter(|&row| predictions.truth.of(row).is_some());
    let mut splits: BTreeMap<Option<Side>, Vec<usize>> = BTreeMap::new();
    labelled.for_each(|row| splits.entry(predictions.side(row)).or_default().push(row));
    if splits.is_empty() {
        return Err(Error::data(format!(
            "{} has no labelled rows to score",
            predictions.name
        ))
        .hint(
            "give the true labels with --truth FILE, and check that its label column is filled in",
        ));
    }
    let shares = (predictions.training_shares.clone())
        .or_else(|| Some(shares(predictions, splits.get(&Some(Side::Train))?)));
    let mut summaries = IndexMap::new();
    for (&side, rows) in &splits {
        context.check_cancelled()?;
        // Rows that had no label at the split, and got one from --truth, are on no side.
        let name = side.map_or(
            if splits.len() == 1 { "all" } else { "unsplit" },
            Side::name,
        );
        let mut summary = Metrics::new(
            predictions,
            rows,
            shares.as_deref(),
            side != Some(Side::Train),
            settings.seed,
        );
        summary.slices = slices::all(predictions, rows);
        if let Some(pairs) = &predictions.pairs {
            summary.score_pairs(predictions, pairs);
        }
        if side != Some(Side::Train) && 2 * summary.seen_in_training > rows.len() {
            let finding = format!(
                "{}: the model was fitted on {} of the {}",
                predictions.name,
                summary.seen_in_training,
                counted(
                    rows.len(),
                    &side.map_or("row".into(), |_| format!("{name} row"))
                )
            );
            if side == Some(Side::Test) && !settings.allow_seen {
                return Err(
                    Error::data(format!("{finding}, so their score would not be honest"))
                        .hint(
                            "this happens when an old model, or one trained with --refit, meets a \
                             new split: featurize and train again on this split",
                        )
                        .hint("if the texts truly recur in new data, pass --allow-seen"),
                );
            }
            context.warn(format!("{finding}; their score says little about new text"));
        }
        summaries.insert(name, summary);
    }
    Ok(summaries)
}
