//! How precise a model is on the rows that it is surest of.

/// About the most points on a curve.
const POINTS: usize = 500;

/// One answered row.
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub certainty: f32,
    /// How many labels it gave, and how many of them are true. Giving none counts as one answer.
    pub given: u32,
    pub right: u32,
}

impl Answer {
    pub fn new(certainty: f32, truth: &[u32], predicted: &[u32]) -> Self {
        let right = predicted
            .iter()
            .filter(|class| truth.contains(class))
            .count() as u32;
        let rightly_none = u32::from(predicted.is_empty() && truth.is_empty());
        Self {
            certainty,
            given: predicted.len().max(1) as u32,
            right: right + rightly_none,
        }
    }
}

/// The probability of the least likely label that was given or, with none given, that the likeliest
/// is absent.
pub fn certainty(probabilities: &[f32], predicted: &[u32]) -> f32 {
    let given = predicted
        .iter()
        .filter_map(|&class| probabilities.get(class as usize).copied());
    given
        .reduce(f32::min)
        .unwrap_or_else(|| 1.0 - probabilities.iter().copied().fold(0.0, f32::max))
}

/// The rows whose certainty is at least `certainty`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    pub certainty: f32,
    pub rows: usize,
    pub given: u64,
    pub right: u64,
}

impl Cut {
    fn with(self, answer: &Answer) -> Self {
        Self {
            certainty: answer.certainty,
            rows: self.rows + 1,
            given: self.given + u64::from(answer.given),
            right: self.right + u64::from(answer.right),
        }
    }

    pub fn of<'a>(answers: impl Iterator<Item = &'a Answer>) -> Self {
        answers.fold(Self::default(), Self::with)
    }

    pub fn precision(&self) -> f64 {
        self.right as f64 / self.given as f64
    }

    /// Wilson's lower bound at one standard error, so that a lucky run of a few rows promises
    /// little.
    pub fn assured_precision(&self) -> f64 {
        let (count, share) = (self.given as f64, self.precision());
        (count * share + 0.5 - (count * share * (1.0 - share) + 0.25).sqrt()) / (count + 1.0)
    }
}

/// Cuts from the surest rows to all of them. Rows of equal certainty stay together.
pub fn automation_curve(answers: &[Answer]) -> Vec<Cut> {
    let mut answers = answers.to_vec();
    answers.sort_unstable_by(|a, b| b.certainty.total_cmp(&a.certainty));
    let (mut curve, mut cut) = (Vec::<Cut>::new(), Cut::default());
    for tied in answers.chunk_by(|a, b| a.certainty == b.certainty) {
        cut = tied.iter().fold(cut, Cut::with);
        if cut.rows == answers.len()
            || cut.rows > curve.last().map_or(0, |last| last.rows) + answers.len() / POINTS
        {
            curve.push(cut);
        }
    }
    curve
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_stay_together() {
        let answers = [(0.9, 0), (0.6, 1), (0.9, 0), (0.6, 0)]
            .map(|(sure, class)| Answer::new(sure, &[0], &[class]));
        let curve: Vec<_> = automation_curve(&answers)
            .iter()
            .map(|cut| (cut.rows, cut.precision()))
            .collect();
        assert_eq!(curve, [(2, 1.0), (4, 0.75)]);
    }

    /// The bound is the p at which 0.9 lies one standard error, √(p (1 − p) / 50), above it.
    #[test]
    fn the_assured_precision_is_wilsons_bound() {
        let bound = Cut {
            given: 50,
            right: 45,
            ..Cut::default()
        }
        .assured_precision();
        assert!((bound + (bound * (1.0 - bound) / 50.0).sqrt() - 0.9).abs() < 1e-12);
    }
}
