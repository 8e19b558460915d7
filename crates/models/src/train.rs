//! The train stage: from a features table to a model file.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch, UInt32Array};
use tables::files::{self, Output};
use tables::saved::Saved;
use tables::{Error, IoContext, Result, Step, TableWriter, columns};

use crate::dataset::Dataset;
use crate::model::{Head, Labeller, Model};
use crate::precisions::Precisions;
use crate::predict::Labelled;
use crate::{Common, Settings};

pub(crate) struct Trained<H = Labeller> {
    pub head: H,
    pub precisions: Precisions,
    /// Each training row's probabilities from a fit that did not see it, where `--out-of-fold` asks.
    pub out_of_fold: Vec<f32>,
    /// A checkpoint, to remove once the model is in place.
    pub spent_file: Option<std::path::PathBuf>,
}

impl<H: Into<Head>> Trained<H> {
    pub fn of_any_kind(self) -> Trained<Head> {
        let Self { head, precisions, out_of_fold, spent_file } = self;
        Trained { head: head.into(), precisions, out_of_fold, spent_file }
    }
}

pub fn write(features: &Path, settings: &Settings, common: &Common, output: &Path) -> Result<()> {
    let output = Output::create(output)?;
    let data = Dataset::load(features, common, output.path())?;
    let Trained { head, precisions, out_of_fold, spent_file } = settings.train(&data, common)?;

    tables::summary::rows(data.table.rows(), data.training.len(), data.table.rows() - data.training.len());
    let recorded = serde_json::json!({ "model": settings, "common": common });
    let step = Step::new(&format!("train {}", settings.kind()), &recorded, [data.table.fingerprint.clone()]);
    let mut inputs = data.inputs.clone();
    inputs.keep_views(|column| head.reads(column));
    let rows_per_class = data.labels.select(&data.training).rows_per_class();
    let model = Model {
        classes: data.labels.classes.clone(),
        training_rows: data.training.len(),
        training_shares: rows_per_class
            .into_iter()
            .map(|rows| rows as f32 / data.training.len() as f32)
            .collect(),
        source: data.table.metadata.source.clone(),
        history: data.table.metadata.steps().cloned().chain([step]).collect(),
        seen: data.seen(),
        inputs,
        head,
        precisions,
    };
    let predictions = common
        .out_of_fold
        .as_deref()
        .map(|path| write_out_of_fold(&data, &model, &out_of_fold, path))
        .transpose()?;
    files::commit_all(predictions.into_iter().chain([model.save(output)?.0]))?;
    match spent_file.as_deref().map(|path| (path, std::fs::remove_file(path))) {
        // Another run with the same output may have removed it.
        Some((path, Err(cause))) if cause.kind() != std::io::ErrorKind::NotFound => Err(cause).writing(path),
        _ => Ok(()),
    }
}

fn write_out_of_fold(data: &Dataset, model: &Model, probabilities: &[f32], path: &Path) -> Result<Output> {
    let Head::Labels(labeller) = &model.head else { return Err(Error::internal("a verifier has no folds")) };
    let (table, classes) = (&data.table, model.classes.len());
    let answer = |(batch, start): (RecordBatch, usize)| {
        let [from, to] = [start, start + batch.num_rows()]
            .map(|row| data.training.partition_point(|&earlier| earlier < row));
        let rows: UInt32Array = data.training[from..to].iter().map(|&row| (row - start) as u32).collect();
        let answers =
            Labelled::new(model, labeller, probabilities[from * classes..to * classes].to_vec(), 0.0);
        columns::with(
            &arrow_select::take::take_record_batch(&batch, &rows)?,
            answers
                .table_columns()
                .into_iter()
                .chain([(columns::SEEN, Arc::new(BooleanArray::from(vec![false; to - from])) as _)]),
        )
    };
    let carried = table.names_without_features();
    let schema = answer((RecordBatch::new_empty(table.schema_of(&carried)), 0))?.schema();
    let metadata = model.describe_predictions(
        &table.metadata,
        Step { stage: "train --out-of-fold".into(), ..model.history[model.history.len() - 1].clone() },
    );
    let mut writer = TableWriter::create(path, &schema, metadata)?;
    writer.write(columns::numbered(table.stream(&carried)), answer)?;
    writer.finish()
}
