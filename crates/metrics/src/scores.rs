//! Accuracy, log loss, precision, recall and F1, for one label a row or several.

use serde::Serialize;

/// Kaggle's floor, so that one sure mistake costs much and not everything.
const LEAST_PROBABILITY: f64 = 1e-15;

/// One scored row. Classes are in rising order.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a> {
    pub truth: &'a [u32],
    pub predicted: &'a [u32],
    /// NaN where there are no probabilities.
    pub loss: f64,
}

/// The loss of a row whose true class was given `probability`.
pub fn log_loss(probability: f32) -> f64 {
    -f64::from(probability).max(LEAST_PROBABILITY).ln()
}

/// With several labels: the sum of every class's binary loss. A true class past the end has
/// probability 0.
pub fn log_loss_of_set(probabilities: &[f32], truth: &[u32]) -> f64 {
    let absent = |probability: f32| -(1.0 - f64::from(probability)).max(LEAST_PROBABILITY).ln();
    let correction = |&class: &u32| {
        probabilities
            .get(class as usize)
            .map_or(log_loss(0.0), |&p| log_loss(p) - absent(p))
    };
    probabilities
        .iter()
        .map(|&probability| absent(probability))
        .sum::<f64>()
        + truth.iter().map(correction).sum::<f64>()
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClassCounts {
    pub hits: u64,
    pub predicted: u64,
    /// Rows that truly have the class.
    pub support: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Averages {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl ClassCounts {
    /// A ratio with nothing under it is 0.
    pub fn scores(self) -> Averages {
        let ratio = |above: u64, below: u64| {
            if below == 0 {
                0.0
            } else {
                above as f64 / below as f64
            }
        };
        let f1 = ratio(2 * self.hits, self.predicted + self.support);
        Averages {
            precision: ratio(self.hits, self.predicted),
            recall: ratio(self.hits, self.support),
            f1,
        }
    }

    pub fn occurs(self) -> bool {
        self.predicted + self.support > 0
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.hits += other.hits;
        self.predicted += other.predicted;
        self.support += other.support;
    }
}

/// The sums from which every score follows.
#[derive(Clone, Debug)]
pub struct Tally {
    pub rows: u64,
    pub exact: u64,
    pub loss: f64,
    pub classes: Vec<ClassCounts>,
}

#[derive(Clone, Copy, Debug)]
pub struct Scores {
    /// With several labels, the share of rows whose whole set is right.
    pub accuracy: f64,
    pub log_loss: f64,
    pub micro: Averages,
    /// Over the classes that are true or predicted.
    pub macro_: Averages,
    pub weighted: Averages,
}

impl Tally {
    pub fn new(classes: usize) -> Self {
        Self {
            rows: 0,
            exact: 0,
            loss: 0.0,
            classes: vec![ClassCounts::default(); classes],
        }
    }

    pub fn of(outcomes: &[Outcome], classes: usize) -> Self {
        let mut tally = Self::new(classes);
        outcomes.iter().for_each(|outcome| tally.add(outcome));
        tally
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.rows += 1;
        self.exact += u64::from(outcome.truth == outcome.predicted);
        self.loss += outcome.loss;
        outcome
            .truth
            .iter()
            .for_each(|&class| self.classes[class as usize].support += 1);
        for class in outcome.predicted {
            self.classes[*class as usize].predicted += 1;
            self.classes[*class as usize].hits += u64::from(outcome.truth.contains(class));
        }
    }

    pub fn scores(&self) -> Scores {
        let mut total = ClassCounts::default();
        self.classes.iter().for_each(|&class| total.add(class));
        let average = |weight: &dyn Fn(ClassCounts) -> f64| {
            let (mut sum, mut weights) = (
                Averages::default(),
                if self.rows == 0 {
                    0.0
                } else {
                    f64::MIN_POSITIVE
                },
            );
            for &class in self.classes.iter().filter(|class| class.occurs()) {
                let (scores, weight) = (class.scores(), weight(class));
                sum.precision += weight * scores.precision;
                sum.recall += weight * scores.recall;
                sum.f1 += weight * scores.f1;
                weights += weight;
            }
            Averages {
                precision: sum.precision / weights,
                recall: sum.recall / weights,
                f1: sum.f1 / weights,
            }
        };
        Scores {
            accuracy: self.exact as f64 / self.rows as f64,
            log_loss: self.loss / self.rows as f64,
            micro: total.scores(),
            macro_: average(&|_| 1.0),
            weighted: average(&|class| class.support as f64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example in scikit-learn's documentation of `f1_score`, `precision_score` and
    /// `recall_score`.
    #[test]
    fn one_label_matches_scikit_learn() {
        let (truth, predicted) = (
            [[0], [1], [2], [0], [1], [2]],
            [[0], [2], [1], [0], [0], [1]],
        );
        let outcomes: Vec<_> = truth
            .iter()
            .zip(&predicted)
            .map(|(truth, predicted)| Outcome {
                truth,
                predicted,
                loss: 0.0,
            })
            .collect();
        let scores = Tally::of(&outcomes, 4).scores();
        let found = [
            scores.micro.f1,
            scores.macro_.f1,
            scores.weighted.f1,
            scores.macro_.precision,
            scores.macro_.recall,
        ];
        for (found, expected) in
            found
                .into_iter()
                .zip([1.0 / 3.0, 0.8 / 3.0, 0.8 / 3.0, 2.0 / 9.0, 1.0 / 3.0])
        {
            assert!((found - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn a_set_costs_each_class_its_binary_loss() {
        let expected = -(0.75f64.ln() + 0.5f64.ln() + 1e-15f64.ln());
        assert!((log_loss_of_set(&[0.25, 0.5], &[1, 7]) - expected).abs() < 1e-9);
    }
}
