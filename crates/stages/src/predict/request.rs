//! A model, with what is asked of it.

use quire_core::{Documents, Result};
use quire_learn::{Abstention, Answers, Model, Pair, Verdicts};
use quire_tables::Job;

use super::args::Args;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub model: &'a Model,
    pub args: &'a Args,
    /// From `--min-precision`.
    pub abstention: Option<Abstention>,
    pub job: &'a Job,
}

impl Request<'_> {
    pub fn answers(&self, documents: &Documents) -> Result<Answers<'_>> {
        Ok(self.abstention.into_iter().fold(
            self.model.predict(documents, self.job)?,
            Answers::abstaining,
        ))
    }

    /// How many of the texts are longer than the model reads.
    pub fn truncated(&self, texts: &[&str]) -> usize {
        let views = self.model.featurizer().views();
        texts
            .iter()
            .filter(|text| views.iter().any(|view| view.truncates(text)))
            .count()
    }

    pub fn warn_of_truncation(&self, rows: usize) {
        if self.model.featurizer().encoders().next().is_some() {
            crate::featurize::note_cut_by_encoder(rows, self.job);
        } else if rows > 0 {
            self.job.warn(format!(
                "{} cut short, being longer than the --max-length that the model was trained with",
                quire_core::wording::counted(rows, "row")
            ));
        }
    }

    pub fn verdicts(&self, pairs: &[Pair]) -> Result<Verdicts> {
        Ok(self
            .abstention
            .into_iter()
            .fold(self.model.compare(pairs, self.job)?, Verdicts::abstaining))
    }
}
