//! A classifier's answers for a batch, and the columns that they make.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, StringArray};
use rayon::prelude::*;
use tables::columns::{self, CONFIDENCE, PREDICTED, PROBABILITIES};
use tables::{DenseRows, Features, Result};

use super::explanation::Explanation;
use crate::decision::most_likely;
use crate::model::Labeller;
use crate::{Model, explain};

pub(crate) struct Labelled<'a> {
    model: &'a Model,
    /// Row after row.
    probabilities: Vec<f32>,
    /// Nothing for a row that is left to a person.
    predicted: Vec<Option<Vec<&'a str>>>,
}

impl<'a> Labelled<'a> {
    pub fn new(model: &'a Model, labeller: &Labeller, probabilities: Vec<f32>, least_certainty: f32) -> Self {
        let predict = |row: &[f32]| {
            let classes = labeller.decision.classes(row);
            let names = classes.iter().map(|&class| model.classes[class as usize].as_str());
            (metrics::certainty(row, &classes) >= least_certainty).then(|| names.collect())
        };
        Self {
            model,
            predicted: probabilities.chunks(model.classes.len()).map(predict).collect(),
            probabilities,
        }
    }

    fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.probabilities.chunks(self.model.classes.len())
    }

    pub(super) fn is_answered(&self, row: usize) -> bool {
        self.predicted[row].is_some()
    }

    /// Labels in one cell, separated as in the table that the model was trained on.
    fn cell(&self, labels: &[&str]) -> String {
        labels.join(
            self.model.source.as_ref().and_then(|source| source.label_separator.as_deref()).unwrap_or("|"),
        )
    }

    /// With `flat`, one cell a row however many labels it has.
    pub(super) fn predicted(&self, flat: bool) -> ArrayRef {
        let rows = self.predicted.iter().map(Option::as_ref);
        if self.model.several() && !flat {
            return columns::string_lists(rows);
        }
        Arc::new(rows.map(|labels| Some(self.cell(labels?))).collect::<StringArray>())
    }

    pub(super) fn confidence(&self) -> ArrayRef {
        Arc::new(Float32Array::from_iter_values(self.rows().map(|row| row[most_likely(row)])))
    }

    pub(super) fn of_class(&self, class: usize) -> ArrayRef {
        Arc::new(Float32Array::from_iter_values(self.rows().map(|row| row[class])))
    }

    pub fn table_columns(&self) -> [(&'static str, ArrayRef); 3] {
        let probabilities = DenseRows::new(self.model.classes.len(), self.probabilities.clone());
        [
            (PREDICTED, self.predicted(false)),
            (CONFIDENCE, self.confidence()),
            (PROBABILITIES, Features::Dense(probabilities).into_column()),
        ]
    }

    /// Each row's `count` likeliest classes, falling.
    pub(super) fn ranked(&self, count: usize) -> Vec<Vec<(&'a str, f32)>> {
        let rank = |row: &[f32]| {
            let mut ranked: Vec<_> =
                self.model.classes.iter().map(String::as_str).zip(row.iter().copied()).collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked.truncate(count);
            ranked
        };
        self.rows().map(rank).collect()
    }

    pub(super) fn top_list(&self, count: usize) -> ArrayRef {
        let ranked = self.ranked(count);
        let all = || ranked.iter().flatten();
        columns::struct_lists(
            ranked.iter().map(Vec::len),
            [
                ("label", Arc::new(StringArray::from_iter_values(Vec::from_iter(all().map(|top| top.0))))),
                ("probability", Arc::new(Float32Array::from_iter_values(all().map(|top| top.1)))),
            ],
        )
    }

    /// `top_1`, `top_1_probability`, `top_2` and so on.
    pub(super) fn top_columns(&self, count: usize) -> Vec<(String, ArrayRef)> {
        let ranked = self.ranked(count);
        let place = |place: usize| {
            let tops = || ranked.iter().map(|row| row[place]);
            [
                (
                    format!("top_{}", place + 1),
                    Arc::new(StringArray::from_iter_values(tops().map(|top| top.0))) as ArrayRef,
                ),
                (
                    format!("top_{}_probability", place + 1),
                    Arc::new(Float32Array::from_iter_values(tops().map(|top| top.1))),
                ),
            ]
        };
        (0..count.min(self.model.classes.len())).flat_map(place).collect()
    }

    pub(super) fn top_cell(&self, count: usize) -> ArrayRef {
        let cell = |(row, top): (usize, Vec<(&str, f32)>)| {
            self.is_answered(row).then(|| self.cell(&Vec::from_iter(top.iter().map(|top| top.0))))
        };
        Arc::new(self.ranked(count).into_iter().enumerate().map(cell).collect::<StringArray>())
    }

    /// What moved each row's likeliest class.
    pub(super) fn explain(&self, texts: &[&str]) -> Result<Vec<Explanation>> {
        let classes = self.model.classes.len();
        let explain = |(&text, row): (&&str, &[f32])| {
            let class = most_likely(row);
            let log_odds = |row: &[f32]| {
                // Summing the others keeps the digits that 1 − p would lose.
                let others = row[..class].iter().chain(&row[class + 1..]).sum();
                (row[class] / if self.model.several() { 1.0 - row[class] } else { others }).ln()
            };
            let answer = |texts: &[&str]| {
                self.model.probabilities(texts).unwrap_or_default().chunks(classes).map(log_odds).collect()
            };
            Ok(Explanation { text: text.to_owned(), spans: explain::spans(text, answer)? })
        };
        texts.par_iter().zip(self.probabilities.par_chunks(classes)).map(explain).collect()
    }
}
