//! Streams a table through a featurizer.

use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use quire_core::wording::counted;
use quire_core::{BATCH_BYTES, DenseRows, Documents, Error, Features, Result, Shape, Step};
use quire_features::{Featurizer, ROW_COST, View};
use quire_tables::columns::{self, TEXT};
use quire_tables::{
    ArrowStream, Batches, Destination, FeaturizerStamp, Format, Job, Metadata, Output, Table,
    features,
};

/// The rows to transform, without any features that they had.
pub(super) struct Rows {
    schema: SchemaRef,
    metadata: Metadata,
    pub fingerprint: String,
    count: Option<usize>,
    batches: Batches,
}

impl Rows {
    pub fn of(table: &Table) -> Self {
        let carried = table.names_without_features();
        Self {
            schema: table.schema_of(&carried),
            metadata: table.metadata.clone(),
            fingerprint: table.fingerprint.clone(),
            count: Some(table.rows()),
            batches: table.stream(&carried),
        }
    }

    pub fn arriving(
        ArrowStream {
            schema,
            metadata,
            batches,
            ..
        }: ArrowStream,
    ) -> Self {
        let carried = schema
            .fields()
            .iter()
            .filter(|field| !columns::holds_features(field));
        let schema = SchemaRef::new(Schema::new(Vec::from_iter(carried.cloned())));
        let narrow = schema.clone();
        let batches = Box::new(batches.map(move |batch| columns::conform(&batch?, &narrow)));
        Self {
            schema,
            metadata,
            fingerprint: "stream".into(),
            count: None,
            batches,
        }
    }
}

pub(super) fn transform(
    rows: Rows,
    featurizer: &Featurizer,
    step: Step,
    mut stamp: FeaturizerStamp,
    output: &Destination,
    job: &Job,
) -> Result<Output> {
    let (views, seen) = (featurizer.views(), AtomicUsize::new(0));
    let flat = matches!(output.format()?, Format::Csv | Format::Tsv);
    if flat && views.iter().any(|view| view.shape() != Shape::Dense) {
        return Err(Error::usage("only dense features can be written as CSV")
            .hint("add --svd N, or write .parquet"));
    }
    let cut = AtomicUsize::new(0);
    let progress = job.progress("featurizing", rows.count);
    let add_features = |batch: RecordBatch| {
        let texts = columns::strings(&batch, TEXT)?;
        let texts: Vec<&str> = columns::texts(&texts).collect();
        if !stamp.fitted_here {
            seen.fetch_add(
                texts
                    .iter()
                    .filter(|text| featurizer.fitted_on().contains(text))
                    .count(),
                Ordering::Relaxed,
            );
        }
        let is_cut = |text: &&&str| {
            views
                .iter()
                .any(|view| view.encoder().is_some() && view.truncates(text))
        };
        cut.fetch_add(texts.iter().filter(is_cut).count(), Ordering::Relaxed);
        let features = featurizer.transform_batch(&Documents::new(&texts), 0..texts.len())?;
        progress.advance(texts.len())?;
        match features.first().and_then(Features::dense) {
            Some(dense) if flat => spread(&batch, dense),
            _ => columns::with(
                &batch,
                views
                    .iter()
                    .map(View::name)
                    .zip(features.into_iter().map(features::to_column)),
            ),
        }
    };
    let schema = add_features(RecordBatch::new_empty(rows.schema))?.schema();
    let mut metadata = rows.metadata.followed_by(step);
    metadata.featurizer = Some(stamp.clone());
    let mut writer = output.create(&schema, metadata, job)?;
    writer.write(
        quire_tables::cut_by_text(rows.batches, BATCH_BYTES, ROW_COST),
        add_features,
    )?;
    note_cut_by_encoder(cut.into_inner(), job);
    // A few stock phrases recur in any new data, and do not make it the old.
    stamp.fitted_here |= 10 * seen.into_inner() > writer.rows();
    job.count_rows(writer.rows(), writer.rows(), 0);
    writer.metadata.featurizer = Some(stamp);
    writer.finish()
}

pub(crate) fn note_cut_by_encoder(rows: usize, job: &Job) {
    if rows > 0 {
        job.notice(format!(
            "the encoder read only the start of {}",
            counted(rows, "long row")
        ));
    }
}

/// For a spreadsheet: the label and the split, then one column for each dimension.
fn spread(batch: &RecordBatch, dense: &DenseRows) -> Result<RecordBatch> {
    let kept = [columns::LABEL, columns::LABELS, columns::SPLIT]
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), batch.column_by_name(name)?.clone())));
    let dimension = |index: usize| {
        let values =
            arrow_array::Float32Array::from_iter_values(dense.rows().map(|row| row[index]));
        (
            format!("dimension_{}", index + 1),
            std::sync::Arc::new(values) as arrow_array::ArrayRef,
        )
    };
    columns::batch(
        batch.num_rows(),
        kept.chain((0..dense.width).map(dimension)),
    )
}
