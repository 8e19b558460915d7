//! Batches and columns as JSON.

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_json::writer::{EncoderOptions, LineDelimited, make_encoder};
use quire_core::Result;

use crate::columns;

/// One object a line. NaN and the infinities, which JSON lacks, are null.
pub fn lines(batch: &RecordBatch) -> Result<Vec<u8>> {
    let builder = arrow_json::WriterBuilder::new().with_explicit_nulls(true);
    let mut writer = builder.build::<_, LineDelimited>(Vec::new());
    writer.write(batch)?;
    writer.finish()?;
    Ok(writer.into_inner())
}

/// Each value's JSON.
pub fn texts(column: &ArrayRef) -> Result<StringArray> {
    let (field, options) = (
        columns::element(column.data_type().clone()),
        EncoderOptions::default(),
    );
    let mut encoder = make_encoder(&field, column, &options)?;
    let text = |row| {
        column.is_valid(row).then(|| {
            let mut json = Vec::new();
            encoder.encode(row, &mut json);
            String::from_utf8_lossy(&json).into_owned()
        })
    };
    Ok((0..column.len()).map(text).collect())
}
