//! The rows of a features table that a model is fitted on.

use std::path::Path;

use featurize::{Featurizer, Seen, View};
use rayon::prelude::*;
use tables::columns::{self, GROUP, TEXT};
use tables::console::{self, counted};
use tables::memory::Budget;
use tables::saved::Saved;
use tables::{DenseRows, Error, Features, Labels, Result, Shape, Side, Table};

use crate::Common;
use crate::inputs::{Inputs, OwnColumn};

pub(crate) struct Dataset {
    pub table: Table,
    pub model_path: std::path::PathBuf,
    pub inputs: Inputs,
    /// For each view, all rows of the table, batch by batch.
    pub features: Vec<Vec<Features>>,
    /// The table's rows that are fitted on.
    pub training: Vec<usize>,
    /// The `valid` rows that a model of these classes could get right.
    validation: Vec<usize>,
    /// For every row of the table, numbered over the classes of the training rows.
    pub labels: Labels,
    /// With the features already taken from it.
    pub budget: Budget,
    copies: Vec<u64>,
    groups: Option<Vec<Option<u64>>>,
}

impl Dataset {
    pub fn load(path: &Path, common: &Common, model_path: &Path) -> Result<Self> {
        let table = Table::open(path)?;
        let all_labels = Labels::require(&table)?;
        let labelled = (0..table.rows()).filter(|&row| all_labels.of(row).is_some());
        let training =
            if common.refit { labelled.collect() } else { Side::training_rows(&table, Some(&all_labels))? };
        let classes = all_labels.select(&training).classes;
        check_classes(&table, &classes, training.len(), all_labels.several)?;
        let labels = all_labels.renumbered(classes, 0..table.rows());

        let mut inputs = find_inputs(&table, common)?;
        let of_view = |view: &View| {
            table
                .size_of(&view.column)
                .0
                .saturating_mul(HELD_PER_VALUE)
                .saturating_add(view.width.min(1 << 24) * HELD_PER_COLUMN)
        };
        let held =
            inputs.views().iter().map(of_view).fold(table.rows() * HELD_PER_ROW, usize::saturating_add);
        let budget =
            common.memory.budget().take(held, "holding the features", "use fewer rows or shorter n-grams")?;
        let refitted = match &mut inputs {
            Inputs::Text(featurizer) if common.refit => {
                refit(&table, featurizer, &training, common.memory.budget())?
            }
            _ => None,
        };
        let features = refitted.map_or_else(|| read_features(&table, &mut inputs), Ok)?;
        let copies =
            if table.has(TEXT) { split::copy_keys(&table)? } else { (0..table.rows() as u64).collect() };
        // Holding out whole classes is a way to test, not a way to validate a classifier.
        let asked =
            table.metadata.group_column.as_deref().filter(|&column| Some(column) != Labels::column(&table));
        let group_column = asked.into_iter().chain([GROUP]).find(|column| table.has(column));
        let groups = group_column.map(|column| split::group_keys(&table, column)).transpose()?;
        console::notice(format!(
            "training on {} of {}",
            counted(training.len(), "row"),
            counted(labels.classes.len(), "class")
        ));
        let sides = if common.refit { Vec::new() } else { Side::read(&table)?.unwrap_or_default() };
        let is_known =
            |row: usize| labels.of(row).is_some_and(|classes| labels.several || !classes.is_empty());
        let validation =
            (0..sides.len()).filter(|&row| sides[row] == Some(Side::Valid) && is_known(row)).collect();
        Ok(Self {
            table,
            model_path: model_path.to_owned(),
            inputs,
            features,
            training,
            validation,
            labels,
            budget,
            copies,
            groups,
        })
    }

    /// New rows, such as pairs of these, of which the first `training` are fitted on and the rest validate.
    /// `made` says how, for a checkpoint to tell them from others.
    pub fn derived(&self, rows: DenseRows, labels: Labels, training: usize, made: &str) -> Self {
        let mut table = self.table.clone();
        table.fingerprint += made;
        Self {
            table,
            model_path: self.model_path.clone(),
            inputs: Inputs::Own(vec![OwnColumn {
                name: columns::FEATURES.into(),
                shape: Shape::Dense,
                width: rows.width,
            }]),
            features: vec![vec![Features::Dense(rows)]],
            training: (0..training).collect(),
            validation: (training..labels.len()).collect(),
            budget: self.budget,
            copies: (0..labels.len() as u64).collect(),
            groups: None,
            labels,
        }
    }

