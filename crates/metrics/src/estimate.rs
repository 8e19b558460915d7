//! Standard errors by the delta method, which also compare two scores on the same rows.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Interval;

/// A score, and how much of its distance from the truth each row accounts for.
pub struct Estimate {
    pub value: f64,
    pub pulls: Vec<f64>,
}

/// How far a score may be from the truth, and from zero.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub interval: Interval,
    /// The chance of a score at least this far from zero, if the truth is zero.
    pub p_value: f64,
}

impl Estimate {
    /// The sum of the rows' first numbers over the sum of their second, such as accuracy or
    /// micro-F1.
    pub fn ratio(rows: &[[f64; 2]]) -> Self {
        let [above, below] = [0, 1].map(|part| rows.iter().map(|row| row[part]).sum::<f64>());
        let value = above / below;
        Self {
            value,
            pulls: rows
                .iter()
                .map(|row| (row[0] - value * row[1]) / below)
                .collect(),
        }
    }

    /// The paired difference from another score on the same rows.
    pub fn minus(&self, other: &Self) -> Self {
        let pulls = self
            .pulls
            .iter()
            .zip(&other.pulls)
            .map(|(own, other)| own - other)
            .collect();
        Self {
            value: self.value - other.value,
            pulls,
        }
    }

    /// With `sources`, each row comes from two of them (or one, twice), and it is the sources that
    /// are the sample: the rows of one are not independent. The interval is never narrower for
    /// that.
    pub fn spread(&self, sources: Option<&[[u32; 2]]>) -> Spread {
        let variance = |pulls: &[f64]| {
            let freedom = pulls.len().saturating_sub(1).max(1) as f64;
            (
                pulls.iter().map(|pull| pull * pull).sum::<f64>() * (freedom + 1.0) / freedom,
                freedom,
            )
        };
        let mut sums = std::collections::BTreeMap::<u32, f64>::new();
        for (&[a, b], pull) in sources.into_iter().flatten().zip(&self.pulls) {
            *sums.entry(a).or_default() += pull;
            *sums.entry(b).or_default() += if a == b { 0.0 } else { *pull };
        }
        let (by_row, by_source) = (
            variance(&self.pulls),
            variance(&Vec::from_iter(sums.into_values())),
        );
        let (error, freedom) = (
            by_row.0.max(by_source.0).sqrt(),
            if sources.is_some() {
                by_source.1
            } else {
                by_row.1
            },
        );
        if (self.value + error).is_nan() {
            return Spread {
                interval: [f64::NAN; 2],
                p_value: f64::NAN,
            };
        }
        let error = error.max(1e-12);
        let student = StudentsT::new(0.0, 1.0, freedom.min(1e4))
            .expect("the degrees of freedom are positive");
        let critical = student.inverse_cdf(0.975);
        Spread {
            interval: [self.value - critical * error, self.value + critical * error],
            p_value: 2.0 * student.sf(self.value.abs() / error),
        }
    }
}

/// An interval for a share of `rows`, kept from 0 to 1. Rows that are all right or all wrong show
/// no spread, and get Wilson's interval.
pub fn of_share(share: f64, interval: Interval, rows: usize) -> Interval {
    let doubt = 3.841 / (rows as f64 + 3.841);
    match share {
        0.0 => [0.0, doubt],
        1.0 => [1.0 - doubt, 1.0],
        _ => interval.map(|end| end.clamp(0.0, 1.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// SciPy's `ttest_rel` on the same two columns of ones and zeros.
    #[test]
    fn a_difference_of_accuracies_is_a_paired_t_test() {
        let accuracy = |right: fn(usize) -> bool| {
            Estimate::ratio(&Vec::from_iter(
                (0..40).map(|row| [f64::from(right(row)), 1.0]),
            ))
        };
        let spread = accuracy(|row| row >= 3)
            .minus(&accuracy(|row| row < 30))
            .spread(None);
        assert!((spread.p_value - 0.0509140).abs() < 1e-6, "{spread:?}");
        assert!((spread.interval[0] + 0.0007307).abs() < 1e-6, "{spread:?}");
    }
}
