//! What lands on which side.

use serde_json::{Value, json};

use crate::corpus::{several_labels, topics, with_column};
use crate::workdir::{Workdir, assert_says, column};

/// How many of the rows that match are in train, valid and test.
fn sides(rows: &[Value], matches: impl Fn(&Value) -> bool) -> [usize; 3] {
    ["train", "valid", "test"].map(|side| {
        rows.iter()
            .filter(|row| row["split"] == side && matches(row))
            .count()
    })
}

#[test]
fn each_class_gives_its_share_and_rows_keep_their_order() {
    let documents = with_column(topics(1, 200), "label", |row| {
        json!(if row < 180 { "big" } else { "small" })
    });
    let dir = Workdir::documents(&documents);
    let rows = dir.rows("split docs.parquet --test 0.25 --valid 0.1");
    assert_eq!(sides(&rows, |row| row["label"] == "big"), [117, 18, 45]);
    assert_eq!(sides(&rows, |row| row["label"] == "small"), [13, 2, 5]);
    assert_eq!(column(&rows, "text"), column(&documents, "text"));
    assert_eq!(
        sides(&dir.rows("split docs.parquet"), |_| true),
        [160, 0, 40]
    );
}

#[test]
fn the_seed_decides() {
    let dir = Workdir::documents(&topics(2, 50));
    let [default, zero, one] =
        ["", "--seed 0", "--seed 1"].map(|flag| dir.rows(&format!("split docs.parquet {flag}")));
    assert_eq!(default, zero);
    assert_ne!(zero, one);
}

#[test]
fn several_labels_are_each_stratified() {
    let rows = Workdir::documents(&several_labels(300)).rows("split docs.parquet");
    for (class, share) in [("c0", 20), ("c1", 20), ("c2", 20), ("c3", 12), ("c4", 3)] {
        let [.., test] = sides(&rows, |row| {
            row["labels"].as_array().unwrap().contains(&json!(class))
        });
        assert!(test.abs_diff(share) <= 1, "{class} has {test} test rows");
    }
}

#[test]
fn copies_stay_together_whatever_their_case_spacing_or_label() {
    let text = |row: usize| match row {
        ..100 => json!(format!("Café number {row}")),
        _ => json!(format!(" CAFÉ\n number  {} ", row - 100)),
    };
    let rows =
        Workdir::documents(&with_column(topics(8, 25), "text", text)).rows("split docs.parquet");
    assert_eq!(column(&rows[..100], "split"), column(&rows[100..], "split"));
    assert!(sides(&rows, |_| true)[2].abs_diff(40) <= 8);
}

#[test]
fn a_class_too_small_goes_to_train_and_is_reported() {
    let mut documents = topics(2, 20);
    documents[7]["label"] = json!("lonely");
    let (rows, notes) =
        Workdir::documents(&documents).rows_and_notes("split docs.parquet --test 0.5");
    assert_eq!(rows[7]["split"], "train");
    assert_says(&notes, &["too small to split", "lonely"]);
}

#[test]
fn unlabelled_rows_are_carried_but_never_trained_on_or_scored() {
    let mut documents = topics(2, 30);
    documents[50..]
        .iter_mut()
        .for_each(|row| row["label"] = Value::Null);
    let dir = Workdir::documents(&documents);
    assert_eq!(
        column(&dir.rows("split docs.parquet")[50..], "split"),
        [""; 10]
    );
    assert_says(
        &dir.train("tfidf", "linear").stderr,
        &["training on 40 rows"],
    );
    assert_eq!(dir.test_scores()["rows"], 10);
}

#[test]
fn the_sources_split_is_kept_unless_redrawn() {
    let mut documents = with_column(topics(2, 25), "split", |row| {
        json!(if row < 25 { "test" } else { "train" })
    });
    documents[0]["text"] = documents[48]["text"].clone();
    let dir = Workdir::documents(&documents);
    let (rows, notes) = dir.rows_and_notes("split docs.parquet");
    assert_eq!(column(&rows, "split"), column(&documents, "split"));
    assert_says(
        &notes,
        &["--redraw", "copies cross this split", "1 held-out row"],
    );
    assert_eq!(
        sides(&dir.rows("split docs.parquet --redraw"), |_| true),
        [40, 0, 10]
    );
}

#[test]
fn groups_stay_whole() {
    for (name, flag) in [("group", ""), ("customer", "--group customer")] {
        let dir = Workdir::documents(&with_column(topics(2, 50), name, |row| {
            json!(format!("g{}", row / 4))
        }));
        let rows = dir.rows(&format!("split docs.parquet {flag}"));
        assert!(
            column(&rows, "split")
                .chunks(4)
                .all(|group| group == [group[0]; 4]),
            "{name}"
        );
        assert_eq!(sides(&rows, |_| true), [80, 0, 20]);
    }
}

#[test]
fn one_book_a_class_is_cut_into_blocks_with_test_last() {
    let dir = Workdir::documents(&with_column(topics(2, 50), "group", |row| {
        json!(format!("book{}", row % 2))
    }));
    let rows = dir.rows("split docs.parquet --valid 0.1");
    assert_eq!(
        column(&rows, "split"),
        [vec!["train"; 70], vec!["valid"; 10], vec!["test"; 20]].concat()
    );
}

#[test]
fn by_time_tests_on_the_latest_rows() {
    let day = |row: usize| 1 + row * 7 % 20;
    let dir = Workdir::documents(&with_column(topics(2, 10), "iso", |row| {
        json!(format!("2024-03-{:02}", day(row)))
    }));
    let expected = Vec::from_iter((0..20).map(|row| if day(row) > 16 { "test" } else { "train" }));
    assert_eq!(
        column(&dir.rows("split docs.parquet --by-time iso"), "split"),
        expected
    );
    // Neither of these sorts rightly as text.
    for spelling in ["{}", "{}/03/2024"] {
        let time = |row| json!(spelling.replace("{}", &day(row).to_string()));
        let dir = Workdir::documents(&with_column(topics(2, 10), "sent", time));
        assert_eq!(
            column(&dir.rows("split docs.parquet --by-time sent"), "split"),
            expected,
            "{spelling}"
        );
    }
}

#[test]
fn splitting_after_featurizing_is_refused() {
    let dir = Workdir::documents(&topics(2, 10));
    dir.ok("featurize tfidf docs.parquet -o features.parquet");
    dir.refuses(
        "split features.parquet -o out.parquet",
        65,
        &["features.parquet", "split first"],
    );
}

#[test]
fn by_time_reads_a_month_and_year_as_a_date_and_not_a_decimal() {
    let month = |row| json!(if row < 4 { "01.2024" } else { "12.2023" });
    let dir = Workdir::documents(&with_column(topics(2, 10), "month", month));
    let rows = dir.rows("split docs.parquet --by-time month");
    assert_eq!(
        column(&rows, "split"),
        [vec!["test"; 4], vec!["train"; 16]].concat()
    );
}
