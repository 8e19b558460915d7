//! Scores a class by the mean cosine of its nearest rows.

use std::sync::Arc;

use quire_core::{Result, Shape};
use quire_features::View;
use serde::{Deserialize, Serialize};

use super::reference::Reference;
use super::situation::{Effort, Offer, Situation};
use crate::stack::evidence::Scores;
use crate::stack::learner::{Learned, Learner};
use crate::stack::member::Member;
use crate::stack::rows::Rows;
use crate::stack::task::Task;

const NEAREST: usize = 3;

struct Neighbours;

#[derive(Serialize, Deserialize)]
pub(crate) struct FittedNeighbours(Reference);

pub(super) fn offers(situation: &Situation) -> Vec<Offer> {
    let offer = || (Effort::Normal, Arc::new(Neighbours) as _);
    Vec::from_iter((situation.view.shape() == Shape::Dense).then(offer))
}

impl Learner for Neighbours {
    fn name(&self) -> String {
        "nearest neighbours".into()
    }

    fn scores(&self) -> Scores {
        Scores::Relative
    }

    fn learn(&self, rows: &Rows, _: &View, task: &Task) -> Result<Learned> {
        Learned::cross_fit(rows, task, |rows, labels| {
            Ok(FittedNeighbours(Reference::new(rows.dense(), labels)))
        })
    }
}

impl Member for FittedNeighbours {
    const KIND: &str = "neighbours";

    /// Rows are centred, so a missing neighbour counts as an unrelated one, at 0.
    fn score(&self, rows: &Rows, scores: &mut [f32]) {
        self.0.compare(rows.dense(), scores, |cosines, scores| {
            let mut nearest = vec![[f32::MIN; NEAREST]; scores.len()];
            for (row, &cosine) in cosines.iter().enumerate() {
                for &class in self.0.classes_of(row) {
                    let rising = &mut nearest[class as usize];
                    if cosine > rising[0] {
                        rising[0] = cosine;
                        rising.sort_unstable_by(f32::total_cmp);
                    }
                }
            }
            for (score, nearest) in scores.iter_mut().zip(nearest) {
                let found = nearest.iter().filter(|&&cosine| cosine > f32::MIN);
                *score = found.sum::<f32>() / NEAREST as f32;
            }
        });
    }

    fn parameters(&self) -> usize {
        self.0.len() * self.0.width()
    }
}
