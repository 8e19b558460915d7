//! Which tables answer the same rows, and whether the best of them is really better.

use indexmap::IndexMap;
use metrics::Interval;
use serde::Serialize;
use tables::Result;
use tables::columns::ID;
use tables::files::Fingerprint;

use crate::Scored;

/// A paired test of the leading score, on the rows that both tables answered.
#[derive(Serialize)]
pub(crate) struct AgainstBest {
    pub best: String,
    /// This table's score less the best one's.
    pub difference: f64,
    pub interval: Interval,
    pub p_value: f64,
}

impl AgainstBest {
    pub fn is_clear(&self) -> bool {
        self.interval[1] < 0.0
    }
}

/// The tables that can be compared, group by group and best first. Each but the best is tested against it.
pub(crate) fn rank(scored: &mut [Scored]) -> Result<Vec<Vec<usize>>> {
    let mut groups = IndexMap::<u128, Vec<usize>>::new();
    for (index, each) in scored.iter().enumerate() {
        groups.entry(if scored.len() > 1 { rows_scored(each)? } else { 0 }).or_default().push(index);
    }
    for group in groups.values_mut() {
        // A table that leaves the hard rows unanswered does not win by that: it is ranked as if it had missed them.
        let merit = |index: usize| {
            let (predictions, summary) = (&scored[index].predictions, scored[index].headline().1);
            let answered = if predictions.pairs.is_some() { 1.0 } else { summary.coverage };
            (scored[index].lead().score * answered).max(0.0)
        };
        let loss = |index: usize| scored[index].headline().1.scores.log_loss.min(f64::MAX);
        group.sort_by(|&a, &b| merit(b).total_cmp(&merit(a)).then(loss(a).total_cmp(&loss(b))));
        for &index in &group[1..] {
            let test = paired_test(&scored[index], &scored[group[0]]);
            scored[index].headline_mut().against_best = Some(test).filter(|test| !test.difference.is_nan());
        }
    }
    Ok(groups.into_values().collect())
}

/// Equal for tables whose leading split has the same ids, lengths and labels, in the same order.
fn rows_scored(scored: &Scored) -> Result<u128> {
    let (predictions, mut hash) = (&scored.predictions, Fingerprint::default());
    let ids = if predictions.table.has(ID) { predictions.table.strings(ID)? } else { Vec::new() };
    let ids: Vec<Option<&str>> = ids.iter().flatten().collect();
    for &row in &scored.headline().1.members {
        let length = predictions.lengths.as_ref().map(|lengths| lengths[row]);
        hash.add(
            format!("{:?}", (ids.get(row), length, predictions.spell(predictions.truth.of(row)))).as_bytes(),
        );
    }
    Ok(hash.number())
}

fn paired_test(own: &Scored, best: &Scored) -> AgainstBest {
    let rows = own.headline().1.members.iter().zip(&best.headline().1.members);
    let (own_rows, best_rows): (Vec<usize>, Vec<usize>) =
        rows.filter(|(a, b)| own.predictions.counts(**a) && best.predictions.counts(**b)).unzip();
    let difference = own.predictions.lead(&own_rows).minus(&best.predictions.lead(&best_rows));
    let spread = own.predictions.spread(&difference, &own_rows);
    AgainstBest {
        best: best.name.clone(),
        difference: difference.value,
        interval: spread.interval,
        p_value: spread.p_value,
    }
}
