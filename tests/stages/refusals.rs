//! Requests that would mislead if they were carried out.

use crate::corpus::topics;
use crate::workdir::{Workdir, assert_says};

#[test]
fn a_labelled_table_is_no_corpus() {
    let dir = Workdir::documents(&topics(2, 10));
    dir.write("more.csv", "text,label\nsome words,a\n");
    dir.refuses(
        "featurize word2vec docs.parquet --corpus more.csv -o f.parquet",
        2,
        &["more.csv", "quire-ingest"],
    );
}

#[test]
fn pooled_vectors_have_no_length_to_cut() {
    let dir = Workdir::documents(&topics(2, 10));
    dir.refuses(
        "featurize word2vec docs.parquet --max-length 3 -o f.parquet",
        2,
        &["--sequence"],
    );
}

#[test]
fn a_handful_of_rows_does_not_pick_the_epoch() {
    let dir = Workdir::documents(&topics(2, 8));
    assert_says(
        &dir.train("tokens", "lstm --epochs 7").stderr,
        &["too few rows", "weights of epoch 7"],
    );
}

#[test]
fn exported_characters_load_with_their_space() {
    let dir = Workdir::documents(&topics(2, 10));
    dir.ok(
        "featurize word2vec docs.parquet --chars --min-count 1 --epochs 1 --export c.vec -o \
         f.parquet",
    );
    assert_says(
        &dir.ok("featurize word2vec docs.parquet --chars --vectors c.vec -o g.parquet")
            .stderr,
        &["100.0%"],
    );
}
