//! The columns and the metadata of a predictions table, which predict and train both write.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, StringArray};
use quire_core::{DenseRows, Features, Step};
use quire_learn::{Answers, Model};
use quire_tables::columns::{self, CONFIDENCE, PREDICTED, PROBABILITIES};
use quire_tables::{Content, Metadata, features};

pub(crate) fn columns(model: &Model, answers: &Answers) -> [(&'static str, ArrayRef); 3] {
    let probabilities = DenseRows::new(
        answers.classes().len(),
        answers.all_probabilities().to_vec(),
    );
    [
        (PREDICTED, predicted(model, answers, false)),
        (
            CONFIDENCE,
            floats(answers.len(), |row| answers.confidence(row)),
        ),
        (
            PROBABILITIES,
            features::to_column(Features::Dense(probabilities)),
        ),
    ]
}

/// With `flat`, one cell a row however many labels it has.
pub(crate) fn predicted(model: &Model, answers: &Answers, flat: bool) -> ArrayRef {
    let rows = 0..answers.len();
    match (model.is_multi_label(), flat) {
        (false, _) => Arc::new(rows.map(|row| answers.label(row)).collect::<StringArray>()),
        (true, false) => columns::string_lists(rows.map(|row| answers.labels(row))),
        (true, true) => Arc::new(
            rows.map(|row| Some(cell(model, &answers.labels(row)?)))
                .collect::<StringArray>(),
        ),
    }
}

/// Labels in one cell, separated as in the table that the model was trained on.
pub(crate) fn cell(model: &Model, labels: &[&str]) -> String {
    labels.join(
        model
            .source
            .as_ref()
            .and_then(|source| source.label_separator.as_deref())
            .unwrap_or("|"),
    )
}

pub(crate) fn floats(rows: usize, value: impl Fn(usize) -> f32) -> ArrayRef {
    Arc::new(Float32Array::from_iter_values((0..rows).map(value)))
}

/// The metadata of a model's predictions for a table that had `input`.
pub(crate) fn metadata(model: &Model, input: &Metadata, step: Step, content: Content) -> Metadata {
    let drawing = (input.content == Content::Pairs).then_some(&input.step);
    let common = Metadata {
        step,
        history: model.history.iter().chain(drawing).cloned().collect(),
        content,
        split_drawn: input.split_drawn,
        split_checksum: input.split_checksum.clone(),
        thresholds: model.usual_thresholds(),
        numbered_rows: input.numbered_rows,
        ..Metadata::default()
    };
    if model.is_verifier() {
        return common;
    }
    Metadata {
        classes: model.classes().to_vec(),
        training_shares: model.training_shares().to_vec(),
        source: model.source.clone(),
        ..common
    }
}
