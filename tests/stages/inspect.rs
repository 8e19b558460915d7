//! Every file describes itself.

use crate::corpus::topics;
use crate::workdir::{Workdir, assert_says};

#[test]
fn a_table_shows_schema_classes_lengths_provenance_and_first_rows() {
    let dir = Workdir::documents(&topics(2, 25));
    dir.ok("split docs.parquet --seed 7 -o split.parquet");
    let shown = dir.ok("inspect split.parquet --rows 2").stdout;
    assert_says(
        &shown,
        &[
            "50 rows",
            "split string",
            "train test c0 20 5 c1 20 5",
            "in words 9 9 9 9 9",
        ],
    );
    assert_says(
        &shown,
        &[
            "quire-ingest table",
            "quire-split",
            "seed=7",
            "id r0",
            "id r1",
        ],
    );
    assert!(!shown.contains("r2"), "{shown}");
}

#[test]
fn a_featurizer_and_a_model_say_how_they_were_made() {
    let dir = Workdir::documents(&topics(2, 25));
    dir.train("tfidf", "linear");
    assert_says(
        &dir.ok("inspect features.featurizer").stdout,
        &["Featurizer: tfidf", "fitted on 40"],
    );
    let model = [
        "Model: linear",
        "2 classes: c0, c1",
        "trained on 40 rows",
        "quire-featurize tfidf",
    ];
    assert_says(&dir.ok("inspect model.safetensors").stdout, &model);
}
