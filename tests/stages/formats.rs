//! Files that were saved in format version 1 still load, and answer as they did.
//! tests/fixtures/make.sh made them.

use std::fs;

use serde_json::Value;

use crate::workdir::{Workdir, assert_at_least, assert_close, assert_says, repository};

const TOLERANCE: f64 = 1e-5;

/// Holds a copy of the fixtures.
fn format_1() -> Workdir {
    let dir = Workdir::new();
    for folder in ["tables", "featurizers", "models", "expected", "own-vectors"] {
        for entry in
            fs::read_dir(repository().join("tests/fixtures/format-1").join(folder)).unwrap()
        {
            let entry = entry.unwrap();
            dir.write(
                &format!("{folder}/{}", entry.file_name().display()),
                fs::read(entry.path()).unwrap(),
            );
        }
    }
    dir
}

fn names(dir: &Workdir, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(dir.path(folder)).unwrap();
    let names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    assert!(!names.is_empty(), "there are no {folder}");
    names
}

/// A later build may add columns, but not change those that there were.
fn agrees(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) => {
            (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= TOLERANCE
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b))
        }
        (Value::Object(a), Value::Object(b)) => b
            .iter()
            .all(|(name, b)| a.get(name).is_some_and(|a| agrees(a, b))),
        _ => found == expected,
    }
}

#[track_caller]
fn assert_as_expected(dir: &Workdir, name: &str, found: &[Value]) {
    let mut expected = dir.read_rows(&format!("expected/{name}.jsonl"));
    // The probabilities of a blank text are as they were, and it gets no label from them.
    for row in expected.iter_mut().filter(|row| row["source_text"] == "") {
        row["source_predicted"] = Value::Null;
    }
    assert_eq!(found.len(), expected.len(), "{name}");
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            agrees(found, expected),
            "{name} gives\n{found}\nand it gave\n{expected}"
        );
    }
}

#[test]
fn every_featurizer_gives_the_same_features() {
    let dir = format_1();
    for name in names(&dir, "featurizers") {
        let rows = dir.rows(&format!(
            "featurize apply tables/new.parquet --featurizer featurizers/{name}"
        ));
        assert_as_expected(&dir, &name, &rows);
    }
}

#[track_caller]
fn assert_same_answers(dir: &Workdir, name: &str) {
    let input = if name.starts_with("verifier") {
        "pairs"
    } else {
        "new"
    };
    dir.ok(&format!(
        "predict models/{name} tables/{input}.parquet -o answers.parquet"
    ));
    assert_as_expected(
        dir,
        name,
        &dir.rows("ingest table answers.parquet --text id"),
    );
}

#[test]
fn every_model_gives_the_same_answers() {
    let dir = format_1();
    names(&dir, "models")
        .iter()
        .for_each(|name| assert_same_answers(&dir, name));
}

/// The released binaries trained it on `dense.parquet`, with `--features features`.
#[test]
fn a_model_of_a_table_s_own_vectors_gives_the_same_answers() {
    let dir = format_1();
    let found = dir.rows("predict own-vectors/model.safetensors own-vectors/new.parquet --top 6");
    assert!(agrees(
        &found.into(),
        &dir.read_rows("own-vectors/expected.jsonl").into()
    ));
}

#[test]
fn a_featurizer_is_refitted_with_its_old_settings() {
    let dir = format_1();
    let refit = |table: &str, featurizer: &str| {
        dir.ok(&format!(
            "train linear {table} --featurizer {featurizer} --refit -o model.safetensors"
        ));
        dir.probabilities("model.safetensors tables/new.parquet")
    };
    for (table, name, flags) in [
        ("sparse", "tfidf", "--chars 2-3 --stem"),
        ("dense", "svd", "--chars none --svd 12 --scale --pca 4"),
    ] {
        dir.ok(&format!(
            "featurize tfidf {flags} tables/split.parquet -o now.parquet"
        ));
        let old = refit(
            &format!("tables/{table}.parquet"),
            &format!("featurizers/{name}.featurizer"),
        );
        assert_close(&old, &refit("now.parquet", "now.featurizer"), TOLERANCE);
    }
}

#[test]
fn a_model_saved_again_in_today_s_format_is_whole() {
    let dir = format_1();
    for name in names(&dir, "models") {
        let path = dir.path(&format!("models/{name}"));
        quire::Model::load(&path).unwrap().save(&path).unwrap();
        assert_same_answers(&dir, &name);
    }
}

#[test]
fn a_table_still_says_what_it_holds() {
    let dir = format_1();
    let splits = |flags: &str| dir.rows(&format!("split tables/split.parquet {flags}"));
    assert_ne!(
        splits("--seed 1"),
        splits(""),
        "a split that was drawn is drawn again"
    );
    let answers = dir.rows("predict models/auto.safetensors tables/predictions.parquet");
    assert!(answers[0].get("top").is_none() && answers[0].get("source_predicted").is_none());
    let audit = "evaluate tables/predictions.parquet --audit audit.csv --out-of-fold \
                 tables/predictions.parquet";
    dir.refuses(audit, 65, &["does not hold out-of-fold predictions"]);
}

#[test]
fn every_file_can_be_inspected() {
    let dir = format_1();
    for (folder, kind) in [
        ("tables", "Table:"),
        ("featurizers", "Featurizer:"),
        ("models", "Model:"),
    ] {
        for name in names(&dir, folder) {
            assert_says(&dir.ok(&format!("inspect {folder}/{name}")).stdout, &[kind]);
        }
    }
}

#[test]
fn every_table_serves_the_stage_after_it() {
    let dir = format_1();
    for step in [
        "split tables/documents.parquet",
        "split tables/several-labels.parquet",
        "pair tables/split.parquet --pairs 6",
        "train linear tables/sparse.parquet --featurizer featurizers/tfidf.featurizer",
        "train linear tables/dense.parquet --featurizer featurizers/svd.featurizer",
        "train lstm tables/sequence.parquet --featurizer featurizers/glove.featurizer --units 4 \
         --epochs 1",
        "evaluate tables/verdicts.parquet",
        "evaluate tables/predictions.parquet --out-of-fold tables/out-of-fold.parquet --report \
         report.html",
    ] {
        dir.ok(&format!("{step} -o out"));
    }
    assert_at_least(
        &dir.metrics("tables/predictions.parquet")["test"],
        "accuracy",
        0.5,
    );
}
