//! Faults in the data that bend a score or hold a model back.

use indexmap::IndexMap;
use quire_core::Side;
use rayon::prelude::*;

use crate::documents::Document;
use crate::markers::Markers;
use crate::near_copies;
use crate::predictions::Predictions;

/// A word gives its class away where it is in this share of the class's rows, and nearly only
/// there.
const GIVEAWAY_RECALL: f64 = 0.5;
const GIVEAWAY_PRECISION: f64 = 0.98;
const GIVEAWAY_ROWS: usize = 10;

/// One row of the audit. What does not apply to its kind is absent.
#[derive(Default)]
pub struct Finding {
    pub id: Option<String>,
    pub label: String,
    pub text: String,
    pub other_id: Option<String>,
    pub other_label: Option<String>,
    pub other_text: Option<String>,
    pub score: f32,
}

/// Each kind has its strongest findings first.
#[derive(Default)]
pub struct Audit {
    /// Nothing without out-of-fold predictions.
    pub wrong_labels: Option<Vec<Finding>>,
    pub conflicts: Vec<Finding>,
    /// Nothing where the table lacks training rows or held-out ones.
    pub near_copies: Option<Vec<Finding>>,
    /// The scored rows that have a near copy in train.
    pub(crate) copied_rows: foldhash::HashSet<usize>,
    pub giveaways: Vec<Finding>,
}

impl Audit {
    pub(crate) fn new(
        predictions: &Predictions,
        documents: &[Document],
        markers: &Markers,
    ) -> Self {
        let mut labelled = documents.to_vec();
        labelled.retain(|document| predictions.truth.of(document.row).is_some());
        let mut audit = Self {
            conflicts: conflicts(predictions, &labelled),
            giveaways: giveaways(predictions, markers),
            ..Self::default()
        };
        let (training, held_out): (Vec<Document>, Vec<Document>) = labelled
            .iter()
            .partition(|document| predictions.side(document.row) == Some(Side::Train));
        if !training.is_empty() && !held_out.is_empty() {
            let [known, queries] = [&training, &held_out]
                .map(|rows| Vec::from_iter(rows.iter().map(|document| document.text)));
            let mut findings = Vec::new();
            for (document, found) in held_out.iter().zip(near_copies::find(&known, &queries)) {
                if let Some((other, likeness)) = found {
                    audit.copied_rows.insert(document.row);
                    findings.push(Finding::between(
                        predictions,
                        document,
                        &training[other],
                        likeness,
                    ));
                }
            }
            audit.near_copies = Some(strongest_first(findings));
        }
        audit
    }
}

impl Finding {
    fn at(predictions: &Predictions, document: &Document, score: f32) -> Self {
        let label = predictions.spell(predictions.truth.of(document.row));
        Self {
            id: Some(document.id()),
            label,
            text: document.text.to_owned(),
            score,
            ..Self::default()
        }
    }

    fn between(
        predictions: &Predictions,
        document: &Document,
        other: &Document,
        score: f32,
    ) -> Self {
        let Self {
            id, label, text, ..
        } = Self::at(predictions, other, score);
        Self {
            other_id: id,
            other_label: Some(label),
            other_text: Some(text),
            ..Self::at(predictions, document, score)
        }
    }
}

fn strongest_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| b.score.total_cmp(&a.score));
    findings
}

/// Training rows for which a fit that did not see them finds another answer clearly likelier than
/// their label.
pub fn wrong_labels(out_of_fold: &Predictions, documents: &[Document]) -> Vec<Finding> {
    /// For one label, three to one between two classes.
    const LEAST_DOUBT: f32 = 0.5;
    let suspect = |document: &Document| {
        let (outcome, doubt) = (
            out_of_fold.outcome(document.row)?,
            out_of_fold.row_scores[document.row].doubt,
        );
        (doubt >= LEAST_DOUBT && outcome.truth != outcome.predicted).then(|| Finding {
            other_label: Some(out_of_fold.spell(Some(outcome.predicted))),
            ..Finding::at(out_of_fold, document, doubt)
        })
    };
    strongest_first(documents.iter().filter_map(suspect).collect())
}

/// Rows whose text has another label more often, or as often and earlier. The score is that label's
/// share.
fn conflicts(predictions: &Predictions, labelled: &[Document]) -> Vec<Finding> {
    let keyed = labelled
        .par_iter()
        .filter(|document| !document.text.trim().is_empty());
    let mut keyed: Vec<(u64, &Document)> = keyed
        .map(|document| (quire_text::normalize::copy_key(document.text), document))
        .collect();
    keyed.par_sort_by_key(|entry| entry.0);
    let mut findings = Vec::new();
    for copies in keyed
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|copies| copies.len() > 1)
    {
        let mut by_label = IndexMap::<_, Vec<&Document>>::new();
        copies.iter().for_each(|(_, copy)| {
            by_label
                .entry(predictions.truth.of(copy.row))
                .or_default()
                .push(copy)
        });
        by_label.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        let (usual, others) = (&by_label[0], by_label.values().skip(1).flatten());
        findings.extend(others.map(|copy| {
            Finding::between(
                predictions,
                copy,
                usual[0],
                usual.len() as f32 / copies.len() as f32,
            )
        }));
    }
    strongest_first(findings)
}

/// The text is the word, and the score the share of the class's rows that have it.
fn giveaways(predictions: &Predictions, markers: &Markers) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ((name, words), &size) in predictions
        .classes()
        .iter()
        .zip(&markers.words)
        .zip(&markers.sizes)
    {
        for word in words.iter().filter(|word| word.inside >= GIVEAWAY_ROWS) {
            let recall = word.inside as f64 / size as f64;
            if recall >= GIVEAWAY_RECALL
                && word.inside as f64 >= GIVEAWAY_PRECISION * word.anywhere as f64
            {
                findings.push(Finding {
                    label: name.clone(),
                    text: word.text.clone(),
                    score: recall as f32,
                    ..Finding::default()
                });
            }
        }
    }
    strongest_first(findings)
}
