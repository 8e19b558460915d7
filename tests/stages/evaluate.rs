//! Scores against sums done by hand, and the guards that keep them honest.

use serde_json::{Value, json};

use crate::corpus::{topics, with_column};
use crate::workdir::{Workdir, assert_close, assert_says, json_lines, number, numbers};

/// p.parquet answers ten new rows c0 c1 c2 c0 c1 c2..., and truth.csv says otherwise of r0, r2 and
/// r5.
fn answered() -> Workdir {
    let documents = topics(3, 44);
    let dir = Workdir::documents(&documents[12..]);
    dir.train("tfidf", "linear");
    let new = Vec::from_iter(
        documents[..10]
            .iter()
            .map(|row| json!({ "id": row["id"], "text": row["text"] })),
    );
    dir.write("new.jsonl", json_lines(&new));
    dir.ok("predict model.safetensors new.jsonl -o p.parquet");
    let truth = TRUTH
        .iter()
        .enumerate()
        .rev()
        .map(|(row, class)| format!("r{row},c{class}\n"));
    dir.write(
        "truth.csv",
        format!("id,label\n{}", String::from_iter(truth)),
    );
    dir
}

const TRUTH: [usize; 10] = [1, 1, 0, 0, 1, 0, 0, 1, 2, 0];

#[test]
fn scores_match_a_count_by_hand_with_truth_joined_by_id() {
    let dir = answered();
    let scores = &dir.metrics("p.parquet --truth truth.csv")["all"];
    assert_eq!(
        scores["confusion_matrix"],
        json!([[3, 0, 2], [1, 3, 0], [0, 0, 1]])
    );
    let named = |scores: &Value, prefix: &str| {
        ["precision", "recall", "f1"].map(|name| number(&scores[format!("{prefix}{name}")]))
    };
    let classes = [
        [0.75, 0.6, 2.0 / 3.0],
        [1.0, 0.75, 6.0 / 7.0],
        [1.0 / 3.0, 1.0, 0.5],
    ];
    for (class, expected) in classes.iter().enumerate() {
        assert_close(
            &named(&scores["classes"][format!("c{class}")], ""),
            expected,
            1e-9,
        );
    }
    let mean = |weights: [f64; 3]| {
        [0, 1, 2].map(|score| (0..3).map(|c| weights[c] * classes[c][score]).sum())
    };
    assert_close(&named(scores, "macro_"), &mean([1.0 / 3.0; 3]), 1e-9);
    assert_close(&named(scores, "weighted_"), &mean([0.5, 0.4, 0.1]), 1e-9);
    assert_close(&named(scores, "micro_"), &[0.7; 3], 1e-9);
    assert_eq!(scores["accuracy"], 0.7);
    let interval = numbers(&scores["intervals"]["accuracy"]);
    assert!(
        (0.3..0.6).contains(&interval[0]) && interval[1] >= 0.9,
        "{interval:?}"
    );
}

#[test]
fn log_loss_is_the_mean_surprise_at_the_truth() {
    let dir = Workdir::documents(&with_column(topics(3, 40), "label", |row| {
        json!(format!("c{}", row % 7 % 3))
    }));
    dir.train("tfidf", "linear");
    let found = number(&dir.test_scores()["log_loss"]);
    let mut rows = dir.rows("ingest table predictions.parquet");
    rows.retain(|row| row["source_split"] == "test");
    let surprise = |row: &Value| {
        let class = ["c0", "c1", "c2"]
            .iter()
            .position(|class| row["label"] == *class)
            .unwrap();
        -number(&row["source_probabilities"][class]).ln()
    };
    assert_close(
        &[found],
        &[rows.iter().map(surprise).sum::<f64>() / rows.len() as f64],
        1e-5,
    );
}

