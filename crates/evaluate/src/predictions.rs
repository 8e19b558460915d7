//! A predictions table, with its true and predicted classes numbered alike.

use std::collections::BTreeSet;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use metrics::{Estimate, Spread};
use tables::columns::{self, CONFIDENCE, PREDICTED, PROBABILITIES, SEEN, SIDES, TEXT, TextLists};
use tables::{Error, Features, Labels, Result, Side, Table, console};

use crate::pairs::{self, Pairs};
use crate::truth;

pub(crate) struct Predictions {
    pub table: Table,
    /// For pairs, the classes are `false` and `true`.
    pub truth: Labels,
    pub predicted: Labels,
    pub sides: Option<Vec<Option<Side>>>,
    pub beliefs: Vec<Belief>,
    pub confidence: Option<Vec<f32>>,
    pub seen: Option<Vec<bool>>,
    pub pairs: Option<Pairs>,
    /// Each row's characters; for a pair, those of its shorter side.
    pub lengths: Option<Vec<usize>>,
}

/// What is kept of a row's probabilities. The numbers are NaN where there are none.
#[derive(Clone, Copy)]
pub(crate) struct Belief {
    pub loss: f64,
    pub certainty: f32,
    /// Whether the likeliest class is a true one.
    pub top_is_right: bool,
    /// From -1 to 1: how much more the model believes that the label is wrong than that it is right.
    pub doubt: f32,
}

impl Belief {
    const NONE: Self = Self { loss: f64::NAN, certainty: f32::NAN, top_is_right: false, doubt: f32::NAN };

    /// Classes are places among the probabilities; one that the model never saw lies past the end.
    fn new(probabilities: &[f32], truth: &[u32], predicted: &[u32], several: bool) -> Self {
        let own = truth.iter().map(|&class| probabilities.get(class as usize).copied().unwrap_or(0.0));
        let others = (0..).zip(probabilities).filter(|(class, _)| !truth.contains(class));
        let rival = others.map(|(_, &probability)| probability).fold(0.0, f32::max);
        let weakest = own.clone().fold(1.0, f32::min);
        Self {
            loss: if several {
                metrics::log_loss_of_set(probabilities, truth)
            } else {
                metrics::log_loss(weakest)
            },
            certainty: metrics::certainty(probabilities, predicted),
            top_is_right: own.fold(0.0, f32::max) > rival,
            doubt: if several { 2.0 * rival.max(1.0 - weakest) - 1.0 } else { rival - weakest },
        }
    }
}

impl Predictions {
    pub fn load(path: &Path, truth: &truth::Settings) -> Result<Self> {
        let table = Table::open(path)?;
        table.require(PREDICTED, "give a table that quire-predict wrote")?;
        let (mut truth, mut predicted) = (truth.labels(&table)?, Labels::read_column(&table, PREDICTED)?);
        let mut known = table.metadata.classes.clone();
        let pairs = Pairs::holds(&table).then(|| Pairs::load(&table)).transpose()?;
        if pairs.is_some() {
            let verdicts = |labels| pairs::as_verdicts(labels).map_err(|error| error.within(table.name()));
            (truth, predicted, known) =
                (verdicts(&truth)?, verdicts(&predicted)?, vec!["false".into(), "true".into()]);
        }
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
            known.iter().chain(&truth.classes).chain(&predicted.classes).collect();
        let classes: Vec<String> = classes.into_iter().cloned().collect();
        let mut truth = truth.renumbered(classes.clone(), 0..table.rows());
        truth.several |= predicted.several;
        let predicted = predicted.renumbered(classes, 0..table.rows());
        let seen = optional(&table, SEEN, &DataType::Boolean, |column| {
            column.as_boolean().iter().map(Option::unwrap_or_default).collect()
        });
        let of_pair = |(row, &score): (usize, &f32)| {
            Belief::new(
                &[1.0 - score, score],
                truth.of(row).unwrap_or_default(),
                &[u32::from(score > 0.5)],
                false,
            )
        };
        Ok(Self {
            sides: Side::read(&table)?,
            beliefs: match &pairs {
                Some(pairs) => pairs.scores.iter().enumerate().map(of_pair).collect(),
                None => beliefs(&table, &truth, &predicted)?,
            },
            confidence: numbers(&table, CONFIDENCE)?,
            seen: seen?,
            lengths: lengths(&table, if pairs.is_some() { &SIDES } else { &[TEXT] })?,
            pairs,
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
            loss: self.beliefs[row].loss,
        })
    }

