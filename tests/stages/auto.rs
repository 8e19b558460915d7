//! The stack, on data of every shape.

use serde_json::{Value, json};

use crate::corpus::{Random, noise, several_labels, topics, with_column};
use crate::workdir::{Workdir, assert_at_least, assert_close, assert_says, column, number};

fn scores(documents: &[Value]) -> Value {
    let dir = Workdir::documents(documents);
    dir.train("auto", "auto");
    dir.test_scores()
}

#[test]
fn two_classes() {
    let scores = scores(&topics(2, 100));
    assert_at_least(&scores, "accuracy", 0.97);
    assert!(number(&scores["log_loss"]) < 0.1, "{scores}");
}

#[test]
fn hundreds_of_classes() {
    let scores = scores(&topics(300, 10));
    assert_eq!(scores["rows"], 600);
    assert_at_least(&scores, "accuracy", 0.95);
}

#[test]
fn tiny_data() {
    for rows_each in [1, 2, 5] {
        let dir = Workdir::documents(&topics(3, rows_each));
        dir.ok("featurize auto docs.parquet -o features.parquet");
        dir.ok("train auto features.parquet -o model.safetensors");
        let rows = dir.rows("predict model.safetensors docs.parquet");
        assert_eq!(
            column(&rows, "predicted"),
            column(&rows, "label"),
            "{rows_each} rows a class"
        );
    }
}

#[test]
fn several_labels_a_row() {
    let scores = scores(&several_labels(400));
    assert_at_least(&scores, "micro_f1", 0.95);
    assert_at_least(&scores, "macro_f1", 0.9);
}

#[test]
fn it_is_unsure_where_there_is_nothing_to_learn() {
    assert_close(
        &[number(&scores(&noise(600))["log_loss"])],
        &[2f64.ln()],
        0.06,
    );
}

#[test]
fn more_effort_tries_more_members_and_says_what_it_kept() {
    let dir = Workdir::documents(&topics(3, 60));
    let tried = ["fast", "normal", "best"].map(|effort| {
        let notes = dir.train("auto", &format!("auto --effort {effort}")).stderr;
        assert_at_least(&dir.test_scores(), "accuracy", 0.95);
        assert_says(&notes, &["SVM", "log loss", "together kept"]);
        notes.matches(" kept ").count() + notes.matches(" dropped ").count()
    });
    assert!(tried[0] < tried[1] && tried[1] < tried[2], "{tried:?}");
}

#[test]
fn refit_learns_from_the_test_rows_and_so_cannot_be_scored_on_them() {
    let mut documents = with_column(topics(2, 40), "split", |_| json!("train"));
    let mut random = Random(5);
    let late = |row| json!({ "id": format!("n{row}"), "text": random.about(9), "label": "late", "split": "test" });
    documents.extend((0..20).map(late));
    let dir = Workdir::documents(&documents);
    dir.train("auto", "auto");
    assert_eq!(dir.test_scores()["accuracy"], 0.0);
    assert_says(
        &dir.train("auto", "auto --refit").stderr,
        &["training on 100 rows"],
    );
    dir.ok("predict model.safetensors split.parquet -o p.parquet");
    dir.refuses(
        "evaluate p.parquet -o metrics.json",
        65,
        &["20 of the 20 test rows", "--refit"],
    );
    assert_at_least(
        &dir.metrics("p.parquet --allow-seen")["test"],
        "accuracy",
        0.9,
    );
}

#[test]
fn out_of_fold_answers_each_training_row() {
    let dir = Workdir::documents(&topics(3, 50));
    dir.train("auto", "auto --out-of-fold folds.jsonl");
    let mut training = dir.rows("split docs.parquet");
    training.retain(|row| row["split"] == "train");
    let rows = dir.read_rows("folds.jsonl");
    assert_eq!(column(&rows, "id"), column(&training, "id"));
    assert!(
        rows.iter()
            .filter(|row| row["predicted"] == row["label"])
            .count()
            >= 115
    );
}

/// The labels are arbitrary, so only a fold that had seen a row's twin could beat chance.
#[test]
fn folds_keep_copies_and_groups_together() {
    let originals = noise(200);
    let copies = [originals.clone(), originals.clone()].concat();
    let near_copy = |row: usize| json!(format!("{} {}", column(&copies, "text")[row], row / 200));
    let grouped = with_column(
        with_column(copies.clone(), "text", near_copy),
        "group",
        |row| json!(row % 200),
    );
    for documents in [&copies, &grouped] {
        let dir = Workdir::documents(documents);
        dir.train("auto", "auto --out-of-fold folds.parquet");
        let accuracy = number(&dir.metrics("folds.parquet")["train"]["accuracy"]);
        assert!(accuracy < 0.68, "{accuracy}");
    }
}
