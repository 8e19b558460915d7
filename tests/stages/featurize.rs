//! What a featurizer learns, from which rows, and for which scripts.

use serde_json::{Value, json};

use crate::corpus::{Random, topics, with_column};
use crate::workdir::{Workdir, assert_at_least, assert_close, numbers};

/// The nonzero features of each text, in rising order.
fn values(texts: &[&str], flags: &str) -> Vec<Vec<f64>> {
    let dir = Workdir::texts(texts);
    let sorted = |row: &Value| {
        let mut values = numbers(&row["features"]["values"]);
        values.sort_by(f64::total_cmp);
        values
    };
    dir.rows(&format!("featurize tfidf docs.parquet {flags}"))
        .iter()
        .map(sorted)
        .collect()
}

/// scikit-learn's formula: (1 + ln tf) (1 + ln((1 + n) / (1 + df))), scaled to length 1.
#[test]
fn tfidf_follows_the_formula() {
    let idf = |df: f64| 1.0 + (4.0 / (1.0 + df)).ln();
    for (flag, twice) in [("", 1.0 + 2f64.ln()), ("--raw-tf", 2.0)] {
        let found = values(
            &["Red red fox", "fox den", "old owl"],
            &format!("--words 1 --chars none {flag}"),
        );
        let (fox, red) = (idf(2.0), twice * idf(1.0));
        assert_close(
            &found[0],
            &[fox / fox.hypot(red), red / fox.hypot(red)],
            1e-6,
        );
    }
}

#[test]
fn settings_choose_the_terms() {
    let cases = [
        ("--words 1 --chars none", 4),
        ("--words 1-2 --chars none", 7),
        ("--words 1 --chars none --min-df 2", 1),
        ("--words 1 --chars none --max-df 0.6", 3),
        ("--words none --chars 1", 12),
    ];
    for (flags, terms) in cases {
        assert_eq!(
            values(&["the fox, naïve", "the owl"], flags)[0].len(),
            terms,
            "{flags}"
        );
    }
}

#[test]
fn held_out_rows_teach_nothing() {
    let side = |row| json!(["train", "train", "valid", "test"][row / 10]);
    let documents = with_column(topics(2, 20), "split", side);
    let mut changed = documents.clone();
    for (row, unseen) in changed[20..]
        .iter_mut()
        .zip(["ЖЖЖ", "ЮЮЮ"].into_iter().cycle())
    {
        row["text"] = json!(unseen);
    }
    for (kind, view) in [("tfidf", "features"), ("auto", "features_chars")] {
        let command = format!("featurize {kind} docs.parquet");
        let [before, after] =
            [&documents, &changed].map(|rows| Workdir::documents(rows).rows(&command));
        assert_eq!(before[..20], after[..20]);
        assert_ne!(before[38][view], before[39][view]);
        assert!(
            after[20..].iter().all(|row| row[view] == after[20][view]),
            "{kind} knows a held-out word"
        );
    }
}

#[test]
fn apply_reuses_a_featurizer_and_learns_nothing() {
    let documents = topics(2, 20);
    let dir = Workdir::documents(&documents);
    let fitted = dir.rows("featurize tfidf docs.parquet --featurizer saved.featurizer");
    dir.write("one.jsonl", documents[5].to_string());
    dir.ok("ingest table one.jsonl -o one.parquet");
    assert_eq!(
        dir.rows("featurize apply one.parquet --featurizer saved.featurizer"),
        fitted[5..6]
    );
}

/// Texts of `length` pieces with no spaces, each drawn from its class's list.
fn assert_learnable(pieces: [&str; 2], length: usize) {
    let text = |row: usize| {
        let (mut random, own) = (
            Random(row as u64),
            Vec::from_iter(pieces[row % 2].split(' ')),
        );
        json!(String::from_iter(
            (0..length).map(|_| own[random.below(own.len())])
        ))
    };
    let dir = Workdir::documents(&with_column(topics(2, 100), "text", text));
    for (featurizer, learner) in [("tfidf", "linear"), ("auto", "auto")] {
        dir.train(featurizer, learner);
        assert_at_least(&dir.test_scores(), "accuracy", 0.9);
    }
}

#[test]
fn defaults_serve_chinese() {
    assert_learnable(
        [
            "足球 比赛 冠军 球队 今天 我们",
            "银行 股票 市场 利率 今天 我们",
        ],
        10,
    );
}

#[test]
fn defaults_serve_a_cipher_where_only_the_order_of_letters_tells() {
    assert_learnable(["qzx wvk jfp", "xzq kvw pfj"], 12);
}

#[test]
fn defaults_serve_one_word_texts() {
    assert_learnable(["ka mo ta shi yu ra no", "ov sky ev zh dr ich gor"], 4);
}
