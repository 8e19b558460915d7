//! What a model must beat.

use quire_metrics::{Outcome, Tally};
use serde::Serialize;

use crate::headline::{Headline, headline};

/// Always answering the commonest training class, with the training shares as probabilities.
#[derive(Serialize)]
pub struct Baseline {
    pub class: String,
    #[serde(flatten)]
    pub scores: Headline<f64>,
}

impl Baseline {
    pub(crate) fn new(
        outcomes: &[Outcome],
        names: &[String],
        multi_label: bool,
        shares: &[f32],
    ) -> Self {
        let commonest = (0..shares.len())
            .rev()
            .max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let answer = Vec::from_iter(commonest.map(|class| class as u32));
        let (mut tally, mut losses) = (Tally::new(names.len()), foldhash::HashMap::default());
        for outcome in outcomes {
            let loss = || {
                if multi_label {
                    quire_metrics::log_loss_of_set(shares, outcome.truth)
                } else {
                    quire_metrics::log_loss(shares[outcome.truth[0] as usize])
                }
            };
            tally.add(&Outcome {
                truth: outcome.truth,
                predicted: &answer,
                loss: *losses.entry(outcome.truth).or_insert_with(loss),
            });
        }
        Self {
            class: commonest
                .map(|class| names[class].clone())
                .unwrap_or_default(),
            scores: Headline::from_array(headline(&tally.scores())),
        }
    }
}
