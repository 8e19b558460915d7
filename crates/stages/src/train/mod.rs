//! `quire-train`: from a features table to a model file.

mod checkpoints;
mod flags;
mod read;
mod tensorboard;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch, UInt32Array};
use quire_core::{Result, Step};
use quire_learn::{Checkpoints, TrainOptions, Trained};
use quire_tables::{
    Content, Job, Output, Table, TableWriter, columns, commit_all, numbered, required,
};

use self::checkpoints::CheckpointFile;
use self::flags::{Common, Kind};
use crate::predictions;

/// Trains a model on the train rows of a features table, and saves it with its featurizer in one
/// file.
///
/// Holds the table's features in memory.
#[derive(clap::Parser)]
#[command(name = "quire-train")]
pub struct Args {
    #[command(subcommand)]
    kind: Kind,
    /// A features table, or - for standard input
    #[arg(global = true)]
    table: Option<PathBuf>,
    /// The model file to write
    #[arg(short, long, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args, job: &Job) -> Result<()> {
    let (common, (estimator, run_files)) = (&args.common, args.kind.parts());
    let (input, output) = (
        required(&args.table, "the features table")?,
        required(&args.output, "-o FILE")?,
    );
    estimator.check()?;
    let checkpoint = run_files.map(|flags| CheckpointFile::beside(output, flags, job));
    let (output, table) = (Output::create(output, job)?, Table::open(input, job)?);
    let (data, context) = read::dataset(
        &table,
        common,
        matches!(args.kind, Kind::Lstm { .. } | Kind::CnnGru { .. }),
        job,
    )?;
    let options = TrainOptions {
        out_of_fold: common.out_of_fold.is_some(),
        refit: common.refit,
        checkpoints: checkpoint.as_ref().map(|file| file as &dyn Checkpoints),
    };
    let mut trained = estimator.train(&data, options, &context)?;
    let (model, training) = (&mut trained.model, data.rows().training());
    job.count_rows(table.rows(), training.len(), table.rows() - training.len());
    let own = model.history.drain(..).map(|step| {
        let settings = serde_json::json!({ "model": step.settings, "common": common });
        Step::new(&step.stage, &settings, [table.fingerprint.clone()])
    });
    model.history = table.metadata.steps().cloned().chain(own).collect();
    model.source.clone_from(&table.metadata.source);
    let write = |path| write_out_of_fold(&table, training, &trained, path, job);
    let predictions = common.out_of_fold.as_deref().map(write).transpose()?;
    commit_all(
        predictions
            .into_iter()
            .chain([output.put_saved(trained.model.encode()?)?]),
    )?;
    checkpoint.map_or(Ok(()), CheckpointFile::remove)
}

fn write_out_of_fold(
    table: &Table,
    training: &[usize],
    trained: &Trained,
    path: &Path,
    job: &Job,
) -> Result<Output> {
    let (Trained { model, out_of_fold }, classes) = (trained, trained.model.classes().len());
    let answer = |(batch, start): (RecordBatch, usize)| {
        let [from, to] = [start, start + batch.num_rows()]
            .map(|row| training.partition_point(|&earlier| earlier < row));
        let rows: UInt32Array = training[from..to]
            .iter()
            .map(|&row| (row - start) as u32)
            .collect();
        let answers = model.decide(out_of_fold[from * classes..to * classes].to_vec())?;
        columns::with(
            &arrow_select::take::take_record_batch(&batch, &rows)?,
            predictions::columns(model, &answers).into_iter().chain([(
                columns::SEEN,
                Arc::new(BooleanArray::from(vec![false; to - from])) as _,
            )]),
        )
    };
    let carried = table.names_without_features();
    let schema = answer((RecordBatch::new_empty(table.schema_of(&carried)), 0))?.schema();
    let step = Step {
        stage: "train --out-of-fold".into(),
        ..model.history[model.history.len() - 1].clone()
    };
    let metadata = predictions::metadata(model, &table.metadata, step, Content::OutOfFold);
    let mut writer = TableWriter::create(path, &schema, metadata, job)?;
    writer.write(numbered(table.stream(&carried)), answer)?;
    writer.finish()
}
