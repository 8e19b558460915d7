//! A sentence encoder as a view, with a tiny one from a folder. Nothing is downloaded.

use serde_json::{Value, json};

use crate::corpus::{class_word, several_labels, topics};
use crate::tiny_encoder::{self, LONGEST, WIDTH};
use crate::workdir::{Workdir, assert_at_least, assert_close, assert_says, numbers};

const ENCODER: &str = "encoder --encoder tiny";
const AUTO: &str = "auto --encoder tiny";

fn with_encoder(dir: Workdir) -> Workdir {
    tiny_encoder::write(&dir);
    dir
}

/// Rows of nothing but their classes' words, which even a random encoder tells apart.
fn plain_topics(rows: usize) -> Vec<Value> {
    let row = |row: usize| {
        let words = (0..6).map(|place| class_word(row % 3, (row / 3) >> (2 * place) & 3));
        json!({ "text": Vec::from_iter(words).join(" "), "label": format!("c{}", row % 3) })
    };
    (0..rows).map(row).collect()
}

#[test]
fn a_vector_depends_on_its_text_alone_and_not_on_threads() {
    let dir = with_encoder(Workdir::documents(&topics(3, 100)));
    let vectors = dir.features(&format!("{ENCODER} --threads 1"));
    assert_eq!(vectors, dir.features(&format!("{ENCODER} --threads 3")));
    assert_eq!(vectors[0].len(), WIDTH);
    assert_close(&[vectors[0].iter().map(|x| x * x).sum()], &[1.0], 1e-5);
    for row in [0, 77, 299] {
        let alone = with_encoder(Workdir::documents(&topics(3, 100)[row..=row]));
        assert_eq!(alone.features(ENCODER)[0], vectors[row]);
    }
    assert_ne!(
        vectors[0],
        dir.features(&format!("{ENCODER} --prefix 'a b '"))[0]
    );
}

#[test]
fn a_long_text_is_read_to_the_model_s_length_and_counted() {
    // Two tokens are the marks at the ends.
    let fitting = "a ".repeat(LONGEST - 2);
    let texts = [
        fitting.clone(),
        fitting.clone() + "b",
        fitting.clone() + &"c ".repeat(2_000_000),
        fitting.replacen('a', "b", 1),
        "x".repeat(10_000),
    ];
    let dir = with_encoder(Workdir::texts(&texts.each_ref().map(String::as_str)));
    let (rows, notes) = dir.rows_and_notes(&format!("featurize {ENCODER} docs.parquet"));
    assert_says(&notes, &["only the start of 3 long rows"]);
    let vectors = Vec::from_iter(rows.iter().map(|row| numbers(&row["features"])));
    assert!(vectors[0] == vectors[1] && vectors[0] == vectors[2] && vectors[0] != vectors[3]);
}

#[test]
fn the_model_file_holds_the_encoder() {
    let dir = with_encoder(Workdir::documents(&plain_topics(60)));
    let log = dir.train(AUTO, "auto --out-of-fold folds.parquet").stderr;
    assert_says(
        &log,
        &[
            "meaning logistic regression",
            "meaning nearest neighbours",
            "meaning kernel ridge",
        ],
    );
    std::fs::remove_dir_all(dir.path("tiny")).unwrap();
    assert_at_least(&dir.test_scores(), "accuracy", 1.0);
    assert_says(
        &dir.ok("inspect model.safetensors").stdout,
        &["features_meaning", "tiny"],
    );

    let word = class_word(2, 0);
    let said = dir.ok(&format!(
        "predict model.safetensors --say '{word} {word} zz' --explain"
    ));
    assert_says(&said.stdout, &["c2", &word]);
    dir.write("new.csv", "text\nкарта не работает\n");
    assert_eq!(
        dir.rows("predict model.safetensors new.csv")[0]["predicted"],
        Value::Null
    );

    dir.ok("train auto features.parquet --refit -o all.safetensors");
    assert_says(
        &dir.ok("inspect all.safetensors").stdout,
        &["60 rows", "features_meaning"],
    );
}

