//! Token ids, and the text options that every featurizer shares.

use crate::workdir::{Workdir, assert_says};

fn lengths(rows: &[Vec<f64>]) -> Vec<usize> {
    rows.iter().map(Vec::len).collect()
}

#[test]
fn ids_follow_frequency_and_rare_tokens_share_zero() {
    let dir = Workdir::texts(&["ox ox hen", "hen ox owl", "elk"]);
    assert_eq!(
        dir.features("tokens").concat(),
        [1.0, 1.0, 2.0, 2.0, 1.0, 0.0, 0.0]
    );
    assert_eq!(
        dir.features("tokens --max-words 1").concat(),
        [1.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0]
    );
    assert!(!dir.features("tokens --min-count 1").concat().contains(&0.0));
    assert_eq!(lengths(&dir.features("tokens --chars")), [9, 10, 3]);
}

#[test]
fn max_length_keeps_the_start_of_a_text() {
    let dir = Workdir::texts(&["ox hen owl elk", "ox hen", "ox"]);
    for kind in ["tokens", "word2vec --sequence", "glove --sequence"] {
        let rows = dir.features(&format!("{kind} --min-count 1 --max-length 2"));
        assert_eq!(lengths(&rows), [2, 2, 1], "{kind}");
        assert_eq!(rows[0], rows[1], "{kind}");
    }
}

/// The mean is 6.9 and the standard deviation 8.3.
#[test]
fn the_default_length_is_the_mean_and_two_deviations() {
    let (short, long) = ("ox ".repeat(5), "ox ".repeat(43));
    let dir = Workdir::texts(&[vec![short.as_str(); 19], vec![&long]].concat());
    assert_eq!(lengths(&dir.features("tokens"))[18..], [5, 24]);
    assert_says(
        &dir.ok("featurize tokens docs.parquet -o f.parquet").stderr,
        &["cut at 24 tokens"],
    );
}

#[test]
fn text_options_decide_which_texts_are_alike() {
    let cases = [
        (["Red fox", "red fox"], "", "--keep-case"),
        (["the red fox", "red fox"], "--stop-words", ""),
        (
            ["sly red fox", "red fox"],
            "--stop-words-file stop.txt",
            "--stop-words",
        ),
        (["red connections", "red connected"], "--stem", ""),
        (["rote katzen", "rote katze"], "--stem=german", ""),
        (["red mice", "red mouse"], "--lemmas", "--stem"),
    ];
    for (texts, alike, apart) in cases {
        let dir = Workdir::texts(&texts);
        dir.write("stop.txt", "sly\n");
        for kind in [
            "tfidf",
            "tokens --min-count 1",
            "word2vec --min-count 1",
            "glove --min-count 1",
        ] {
            let same = [alike, apart].map(|flag| {
                let rows = dir.rows(&format!("featurize {kind} docs.parquet {flag}"));
                rows[0]["features"] == rows[1]["features"]
            });
            assert_eq!(same, [true, false], "{kind} on {texts:?}");
        }
    }
}
