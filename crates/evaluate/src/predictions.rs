//! A predictions table, with its true and predicted classes numbered alike.

use std::collections::BTreeSet;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use tables::columns::{self, CONFIDENCE, PREDICTED, PROBABILITIES, SEEN};
use tables::{Error, Features, Labels, Result, Side, Table, console};

use crate::truth;

pub(crate) struct Predictions {
    pub table: Table,
    pub truth: Labels,
    pub predicted: Labels,
    pub sides: Option<Vec<Option<Side>>>,
    /// Each row's log loss; NaN where there are no probabilities.
    pub losses: Vec<f64>,
    pub confidence: Option<Vec<f32>>,
    pub seen: Option<Vec<bool>>,
}

impl Predictions {
    pub fn load(path: &Path, truth: &truth::Settings) -> Result<Self> {
        let table = Table::open(path)?;
        table.require(PREDICTED, "give a table that quire-predict wrote")?;
        let (truth, predicted) = (truth.labels(&table)?, Labels::read_column(&table, PREDICTED)?);
        let known = &table.metadata.classes;
        let unknown: Vec<&String> = truth
            .classes
            .iter()
            .filter(|class| !known.is_empty() && known.binary_search(class).is_err())
            .collect();
        if !unknown.is_empty() {
            console::warn(format!(
                "the model never saw these classes, so their rows count as misses: {}",
                console::listed(unknown)
            ));
        }
        let classes: BTreeSet<&String> =
            table.metadata.classes.iter().chain(&truth.classes).chain(&predicted.classes).collect();
        let classes: Vec<String> = classes.into_iter().cloned().collect();
        let mut truth = truth.renumbered(classes.clone(), 0..table.rows());
        truth.several |= predicted.several;
        let predicted = predicted.renumbered(classes, 0..table.rows());
        let confidence = optional(&table, CONFIDENCE, &DataType::Float64, |column| {
            column
                .as_primitive::<Float64Type>()
                .iter()
                .map(|value| value.unwrap_or(f64::NAN) as f32)
                .collect()
        });
        let seen = optional(&table, SEEN, &DataType::Boolean, |column| {
            column.as_boolean().iter().map(Option::unwrap_or_default).collect()
        });
        Ok(Self {
            sides: Side::read(&table)?,
            losses: losses(&table, &truth, &predicted)?,
            confidence: confidence?,
            seen: seen?,
            truth,
            predicted,
            table,
        })
    }

    pub fn classes(&self) -> &[String] {
        &self.truth.classes
    }

    /// A row's outcome, if it has both a label and an answer.
    pub fn outcome(&self, row: usize) -> Option<metrics::Outcome<'_>> {
        Some(metrics::Outcome {
            truth: self.truth.of(row)?,
            predicted: self.predicted.of(row)?,
            loss: self.losses[row],
        })
    }

    pub fn is_seen(&self, row: usize) -> bool {
        self.seen.as_ref().is_some_and(|seen| seen[row])
    }
}

fn optional<T: Clone + Send>(
    table: &Table,
    name: &str,
    data_type: &DataType,
    read: impl Fn(&arrow_array::ArrayRef) -> Vec<T> + Sync,
) -> Result<Option<Vec<T>>> {
    let chunks =
        || table.scan(&[name], |batch| Ok(read(&arrow_cast::cast(columns::get(&batch, name)?, data_type)?)));
    Ok(table.has(name).then(chunks).transpose()?.map(|chunks| chunks.concat()))
}

/// Streams the probabilities, which with many classes are most of the table.
fn losses(table: &Table, truth: &Labels, predicted: &Labels) -> Result<Vec<f64>> {
    let unknown = || Ok(vec![f64::NAN; table.rows()]);
    if !table.has(PROBABILITIES) {
        return unknown();
    }
    // Another engine may have dropped the names. They are then the classes in the table, if that fits.
    let named = !table.metadata.classes.is_empty();
    let names = if named { &table.metadata.classes } else { &truth.classes };
    let place_of: Vec<u32> = truth
        .classes
        .iter()
        .map(|class| names.binary_search(class).map_or(u32::MAX, |place| place as u32))
        .collect();
    let mut losses = Vec::with_capacity(table.rows());
    for batch in table.stream(&[PROBABILITIES]) {
        let features = Features::from_column(columns::get(&batch?, PROBABILITIES)?);
        let features = features
            .map_err(|error| error.within(format!("{}, column \"{PROBABILITIES}\"", table.name())))?;
        let rows = features.dense().filter(|rows| rows.width == names.len());
        for probabilities in rows.into_iter().flat_map(|rows| rows.rows()) {
            let row = losses.len();
            let places = |labels: &Labels| -> Vec<u32> {
                labels.of(row).unwrap_or_default().iter().map(|&class| place_of[class as usize]).collect()
            };
            let probability =
                |place: Option<&u32>| place.and_then(|&place| probabilities.get(place as usize)).copied();
            if !named
                && !truth.several
                && probability(places(predicted).first())
                    .is_some_and(|top| probabilities.iter().any(|&other| other > top))
            {
                break;
            }
            let truths = places(truth);
            losses.push(if truth.several {
                metrics::log_loss_of_set(probabilities, &truths)
            } else {
                metrics::log_loss(probability(truths.first()).unwrap_or(0.0))
            });
        }
    }
    match losses.len() == table.rows() {
        true => Ok(losses),
        false if named => Err(Error::data(format!(
            "{} does not have one probability for each of its {} classes",
            table.name(),
            names.len()
        ))
        .hint("run quire-predict again")),
        false => {
            console::warn(format!(
                "{} has lost the class names of its probabilities, so there is no log loss",
                table.name()
            ));
            unknown()
        }
    }
}
