//! How many rows to hold out.

use quire_core::{Context, Documents, Error, Result, check};
use quire_text::normalize::copy_key;
use rayon::prelude::*;
use serde::Serialize;

use crate::draw::RowKeys;

/// The settings of a split.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Holdout {
    /// The share of labelled rows to hold out for testing [default: 0.2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub test: Option<f64>,
    /// The share to hold out for validation
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().valid))]
    pub valid: f64,
    /// The same seed draws the same split
    #[cfg_attr(feature = "clap", arg(long, default_value_t = Self::default().seed))]
    pub seed: u64,
}

impl Holdout {
    pub fn check(&self) -> Result<()> {
        check::share_below_one("--test", self.test)?;
        check::share_below_one("--valid", self.valid)?;
        if self.shares()[2] + self.valid >= 1.0 {
            return Err(Error::usage("--test and --valid leave no rows to train on")
                .hint("make their sum less than 1"));
        }
        Ok(())
    }

    /// The shares of train, valid and test.
    pub fn shares(&self) -> [f64; 3] {
        let test = self.test.unwrap_or(0.2);
        [1.0 - test - self.valid, self.valid, test]
    }

    /// The labelled rows as train, valid and test: stratified, with copies and groups on one side.
    pub fn split<'a>(
        &self,
        documents: &Documents<'a>,
        context: &Context,
    ) -> Result<[Documents<'a>; 3]> {
        self.check()?;
        documents.check()?;
        let labels = documents.labels()?;
        let copies: Vec<u64> = match documents.main_text() {
            Some(texts) => {
                context.install(|| Ok(texts.par_iter().map(|text| copy_key(text)).collect()))?
            }
            None => (0..documents.len() as u64).collect(),
        };
        let labelled = labels.known_rows();
        let keys = RowKeys {
            labels,
            copies: &copies,
            groups: documents.groups(),
        };
        let parts = keys.at_random(&labelled, &self.shares(), self.seed);
        Ok([0, 1, 2].map(|part| documents.select(&rows_in(part, &labelled, &parts))))
    }
}

/// Those of `chosen` that were dealt into `part`.
pub fn rows_in(part: u8, chosen: &[usize], parts: &[u8]) -> Vec<usize> {
    chosen
        .iter()
        .zip(parts)
        .filter(|(_, dealt)| **dealt == part)
        .map(|(&row, _)| row)
        .collect()
}
