//! Drawing pairs to test a verifier on, and holding out whole authors.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::corpus::{several_labels, with_column};
use crate::workdir::{Workdir, assert_says, column};
use crate::writers::writers;

/// Holds split.parquet, whose rows it gives by id. Each of five writers has eight test letters.
fn split() -> (Workdir, BTreeMap<String, Value>) {
    let dir = Workdir::documents(&writers(5, 40));
    dir.ok("split docs.parquet -o split.parquet");
    let rows = dir.rows("split docs.parquet");
    (
        dir,
        rows.into_iter()
            .map(|row| (row["id"].as_str().unwrap().to_owned(), row))
            .collect(),
    )
}

fn by_one_author(pairs: &[Value]) -> Vec<Value> {
    pairs
        .iter()
        .filter(|pair| pair["same"] == true)
        .cloned()
        .collect()
}

#[test]
fn pairs_are_balanced_distinct_and_true_to_their_rows() {
    let (dir, rows) = split();
    for (flag, side) in [("", "test"), ("--from train", "train")] {
        let pairs = dir.rows(&format!("pair split.parquet --pairs 100 {flag}"));
        assert_eq!((pairs.len(), by_one_author(&pairs).len()), (100, 50));
        let mut met = BTreeSet::new();
        for pair in &pairs {
            let ids = ["id_a", "id_b"].map(|name| pair[name].as_str().unwrap());
            let [a, b] = ids.map(|id| &rows[id]);
            assert_eq!([&pair["text_a"], &pair["text_b"]], [&a["text"], &b["text"]]);
            assert_eq!(
                [&pair["label_a"], &pair["label_b"]],
                [&a["label"], &b["label"]]
            );
            assert_eq!([&pair["split"], &a["split"], &b["split"]], [side; 3]);
            assert_eq!(pair["same"], a["label"] == b["label"]);
            assert!(
                ids[0] != ids[1] && met.insert(BTreeSet::from(ids)),
                "{pair}"
            );
        }
    }
}

#[test]
fn the_seed_decides_the_pairs() {
    let (dir, _) = split();
    let draw = |seed: u64| dir.rows(&format!("pair split.parquet --pairs 20 --seed {seed}"));
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1), draw(2));
}

#[test]
fn a_prolific_author_is_drawn_no_more_than_the_others() {
    let label = |row: usize| {
        json!(if row < 20 {
            format!("w{}", row % 2)
        } else {
            "prolific".into()
        })
    };
    let dir = Workdir::documents(&with_column(writers(1, 200), "label", label));
    let alike = by_one_author(&dir.rows("pair docs.parquet --pairs 120"));
    for author in ["w0", "w1", "prolific"] {
        assert_eq!(
            alike
                .iter()
                .filter(|pair| pair["label_a"] == author)
                .count(),
            20,
            "{author}"
        );
    }
}

#[test]
fn a_side_of_several_texts_has_one_author_and_shares_none() {
    let (dir, rows) = split();
    let pairs = dir.rows("pair split.parquet --pairs 40 --texts-per-side 3");
    assert_eq!((pairs.len(), by_one_author(&pairs).len()), (40, 20));
    for pair in &pairs {
        let mut met = BTreeSet::new();
        for side in ["a", "b"] {
            let [ids, texts, label] =
                ["id", "text", "label"].map(|name| &pair[format!("{name}_{side}")]);
            for place in 0..3 {
                let id = ids[place].as_str().unwrap();
                assert_eq!(
                    [&rows[id]["text"], &rows[id]["label"]],
                    [&texts[place], label]
                );
                assert!(met.insert(id), "{pair}");
            }
        }
    }
}

#[test]
fn copies_and_empty_texts_are_in_no_pair() {
    let texts = ["Thanks, all", "thanks,  ALL", "", "See you", "Noted"];
    let row = |row: usize| json!({ "text": texts[row % 5], "label": format!("w{}", row / 5) });
    let dir = Workdir::documents(&Vec::from_iter((0..15).map(row)));
    let (pairs, notes) = dir.rows_and_notes("pair docs.parquet");
    assert_says(&notes, &["warning: the rows give only"]);
    assert_eq!(pairs.len(), 2 * by_one_author(&pairs).len());
    let opening = |text: &str| text.to_lowercase().chars().next().expect("an empty text");
    for (a, b) in column(&pairs, "text_a")
        .into_iter()
        .zip(column(&pairs, "text_b"))
    {
        assert_ne!(opening(a), opening(b));
    }
}

#[test]
fn an_author_with_one_text_is_named_and_left_out() {
    let mut documents = writers(2, 10);
    documents[0]["label"] = json!("once");
    let (pairs, notes) =
        Workdir::documents(&documents).rows_and_notes("pair docs.parquet --pairs 20");
    assert_says(&notes, &["20 pairs from 2 authors", "in no pair", "once"]);
    assert!(
        pairs
            .iter()
            .all(|pair| pair["label_a"] != "once" && pair["label_b"] != "once")
    );
}

#[test]
fn rows_that_give_no_pairs_are_refused() {
    let (dir, _) = split();
    dir.refuses(
        "pair split.parquet --texts-per-side 5 -o p.parquet",
        65,
        &["10 different texts"],
    );
    dir.refuses(
        "pair docs.parquet --from train -o p.parquet",
        65,
        &["quire-split"],
    );
    Workdir::documents(&writers(1, 10)).refuses(
        "pair docs.parquet -o p.parquet",
        65,
        &["two authors"],
    );
    Workdir::documents(&several_labels(20)).refuses(
        "pair docs.parquet -o p.parquet",
        65,
        &["row 1", "exactly one label"],
    );
}

#[test]
fn group_label_holds_out_whole_authors() {
    let dir = Workdir::documents(&writers(10, 10));
    let (rows, notes) = dir.rows_and_notes("split docs.parquet --group label --test 0.3");
    let authors = |side: &str| {
        BTreeSet::from_iter(
            rows.iter()
                .filter(|row| row["split"] == side)
                .map(|row| row["label"].as_str()),
        )
    };
    assert_eq!((authors("train").len(), authors("test").len()), (7, 3));
    assert!(authors("train").is_disjoint(&authors("test")));
    assert_says(&notes, &["3 classes held out whole"]);
}
