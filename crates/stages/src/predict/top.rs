//! Each row's likeliest classes, as each format holds them.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use quire_learn::{Answers, Model};
use quire_tables::columns;

use crate::predictions::{self, floats};

fn ranked<'m>(answers: &Answers<'m>, count: usize) -> Vec<Vec<(&'m str, f32)>> {
    (0..answers.len())
        .map(|row| answers.top(row, count))
        .collect()
}

fn labels_and_probabilities(tops: &[(&str, f32)]) -> [ArrayRef; 2] {
    [
        Arc::new(StringArray::from_iter_values(tops.iter().map(|top| top.0))),
        floats(tops.len(), |top| tops[top].1),
    ]
}

pub(super) fn list(answers: &Answers, count: usize) -> ArrayRef {
    let ranked = ranked(answers, count);
    let [labels, probabilities] = labels_and_probabilities(&ranked.concat());
    columns::struct_lists(
        ranked.iter().map(Vec::len),
        [("label", labels), ("probability", probabilities)],
    )
}

/// `top_1`, `top_1_probability`, `top_2` and so on.
pub(super) fn columns(answers: &Answers, count: usize) -> Vec<(String, ArrayRef)> {
    let ranked = ranked(answers, count);
    let place = |place: usize| {
        let [labels, probabilities] =
            labels_and_probabilities(&Vec::from_iter(ranked.iter().map(|row| row[place])));
        [
            (format!("top_{}", place + 1), labels),
            (format!("top_{}_probability", place + 1), probabilities),
        ]
    };
    (0..count.min(answers.classes().len()))
        .flat_map(place)
        .collect()
}

/// One cell for each row that is answered.
pub(super) fn cells(model: &Model, answers: &Answers, count: usize) -> ArrayRef {
    let cell = |(row, top): (usize, Vec<(&str, f32)>)| {
        answers
            .is_answered(row)
            .then(|| predictions::cell(model, &Vec::from_iter(top.iter().map(|top| top.0))))
    };
    Arc::new(
        ranked(answers, count)
            .into_iter()
            .enumerate()
            .map(cell)
            .collect::<StringArray>(),
    )
}