    /// What dealing rows into folds must respect.
    pub fn keys(&self) -> split::Rows<'_> {
        split::Rows { labels: &self.labels, copies: &self.copies, groups: self.groups.as_deref() }
    }

    /// Rows to train on and rows to validate on: the table's `valid` rows, or else `share` of the training rows.
    pub fn with_validation(&self, share: f64, seed: u64) -> (Vec<usize>, Vec<usize>) {
        if !self.validation.is_empty() || share == 0.0 {
            return (self.training.clone(), self.validation.clone());
        }
        let parts = self.keys().at_random(&self.training, &[1.0 - share, share], seed);
        let rows_in = |wanted| {
            self.training
                .iter()
                .zip(&parts)
                .filter(|(_, part)| **part == wanted)
                .map(|(&row, _)| row)
                .collect()
        };
        let (training, validation): (Vec<usize>, Vec<usize>) = (rows_in(0), rows_in(1));
        if validation.len() < LEAST_VALIDATION_ROWS {
            console::notice("there are too few rows to validate on, so the last epoch is kept");
            return (self.training.clone(), Vec::new());
        }
        (training, validation)
    }

    /// Like [`Dataset::require`], for a model that reads one view, and not raw counts.
    pub fn require_one(&self, model: &str, shapes: &[Shape], kind_and_flags: &str) -> Result<View<'_>> {
        match <[View; 1]>::try_from(self.require(model, shapes, kind_and_flags)?) {
            Ok([view]) if view.counts_of.is_none() => Ok(view),
            _ => Err(self.unusable("several views or raw counts", model, kind_and_flags)),
        }
    }

    pub fn unusable(&self, features: &str, model: &str, kind_and_flags: &str) -> Error {
        Error::data(format!("{} has {features}, which {model} cannot use", self.table.name())).hint(format!(
            "make the right ones with `quire-featurize {kind_and_flags} split.parquet -o features.parquet`"
        ))
    }

    /// The texts that the model or its featurizer was fitted on.
    pub fn seen(&self) -> Seen {
        let trained = self.training.iter().filter(|_| self.table.has(TEXT)).map(|&row| self.copies[row]);
        let featurized = self.inputs.featurizer().map_or(&[][..], |featurizer| featurizer.fitted_on.keys());
        Seen::new(trained.chain(featurized.iter().copied()).collect())
    }

    /// Refuses features of another shape, naming the command that makes the right ones.
    pub fn require(&self, model: &str, shapes: &[Shape], kind_and_flags: &str) -> Result<Vec<View<'_>>> {
        let views = self.inputs.views();
        match views.iter().find(|view| !shapes.contains(&view.shape)) {
            None => Ok(views),
            Some(view) => {
                Err(self.unusable(&format!("{} features", view.shape.name()), model, kind_and_flags))
            }
        }
    }
}

/// Four bytes, and the room that decoding leaves spare.
const HELD_PER_VALUE: usize = 5;
/// Its labels, keys and side.
const HELD_PER_ROW: usize = 80;
/// A feature's place in the featurizer.
const HELD_PER_COLUMN: usize = 64;

/// Stopping on fewer rows than this is stopping at random.
const LEAST_VALIDATION_ROWS: usize = 10;

/// A class is a 16-bit number in a model's weights.
const MAX_CLASSES: usize = 20_000;

