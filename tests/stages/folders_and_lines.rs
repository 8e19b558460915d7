//! Plain text files, whole, by line or in passages.

use serde_json::json;

use crate::corpus::Random;
use crate::workdir::{Workdir, column};

#[test]
fn a_folder_is_a_label_and_a_file_a_document() {
    let dir = Workdir::with("d/ham/1.txt", "See you\nat noon");
    dir.write("d/spam/1.txt", b"Win a caf\xe9 for \x805 today");
    dir.write("d/spam/.DS_Store", "litter");
    let expected = [
        json!({ "id": "ham/1.txt", "text": "See you\nat noon", "label": "ham" }),
        json!({ "id": "spam/1.txt", "text": "Win a café for €5 today", "label": "spam" }),
    ];
    assert_eq!(dir.rows("ingest folders d"), expected);
}

#[test]
fn lines_are_labelled_in_three_ways() {
    let dir = Workdir::with("texts.txt", "good day\r\nfine night\r\nbad luck");
    dir.write("labels.txt", "glad\nglad\nsad\n");
    dir.write("glad.txt", "good day\n\nfine night\n");
    dir.write("sad.txt", "bad luck\n");
    dir.write(
        "marked.txt",
        "__label__glad good day\nfine night __label__glad\n__label__sad bad luck\n",
    );
    for source in [
        "texts.txt --labels labels.txt",
        "glad.txt sad.txt",
        "marked.txt",
    ] {
        let rows = dir.rows(&format!("ingest lines {source}"));
        assert_eq!(
            column(&rows, "text"),
            ["good day", "fine night", "bad luck"],
            "{source}"
        );
        assert_eq!(column(&rows, "label"), ["glad", "glad", "sad"], "{source}");
    }
}

#[test]
fn several_marks_are_several_labels() {
    let rows = Workdir::with("t.txt", "__label__a one\n__label__a __label__b two\n")
        .rows("ingest lines t.txt");
    assert_eq!(
        json!([rows[0]["labels"], rows[1]["labels"]]),
        json!([["a"], ["a", "b"]])
    );
}

#[test]
fn a_labels_file_of_another_length_is_refused() {
    let dir = Workdir::with("three.txt", "a\nb\nc\n");
    dir.write("two.txt", "x\ny\n");
    dir.refuses(
        "ingest lines three.txt --labels two.txt -o o.parquet",
        65,
        &["three.txt, line 3", "no label"],
    );
    dir.refuses(
        "ingest lines two.txt --labels three.txt -o o.parquet",
        65,
        &["three.txt, line 3", "no text"],
    );
}

#[test]
fn passages_lose_nothing_and_stay_with_their_document() {
    let (dir, mut random) = (Workdir::new(), Random(0));
    let books = Vec::from_iter(
        (0..10).map(|book| (format!("c{}/{book}.txt", book % 2), random.filler(50))),
    );
    books
        .iter()
        .for_each(|(name, text)| dir.write(&format!("d/{name}"), text));
    dir.ok("ingest folders d --chunk 70 -o docs.parquet");
    let rows = dir.rows("split docs.parquet");
    assert!(column(&rows, "text").iter().all(|text| text.len() <= 70));
    for (name, text) in &books {
        let passages = Vec::from_iter(rows.iter().filter(|row| row["group"] == *name).cloned());
        assert_eq!(column(&passages, "text").join(" "), *text);
        assert_eq!(
            column(&passages, "split"),
            [column(&passages, "split")[0]; 5]
        );
    }
    assert_eq!(rows.iter().filter(|row| row["split"] == "test").count(), 10);
}

#[test]
fn gutenberg_boilerplate_is_dropped_on_request() {
    let book = "The Project Gutenberg eBook of Rain\n\n*** START OF THE PROJECT GUTENBERG EBOOK \
                RAIN ***\n\nIt rained all week.\n\n*** END OF THE PROJECT GUTENBERG EBOOK RAIN \
                ***\n\nThe full licence.";
    let dir = Workdir::with("d/anon/rain.txt", book);
    assert_eq!(column(&dir.rows("ingest folders d"), "text"), [book]);
    assert_eq!(
        column(&dir.rows("ingest folders d --strip-gutenberg"), "text"),
        ["It rained all week."]
    );
    let passages = dir.rows("ingest folders d --strip-gutenberg --chunk 10");
    assert_eq!(column(&passages, "text"), ["It rained", "all week."]);
}

#[test]
fn files_that_differ_only_in_extension_are_labelled_by_it() {
    let dir = Workdir::with("d/x.pos", "good day\nfine night\n");
    dir.write("d/x.neg", "bad luck\n");
    for source in ["d/x.neg d/x.pos", "d"] {
        assert_eq!(
            column(&dir.rows(&format!("ingest lines {source}")), "label"),
            ["neg", "pos", "pos"]
        );
    }
}
