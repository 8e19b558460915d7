//! word2vec and GloVe: trained, exported and loaded.

use std::collections::BTreeSet;

use crate::archives::gzip;
use crate::corpus::{Random, class_word, topics};
use crate::workdir::{Workdir, assert_close, assert_says};

const KINDS: [&str; 3] = ["word2vec", "word2vec --cbow", "glove"];

/// Texts that each draw four words in five from one of six classes. The strays matter to GloVe,
/// which learns nothing about words that never meet.
fn themed_texts() -> Vec<String> {
    let mut random = Random(4);
    let text = |row: usize| {
        let word = |_| {
            let class = if random.below(5) > 0 {
                row % 6
            } else {
                random.below(6)
            };
            class_word(10 + class, random.below(4))
        };
        Vec::from_iter((0..12).map(word)).join(" ")
    };
    (0..600).map(text).collect()
}

/// The three words nearest to one of `class`'s words are its other three.
#[track_caller]
fn assert_neighbours(dir: &Workdir, class: usize, kind: &str) {
    let listed = dir
        .ok(&format!(
            "inspect f.featurizer --neighbours {}",
            class_word(class, 0)
        ))
        .stdout;
    let nearest = BTreeSet::from_iter(
        listed
            .split_whitespace()
            .step_by(2)
            .take(3)
            .map(str::to_owned),
    );
    assert_eq!(
        nearest,
        BTreeSet::from_iter((1..4).map(|which| class_word(class, which))),
        "{kind}\n{listed}"
    );
}

#[test]
fn related_words_become_neighbours() {
    let dir = Workdir::texts(&Vec::from_iter(themed_texts().iter().map(String::as_str)));
    for kind in KINDS {
        dir.ok(&format!(
            "featurize {kind} docs.parquet --dimensions 20 -o f.parquet"
        ));
        (10..16).for_each(|class| assert_neighbours(&dir, class, kind));
    }
}

#[test]
fn a_corpus_teaches_words_that_the_rows_lack() {
    let dir = Workdir::documents(&topics(2, 20));
    dir.write("more.txt", themed_texts().join("\n"));
    for kind in KINDS {
        dir.ok(&format!(
            "featurize {kind} docs.parquet --dimensions 20 -o f.parquet"
        ));
        let run = dir.run(&format!(
            "inspect f.featurizer --neighbours {}",
            class_word(10, 0)
        ));
        assert_says(&run.stderr, &["has no vector"]);
        dir.ok(&format!(
            "featurize {kind} docs.parquet --dimensions 20 --corpus more.txt -o f.parquet"
        ));
        assert_neighbours(&dir, 10, kind);
    }
}

#[test]
fn exported_vectors_load_again() {
    let dir = Workdir::documents(&topics(2, 20));
    for (kind, name) in [
        ("word2vec", "v.txt"),
        ("word2vec", "v.bin"),
        ("glove", "v.txt"),
    ] {
        let trained = dir.features(&format!("{kind} --dimensions 7 --export {name}"));
        dir.write("v.gz", gzip(dir.bytes(name)));
        for file in [name, "v.gz"] {
            assert!(
                dir.features(&format!("{kind} --vectors {file}")) == trained,
                "{kind} {name} {file}"
            );
        }
    }
}

#[test]
fn loaded_vectors_are_pooled_and_their_coverage_is_reported() {
    let dir = Workdir::texts(&["red fox", "red", "red owl", "owl owl owl"]);
    dir.write(
        "v.txt",
        b"red 1 0\n. . . 5 5\nbad\xff 6 6\nno\xc2\xa0break 7 7\nfox 0 1\n",
    );
    assert_eq!(
        dir.features("glove --vectors v.txt"),
        [[0.5, 0.5], [1.0, 0.0], [1.0, 0.0], [0.0, 0.0]]
    );
    assert_says(
        &dir.ok("featurize glove docs.parquet --vectors v.txt -o f.parquet")
            .stderr,
        &["covers 50.0%"],
    );
    let [red, fox] = [3.0f64, 1.0].map(|df| 1.0 + (5.0 / (1.0 + df)).ln());
    let weighted = dir.features("glove --vectors v.txt --pooling idf");
    assert_close(&weighted[0], &[red / (red + fox), fox / (red + fox)], 1e-6);
}

#[test]
fn gloves_memory_budget_does_not_change_the_bytes() {
    // Tens of thousands of distinct pairs, of which the smaller budget has room for only some
    // beside the texts.
    let dir = Workdir::documents(&topics(4, 1000));
    let [ample, tight] = ["2G", "1500K"].map(|memory| {
        dir.ok(&format!(
            "featurize glove docs.parquet --dimensions 8 --epochs 2 --memory {memory} -o f.parquet"
        ));
        ["f.parquet", "f.featurizer"].map(|name| dir.bytes(name))
    });
    assert!(ample == tight);
}
