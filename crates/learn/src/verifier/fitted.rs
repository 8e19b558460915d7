//! A fitted verifier, of either method.

use quire_core::{Documents, Result};
use quire_features::Featurizer;
use serde::{Deserialize, Serialize};

use super::mixture::Mixture;
use super::perceptron::PairPerceptron;
use super::verdict::Sides;
use crate::abstention::Abstention;
use crate::batch::Batch;
use crate::dataset::length;
use crate::network::Network;
use crate::stack::Stack;

#[derive(Serialize, Deserialize)]
pub struct FittedVerifier {
    method: Method,
    /// Below this, "cannot tell" scored better by c@1 on held-out pairs.
    least_certainty: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    Mixture(Box<Mixture>),
    Perceptron(Box<PairPerceptron>),
}

impl FittedVerifier {
    pub(crate) fn of_mixture((mixture, least_certainty): (Mixture, f32)) -> Self {
        Self {
            method: Method::Mixture(Box::new(mixture)),
            least_certainty,
        }
    }

    pub(crate) fn of_perceptron((perceptron, least_certainty): (PairPerceptron, f32)) -> Self {
        Self {
            method: Method::Perceptron(Box::new(perceptron)),
            least_certainty,
        }
    }

    pub fn abstention(&self) -> Abstention {
        Abstention::below(Some(self.least_certainty))
    }

    /// Nothing for a pair with a blank side. A text that recurs is read once.
    pub fn log_odds(
        &self,
        featurizer: &Featurizer,
        pairs: &[[Vec<&str>; 2]],
    ) -> Result<Vec<Option<f32>>> {
        let mut texts = indexmap::IndexSet::<&str, foldhash::fast::RandomState>::default();
        let mut numbered = Vec::new();
        for pair in pairs {
            let sides = pair.each_ref().map(|side| {
                let written = side.iter().filter(|text| !text.trim().is_empty());
                // A text given twice is no more evidence.
                Vec::from_iter(
                    written
                        .map(|text| texts.insert_full(text).0)
                        .collect::<indexmap::IndexSet<_>>(),
                )
            });
            numbered.push(Some(sides).filter(|sides| sides.iter().all(|side| !side.is_empty())));
        }
        let (texts, whole): (Vec<&str>, Vec<Sides>) = (
            texts.into_iter().collect(),
            numbered.iter().flatten().cloned().collect(),
        );
        if whole.is_empty() {
            return Ok(vec![None; pairs.len()]);
        }
        let batch = Batch::new(featurizer, &Documents::new(&texts), 0..texts.len())?;
        let found = match &self.method {
            Method::Mixture(mixture) => mixture.log_odds(
                &batch,
                &Vec::from_iter(texts.iter().map(|text| length(text))),
                &whole,
            ),
            Method::Perceptron(perceptron) => perceptron.log_odds(&batch.features, &whole),
        };
        let mut found = found.into_iter();
        Ok(numbered
            .iter()
            .map(|sides| sides.as_ref().and_then(|_| found.next()))
            .collect())
    }

    pub fn reads(&self, view: &str) -> bool {
        match &self.method {
            Method::Mixture(mixture) => mixture.reads(view),
            Method::Perceptron(_) => true,
        }
    }

    pub fn stack_mut(&mut self) -> Option<&mut Stack> {
        if let Method::Mixture(mixture) = &mut self.method {
            Some(&mut mixture.attribution)
        } else {
            None
        }
    }

    pub fn network(&self) -> Option<&Network> {
        if let Method::Perceptron(perceptron) = &self.method {
            Some(&perceptron.network)
        } else {
            None
        }
    }

    pub fn describe(&self) -> String {
        let method = match &self.method {
            Method::Mixture(mixture) => mixture.describe(),
            Method::Perceptron(perceptron) => perceptron.network.describe(),
        };
        match self.least_certainty {
            0.0 => format!("{method}It answers every pair\n"),
            least => format!(
                "{method}It answers \"cannot tell\" for scores from {:.3} to {least:.3}\n",
                1.0 - least
            ),
        }
    }
}
