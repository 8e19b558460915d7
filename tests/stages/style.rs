//! The style views see how a text is written, and not what it is about.

use serde_json::json;

use crate::corpus::topics;
use crate::workdir::{Workdir, assert_at_least, number};
use crate::writers::writers;

/// After the first: other content words, another function word, then other punctuation, casing and
/// spacing.
const VARIANTS: [&str; 6] = [
    "The cat sat on the mat.",
    "The dog ran on the rug.",
    "The cat sat by the mat.",
    "The cat sat on the mat!",
    "The CAT sat on the mat.",
    "The cat  sat on the mat.",
];

/// Whether each variant has the first one's features in `view`.
fn like_the_first(flags: &str, view: &str) -> Vec<bool> {
    let dir = Workdir::texts(&VARIANTS.repeat(2));
    dir.write("words.txt", "cat\ndog\n");
    let rows = dir.rows(&format!("featurize style docs.parquet {flags}"));
    rows[1..VARIANTS.len()]
        .iter()
        .map(|row| row[view] == rows[0][view])
        .collect()
}

#[test]
fn only_content_words_are_masked() {
    assert_eq!(
        like_the_first("", "features_style"),
        [true, false, false, false, false]
    );
}

#[test]
fn shapes_mask_function_words_too() {
    assert_eq!(
        like_the_first("", "features_shapes"),
        [true, true, false, false, false]
    );
}

#[test]
fn a_list_of_function_words_replaces_the_usual_one() {
    let found = like_the_first("--function-words words.txt", "features_style");
    assert_eq!(found, [false, true, false, false, false]);
}

#[test]
fn topic_is_invisible() {
    let mut documents = topics(4, 40);
    for row in &mut documents {
        row["text"] = json!(format!(
            "The {}.",
            row["text"].as_str().unwrap().replacen(' ', " of the ", 2)
        ));
    }
    let dir = Workdir::documents(&documents);
    dir.train("tfidf --chars none", "linear");
    assert_at_least(&dir.test_scores(), "accuracy", 0.95);
    dir.train("style", "linear");
    assert_eq!(number(&dir.test_scores()["accuracy"]), 0.25);
}

#[test]
fn habits_are_not() {
    let dir = Workdir::documents(&writers(4, 40));
    for learner in ["linear", "auto"] {
        dir.train("style", learner);
        assert_at_least(&dir.test_scores(), "accuracy", 0.9);
    }
}

#[test]
fn auto_reads_shapes_in_prose_and_not_in_phrases() {
    let has_shapes = |dir: Workdir| {
        dir.rows("featurize auto docs.parquet")[0]
            .get("features_shapes")
            .is_some()
    };
    assert!(has_shapes(Workdir::documents(&writers(4, 10))));
    assert!(!has_shapes(Workdir::texts(&VARIANTS.repeat(2))));
}
