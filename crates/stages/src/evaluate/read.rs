//! Reads a predictions table.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, BooleanArray, StringArray};
use arrow_schema::DataType;
use quire_core::wording::excerpt;
use quire_core::{Context, Error, Labels, Result};
use quire_evaluate::{Document, Pairs, Predictions};
use quire_tables::columns::{
    self, AUTHORS, CONFIDENCE, ID, PREDICTED, PROBABILITIES, SAME, SCORE, SEEN, SIDES, TEXT,
    TextLists,
};
use quire_tables::{Table, features, labels_of};

/// `truth` has one entry for each row.
pub(super) fn predictions(table: &Table, truth: &Labels, context: &Context) -> Result<Predictions> {
    let (name, metadata, predicted) = (
        table.name().to_string(),
        &table.metadata,
        table.labels_in(PREDICTED)?,
    );
    let mut predictions = if holds_pairs(table) {
        let verdicts = |labels| as_verdicts(labels).map_err(|error| error.within(&name));
        let pairs = pairs(table)?;
        Predictions::of_pairs(
            &name,
            &verdicts(truth)?,
            &verdicts(&predicted)?,
            pairs,
            context,
        )
    } else {
        Predictions::new(&name, truth, &predicted, &metadata.classes, context)
    };
    predictions.sides = table.sides()?;
    if table.has(PROBABILITIES) {
        let read = |batch: Result<_>| {
            features::read(&batch?, PROBABILITIES, quire_core::Shape::Dense)
                .map_err(|error| error.within(&name))
        };
        predictions.add_probabilities(
            &metadata.classes,
            table.stream(&[PROBABILITIES]).map(read),
            context,
        )?;
    }
    predictions.add_training_shares(&metadata.classes, &metadata.training_shares);
    predictions.thresholds.clone_from(&metadata.thresholds);
    predictions.confidence = numbers(table, CONFIDENCE)?;
    predictions.seen = optional(table, SEEN, &DataType::Boolean, |column| {
        column
            .as_boolean()
            .iter()
            .map(Option::unwrap_or_default)
            .collect()
    })?;
    Ok(predictions)
}

/// The true labels that the table itself has.
pub(super) fn own_truth(table: &Table) -> Result<Labels> {
    let column = if holds_pairs(table) {
        SAME
    } else {
        table.label_column().unwrap_or(columns::LABEL)
    };
    table.require(column, "give the true labels with --truth FILE")?;
    table.labels_in(column)
}

pub(super) fn id_keys(table: &Table) -> Result<Option<Vec<u64>>> {
    let hash = |batch| {
        let ids = columns::strings(&batch, ID)?;
        Ok(Vec::from_iter(
            columns::texts(&ids).map(|id| xxhash_rust::xxh3::xxh3_64(id.as_bytes())),
        ))
    };
    table
        .has(ID)
        .then(|| Ok(table.scan(&[ID], hash)?.concat()))
        .transpose()
}

pub(super) fn holds_pairs(table: &Table) -> bool {
    let has_answers = table
        .schema
        .field_with_name(PREDICTED)
        .is_ok_and(|field| *field.data_type() == arrow_schema::DataType::Boolean);
    table.has(SCORE)
        && !table.has(PROBABILITIES)
        && (has_answers || table.has(SAME) || table.has(SIDES[0]))
}

fn pairs(table: &Table) -> Result<Pairs> {
    let scores = numbers(table, SCORE)?.unwrap_or_default();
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
        let names = labels_of(&Vec::from_iter(
            both.into_iter().map(|chunk| Arc::new(chunk) as _),
        ))?;
        let of = |row: usize| Some([names.of(row)?[0], names.of(table.rows() + row)?[0]]);
        authors = (0..table.rows()).map(of).collect();
    }
    Ok(Pairs { scores, authors })
}

