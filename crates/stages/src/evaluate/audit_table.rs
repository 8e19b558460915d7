//! The audit as a table.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, StringArray};
use quire_core::Result;
use quire_evaluate::{Audit, Finding};
use quire_tables::{Job, Metadata, Output, TableWriter, columns};

const GROUP_ROWS: usize = 1024;

pub(super) fn write(audit: &Audit, path: &Path, metadata: Metadata, job: &Job) -> Result<Output> {
    let kinds = [
        (
            "wrong_label",
            audit.wrong_labels.as_deref().unwrap_or_default(),
        ),
        ("conflicting_labels", &audit.conflicts),
        (
            "near_copy",
            audit.near_copies.as_deref().unwrap_or_default(),
        ),
        ("giveaway", &audit.giveaways),
    ];
    let mut writer = TableWriter::create(path, &batch(("", &[]))?.schema(), metadata, job)?;
    let pieces = kinds.into_iter().flat_map(|(kind, findings)| {
        findings
            .chunks(GROUP_ROWS)
            .map(move |piece| Ok((kind, piece)))
    });
    writer.write(pieces, batch)?;
    writer.finish()
}

fn batch((kind, findings): (&str, &[Finding])) -> Result<arrow_array::RecordBatch> {
    let strings = |cell: fn(&Finding) -> Option<&String>| {
        Arc::new(findings.iter().map(cell).collect::<StringArray>()) as ArrayRef
    };
    columns::batch(
        findings.len(),
        [
            (
                "finding",
                Arc::new(StringArray::from(vec![kind; findings.len()])) as ArrayRef,
            ),
            (
                columns::SCORE,
                Arc::new(Float32Array::from_iter_values(
                    findings.iter().map(|finding| finding.score),
                )),
            ),
            (columns::ID, strings(|finding| finding.id.as_ref())),
            (columns::LABEL, strings(|finding| Some(&finding.label))),
            (columns::TEXT, strings(|finding| Some(&finding.text))),
            ("other_id", strings(|finding| finding.other_id.as_ref())),
            (
                "other_label",
                strings(|finding| finding.other_label.as_ref()),
            ),
            ("other_text", strings(|finding| finding.other_text.as_ref())),
        ],
    )
}
