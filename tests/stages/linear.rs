//! One linear classifier.

use serde_json::json;

use crate::corpus::{Random, noise, several_labels, topics, with_column};
use crate::workdir::{Workdir, assert_at_least, assert_close, assert_says, number};

#[test]
fn it_learns_plain_topics() {
    let dir = Workdir::documents(&topics(4, 50));
    dir.train("tfidf", "linear");
    let scores = dir.test_scores();
    assert_at_least(&scores, "accuracy", 0.95);
    assert!(number(&scores["log_loss"]) < 0.2, "{scores}");
}

#[test]
fn it_is_unsure_where_there_is_nothing_to_learn() {
    let dir = Workdir::documents(&noise(600));
    dir.train("tfidf", "linear");
    assert_close(
        &[number(&dir.test_scores()["log_loss"])],
        &[2f64.ln()],
        0.05,
    );
}

#[test]
fn class_weights_lean_toward_the_rare_class() {
    let dir = Workdir::documents(&with_column(noise(500), "label", |row| {
        json!(if row < 50 { "rare" } else { "usual" })
    }));
    let recall = |flags| {
        dir.train("tfidf", &format!("linear {flags}"));
        number(&dir.test_scores()["classes"]["rare"]["recall"])
    };
    let recalls = ["", "--class-weight balanced", "--class-weight rare=100"].map(recall);
    assert!(
        recalls[0] == 0.0 && recalls[1] > 0.0 && recalls[2] >= 0.9,
        "{recalls:?}"
    );
    dir.refuses(
        "train linear features.parquet --class-weight rate=2 -o other.safetensors",
        2,
        &["rate", "rare"],
    );
}

#[test]
fn several_labels_go_through_to_a_score_led_by_f1() {
    let dir = Workdir::documents(&several_labels(400));
    dir.train("tfidf", "linear");
    let scores = dir.test_scores();
    assert_at_least(&scores, "micro_f1", 0.95);
    assert_at_least(&scores, "macro_f1", 0.9);
    assert_eq!(
        dir.rows("predict model.safetensors docs.parquet")[0]["predicted"],
        json!(["c0", "c3"])
    );
    let table = dir.ok("evaluate predictions.parquet").stdout;
    assert_says(table.lines().nth(2).unwrap(), &["micro-F1"]);
    assert!(!table.contains("accuracy"), "{table}");
}

#[test]
fn a_column_of_the_users_own_vectors_needs_no_featurizer() {
    let vector = |row: usize| json!([(row % 2) as f64 - 0.5, (row % 7) as f64 / 7.0]);
    let dir = Workdir::documents(&with_column(noise(100), "embedding", vector));
    dir.ok("split docs.parquet -o split.parquet");
    dir.ok("train linear split.parquet --features embedding -o model.safetensors");
    assert_eq!(dir.test_scores()["accuracy"], 1.0);
}

#[test]
fn one_large_easy_group_does_not_set_the_calibration() {
    let (mut rows, easy) = (noise(6000), topics(2, 900));
    rows = with_column(rows, "group", |row| json!(format!("g{row}")));
    rows.extend(
        easy.iter()
            .map(|row| json!({ "text": row["text"], "label": row["label"], "group": "easy" })),
    );
    let dir = Workdir::documents(&rows);
    dir.ok("featurize tfidf docs.parquet --chars none -o features.parquet");
    dir.ok("train linear features.parquet -o model.safetensors");
    dir.write(
        "new.txt",
        String::from_iter((0..200).map(|seed| Random(seed + 99).filler(12) + "\n")),
    );
    let surest = dir
        .probabilities("model.safetensors new.txt")
        .into_iter()
        .fold(0.0, f64::max);
    assert!(surest < 0.9, "a text that says nothing gets {surest}");
}
