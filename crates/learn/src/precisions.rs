//! What held-out training rows say of how sure a model must be, to be right a given share of the
//! time.

use quire_core::Tensor;
use quire_metrics::Answer;
use serde::{Deserialize, Serialize};

use crate::decision::DecisionRule;

/// The precisions whose thresholds go into a predictions table, for its report.
const USUAL: [f64; 4] = [0.8, 0.9, 0.95, 0.99];

/// Falling certainties, and the precision that the rows at or above each can be trusted to have.
#[derive(Default, Serialize, Deserialize)]
pub struct PrecisionCurve {
    certainties: Tensor<f32>,
    precisions: Tensor<f32>,
}

impl PrecisionCurve {
    pub fn new(answers: &[Answer]) -> Self {
        let curve = quire_metrics::automation_curve(answers);
        Self {
            certainties: curve.iter().map(|cut| cut.certainty).collect(),
            precisions: curve
                .iter()
                .map(|cut| cut.assured_precision() as f32)
                .collect(),
        }
    }

    pub fn of_labels(
        decision: &DecisionRule,
        probabilities: &[f32],
        truth: &[&[u32]],
        classes: usize,
    ) -> Self {
        let answer = |(row, truth): (&[f32], &&[u32])| {
            let predicted = decision.classes(row);
            Answer::new(quire_metrics::certainty(row, &predicted), truth, &predicted)
        };
        Self::new(&Vec::from_iter(
            probabilities.chunks(classes).zip(truth).map(answer),
        ))
    }

    /// For calibrated probabilities on a mix of cases that cannot be foreseen. Each answer must
    /// itself be that sure.
    pub fn of_calibrated() -> Self {
        let levels: Tensor<f32> = (500..1000)
            .rev()
            .map(|level| (level as f32 / 1000.0).next_up())
            .collect();
        Self {
            certainties: levels.clone(),
            precisions: levels,
        }
    }

    /// The least certainty that gives `precision`, if any does.
    pub fn threshold(&self, precision: f64) -> Option<f32> {
        self.certainties
            .get(
                self.precisions
                    .iter()
                    .rposition(|&found| f64::from(found) >= precision)?,
            )
            .copied()
    }

    /// The highest precision on offer; nothing where no rows were held out.
    pub fn best(&self) -> Option<f32> {
        self.precisions.iter().copied().reduce(f32::max)
    }

    pub fn usual_thresholds(&self) -> Vec<(f64, Option<f32>)> {
        USUAL
            .into_iter()
            .filter(|_| self.best().is_some())
            .map(|usual| (usual, self.threshold(usual)))
            .collect()
    }
}
