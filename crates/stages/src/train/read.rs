//! Reads a features table into memory.

use quire_core::{Context, Documents, Error, Features, Result, Shape};
use quire_features::{Featurizer, View};
use quire_learn::{Dataset, TextKey, TrainingRows};
use quire_tables::columns::{self, GROUP, TEXT};
use quire_tables::{Job, Table, features};

use super::flags::Common;
use crate::saved;

/// The rows, and the context with their memory reserved.
pub(super) fn dataset(
    table: &Table,
    common: &Common,
    reads_ids: bool,
    job: &Job,
) -> Result<(Dataset, Context)> {
    table.refuse_mixed_parts()?;
    let labels = table.required_labels()?;
    let sides = if common.refit { None } else { table.sides()? };
    let rows = TrainingRows::new(&table.name().to_string(), &labels, sides.as_deref())?;
    drop((labels, sides));
    let (featurizer, context) = (
        find_featurizer(table, common, reads_ids, job)?,
        common.memory.limit(job),
    );
    let holding = Dataset::reserve_for(
        table.rows(),
        featurizer.views(),
        |view| table.size_of(view.name()).0,
        &context,
    )?;
    let refitted = if common.refit && featurizer.reads_only_text() {
        refit(table, &featurizer, &rows, &context)?
    } else {
        None
    };
    let (featurizer, features) = refitted.map_or_else(|| read_features(table, featurizer), Ok)?;
    let keys = |batch| {
        Ok(Vec::from_iter(
            columns::texts(&columns::strings(&batch, TEXT)?).map(TextKey::of),
        ))
    };
    let texts = table
        .has(TEXT)
        .then(|| table.scan(&[TEXT], keys))
        .transpose()?
        .map(|chunks| chunks.concat());
    // Holding out whole classes is a way to test, not a way to validate a classifier.
    let asked = table
        .metadata
        .group_column
        .as_deref()
        .filter(|&column| Some(column) != table.label_column());
    let group_column = asked
        .into_iter()
        .chain([GROUP])
        .find(|column| table.has(column));
    let groups = group_column
        .map(|column| table.group_keys(column))
        .transpose()?;
    let fingerprint = format!(
        "{} {}",
        table.fingerprint,
        common.features.as_deref().unwrap_or_default()
    );
    Ok((
        Dataset::new(rows, featurizer, features, texts, groups)?.with_fingerprint(fingerprint),
        holding,
    ))
}

/// The widths of the table's own vectors are left at 0, since only reading them tells.
fn find_featurizer(
    table: &Table,
    common: &Common,
    reads_ids: bool,
    job: &Job,
) -> Result<Featurizer> {
    let own = |name: &str| {
        table.require(name, "give --features one of them")?;
        let shape = columns::shape_of(table.schema.field_with_name(name)?.data_type());
        let shape = shape.ok_or_else(|| {
            Error::data(format!(
                "{}: column \"{name}\" holds no vectors",
                table.name()
            ))
            .hint("features are a list of numbers in each row")
        })?;
        // Whole numbers are token ids only to a learner that reads those.
        let is_quantised = shape == Shape::Sequence && !reads_ids;
        Ok(Featurizer::of_vectors(
            name,
            if is_quantised { Shape::Dense } else { shape },
            0,
        ))
    };
    if let Some(name) = &common.features {
        return own(name);
    }
    let Some(stamp) = &table.metadata.featurizer else {
        if common.featurizer.is_some() {
            return Err(Error::data(format!(
                "{} does not say which featurizer made it, so --featurizer cannot be checked",
                table.name()
            ))
            .hint(
                "another program has rewritten it; run `quire-featurize apply --featurizer FILE` \
                 on it first",
            ));
        }
        let found = table
            .schema
            .fields()
            .iter()
            .filter(|field| columns::holds_features(field));
        let found = found
            .map(|field| own(field.name()))
            .collect::<Result<Vec<_>>>()?;
        if found.is_empty() {
            return Err(Error::data(format!("{} has no features", table.name()))
                .hint(format!(
                    "make them with `quire-featurize auto {} -o features.parquet`",
                    table.name()
                ))
                .hint("or name your own column of vectors with --features COLUMN"));
        }
        job.notice(
            "no featurizer made these features, so the model will predict from the same columns, \
             not from text",
        );
        return Ok(found
            .into_iter()
            .fold(Featurizer::default(), Featurizer::union));
    };
    const CURE: &str = "name the featurizer that made the table with --featurizer FILE, or run \
                        quire-featurize again";
    let path = saved::featurizer_beside(table.origin(), common.featurizer.as_deref())?;
    let (featurizer, fingerprint) =
        saved::featurizer(&path, job).map_err(|error| error.hint(CURE))?;
    if fingerprint != stamp.fingerprint {
        return Err(Error::data(format!(
            "{} is not the featurizer that made {}",
            path.display(),
            table.name()
        ))
        .hint(CURE));
    }
    Ok(featurizer)
}

/// For each view, all rows, batch by batch.
type Views = Vec<Vec<Features>>;

fn read_view(table: &Table, view: &View) -> Result<Vec<Features>> {
    table.require(view.name(), "run quire-featurize again")?;
    table.scan(&[view.name()], |batch| {
        features::read(&batch, view.name(), view.shape())
    })
}

fn read_features(table: &Table, featurizer: Featurizer) -> Result<(Featurizer, Views)> {
    let read = |view| read_view(table, view);
    let features: Views = featurizer.views().iter().map(read).collect::<Result<_>>()?;
    if featurizer.views().iter().any(View::reads_text) {
        return Ok((featurizer, features));
    }
    let measured = featurizer
        .views()
        .iter()
        .zip(&features)
        .map(|(view, batches)| {
            Featurizer::of_vectors(
                view.name(),
                view.shape(),
                batches.iter().map(Features::width).max().unwrap_or(0),
            )
        });
    Ok((
        measured.fold(Featurizer::default(), Featurizer::union),
        features,
    ))
}

/// Fits the featurizer again, since the held-out rows have n-grams of their own, and transforms all
/// rows.
fn refit(
    table: &Table,
    featurizer: &Featurizer,
    rows: &TrainingRows,
    context: &Context,
) -> Result<Option<(Featurizer, Views)>> {
    let chunks = table.strings(TEXT)?;
    let texts: Vec<&str> = chunks.iter().flat_map(columns::texts).collect();
    let Some(refitted) =
        featurizer.refit(&Documents::new(&texts).select(rows.training()), context)?
    else {
        context.notice("the featurizer read files of its own, so it is kept as it was fitted");
        return Ok(None);
    };
    // An encoder's vectors are already in the table.
    let mut changed = refitted.clone();
    changed.retain(|view| view.encoder().is_none());
    let mut made = changed.transform(&texts, context)?.into_iter();
    let of_view = |view: &View| match view.encoder() {
        Some(_) => read_view(table, view),
        None => Ok(made.next().unwrap_or_default()),
    };
    let features = refitted
        .views()
        .iter()
        .map(of_view)
        .collect::<Result<_>>()?;
    Ok(Some((refitted, features)))
}
