//! A batch's probabilities as the columns of a predictions table.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float32Array, StringArray};
use tables::columns::{self, CONFIDENCE, PREDICTED, PROBABILITIES, SEEN};
use tables::{DenseRows, Features};

use crate::Model;
use crate::decision::most_likely;

pub(crate) struct Answers<'a> {
    pub model: &'a Model,
    /// Row after row.
    pub probabilities: Vec<f32>,
}

impl Answers<'_> {
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.probabilities.chunks(self.model.classes.len())
    }

    fn labels(&self) -> impl Iterator<Item = Vec<&str>> {
        let name = |class: u32| self.model.classes[class as usize].as_str();
        self.rows().map(move |row| self.model.decision.classes(row).into_iter().map(name).collect())
    }

    /// Each row's labels in one cell, separated as in the table that the model was trained on.
    pub fn predicted_cell(&self) -> ArrayRef {
        let separator =
            self.model.source.as_ref().and_then(|source| source.label_separator.as_deref()).unwrap_or("|");
        Arc::new(StringArray::from_iter_values(self.labels().map(|labels| labels.join(separator))))
    }

    pub fn predicted(&self) -> ArrayRef {
        if self.model.several() {
            columns::string_lists(self.labels().map(Some))
        } else {
            self.predicted_cell()
        }
    }

    pub fn confidence(&self) -> ArrayRef {
        Arc::new(Float32Array::from_iter_values(self.rows().map(|row| row[most_likely(row)])))
    }

    pub fn of_class(&self, class: usize) -> ArrayRef {
        Arc::new(Float32Array::from_iter_values(self.rows().map(|row| row[class])))
    }

    pub fn columns(self, seen: Vec<bool>) -> [(&'static str, ArrayRef); 4] {
        [
            (PREDICTED, self.predicted()),
            (CONFIDENCE, self.confidence()),
            (
                PROBABILITIES,
                Features::Dense(DenseRows::new(self.model.classes.len(), self.probabilities)).into_column(),
            ),
            (SEEN, Arc::new(BooleanArray::from(seen))),
        ]
    }
}
