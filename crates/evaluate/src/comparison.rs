//! Models that answer the same rows, with what is found in those rows' texts.

use quire_core::{Context, Error, Result};

use crate::audit::Audit;
use crate::documents::Document;
use crate::evaluation::Evaluation;
use crate::markers::Markers;

/// What a report is made from.
pub struct Comparison<'a> {
    /// The best first.
    pub evaluations: Vec<&'a Evaluation>,
    /// The rows of the best, or none where they have no text.
    pub documents: Vec<Document<'a>>,
    pub markers: Markers,
    /// Nothing for pairs, or without text.
    pub audit: Option<Audit>,
    /// How many scored rows have a near copy in train, and each evaluation's primary score on the
    /// others.
    pub without_near_copies: Option<(usize, Vec<f64>)>,
}

impl<'a> Comparison<'a> {
    /// `evaluations` are one of the groups that [`rank`](crate::rank) gives, or a single one.
    pub fn new(
        evaluations: Vec<&'a Evaluation>,
        documents: Vec<Document<'a>>,
        context: &Context,
    ) -> Result<Self> {
        let fits = |best: &&&Evaluation| {
            documents.is_empty() || documents.len() == best.predictions.truth.len()
        };
        let Some(Evaluation { predictions, .. }) = evaluations.first().filter(fits) else {
            return Err(Error::usage(
                "a comparison needs an evaluation, and a document for each of its rows",
            )
            .hint("give the texts that were scored, or none"));
        };
        if predictions.pairs.is_some() || documents.is_empty() {
            return Ok(Self {
                evaluations,
                documents,
                markers: Markers::default(),
                audit: None,
                without_near_copies: None,
            });
        }
        context.install(|| {
            let markers = Markers::find(predictions, &documents, context)?;
            let audit = Audit::new(predictions, &documents, &markers);
            let without_near_copies = without_near_copies(&evaluations, &audit);
            Ok(Self {
                evaluations,
                documents,
                markers,
                audit: Some(audit),
                without_near_copies,
            })
        })
    }

    pub fn best(&self) -> &'a Evaluation {
        self.evaluations[0]
    }
}

fn without_near_copies(evaluations: &[&Evaluation], audit: &Audit) -> Option<(usize, Vec<f64>)> {
    let (copied, members) = (&audit.copied_rows, &evaluations[0].headline().1.members);
    let score = |evaluation: &&Evaluation| {
        let rows = evaluation
            .headline()
            .1
            .members
            .iter()
            .zip(members)
            .filter(|(_, row)| !copied.contains(row));
        evaluation
            .predictions
            .primary(&Vec::from_iter(rows.map(|(&own, _)| own)))
            .value
    };
    let count = members.iter().filter(|row| copied.contains(row)).count();
    (count > 0).then(|| (count, evaluations.iter().map(score).collect()))
}
