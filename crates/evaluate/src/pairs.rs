//! What is particular to a verifier's predictions.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, StringArray};
use metrics::{ClassCounts, Ranking};
use serde::Serialize;
use tables::columns::{AUTHORS, PROBABILITIES, SAME, SCORE, SIDES};
use tables::{Error, Labels, Result, Table};

use crate::predictions::{self, Predictions};

/// The number of the class `true`.
const ONE_AUTHOR: &[u32] = &[1];

pub(crate) struct Pairs {
    /// The probability of one author.
    pub scores: Vec<f32>,
    /// Each side's author, where the table says.
    pub authors: Option<Vec<[u32; 2]>>,
}

impl Pairs {
    pub fn holds(table: &Table) -> bool {
        let has_answers = table
            .schema
            .field_with_name(tables::columns::PREDICTED)
            .is_ok_and(|field| *field.data_type() == arrow_schema::DataType::Boolean);
        table.has(SCORE)
            && !table.has(PROBABILITIES)
            && (has_answers || table.has(SAME) || table.has(SIDES[0]))
    }

    pub fn load(table: &Table) -> Result<Self> {
        let scores = predictions::numbers(table, SCORE)?.unwrap_or_default();
        if let Some(row) = scores.iter().position(|score| !(0.0..=1.0).contains(score)) {
            return Err(Error::data(format!(
                "{}, row {}: the score is not a probability",
                table.name(),
                row + 1
            ))
            .hint("give a table that quire-predict wrote"));
        }
        let mut authors = None;
        if AUTHORS.iter().all(|column| table.has(column)) {
            let both = [table.strings(AUTHORS[0])?, table.strings(AUTHORS[1])?].concat();
            let names =
                Labels::from_chunks(&Vec::from_iter(both.into_iter().map(|chunk| Arc::new(chunk) as _)))?;
            let of = |row: usize| Some([names.of(row)?[0], names.of(table.rows() + row)?[0]]);
            authors = (0..table.rows()).map(of).collect();
        }
        Ok(Self { scores, authors })
    }

    pub fn ranking(&self, truth: &Labels, rows: &[usize]) -> Ranking {
        Ranking::new(&self.cases(truth, rows))
    }

    pub fn cases(&self, truth: &Labels, rows: &[usize]) -> Vec<(f32, bool)> {
        rows.iter().map(|&row| (self.scores[row], truth.of(row) == Some(ONE_AUTHOR))).collect()
    }
}

/// `true` and `false`, however a file spelled them: `TRUE`, `yes`, `1`.
pub(crate) fn as_verdicts(labels: &Labels) -> Result<Labels> {
    let meanings =
        arrow_cast::cast(&StringArray::from(labels.classes.clone()), &arrow_schema::DataType::Boolean)?;
    let meanings = meanings.as_boolean();
    if let Some(class) = (0..meanings.len()).find(|&class| meanings.is_null(class)) {
        return Err(Error::data(format!(
            "\"{}\" does not say whether a pair has one author",
            labels.classes[class]
        ))
        .hint("write true or false, yes or no, or 1 or 0"));
    }
    let verdicts: BooleanArray =
        (0..labels.len()).map(|row| Some(meanings.value(*labels.of(row)?.first()? as usize))).collect();
    Labels::from_chunks(&[Arc::new(verdicts)])
}

#[derive(Serialize)]
pub(crate) struct PairScores {
    /// Of the answer "one author", on answered pairs.
    #[serde(flatten)]
    pub answered: metrics::Averages,
    pub equal_error_rate: f64,
    pub brier: f64,
    pub c_at_1: f64,
}

impl PairScores {
    pub fn new(predictions: &Predictions, pairs: &Pairs, rows: &[usize], tally: &metrics::Tally) -> Self {
        let cases = pairs.cases(&predictions.truth, rows);
        let squares: f64 =
            cases.iter().map(|&(score, same)| (f64::from(score) - f64::from(same)).powi(2)).sum();
        Self {
            answered: ClassCounts::scores(tally.classes[ONE_AUTHOR[0] as usize]),
            equal_error_rate: Ranking::new(&cases).equal_error_rate(),
            brier: squares / rows.len() as f64,
            c_at_1: metrics::c_at_1(tally.exact as usize, rows.len() - tally.rows as usize, rows.len()),
        }
    }

    pub fn shown(&self) -> [(&'static str, f64); 6] {
        [
            ("precision", self.answered.precision),
            ("recall", self.answered.recall),
            ("F1", self.answered.f1),
            ("equal error rate", self.equal_error_rate),
            ("Brier score", self.brier),
            ("c@1", self.c_at_1),
        ]
    }
}