fn check_classes(table: &Table, classes: &[String], rows: usize, several: bool) -> Result<()> {
    let check = format!("check the label column with `quire-inspect {}`", table.name());
    let cause = match classes {
        [] => "has no labelled training rows".to_owned(),
        [only] if !several => {
            format!("has only one class among its training rows, \"{only}\"; a model needs two or more")
        }
        _ if classes.len() > MAX_CLASSES => {
            format!("has {} classes, and the limit is {MAX_CLASSES}", classes.len())
        }
        _ if classes.len() == rows && rows > 100 && !several => {
            "has a different label on every training row".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::data(format!("{} {cause}", table.name())).hint(check))
}

fn find_inputs(table: &Table, common: &Common) -> Result<Inputs> {
    let own = |name: &str| {
        table.require(name, "give --features one of them")?;
        let shape = Shape::of(table.schema.field_with_name(name)?.data_type());
        let shape = shape.ok_or_else(|| {
            Error::data(format!("{}: column \"{name}\" holds no vectors", table.name()))
                .hint("features are a list of floats in each row")
        })?;
        Ok(OwnColumn { name: name.to_owned(), shape, width: 0 })
    };
    if let Some(name) = &common.features {
        return Ok(Inputs::Own(vec![own(name)?]));
    }
    let Some(stamp) = &table.metadata.featurizer else {
        if common.featurizer.is_some() {
            return Err(Error::data(format!(
                "{} does not say which featurizer made it, so --featurizer cannot be checked",
                table.name()
            ))
            .hint(
                "another program has rewritten it; run `quire-featurize apply --featurizer FILE` on it first",
            ));
        }
        let found = table.schema.fields().iter().filter(|field| columns::holds_features(field));
        let found = found.map(|field| own(field.name())).collect::<Result<Vec<_>>>()?;
        if found.is_empty() {
            return Err(Error::data(format!("{} has no features", table.name()))
                .hint(format!("make them with `quire-featurize auto {} -o features.parquet`", table.name()))
                .hint("or name your own column of vectors with --features COLUMN"));
        }
        console::notice(
            "no featurizer made these features, so the model will predict from the same columns, not from text",
        );
        return Ok(Inputs::Own(found));
    };
    const CURE: &str =
        "name the featurizer that made the table with --featurizer FILE, or run quire-featurize again";
    let path = featurize::beside(table.origin(), common.featurizer.as_deref())?;
    let (featurizer, fingerprint) = Featurizer::load(&path).map_err(|error| error.hint(CURE))?;
    if fingerprint != stamp.fingerprint {
        return Err(Error::data(format!(
            "{} is not the featurizer that made {}",
            path.display(),
            table.name()
        ))
        .hint(CURE));
    }
    Ok(Inputs::Text(Box::new(featurizer)))
}

fn read_features(table: &Table, inputs: &mut Inputs) -> Result<Vec<Vec<Features>>> {
    let read = |column: &str| {
        table.require(column, "run quire-featurize again")?;
        table.scan(&[column], |batch| {
            Features::from_column(columns::get(&batch, column)?)
                .map_err(|error| error.within(format!("column \"{column}\"")))
        })
    };
    let features = inputs.views().iter().map(|view| read(&view.column)).collect::<Result<Vec<_>>>()?;
    if let Inputs::Own(columns) = inputs {
        for (column, batches) in columns.iter_mut().zip(&features) {
            column.width = batches.iter().map(Features::width).max().unwrap_or(0);
        }
    }
    for (view, batches) in inputs.views().iter().zip(&features) {
        batches
            .iter()
            .try_for_each(|batch| crate::inputs::check(view, batch))
            .map_err(|error| error.within(table.name()))?;
    }
    Ok(features)
}

/// Fits the featurizer again, since the held-out rows have n-grams of their own, and transforms all rows.
fn refit(
    table: &Table,
    featurizer: &mut Featurizer,
    training: &[usize],
    budget: Budget,
) -> Result<Option<Vec<Vec<Features>>>> {
    let chunks = table.strings(TEXT)?;
    let texts: Vec<&str> = chunks.iter().flat_map(columns::texts).collect();
    let Some(refitted) =
        featurizer.refit(&training.iter().map(|&row| texts[row]).collect::<Vec<_>>(), budget)
    else {
        console::notice("the featurizer read files of its own, so it is kept as it was fitted");
        return Ok(None);
    };
    *featurizer = refitted?;
    let featurizer = &*featurizer;
    let batches: Vec<Vec<Features>> =
        texts.par_chunks(256).map(|texts| featurizer.transform(texts)).collect();
    Ok(Some(
        (0..featurizer.views().len())
            .map(|view| batches.iter().map(|views| views[view].clone()).collect())
            .collect(),
    ))
}
