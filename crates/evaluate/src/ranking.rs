//! Which tables answer the same rows, and whether the best of them is really better.

use indexmap::IndexMap;
use quire_core::Fingerprint;

use crate::evaluation::Evaluation;
use crate::metrics::AgainstBest;

/// The tables that can be compared, group by group and best first. Each but the best is tested
/// against it.
pub fn rank(evaluations: &mut [Evaluation]) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<u128, Vec<usize>>::new();
    for (index, each) in evaluations.iter().enumerate() {
        groups
            .entry(if evaluations.len() > 1 {
                rows_scored(each)
            } else {
                0
            })
            .or_default()
            .push(index);
    }
    for group in groups.values_mut() {
        // A table that leaves the hard rows unanswered does not win by that: it is ranked as if it
        // had missed them.
        let merit = |index: usize| {
            let (predictions, summary) = (
                &evaluations[index].predictions,
                evaluations[index].headline().1,
            );
            let answered = if predictions.pairs.is_some() {
                1.0
            } else {
                summary.coverage
            };
            (evaluations[index].primary().score * answered).max(0.0)
        };
        let loss = |index: usize| {
            evaluations[index]
                .headline()
                .1
                .scores
                .log_loss
                .min(f64::MAX)
        };
        group.sort_by(|&a, &b| {
            merit(b)
                .total_cmp(&merit(a))
                .then(loss(a).total_cmp(&loss(b)))
        });
        for &index in &group[1..] {
            let test = paired_test(&evaluations[index], &evaluations[group[0]]);
            evaluations[index].headline_mut().against_best =
                Some(test).filter(|test| !test.difference.is_nan());
        }
    }
    groups.into_values().collect()
}

/// Equal for tables whose leading split has the same ids, lengths and labels, in the same order.
fn rows_scored(evaluation: &Evaluation) -> u128 {
    let (predictions, mut hash) = (&evaluation.predictions, Fingerprint::default());
    for &row in &evaluation.headline().1.members {
        let length = predictions.lengths.as_ref().map(|lengths| lengths[row]);
        hash.add(
            format!(
                "{:?}",
                (
                    predictions.id_keys.as_ref().map(|ids| ids[row]),
                    length,
                    predictions.spell(predictions.truth.of(row))
                )
            )
            .as_bytes(),
        );
    }
    hash.number()
}

fn paired_test(own: &Evaluation, best: &Evaluation) -> AgainstBest {
    let rows = own
        .headline()
        .1
        .members
        .iter()
        .zip(&best.headline().1.members);
    let (own_rows, best_rows): (Vec<usize>, Vec<usize>) = rows
        .filter(|(a, b)| own.predictions.counts(**a) && best.predictions.counts(**b))
        .unzip();
    let difference = own
        .predictions
        .primary(&own_rows)
        .minus(&best.predictions.primary(&best_rows));
    let spread = own.predictions.spread(&difference, &own_rows);
    AgainstBest {
        best: best.name.clone(),
        difference: difference.value,
        interval: spread.interval,
        p_value: spread.p_value,
    }
}
