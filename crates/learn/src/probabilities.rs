//! From one row's scores to probabilities.

/// The first of the largest.
pub(crate) fn most_likely(probabilities: &[f32]) -> usize {
    (0..probabilities.len()).fold(0, |best, class| {
        if probabilities[class] > probabilities[best] {
            class
        } else {
            best
        }
    })
}

/// Turns one row's log odds into probabilities: each on its own with several labels, else by
/// softmax.
pub(crate) fn to_probabilities(logits: &mut [f32], multi_label: bool) {
    // Nothing is called impossible, and nothing becomes subnormal.
    const LEAST_LOGIT: f32 = -30.0;
    if multi_label {
        return logits
            .iter_mut()
            .for_each(|logit| *logit = 1.0 / (1.0 + (-logit.clamp(LEAST_LOGIT, 15.0)).exp()));
    }
    let best = logits[most_likely(logits)];
    logits
        .iter_mut()
        .for_each(|logit| *logit = (*logit - best).max(LEAST_LOGIT).exp());
    let total = logits.iter().map(|&odds| f64::from(odds)).sum::<f64>() as f32;
    logits.iter_mut().for_each(|odds| *odds /= total);
}
