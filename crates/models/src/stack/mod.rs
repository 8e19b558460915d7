//! Linear members, whose out-of-fold scores a small model combines into calibrated probabilities.

mod combiner;
mod evidence;
mod fit;
pub(crate) mod learners;
mod task;
mod weighting;
mod weights;

use featurize::View;
use serde::{Deserialize, Serialize};
use tables::Features;
use tables::console::grid;

use self::combiner::Combiner;
pub(crate) use self::fit::{Candidate, ENOUGH_ROWS, MANY_CLASSES, Plan, train};
use self::weighting::{Given, Weighting};
use self::weights::Weights;
use crate::model::{Classify, Fitted};

#[derive(Serialize, Deserialize)]
pub(crate) struct Stack {
    /// Members that read one view in one weighting stand together.
    members: Vec<Member>,
    combiner: Combiner,
    /// What every member that was tried scored out of fold, and last the whole stack.
    trials: Vec<Trial>,
}

#[derive(Serialize, Deserialize)]
struct Member {
    column: String,
    weighting: Weighting,
    weights: Weights,
}

#[derive(Serialize, Deserialize)]
struct Trial {
    name: String,
    /// The share of rows whose best-scored class is right.
    top_accuracy: f32,
    log_loss: f32,
    kept: bool,
}

impl Classify for Stack {
    fn probabilities(&self, views: &[View], features: &[Features]) -> Vec<f32> {
        let classes = self.combiner.classes();
        let given: Vec<Given> =
            features.iter().map(|batch| Given::new(std::slice::from_ref(batch))).collect();
        let rows: Vec<_> = given.iter().map(Given::rows).collect();
        let count = rows.first().map_or(0, Vec::len);
        let view_of = |member: &Member| {
            views
                .iter()
                .position(|view| view.column == member.column)
                .expect("a model keeps its members' views")
        };
        // Member by member, so that one table of weights at a time is in the cache.
        let (mut scores, mut sums, mut store) = (Vec::new(), Vec::new(), Vec::new());
        for members in self.members.chunk_by(|a, b| {
            a.column == b.column
                && std::mem::discriminant(&a.weighting) == std::mem::discriminant(&b.weighting)
        }) {
            let view = view_of(&members[0]);
            let weighed = members[0].weighting.apply_to_all(&views[view], &rows[view], &mut store, false);
            for member in members {
                let mut all = vec![0.0; count * classes];
                weighed
                    .iter()
                    .zip(all.chunks_mut(classes))
                    .for_each(|(&row, scores)| member.weights.score(row, &mut sums, scores));
                scores.push(all);
            }
        }
        let mut probabilities = vec![0.0; count * classes];
        for (row, probabilities) in probabilities.chunks_mut(classes).enumerate() {
            let of_row: Vec<&[f32]> = scores.iter().map(|all| &all[row * classes..][..classes]).collect();
            let sizes: Vec<f32> = self
                .members
                .iter()
                .map(|member| evidence::size(&views[view_of(member)], rows[view_of(member)][row]))
                .collect();
            self.combiner.probabilities(&of_row, &sizes, None, probabilities);
        }
        probabilities
    }
}

impl Fitted for Stack {
    fn reads(&self, column: &str) -> bool {
        self.members.iter().any(|member| member.column == column)
    }

    fn describe(&self) -> String {
        let row = |trial: &Trial| {
            let kept = if trial.kept { "kept" } else { "dropped" };
            vec![
                trial.name.clone(),
                kept.into(),
                format!("{:.3}", trial.top_accuracy),
                format!("{:.3}", trial.log_loss),
            ]
        };
        let header = ["member", "", "top class right", "log loss"].map(String::from).to_vec();
        let rows: Vec<_> = [header].into_iter().chain(self.trials.iter().map(row)).collect();
        let weights: usize = self.members.iter().map(|member| member.weights.size()).sum();
        match self.trials.len() {
            0 => format!(
                "Too few rows to cross-validate, so the probabilities are not calibrated; {weights} weights\n"
            ),
            _ => format!("Cross-validated on the training rows; {weights} weights\n{}", grid(&rows, 2)),
        }
    }
}