    pub fn side(&self, row: usize) -> Option<Side> {
        self.sides.as_ref().and_then(|sides| sides[row])
    }

    /// The labels of a row in one cell.
    pub fn spell(&self, classes: Option<&[u32]>) -> String {
        Vec::from_iter(classes.into_iter().flatten().map(|&class| self.classes()[class as usize].as_str()))
            .join(", ")
    }

    /// Whether a row counts toward [`Predictions::lead`]. A pair has a score even without an answer.
    pub fn counts(&self, row: usize) -> bool {
        self.pairs.is_some() || self.outcome(row).is_some()
    }

    /// The leading score on labelled rows that count: AUC for pairs, micro-F1 for several labels, else accuracy.
    pub fn lead(&self, rows: &[usize]) -> Estimate {
        if let Some(pairs) = &self.pairs {
            return pairs.ranking(&self.truth, rows).estimate();
        }
        let parts = |outcome: metrics::Outcome| {
            let hits = outcome.predicted.iter().filter(|class| outcome.truth.contains(class)).count();
            [2.0 * hits as f64, (outcome.predicted.len() + outcome.truth.len()) as f64]
        };
        Estimate::ratio(&Vec::from_iter(rows.iter().filter_map(|&row| self.outcome(row)).map(parts)))
    }

    /// How far an estimate on `rows` may be off. Pairs that share an author are not independent.
    pub fn spread(&self, estimate: &Estimate, rows: &[usize]) -> Spread {
        let authors = self.pairs.as_ref().and_then(|pairs| pairs.authors.as_ref());
        estimate
            .spread(authors.map(|authors| Vec::from_iter(rows.iter().map(|&row| authors[row]))).as_deref())
    }

    /// The interval of a share on `rows`. Where they show no spread, it goes by how many rows or authors there are.
    pub fn interval(&self, share: &Estimate, rows: &[usize]) -> metrics::Interval {
        let authors = self.pairs.as_ref().and_then(|pairs| pairs.authors.as_ref());
        let distinct =
            |authors: &Vec<[u32; 2]>| BTreeSet::from_iter(rows.iter().flat_map(|&row| authors[row])).len();
        metrics::of_share(
            share.value,
            self.spread(share, rows).interval,
            authors.map_or(rows.len(), distinct),
        )
    }

    pub fn is_seen(&self, row: usize) -> bool {
        self.seen.as_ref().is_some_and(|seen| seen[row])
    }
}

pub(crate) fn numbers(table: &Table, name: &str) -> Result<Option<Vec<f32>>> {
    optional(table, name, &DataType::Float64, |column| {
        column.as_primitive::<Float64Type>().iter().map(|value| value.unwrap_or(f64::NAN) as f32).collect()
    })
}

/// The least, over `columns`, of each row's characters.
fn lengths(table: &Table, columns: &[&str]) -> Result<Option<Vec<usize>>> {
    let measure = |batch: arrow_array::RecordBatch| {
        let lists = columns.iter().map(|name| TextLists::new(&batch, name)).collect::<Result<Vec<_>>>()?;
        let length = |texts: Vec<&str>| texts.iter().map(|text| text.chars().count()).sum::<usize>();
        Ok(Vec::from_iter(
            (0..batch.num_rows())
                .map(|row| lists.iter().map(|lists| length(lists.of(row))).min().unwrap_or(0)),
        ))
    };
    columns.iter().all(|name| table.has(name)).then(|| Ok(table.scan(columns, measure)?.concat())).transpose()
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
fn beliefs(table: &Table, truth: &Labels, predicted: &Labels) -> Result<Vec<Belief>> {
    let unknown = || Ok(vec![Belief::NONE; table.rows()]);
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
    let mut beliefs = Vec::with_capacity(table.rows());
    for batch in table.stream(&[PROBABILITIES]) {
        let features = Features::from_column(columns::get(&batch?, PROBABILITIES)?);
        let features = features
            .map_err(|error| error.within(format!("{}, column \"{PROBABILITIES}\"", table.name())))?;
        let rows = features.dense().filter(|rows| rows.width == names.len());
        for probabilities in rows.into_iter().flat_map(|rows| rows.rows()) {
            let row = beliefs.len();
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
            beliefs.push(Belief::new(probabilities, &places(truth), &places(predicted), truth.several));
        }
    }
    match beliefs.len() == table.rows() {
        true => Ok(beliefs),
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
