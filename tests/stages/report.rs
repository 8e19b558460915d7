//! Comparing models, slicing scores, the audit, and the page that shows them.

use serde_json::{Value, json};

use crate::corpus::{Random, topics, with_column};
use crate::workdir::{Workdir, assert_close, assert_says, column, number, numbers};

/// Three classes, with the first 60 rows for testing.
fn documents() -> Vec<Value> {
    with_column(topics(3, 60), "split", |row| {
        json!(if row < 60 { "test" } else { "train" })
    })
}

/// Holds good.parquet, with out-of-fold answers in folds.parquet.
fn answered(documents: &[Value]) -> Workdir {
    let dir = Workdir::documents(documents);
    dir.train("tfidf", "linear --out-of-fold folds.parquet");
    dir.ok("predict model.safetensors split.parquet -o good.parquet");
    dir
}

/// The words of the report, without its tags.
fn report(dir: &Workdir, arguments: &str) -> String {
    dir.ok(&format!("evaluate {arguments} --report report.html"));
    let page = dir.read("report.html");
    page.split('<')
        .filter_map(|piece| Some(piece.split_once('>')?.1))
        .collect()
}

#[test]
fn the_better_model_wins_a_paired_test() {
    let dir = answered(&documents());
    let misled = answered(&with_column(documents(), "label", |row| {
        json!(format!("c{}", row % 7 % 3))
    }));
    dir.write("poor.safetensors", misled.bytes("model.safetensors"));
    dir.ok("predict poor.safetensors split.parquet -o poor.parquet");
    let both = dir.metrics("poor.parquet good.parquet");
    let (poor, good) = (&both["poor"]["test"], &both["good"]["test"]);
    let test = &poor["against_best"];
    assert_eq!(test["best"], "good");
    assert!(good["against_best"].is_null());
    let difference = number(&poor["accuracy"]) - number(&good["accuracy"]);
    assert_close(&[number(&test["difference"])], &[difference], 1e-9);
    assert!(
        number(&test["interval"][1]) < 0.0 && number(&test["p_value"]) < 0.001,
        "{test}"
    );
    assert_says(
        &report(&dir, "poor.parquet good.parquet"),
        &["good reaches accuracy", "good wins"],
    );
    dir.refuses(
        "evaluate good.parquet --model poor.safetensors",
        65,
        &["made none of these predictions"],
    );
}

#[test]
fn equal_models_have_no_winner() {
    let dir = answered(&documents());
    dir.write("twin.parquet", dir.bytes("good.parquet"));
    assert_eq!(
        dir.metrics("good.parquet twin.parquet")["twin"]["test"]["against_best"]["p_value"],
        1.0
    );
    assert_says(
        &report(&dir, "good.parquet twin.parquet"),
        &["No clear winner"],
    );
}

#[test]
fn tables_of_other_rows_are_not_compared() {
    let dir = answered(&documents());
    dir.write(
        "other.parquet",
        answered(&documents()[3..]).bytes("good.parquet"),
    );
    let both = dir.metrics("good.parquet other.parquet");
    assert_eq!(
        [
            &both["good"]["test"]["rows"],
            &both["other"]["test"]["rows"]
        ],
        [60, 57]
    );
    assert!(
        ["good", "other"]
            .iter()
            .all(|&name| both[name]["test"]["against_best"].is_null())
    );
}

#[test]
fn a_table_without_answers_is_no_rival() {
    let dir = answered(&documents());
    dir.ok("predict model.safetensors split.parquet --min-precision 1 -o silent.parquet");
    let table = dir.ok("evaluate silent.parquet good.parquet").stdout;
    assert!(
        !table.contains("NaN") && !table.contains("p < 0.001"),
        "{table}"
    );
    let page = report(&dir, "silent.parquet good.parquet");
    assert_says(&page, &["good reaches accuracy"]);
    assert!(!page.contains("No clear winner"));
}

/// The slices of the test rows by a column of `value`. Rows 0, 3... 27 are answered wrongly, and no
/// others.
fn slices(value: impl Fn(usize) -> Value) -> Vec<Value> {
    let mut documents = with_column(documents(), "part", value);
    for row in (0..30).step_by(3) {
        documents[row]["text"] = json!(Random(900 + row as u64).about(1));
    }
    answered(&documents).metrics("good.parquet --by part")["test"]["slices"]["part"]
        .as_array()
        .unwrap()
        .clone()
}

fn figures(slices: &[Value], name: &str) -> Vec<f64> {
    slices.iter().map(|slice| number(&slice[name])).collect()
}

#[test]
fn by_scores_each_value_and_the_blanks() {
    let found = slices(|row| json!(["Oslo", "Rome", ""][row % 3]));
    assert_eq!(column(&found, "value"), ["Oslo", "Rome", "(empty)"]);
    assert_eq!(figures(&found, "rows"), [20.0; 3]);
    assert_eq!(figures(&found, "score"), [0.5, 1.0, 1.0]);
}

#[test]
fn by_cuts_numbers_and_dates_into_ranges() {
    let found = slices(|row| json!(row));
    assert_eq!(
        column(&found, "value"),
        ["0 to 11", "12 to 23", "24 to 35", "36 to 47", "48 to 59"]
    );
    assert_close(
        &figures(&found, "score"),
        &[8.0 / 12.0, 8.0 / 12.0, 10.0 / 12.0, 1.0, 1.0],
        1e-9,
    );
    let found = slices(|row| json!(format!("2020-0{}-{:02}", 1 + row / 20, 1 + row % 20)));
    assert_eq!(
        column(&found, "value")[..2],
        ["2020-01-01 to 2020-01-12", "2020-01-13 to 2020-02-04"]
    );
}

