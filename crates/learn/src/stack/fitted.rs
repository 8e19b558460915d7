//! A fitted stack.

use quire_core::wording::grid;
use quire_core::{Result, SavedFile};
use serde::{Deserialize, Serialize};

use super::combiner::Combiner;
use super::evidence;
use super::member::Slot;
use super::member_kinds::MemberKinds;
use super::rows::Rows;
use super::weighting::Weighting;
use crate::batch::Batch;

#[derive(Serialize, Deserialize)]
pub struct Stack {
    /// Members that read one view in one weighting stand together.
    pub(super) members: Vec<Entry>,
    pub(super) combiner: Combiner,
    /// What every member that was tried scored out of fold, and last the whole stack.
    pub(super) trials: Vec<Trial>,
}

/// A member, and what it reads.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub view: String,
    pub weighting: Weighting,
    pub member: Slot,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    pub name: String,
    /// The share of rows whose best-scored class is right.
    pub top_accuracy: f32,
    pub log_loss: f32,
    pub kept: bool,
}

impl Stack {
    /// Row after row.
    pub fn probabilities(&self, batch: &Batch) -> Vec<f32> {
        let classes = self.combiner.classes();
        let reads_alike = |a: &Entry, b: &Entry| {
            a.view == b.view
                && std::mem::discriminant(&a.weighting) == std::mem::discriminant(&b.weighting)
        };
        // Member by member, so that one table of weights at a time is in the cache.
        let (mut held, mut store) = (Vec::new(), Vec::new());
        for entries in self.members.chunk_by(reads_alike) {
            let (view, features) = batch.view(&entries[0].view);
            let mut rows = Rows::new(view.shape(), features);
            // The caller's own vectors may have columns that training never saw.
            if let (Rows::Sparse(rows), false) = (&mut rows, view.reads_text()) {
                rows.iter_mut()
                    .for_each(|row| *row = row.within(view.width()));
            }
            let weighed = entries[0].weighting.apply(view, &rows, &mut store, false);
            for entry in entries {
                let mut scores = vec![0.0; rows.len() * classes];
                entry.member.get().score(&weighed, &mut scores);
                held.push((scores, evidence::sizes(view, &rows)));
            }
        }
        let mut probabilities = vec![0.0; batch.rows() * classes];
        for (row, probabilities) in probabilities.chunks_mut(classes).enumerate() {
            let (scores, sizes): (Vec<&[f32]>, Vec<f32>) = held
                .iter()
                .map(|(scores, sizes)| (&scores[row * classes..][..classes], sizes[row]))
                .unzip();
            self.combiner
                .probabilities(&scores, &sizes, None, probabilities);
        }
        probabilities
    }

    pub fn reads(&self, view: &str) -> bool {
        self.members.iter().any(|entry| entry.view == view)
    }

    /// Completes loading, for which serde cannot know the members' types.
    pub fn restore_members(&mut self, file: &SavedFile, kinds: &MemberKinds) -> Result<()> {
        self.members
            .iter_mut()
            .try_for_each(|entry| kinds.restore(&mut entry.member, file))
    }

    pub fn describe(&self) -> String {
        let row = |trial: &Trial| {
            let kept = if trial.kept { "kept" } else { "dropped" };
            vec![
                trial.name.clone(),
                kept.into(),
                format!("{:.3}", trial.top_accuracy),
                format!("{:.3}", trial.log_loss),
            ]
        };
        let header = ["member", "", "top class right", "log loss"]
            .map(String::from)
            .to_vec();
        let rows: Vec<_> = [header]
            .into_iter()
            .chain(self.trials.iter().map(row))
            .collect();
        let weights: usize = self
            .members
            .iter()
            .map(|entry| entry.member.get().parameters())
            .sum();
        match self.trials.len() {
            0 => format!(
                "Too few rows to cross-validate, so the probabilities are not calibrated; \
                 {weights} weights\n"
            ),
            _ => format!(
                "Cross-validated on the training rows; {weights} weights\n{}",
                grid(&rows, 2)
            ),
        }
    }
}