#[test]
fn the_baseline_answers_the_commonest_training_class() {
    let label = |row| json!(if row < 25 { "few" } else { "many" });
    let dir = Workdir::documents(&with_column(topics(1, 100), "label", label));
    dir.train("tfidf", "linear");
    let baseline = &dir.test_scores()["baseline"];
    assert_eq!(baseline["class"], "many");
    let entropy = -0.25 * 0.25f64.ln() - 0.75 * 0.75f64.ln();
    assert_close(
        &[number(&baseline["accuracy"]), number(&baseline["log_loss"])],
        &[0.75, entropy],
        1e-6,
    );
}

#[test]
fn a_class_that_the_model_never_saw_is_a_miss() {
    let dir = answered();
    dir.write(
        "truth.csv",
        dir.read("truth.csv").replace("r9,c0", "r9,novel"),
    );
    assert_eq!(
        dir.metrics("p.parquet --truth truth.csv")["all"]["accuracy"],
        0.6
    );
}

#[test]
fn truth_must_be_given_and_share_ids() {
    let dir = answered();
    dir.refuses(
        "evaluate p.parquet -o m.json",
        65,
        &["p.parquet", "--truth"],
    );
    dir.write("other.csv", "id,label\nx,c0\ny,c1\n");
    dir.refuses(
        "evaluate p.parquet --truth other.csv -o m.json",
        65,
        &["no id of p.parquet is in other.csv"],
    );
    dir.write("bare.csv", "text,label\na,c0\nb,c1\n");
    dir.refuses(
        "evaluate p.parquet --truth bare.csv -o m.json",
        65,
        &["bare.csv", "row numbers"],
    );
}

#[test]
fn the_terminal_table_and_several_inputs() {
    let dir = answered();
    let table = dir.ok("evaluate p.parquet --truth truth.csv").stdout;
    assert_says(
        &table,
        &[
            "accuracy 0.700",
            "95% interval",
            "baseline",
            "c0 0.750 0.600 0.667 5",
            "c1 1 3 0",
        ],
    );
    dir.write("q.parquet", dir.bytes("p.parquet"));
    let both = dir.metrics("p.parquet q.parquet --truth truth.csv");
    assert_eq!(
        [&both["p"]["all"]["accuracy"], &both["q"]["all"]["accuracy"]],
        [0.7, 0.7]
    );
}

#[test]
fn an_old_model_on_a_new_split_is_caught() {
    let dir = Workdir::documents(&topics(2, 50));
    dir.train("tfidf", "linear");
    assert_eq!(dir.test_scores()["seen_in_training"], 0);
    dir.ok("split docs.parquet --seed 1 -o other.parquet");
    dir.ok("predict model.safetensors other.parquet -o p.parquet");
    dir.refuses(
        "evaluate p.parquet -o m.json --report r.html",
        65,
        &["p.parquet", "of the 20 test rows", "train again"],
    );
}

#[test]
fn a_few_seen_rows_are_scored_with_and_without() {
    let mut documents = with_column(topics(2, 40), "split", |row| {
        json!(if row < 10 { "test" } else { "train" })
    });
    documents[0]["text"] = documents[11]["text"].clone();
    let dir = Workdir::documents(&documents);
    dir.train("tfidf", "linear");
    let scores = dir.test_scores();
    assert_eq!(scores["seen_in_training"], 1);
    assert_eq!(
        [&scores["accuracy"], &scores["without_seen"]["accuracy"]],
        [0.9, 1.0]
    );
}

#[test]
fn the_report_is_self_contained_and_escapes_the_data() {
    let label = |row: usize| json!(["<blink>a</blink>", "R&D"][row % 2]);
    let dir = Workdir::documents(&with_column(topics(2, 30), "label", label));
    dir.train("tfidf", "linear");
    let accuracy = format!("{:.3}", number(&dir.test_scores()["accuracy"]));
    dir.ok("evaluate predictions.parquet --report report.html");
    let page = dir.read("report.html");
    assert_says(&page, &["&lt;blink&gt;a", "R&amp;D", &accuracy]);
    for unwanted in ["<blink>", "src=\"http", "href=\"http", "@import"] {
        assert!(!page.contains(unwanted), "the report holds {unwanted}");
    }
}
