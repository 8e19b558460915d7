//! What a person should know of a split.

use quire_core::wording::counted;
use quire_core::{Labels, Side};
use quire_tables::Job;

pub(super) fn report(sides: &[Option<Side>], labels: &Labels, copies: &[u64], job: &Job) {
    let rows_on = |side| {
        (0..sides.len())
            .filter(|&row| sides[row] == side)
            .collect::<Vec<_>>()
    };
    let [train, valid, test] = Side::ALL.map(|side| rows_on(Some(side)));
    let unlabelled = sides.len() - train.len() - valid.len() - test.len();
    job.notice(format!(
        "train {}, valid {}, test {}; {} without a label, on no side",
        train.len(),
        valid.len(),
        test.len(),
        counted(unlabelled, "row")
    ));
    if test.is_empty() {
        return;
    }
    let missing_from = |rows: &[usize]| {
        let present = labels.select(rows).classes;
        labels
            .classes
            .iter()
            .filter(|class| present.binary_search(class).is_err())
            .collect::<Vec<_>>()
    };
    let (untrained, untested) = (missing_from(&train), missing_from(&test));
    if !untested.is_empty() && untested.len() + untrained.len() < labels.classes.len() {
        let count = counted(untested.len(), "class");
        job.notice(format!(
            "{count} too small to split or wholly in train, and so not scored: {}",
            quire_core::wording::listed(untested)
        ));
    }
    if !untrained.is_empty() {
        job.notice(format!(
            "{} held out whole: {}",
            counted(untrained.len(), "class"),
            quire_core::wording::listed(untrained)
        ));
    }
    let trained: foldhash::HashSet<u64> = train.iter().map(|&row| copies[row]).collect();
    let crossing = valid
        .iter()
        .chain(&test)
        .filter(|&&row| trained.contains(&copies[row]))
        .count();
    if crossing > 0 {
        job.warn(format!(
            "copies cross this split: the text of {} is also in train",
            counted(crossing, "held-out row")
        ));
    }
}
