//! The few scores that every split is given an interval and a baseline for.

use quire_metrics::Scores;
use serde::Serialize;

/// A score, or an interval, of each kind.
#[derive(Clone, Copy, Serialize)]
pub struct Headline<T> {
    pub accuracy: T,
    pub log_loss: T,
    pub micro_f1: T,
    pub macro_f1: T,
    /// Only for pairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<T>,
}

impl<T: Copy> Headline<T> {
    pub(crate) fn from_array([accuracy, log_loss, micro_f1, macro_f1]: [T; 4]) -> Self {
        Self {
            accuracy,
            log_loss,
            micro_f1,
            macro_f1,
            auc: None,
        }
    }

    /// The scores that suit the task, the leading one first.
    pub fn shown(&self, multi_label: bool) -> Vec<(&'static str, T)> {
        if let Some(auc) = self.auc {
            vec![
                ("AUC", auc),
                ("accuracy", self.accuracy),
                ("log loss", self.log_loss),
            ]
        } else if multi_label {
            vec![
                ("micro-F1", self.micro_f1),
                ("macro-F1", self.macro_f1),
                ("exact match", self.accuracy),
            ]
        } else {
            vec![
                ("accuracy", self.accuracy),
                ("macro-F1", self.macro_f1),
                ("log loss", self.log_loss),
            ]
        }
    }
}

pub(crate) fn headline(scores: &Scores) -> [f64; 4] {
    [
        scores.accuracy,
        scores.log_loss,
        scores.micro.f1,
        scores.macro_.f1,
    ]
}