/// `true` and `false`, however a file spelled them: `TRUE`, `yes`, `1`.
fn as_verdicts(labels: &Labels) -> Result<Labels> {
    let meanings = arrow_cast::cast(
        &StringArray::from(labels.classes.clone()),
        &arrow_schema::DataType::Boolean,
    )?;
    let meanings = meanings.as_boolean();
    if let Some(class) = (0..meanings.len()).find(|&class| meanings.is_null(class)) {
        return Err(Error::data(format!(
            "\"{}\" does not say whether a pair has one author",
            labels.classes[class]
        ))
        .hint("write true or false, yes or no, or 1 or 0"));
    }
    let verdicts: BooleanArray = (0..labels.len())
        .map(|row| Some(meanings.value(*labels.of(row)?.first()? as usize)))
        .collect();
    labels_of(&[Arc::new(verdicts)])
}

fn numbers(table: &Table, name: &str) -> Result<Option<Vec<f32>>> {
    optional(table, name, &DataType::Float64, |column| {
        column
            .as_primitive::<Float64Type>()
            .iter()
            .map(|value| value.unwrap_or(f64::NAN) as f32)
            .collect()
    })
}

/// Each row's characters; for a pair, those of its shorter side.
pub(super) fn lengths(table: &Table) -> Result<Option<Vec<usize>>> {
    let columns: &[&str] = if holds_pairs(table) { &SIDES } else { &[TEXT] };
    let measure = |batch: arrow_array::RecordBatch| {
        let lists = columns
            .iter()
            .map(|name| TextLists::new(&batch, name))
            .collect::<Result<Vec<_>>>()?;
        let length =
            |texts: Vec<&str>| texts.iter().map(|text| text.chars().count()).sum::<usize>();
        Ok(Vec::from_iter((0..batch.num_rows()).map(|row| {
            lists
                .iter()
                .map(|lists| length(lists.of(row)))
                .min()
                .unwrap_or(0)
        })))
    };
    columns
        .iter()
        .all(|name| table.has(name))
        .then(|| Ok(table.scan(columns, measure)?.concat()))
        .transpose()
}

fn optional<T: Clone + Send>(
    table: &Table,
    name: &str,
    data_type: &DataType,
    read: impl Fn(&arrow_array::ArrayRef) -> Vec<T> + Sync,
) -> Result<Option<Vec<T>>> {
    let chunks = || {
        table.scan(&[name], |batch| {
            Ok(read(&arrow_cast::cast(
                columns::get(&batch, name)?,
                data_type,
            )?))
        })
    };
    Ok(table
        .has(name)
        .then(chunks)
        .transpose()?
        .map(|chunks| chunks.concat()))
}

/// The ids and texts of a table.
pub(super) struct Texts {
    ids: Vec<StringArray>,
    texts: Vec<StringArray>,
}

impl Texts {
    /// A pair's text is the start of each side, a line each.
    pub fn read(table: &Table) -> Result<Self> {
        let column = |name| {
            if table.has(name) {
                table.strings(name)
            } else {
                Ok(Vec::new())
            }
        };
        let openings = |batch: arrow_array::RecordBatch| {
            let [a, b] = [
                TextLists::new(&batch, SIDES[0])?,
                TextLists::new(&batch, SIDES[1])?,
            ];
            let both = |row| {
                [&a, &b]
                    .map(|side| excerpt(&side.of(row).join(" / "), 140))
                    .join("\n")
            };
            Ok(StringArray::from_iter_values(
                (0..batch.num_rows()).map(both),
            ))
        };
        let is_pairs = holds_pairs(table) && SIDES.iter().all(|side| table.has(side));
        Ok(Self {
            ids: column(ID)?,
            texts: if is_pairs {
                table.scan(&SIDES, openings)?
            } else {
                column(TEXT)?
            },
        })
    }

    /// One for each row, or none where the table has no text.
    pub fn documents(&self) -> Vec<Document<'_>> {
        Document::list(
            self.texts.iter().flat_map(columns::texts),
            self.ids.iter().flatten(),
        )
    }
}
