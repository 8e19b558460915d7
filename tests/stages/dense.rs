//! Dense features: SVD, scaling and PCA.

use crate::corpus::{several_labels, topics};
use crate::workdir::{Workdir, assert_at_least, assert_close, assert_says, column, numbers};

fn mean_and_variance(rows: &[Vec<f64>], dimension: usize) -> [f64; 2] {
    let mean = |power| {
        rows.iter()
            .map(|row| row[dimension].powi(power))
            .sum::<f64>()
            / rows.len() as f64
    };
    [mean(1), mean(2) - mean(1).powi(2)]
}

#[test]
fn svd_is_capped_at_the_rank_with_a_notice() {
    let dir = Workdir::texts(&["red fox", "old owl", "wet hen"].repeat(4));
    let (rows, notes) = dir.rows_and_notes("featurize tfidf docs.parquet --svd 10");
    assert_says(
        &notes,
        &["--svd 10", "rank", "keeping 3", "100.000% of the variance"],
    );
    assert_eq!(numbers(&rows[0]["features"]).len(), 3);
    let (_, notes) = dir.rows_and_notes("featurize tfidf docs.parquet --svd 2");
    assert!(!notes.contains("rank"), "{notes}");
}

#[test]
fn csv_holds_label_split_and_a_column_for_each_dimension() {
    let dir = Workdir::documents(&topics(2, 10));
    dir.ok("split docs.parquet -o split.parquet");
    let rows = dir.rows("featurize tfidf split.parquet --svd 2");
    dir.ok("featurize tfidf split.parquet --svd 2 -o features.csv");
    let csv = dir.read("features.csv");
    let lines = Vec::from_iter(csv.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(lines[0], ["label", "split", "dimension_1", "dimension_2"]);
    assert_eq!(lines.len(), 21);
    for (cells, row) in lines[1..].iter().zip(&rows) {
        assert!(
            row["label"] == cells[0] && row["split"] == cells[1],
            "{cells:?}"
        );
        assert_close(
            &[2, 3].map(|cell| cells[cell].parse().unwrap()),
            &numbers(&row["features"]),
            1e-6,
        );
    }
    dir.refuses(
        "featurize tfidf split.parquet -o sparse.csv",
        2,
        &["dense", "--svd"],
    );
}

#[test]
fn scale_gives_each_dimension_mean_zero_and_variance_one() {
    let features = Workdir::documents(&topics(3, 40)).features("tfidf --svd 6 --scale");
    (0..6).for_each(|dimension| {
        assert_close(&mean_and_variance(&features, dimension), &[0.0, 1.0], 1e-4)
    });
}

#[test]
fn pca_keeps_the_directions_of_most_variance() {
    let dir = Workdir::documents(&topics(3, 40));
    let [plain, reduced] =
        ["", "--pca 2"].map(|flag| dir.features(&format!("word2vec --dimensions 10 {flag}")));
    let [first, second] = [0, 1].map(|dimension| mean_and_variance(&reduced, dimension));
    assert_eq!(reduced[0].len(), 2);
    assert_close(&[first[0], second[0]], &[0.0; 2], 1e-4);
    assert!(first[1] > second[1]);
    assert!((0..10).all(|dimension| mean_and_variance(&plain, dimension)[1] < first[1]));
}

#[test]
fn apply_gives_a_row_the_features_that_fitting_gave_it() {
    let documents = topics(2, 20);
    let dir = Workdir::documents(&documents);
    dir.write("one.jsonl", documents[5].to_string());
    dir.ok("ingest table one.jsonl -o one.parquet");
    for kind in [
        "tfidf --svd 8 --scale --pca 3",
        "word2vec --pooling idf --scale",
        "glove --sequence",
        "tokens",
    ] {
        let fitted = dir.features(&format!("{kind} --featurizer saved.featurizer"));
        let applied = dir.rows("featurize apply one.parquet --featurizer saved.featurizer");
        assert_eq!(column(&applied, "id"), ["r5"]);
        assert_close(&numbers(&applied[0]["features"]), &fitted[5], 1e-5);
    }
}

#[test]
fn held_out_texts_do_not_move_the_training_rows() {
    let mut documents = topics(2, 20);
    (0..40)
        .for_each(|row| documents[row]["split"] = if row < 30 { "train" } else { "test" }.into());
    let before = Workdir::documents(&documents);
    documents[30..]
        .iter_mut()
        .for_each(|row| row["text"] = "unseen words ".repeat(30).into());
    let after = Workdir::documents(&documents);
    for kind in [
        "tfidf --svd 8 --scale --pca 3",
        "word2vec --pooling idf",
        "glove",
        "tokens",
    ] {
        assert!(
            before.features(kind)[..30] == after.features(kind)[..30],
            "{kind}"
        );
    }
}

#[test]
fn linear_learns_from_each_kind() {
    let dir = Workdir::documents(&topics(3, 100));
    for featurizer in [
        "tfidf --svd 20",
        "word2vec --dimensions 30 --scale",
        "glove --dimensions 30",
    ] {
        dir.train(featurizer, "linear");
        assert_at_least(&dir.test_scores(), "accuracy", 0.9);
    }
    let dir = Workdir::documents(&several_labels(400));
    dir.train("tfidf --svd 30", "linear");
    assert_at_least(&dir.test_scores(), "micro_f1", 0.9);
}