#[test]
fn a_small_slice_without_mistakes_is_not_certain() {
    let found = slices(|row| json!(if row < 57 { "many" } else { "few" }));
    assert_eq!(column(&found, "value"), ["many", "few"]);
    let interval = numbers(&found[1]["interval"]);
    assert!(
        interval[0] < 0.8 && interval[1] > 0.99,
        "three of three give {interval:?}"
    );
}

#[test]
fn by_suggests_the_column_that_was_meant() {
    let dir = answered(&with_column(documents(), "city", |_| json!("Oslo")));
    dir.refuses(
        "evaluate good.parquet --by citty",
        2,
        &["did you mean --by city?"],
    );
}

#[test]
fn the_audit_finds_what_was_planted() {
    let mut documents = documents();
    let ending = |row: &Value, end: &str| json!(format!("{} {end}", row["text"].as_str().unwrap()));
    for row in documents.iter_mut().skip(2).step_by(3) {
        row["text"] = ending(row, "zebra");
    }
    documents[60]["label"] = json!("c1");
    documents[91]["text"] = documents[90]["text"].clone();
    documents[1]["text"] = ending(&documents[120], "ok");
    let dir = answered(&documents);
    let page = report(
        &dir,
        "good.parquet --out-of-fold folds.parquet --audit audit.jsonl",
    );
    let audit = dir.read_rows("audit.jsonl");
    let found = |kind: &str, names: [&str; 2]| {
        let rows = audit.iter().filter(|row| row["finding"] == kind);
        Vec::from_iter(rows.map(|row| names.map(|name| row[name].as_str().unwrap())))
    };
    let mut wrong = found("wrong_label", ["id", "other_label"]);
    wrong.sort_unstable();
    assert_eq!(wrong, [["r60", "c0"], ["r91", "c0"]]);
    assert_eq!(
        found("conflicting_labels", ["id", "other_id"]),
        [["r91", "r90"]]
    );
    assert_eq!(found("near_copy", ["id", "other_id"]), [["r1", "r120"]]);
    assert_eq!(found("giveaway", ["text", "label"])[0], ["zebra", "c2"]);
    assert_says(
        &page,
        &[
            "reaches accuracy 0.983",
            "Without them, accuracy is 1.000",
            "zebra",
            "r60",
        ],
    );
}

#[test]
fn sound_labels_are_not_doubted() {
    let dir = answered(&documents());
    dir.ok("evaluate good.parquet --out-of-fold folds.parquet --audit audit.jsonl");
    assert!(
        dir.read_rows("audit.jsonl")
            .iter()
            .all(|row| row["finding"] == "giveaway")
    );
}

#[test]
fn the_label_audit_needs_answers_from_fits_that_did_not_see_the_rows() {
    let dir = answered(&documents());
    dir.refuses(
        "evaluate good.parquet --out-of-fold good.parquet --audit a.parquet",
        65,
        &["out-of-fold"],
    );
    dir.refuses(
        "evaluate good.parquet --out-of-fold folds.parquet",
        2,
        &["--audit"],
    );
}

#[test]
fn out_of_fold_answers_for_other_documents_are_refused() {
    let dir = answered(&documents());
    let other = with_column(topics(2, 20), "text", |row| {
        json!(Random(row as u64).about(5 + row % 2))
    });
    dir.write("other.parquet", answered(&other).bytes("folds.parquet"));
    dir.refuses(
        "evaluate good.parquet --out-of-fold other.parquet --audit a.parquet",
        65,
        &["other.parquet"],
    );
}

#[test]
fn a_model_adds_its_learning_curves() {
    let dir = Workdir::documents(&documents());
    dir.train("tfidf --chars none", "perceptron --epochs 3");
    dir.ok("predict model.safetensors split.parquet -o p.parquet");
    assert!(!report(&dir, "p.parquet").contains("Learning curves"));
    let page = report(&dir, "p.parquet --model model.safetensors");
    assert_says(
        &page,
        &[
            "Learning curves",
            "Calibration",
            "Automation",
            "quire-train perceptron",
        ],
    );
}

#[test]
fn users_text_stays_text() {
    let mut documents = documents();
    for (index, row) in documents.iter_mut().enumerate() {
        // Some wrong labels put ids and texts among the mistakes and in the audit.
        let class = (index + usize::from(index.is_multiple_of(10))) % 3;
        row["label"] = json!(["<blink>\x1b[2J", "=1+1", "\u{202e}R&D"][class]);
        row["id"] = json!(format!("<blink>{index}"));
        row["text"] = json!(format!(
            "</svg><blink>\x07 {}",
            row["text"].as_str().unwrap()
        ));
        row["<blink>city"] = json!("\"><blink>\x1b");
    }
    let dir = answered(&documents);
    let flags = "--model model.safetensors --out-of-fold folds.parquet --by <blink>city";
    let run = dir.ok(&format!(
        "evaluate good.parquet {flags} --report report.html --audit audit.csv"
    ));
    let page = dir.read("report.html");
    assert_says(
        &page,
        &[
            "&lt;/svg&gt;&lt;blink&gt;",
            "&lt;blink&gt;city",
            "R&amp;D",
            "default-src 'none'",
        ],
    );
    assert!(!page.contains("<blink>"));
    for shown in [&page, &run.stdout, &run.stderr] {
        assert!(!shown.contains(['\x1b', '\x07', '\u{202e}']));
    }
    let audit = dir.read("audit.csv");
    assert!(audit.contains(",'=1+1") && !audit.contains(",=1+1"));
}