#[test]
fn dense_members_learn_one_label_or_several_on_any_threads() {
    // The largest is past what the kernel solves exactly.
    for (rows, score) in [
        (plain_topics(15), 1.0),
        (plain_topics(3300), 1.0),
        (several_labels(400), 0.6),
    ] {
        let dir = with_encoder(Workdir::documents(&rows));
        dir.train(ENCODER, "auto --threads 1");
        assert_at_least(&dir.test_scores(), "micro_f1", score);
        dir.ok("train auto features.parquet --threads 3 -o again.safetensors");
        assert!(dir.bytes("model.safetensors") == dir.bytes("again.safetensors"));
    }
}

#[test]
fn a_verifier_leaves_an_encoder_s_view_out() {
    let dir = with_encoder(Workdir::documents(&topics(5, 30)));
    dir.train(AUTO, "verifier");
    dir.ok("predict model.safetensors --say 'one text' --say 'and another'");
    assert!(
        !dir.ok("inspect model.safetensors")
            .stdout
            .contains("features_meaning")
    );
}

#[test]
fn without_the_hub_auto_goes_on_and_says_so() {
    let dir = Workdir::documents(&topics(3, 30));
    dir.ok("split docs.parquet -o split.parquet");
    let log = dir
        .ok("featurize auto split.parquet -o features.parquet")
        .stderr;
    assert_says(
        &log,
        &["warning: cannot load the encoder", "--encoder none"],
    );
    dir.ok("train auto features.parquet -o model.safetensors");
    dir.test_scores();
    dir.ok("evaluate predictions.parquet --model model.safetensors --report report.html");
    assert_says(&dir.read("report.html"), &["Train again with the encoder"]);
    for file in [
        "features.parquet",
        "features.featurizer",
        "model.safetensors",
    ] {
        assert_says(
            &dir.ok(&format!("inspect {file}")).stdout,
            &["could not be fetched"],
        );
    }
    let quiet = dir.ok("featurize auto --encoder none split.parquet -o plain.parquet");
    assert!(!quiet.stderr.contains("encoder"), "{}", quiet.stderr);
    for asked in ["auto --encoder some/model", "encoder"] {
        dir.refuses(
            &format!("featurize {asked} split.parquet -o no.parquet"),
            74,
            &["cannot load the encoder"],
        );
    }
}

#[test]
fn a_model_that_cannot_be_run_as_it_says_is_refused() {
    let cases = [
        ("config.json", "\"bert\"", "\"mpnet\"", "its type is mpnet"),
        ("config.json", "gelu", "silu", "its activation is silu"),
        (
            "config.json",
            "\"hidden_size\":32",
            "\"hidden_size\":16",
            "does not have the size",
        ),
        (
            "config.json",
            "\"num_attention_heads\":4",
            "\"num_attention_heads\":0",
            "at odds",
        ),
        (
            "config.json",
            "\"num_hidden_layers\":2",
            "\"num_hidden_layers\":3",
            "no tensor encoder.layer.2",
        ),
        (
            "modules.json",
            "Normalize",
            "LSTM",
            "Transformer, Pooling, LSTM",
        ),
        (
            "pool/config.json",
            "mean_tokens",
            "max_tokens",
            "its pooling is max_tokens",
        ),
        (
            "tokenizer.json",
            "[\"[SEP]\",2]",
            "[\"[SEP]\",9999]",
            "tokenizer",
        ),
        ("tokenizer.json", "{", "[", "tokenizer.json cannot be read"),
    ];
    for (file, old, new, phrase) in cases {
        let (dir, file) = (
            with_encoder(Workdir::texts(&["a b"])),
            format!("tiny/{file}"),
        );
        dir.write(&file, dir.read(&file).replacen(old, new, 1));
        dir.refuses(
            &format!("featurize {AUTO} docs.parquet -o no.parquet"),
            65,
            &[phrase, "BERT and RoBERTa"],
        );
    }
    let dir = Workdir::texts(&["a b"]);
    dir.refuses(
        "featurize auto --encoder ./nowhere docs.parquet -o no.parquet",
        74,
        &["nowhere"],
    );
    dir.refuses(
        "featurize encoder --encoder none docs.parquet -o no.parquet",
        2,
        &["cannot have none"],
    );
}
