//! One thread and two, in different folders, give the same bytes.

use serde_json::{Value, json};

use crate::corpus::{Random, several_labels, topics, with_column};
use crate::workdir::{Workdir, json_lines};

const STEPS: [&str; 11] = [
    "ingest table docs.jsonl -o docs.parquet",
    "split docs.parquet --seed 3 -o split.parquet",
    "featurize tfidf split.parquet -o linear.parquet",
    "featurize auto --encoder none split.parquet -o auto.parquet",
    "train linear linear.parquet -o linear.safetensors",
    "train auto auto.parquet --out-of-fold folds.parquet -o auto.safetensors",
    "predict linear.safetensors split.parquet -o a.parquet",
    "predict auto.safetensors split.parquet -o b.parquet",
    "predict auto.safetensors docs.jsonl -o answers.csv",
    "evaluate a.parquet b.parquet -o metrics.json",
    "evaluate a.parquet b.parquet --report report.html",
];

const DENSE_AND_NETWORK_STEPS: [&str; 17] = [
    "ingest table docs.jsonl -o docs.parquet",
    "split docs.parquet -o split.parquet",
    "featurize tfidf split.parquet --chars none -o sparse.parquet",
    "featurize tfidf split.parquet --chars none --svd 30 --scale --pca 10 -o svd.parquet",
    "featurize word2vec split.parquet --dimensions 20 --epochs 2 --export v.bin -o \
     skip-gram.parquet",
    "featurize word2vec split.parquet --dimensions 20 --epochs 2 --cbow --pooling idf -o \
     cbow.parquet",
    "featurize glove split.parquet --dimensions 20 --epochs 2 --sequence -o glove.parquet",
    "featurize tokens split.parquet --chars -o chars.parquet",
    "train linear svd.parquet -o linear.safetensors",
    "train perceptron sparse.parquet --epochs 2 -o perceptron.safetensors",
    "train mlp skip-gram.parquet --epochs 2 --search 2 --tensorboard . -o mlp.safetensors",
    "train lstm glove.parquet --epochs 2 --units 16 --batch-size 256 --recurrent-dropout 0.2 -o \
     lstm.safetensors",
    "train cnn-gru chars.parquet --epochs 1 --filters 16 --units 16 -o cnn-gru.safetensors",
    "predict perceptron.safetensors split.parquet -o a.parquet",
    "predict mlp.safetensors split.parquet -o b.parquet",
    "predict lstm.safetensors split.parquet -o c.parquet",
    "predict cnn-gru.safetensors split.parquet -o d.parquet",
];

fn assert_same_bytes(documents: &[Value], steps: &[&str]) -> Workdir {
    let [one, two] = [1, 2].map(|threads| {
        let dir = Workdir::with("docs.jsonl", json_lines(documents));
        for step in steps {
            assert_eq!(
                dir.ok(&format!("{step} --threads {threads} --quiet"))
                    .stderr,
                "",
                "{step}"
            );
        }
        dir
    });
    for path in one.listing() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(one.bytes(name) == two.bytes(name), "{name} differs");
    }
    two
}

/// A Parquet footer spells the path of `text`, in Thrift's compact form, once for each row group.
fn row_groups(parquet: &[u8]) -> usize {
    let path = b"\x19\x18\x04text";
    parquet
        .windows(path.len())
        .filter(|window| window == path)
        .count()
}

#[test]
fn one_label_over_several_row_groups() {
    // A wide column that no learner reads fills row groups without making training slow.
    let mut documents = with_column(topics(4, 1000), "notes", |row| {
        json!(Random(row as u64).filler(10).repeat(40))
    });
    documents
        .iter_mut()
        .step_by(7)
        .for_each(|row| row["label"] = json!("c0"));
    let dir = assert_same_bytes(&documents, &STEPS);
    for table in [
        "docs.parquet",
        "split.parquet",
        "linear.parquet",
        "auto.parquet",
        "b.parquet",
    ] {
        assert!(
            row_groups(&dir.bytes(table)) > 1,
            "{table} is too small to show anything"
        );
    }
}

#[test]
fn several_labels_a_row() {
    assert_same_bytes(&several_labels(1000), &STEPS);
}

#[test]
fn dense_features_and_networks() {
    for documents in [topics(4, 600), several_labels(600)] {
        assert_same_bytes(&documents, &DENSE_AND_NETWORK_STEPS);
    }
}
