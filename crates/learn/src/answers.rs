//! A classifier's answers for some rows.

use crate::abstention::Abstention;
use crate::decision::DecisionRule;
use crate::probabilities::most_likely;

/// Each row's probabilities, and what the model decides from them. Rows are numbered from 0.
#[derive(Clone, Debug)]
pub struct Answers<'m> {
    classes: &'m [String],
    /// Row after row.
    probabilities: Vec<f32>,
    chosen: Vec<Vec<u32>>,
    abstention: Abstention,
    /// Rows whose probabilities rest on nothing but the classes' sizes, rising.
    withheld: Vec<usize>,
}

impl<'m> Answers<'m> {
    pub(crate) fn new(classes: &'m [String], rule: &DecisionRule, probabilities: Vec<f32>) -> Self {
        let chosen = probabilities
            .chunks(classes.len())
            .map(|row| rule.classes(row))
            .collect();
        Self {
            classes,
            probabilities,
            chosen,
            abstention: Abstention::NEVER,
            withheld: Vec::new(),
        }
    }

    pub(crate) fn withholding(self, rows: impl Iterator<Item = usize>) -> Self {
        Self {
            withheld: rows.collect(),
            ..self
        }
    }

    /// The same answers, less those that are too unsure.
    pub fn abstaining(self, abstention: Abstention) -> Self {
        Self { abstention, ..self }
    }

    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    /// The names of the probabilities, in byte order.
    pub fn classes(&self) -> &'m [String] {
        self.classes
    }

    /// All rows' probabilities, row after row.
    pub fn all_probabilities(&self) -> &[f32] {
        &self.probabilities
    }

    pub fn probabilities(&self, row: usize) -> &[f32] {
        &self.probabilities[row * self.classes.len()..][..self.classes.len()]
    }

    /// The largest probability.
    pub fn confidence(&self, row: usize) -> f32 {
        self.probabilities(row)[most_likely(self.probabilities(row))]
    }

    pub fn is_answered(&self, row: usize) -> bool {
        self.withheld.binary_search(&row).is_err()
            && self.abstention.answers(quire_metrics::certainty(
                self.probabilities(row),
                &self.chosen[row],
            ))
    }

    /// The labels that the row is given, or nothing where the model abstains.
    pub fn labels(&self, row: usize) -> Option<Vec<&'m str>> {
        let name = |&class: &u32| self.classes[class as usize].as_str();
        self.is_answered(row)
            .then(|| self.chosen[row].iter().map(name).collect())
    }

    /// The likeliest of the labels that the row is given, which is the answer of a model with one
    /// label a row.
    pub fn label(&self, row: usize) -> Option<&'m str> {
        let chosen = Some(&self.chosen[row]).filter(|_| self.is_answered(row))?;
        let of = |class: &&u32| self.probabilities(row)[**class as usize];
        let best = chosen
            .iter()
            .reduce(|best, next| if of(&next) > of(&best) { next } else { best })?;
        Some(&self.classes[*best as usize])
    }

    /// The `count` likeliest classes with their probabilities, falling, whether or not the model
    /// abstains.
    pub fn top(&self, row: usize, count: usize) -> Vec<(&'m str, f32)> {
        let names = self.classes.iter().map(String::as_str);
        let mut ranked: Vec<_> = names.zip(self.probabilities(row).iter().copied()).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(count);
        ranked
    }
}
