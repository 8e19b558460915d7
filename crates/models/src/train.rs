//! The train stage: from a features table to a model file.

use std::path::Path;

use arrow_array::{RecordBatch, UInt32Array};
use tables::files::{self, Output};
use tables::saved::Saved;
use tables::{IoContext, Result, Step, TableWriter, columns};

use crate::answers::Answers;
use crate::dataset::Dataset;
use crate::decision::Decision;
use crate::model::{Classifier, Model};
use crate::{Common, Settings};

pub(crate) struct Trained {
    pub classifier: Classifier,
    pub decision: Decision,
    /// Each training row's probabilities from a fit that did not see it, where `--out-of-fold` asks.
    pub out_of_fold: Vec<f32>,
    /// A checkpoint, to remove once the model is in place.
    pub spent_file: Option<std::path::PathBuf>,
}

pub fn write(features: &Path, settings: &Settings, common: &Common, output: &Path) -> Result<()> {
    let output = Output::create(output)?;
    let data = Dataset::load(features, common, output.path())?;
    let Trained { classifier, decision, out_of_fold, spent_file } = settings.train(&data, common)?;

    let recorded = serde_json::json!({ "model": settings, "common": common });
    let step = Step::new(&format!("train {}", settings.kind()), &recorded, [data.table.fingerprint.clone()]);
    let mut inputs = data.inputs.clone();
    inputs.keep_views(|column| classifier.reads(column));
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
        classifier,
        decision,
    };
    let predictions = common
        .out_of_fold
        .as_deref()
        .map(|path| write_out_of_fold(&data, &model, &out_of_fold, path))
        .transpose()?;
    files::commit_all(predictions.into_iter().chain([model.save(output)?.0]))?;
    spent_file.map_or(Ok(()), |path| std::fs::remove_file(&path).writing(&path))
}

fn write_out_of_fold(data: &Dataset, model: &Model, probabilities: &[f32], path: &Path) -> Result<Output> {
    let (table, classes) = (&data.table, model.classes.len());
    let answer = |(batch, start): (RecordBatch, usize)| {
        let [from, to] = [start, start + batch.num_rows()]
            .map(|row| data.training.partition_point(|&earlier| earlier < row));
        let rows: UInt32Array = data.training[from..to].iter().map(|&row| (row - start) as u32).collect();
        let answers = Answers { model, probabilities: probabilities[from * classes..to * classes].to_vec() };
        columns::with(
            &arrow_select::take::take_record_batch(&batch, &rows)?,
            answers.columns(vec![false; to - from]),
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
