//! A fitted stack.

use std::ops::Range;

use quire_core::wording::grid;
use quire_core::{Documents, Result, SavedFile};
use quire_features::{Featurizer, View};
use serde::{Deserialize, Serialize};

use super::combiner::Combiner;
use super::evidence;
use super::member::Slot;
use super::member_kinds::MemberKinds;
use super::rows::Rows;
use super::shortcut::Shortcut;
use super::weighting::Weighting;
use crate::batch::Batch;

#[derive(Serialize, Deserialize)]
pub struct Stack {
    /// Members that read one view in one weighting stand together.
    pub(super) members: Vec<Entry>,
    pub(super) combiner: Combiner,
    /// What every member that was tried scored out of fold, and last the whole stack.
    pub(super) trials: Vec<Trial>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) shortcut: Option<Shortcut>,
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

/// One member's scores for some rows, and those rows' sizes.
type Scored = (Vec<f32>, Vec<f32>);

/// From each member's scores, with the row's place among them.
fn combine<'a>(
    combiner: &Combiner,
    members: impl Iterator<Item = (&'a Scored, usize)>,
    probabilities: &mut [f32],
) {
    let classes = probabilities.len();
    let own =
        members.map(|((scores, sizes), row)| (&scores[row * classes..][..classes], sizes[row]));
    let (scores, sizes): (Vec<&[f32]>, Vec<f32>) = own.unzip();
    combiner.probabilities(&scores, &sizes, None, probabilities);
}

impl Stack {
    /// Row after row, from every member.
    pub fn probabilities(&self, batch: &Batch) -> Vec<f32> {
        let (held, classes) = (self.scores(batch), self.combiner.classes());
        let mut probabilities = vec![0.0; batch.rows() * classes];
        for (row, probabilities) in probabilities.chunks_mut(classes).enumerate() {
            combine(
                &self.combiner,
                held.iter().map(|held| (held, row)),
                probabilities,
            );
        }
        probabilities
    }

    /// The same, but only the rows that the shortcut leaves open are encoded.
    pub fn quick_probabilities(
        &self,
        featurizer: &Featurizer,
        documents: &Documents,
        rows: Range<usize>,
    ) -> Result<Vec<f32>> {
        let Some(shortcut) = &self.shortcut else {
            return Ok(self.probabilities(&Batch::new(featurizer, documents, rows)?));
        };
        let is_encoded = |view: &View| view.encoder().is_some();
        let batch = Batch::of_views(
            featurizer,
            |view| !is_encoded(view),
            documents,
            rows.clone(),
        )?;
        let (cheap, (words, _), classes) = (
            self.scores(&batch),
            batch.view(&shortcut.words),
            self.combiner.classes(),
        );
        let (mut probabilities, mut open) = (vec![0.0; rows.len() * classes], Vec::new());
        for (place, own) in probabilities.chunks_mut(classes).enumerate() {
            combine(
                &shortcut.combiner,
                shortcut
                    .members
                    .iter()
                    .map(|&member| (&cheap[member], place)),
                own,
            );
            if !shortcut.settles(own, words, documents, rows.start + place) {
                open.push(rows.start + place);
            }
        }
        if open.is_empty() {
            return Ok(probabilities);
        }
        let encoded = self.scores(&Batch::of_views(
            featurizer,
            is_encoded,
            &documents.select(&open),
            0..open.len(),
        )?);
        let is_cheap = Vec::from_iter(self.members.iter().map(|entry| batch.has(&entry.view)));
        for (turn, place) in open.into_iter().map(|row| row - rows.start).enumerate() {
            let (mut cheap, mut encoded) = (
                cheap.iter().map(|held| (held, place)),
                encoded.iter().map(|held| (held, turn)),
            );
            let all = is_cheap.iter().filter_map(|&is_cheap| {
                if is_cheap {
                    cheap.next()
                } else {
                    encoded.next()
                }
            });
            combine(
                &self.combiner,
                all,
                &mut probabilities[place * classes..][..classes],
            );
        }
        Ok(probabilities)
    }

    /// Of each member whose view the batch has.
    fn scores(&self, batch: &Batch) -> Vec<Scored> {
        let classes = self.combiner.classes();
        let reads_alike = |a: &Entry, b: &Entry| {
            a.view == b.view
                && std::mem::discriminant(&a.weighting) == std::mem::discriminant(&b.weighting)
        };
        // Member by member, so that one table of weights at a time is in the cache.
        let (mut held, mut store) = (Vec::new(), Vec::new());
        for entries in self
            .members
            .chunk_by(reads_alike)
            .filter(|entries| batch.has(&entries[0].view))
        {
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
        held
    }

    pub fn reads(&self, view: &str) -> bool {
        self.members.iter().any(|entry| entry.view == view)
            || self
                .shortcut
                .as_ref()
                .is_some_and(|shortcut| shortcut.words == view)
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
                "Cross-validated on the training rows; {weights} weights\n{}{}",
                grid(&rows, 2),
                self.shortcut.as_ref().map_or(String::new(), |shortcut| format!("The encoder is skipped where the n-grams are sure, as on {:.0}% of these rows\n", 100.0 * shortcut.share))
            ),
        }
    }
}
