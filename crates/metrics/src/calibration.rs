//! Whether a confidence means what it says.

const BINS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Bin {
    pub rows: usize,
    pub confidence: f64,
    pub accuracy: f64,
}

/// Ten bins of equal size, from each row's confidence and whether its answer was right.
pub fn calibration_bins(answers: &[(f32, bool)]) -> Vec<Bin> {
    let mut answers = answers.to_vec();
    answers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let bins =
        (0..BINS).map(|bin| &answers[bin * answers.len() / BINS..(bin + 1) * answers.len() / BINS]);
    let summarise = |bin: &[(f32, bool)]| Bin {
        rows: bin.len(),
        confidence: bin.iter().map(|answer| f64::from(answer.0)).sum::<f64>() / bin.len() as f64,
        accuracy: bin.iter().filter(|answer| answer.1).count() as f64 / bin.len() as f64,
    };
    bins.filter(|bin| !bin.is_empty()).map(summarise).collect()
}

/// The mean gap between confidence and accuracy.
pub fn calibration_error(bins: &[Bin]) -> f64 {
    let rows: usize = bins.iter().map(|bin| bin.rows).sum();
    bins.iter()
        .map(|bin| (bin.confidence - bin.accuracy).abs() * bin.rows as f64)
        .sum::<f64>()
        / rows as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_is_the_gap() {
        let answers: Vec<_> = (0..200).map(|row| (0.75, row % 2 == 0)).collect();
        assert!((calibration_error(&calibration_bins(&answers)) - 0.25).abs() < 1e-12);
    }
}
