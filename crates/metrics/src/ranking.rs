//! How well scores put true cases above false ones, whatever the threshold.

/// The cases that score at least some threshold.
#[derive(Clone, Copy, Debug, Default)]
struct Above {
    positives: f64,
    negatives: f64,
}

pub struct Ranking {
    /// One for each distinct score, falling, after one for no cases at all.
    steps: Vec<Above>,
    /// Each case's step, and whether it is true.
    cases: Vec<(usize, bool)>,
}

impl Ranking {
    pub fn new(cases: &[(f32, bool)]) -> Self {
        let mut order: Vec<usize> = (0..cases.len()).collect();
        order.sort_unstable_by(|&a, &b| cases[b].0.total_cmp(&cases[a].0));
        let mut ranking = Self {
            steps: vec![Above::default()],
            cases: vec![(0, false); cases.len()],
        };
        for tied in order.chunk_by(|&a, &b| cases[a].0 == cases[b].0) {
            let mut above = ranking.all();
            for &case in tied {
                *if cases[case].1 {
                    &mut above.positives
                } else {
                    &mut above.negatives
                } += 1.0;
                ranking.cases[case] = (ranking.steps.len(), cases[case].1);
            }
            ranking.steps.push(above);
        }
        ranking
    }

    fn all(&self) -> Above {
        self.steps[self.steps.len() - 1]
    }

    /// False and true positive rates.
    pub fn roc(&self) -> Vec<[f64; 2]> {
        let all = self.all();
        self.steps
            .iter()
            .map(|above| {
                [
                    above.negatives / all.negatives,
                    above.positives / all.positives,
                ]
            })
            .collect()
    }

    /// Recall and precision.
    pub fn precision_recall(&self) -> Vec<[f64; 2]> {
        let point = |above: &Above| {
            [
                above.positives / self.all().positives,
                above.positives / (above.positives + above.negatives),
            ]
        };
        self.steps[1..].iter().map(point).collect()
    }

    /// NaN without cases of both kinds.
    pub fn auc(&self) -> f64 {
        let area = self
            .roc()
            .windows(2)
            .map(|ends| (ends[1][0] - ends[0][0]) * (ends[0][1] + ends[1][1]) / 2.0)
            .reduce(|a, b| a + b);
        area.unwrap_or(f64::NAN)
    }

    /// The rate at which the ROC curve has as many false alarms as misses.
    pub fn equal_error_rate(&self) -> f64 {
        let gap = |[alarms, hits]: [f64; 2]| alarms + hits - 1.0;
        self.roc()
            .windows(2)
            .find(|ends| gap(ends[1]) >= 0.0)
            .map_or(f64::NAN, |ends| {
                ends[0][0]
                    + (ends[1][0] - ends[0][0]) * gap(ends[0]) / (gap(ends[0]) - gap(ends[1]))
            })
    }

    /// The AUC with each case's pull on it (DeLong, DeLong and Clarke-Pearson 1988).
    pub fn estimate(&self) -> crate::Estimate {
        let (all, value) = (self.all(), self.auc());
        let pull = |&(step, is_true): &(usize, bool)| {
            let (before, through) = (self.steps[step - 1], self.steps[step]);
            if is_true {
                (1.0 - (before.negatives + through.negatives) / 2.0 / all.negatives - value)
                    / all.positives
            } else {
                ((before.positives + through.positives) / 2.0 / all.positives - value)
                    / all.negatives
            }
        };
        crate::Estimate {
            value,
            pulls: self.cases.iter().map(pull).collect(),
        }
    }
}

/// Accuracy, with each unanswered case worth the accuracy over all cases (Peñas and Rodrigo 2011).
pub fn c_at_1(right: usize, unanswered: usize, cases: usize) -> f64 {
    right as f64 / cases as f64 * (1.0 + unanswered as f64 / cases as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example in scikit-learn's documentation of `roc_curve`.
    #[test]
    fn the_curve_matches_scikit_learn() {
        let ranking = Ranking::new(&[(0.1, false), (0.4, false), (0.35, true), (0.8, true)]);
        assert_eq!(
            ranking.roc(),
            [[0.0, 0.0], [0.0, 0.5], [0.5, 0.5], [0.5, 1.0], [1.0, 1.0]]
        );
        assert_eq!((ranking.auc(), ranking.equal_error_rate()), (0.75, 0.5));
    }

    #[test]
    fn ties_are_worth_half_and_one_kind_has_no_auc() {
        assert_eq!(Ranking::new(&[(0.5, true), (0.5, false)]).auc(), 0.5);
        assert!(Ranking::new(&[(0.2, true), (0.7, true)]).auc().is_nan());
    }
}
