//! The four kinds of network, and the training loop that they share.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::corpus::{Random, noise, several_labels, topics, with_column};
use crate::workdir::{
    Workdir, assert_at_least, assert_close, assert_says, column, json_lines, number,
};

/// A featurizer, and a small network that can use its features.
pub const NETWORKS: [(&str, &str); 6] = [
    ("tfidf --chars none", "perceptron"),
    ("tfidf --chars none", "mlp"),
    ("tfidf --chars none --svd 30", "mlp --hidden 32,16"),
    ("tokens", "lstm --units 16"),
    (
        "word2vec --sequence --dimensions 20",
        "lstm --units 16 --layers 2 --bidirectional --pooling last",
    ),
    ("tokens --chars", "cnn-gru --filters 32 --units 16"),
];

/// Holds split.parquet and features.parquet.
fn featurized(documents: &[Value], featurizer: &str) -> Workdir {
    let dir = Workdir::documents(documents);
    dir.ok("split docs.parquet -o split.parquet");
    dir.ok(&format!(
        "featurize {featurizer} split.parquet -o features.parquet"
    ));
    dir
}

/// The tensors of model.safetensors, without the header that says how it was made.
fn tensors(dir: &Workdir) -> Vec<u8> {
    let mut file = dir.bytes("model.safetensors");
    file.split_off(8 + u64::from_le_bytes(file[..8].try_into().unwrap()) as usize)
}

/// The number after each `phrase`.
fn figures(notes: &str, phrase: &str) -> Vec<f64> {
    let first = |rest: &str| {
        rest.split([' ', ',', ';', '\n'])
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    notes.split(phrase).skip(1).map(first).collect()
}

/// Counting from 1.
fn place_of_least(values: &[f64]) -> f64 {
    (0..values.len())
        .min_by(|&a, &b| values[a].total_cmp(&values[b]))
        .unwrap() as f64
        + 1.0
}

fn assert_each_learns(documents: &[Value]) {
    let dir = Workdir::documents(documents);
    for (featurizer, learner) in NETWORKS {
        dir.train(featurizer, learner);
        let score = number(&dir.test_scores()["micro_f1"]);
        assert!(score >= 0.9, "{learner} on {featurizer} scores {score}");
    }
}

#[test]
fn each_learns_one_label() {
    assert_each_learns(&topics(3, 100));
}

#[test]
fn each_learns_several_labels() {
    assert_each_learns(&several_labels(500));
}

#[test]
fn a_column_of_the_users_own_vectors_serves_an_mlp() {
    // Exclusive or, which no line separates.
    let vector = |row: usize| {
        json!([
            (row / 2 % 2) as f64 - 0.5,
            ((row + row / 2) % 2) as f64 - 0.5
        ])
    };
    let dir = Workdir::documents(&with_column(noise(200), "embedding", vector));
    dir.ok("split docs.parquet -o split.parquet");
    dir.ok("train mlp split.parquet --features embedding -o model.safetensors");
    assert_eq!(dir.test_scores()["accuracy"], 1.0);
}

#[test]
fn wrong_features_name_the_command_that_makes_right_ones() {
    let cases = [
        (
            "tokens",
            &["linear", "perceptron", "mlp"][..],
            "quire-featurize tfidf",
        ),
        ("tfidf", &["lstm", "cnn-gru"], "quire-featurize tokens"),
        ("word2vec", &["lstm", "cnn-gru"], "quire-featurize tokens"),
    ];
    for (featurizer, learners, cure) in cases {
        let dir = featurized(&topics(2, 10), featurizer);
        for learner in learners {
            dir.refuses(
                &format!("train {learner} features.parquet -o m.safetensors"),
                65,
                &[cure],
            );
        }
    }
}

#[test]
fn a_row_alone_gets_the_answer_that_it_gets_in_a_batch() {
    let (dir, mut random) = (Workdir::documents(&topics(3, 30)), Random(6));
    let texts = [
        random.filler(1),
        random.filler(40),
        String::new(),
        random.about(1),
        "ЖЖЖ".into(),
    ];
    let rows = texts.map(|text| json!({ "text": text }));
    dir.write("all.jsonl", json_lines(&rows));
    for (featurizer, learner) in NETWORKS {
        dir.train(featurizer, &format!("{learner} --epochs 3"));
        let alone = rows.iter().flat_map(|row| {
            dir.write("one.jsonl", row.to_string());
            dir.probabilities("model.safetensors one.jsonl")
        });
        assert_close(
            &Vec::from_iter(alone),
            &dir.probabilities("model.safetensors all.jsonl"),
            1e-5,
        );
    }
}

#[test]
fn a_diverging_run_says_when_and_writes_no_model() {
    let dir = featurized(&topics(3, 50), "tfidf --svd 10");
    let command = "train mlp features.parquet --optimizer sgd --rate 1e30 -o model.safetensors";
    dir.refuses(command, 2, &["diverged in epoch 1", "--rate"]);
}

#[test]
fn find_lr_suggests_a_rate_and_trains_with_it() {
    let dir = featurized(&topics(3, 100), "tfidf --svd 10");
    let notes = dir
        .ok("train mlp features.parquet --find-lr -o model.safetensors")
        .stderr;
    assert_says(&notes, &["rate loss 1.0e-5"]);
    assert!(
        (1e-4..1.0).contains(&figures(&notes, "suggested rate: ")[0]),
        "{notes}"
    );
    assert_at_least(&dir.test_scores(), "accuracy", 0.95);
    let usual = dir
        .ok("train mlp features.parquet -o model.safetensors")
        .stderr;
    assert_ne!(
        figures(&notes, "train loss ")[0],
        figures(&usual, "train loss ")[0]
    );
}

#[test]
fn search_trains_the_trial_with_the_least_validation_loss() {
    let dir = featurized(&topics(3, 100), "tfidf --svd 10");
    let notes = dir
        .ok("train mlp features.parquet --search 6 --epochs 2 --rate 1e-3 -o m.safetensors")
        .stderr;
    let losses = figures(&notes, "valid loss ");
    let (trials, epochs) = losses.split_at(6);
    let best = place_of_least(trials);
    assert!(
        best > 1.0,
        "the given settings should be too slow to win:\n{notes}"
    );
    assert_eq!(figures(&notes, "training with trial "), [best]);
    assert_eq!(epochs[1], trials[best as usize - 1]);
}

#[test]
fn early_stopping_restores_the_best_weights() {
    let dir = featurized(&noise(300), "tfidf");
    let command = "train mlp features.parquet --schedule constant --rate 0.01 -o model.safetensors";
    let notes = dir
        .ok(&format!("{command} --epochs 50 --patience 3"))
        .stderr;
    let (losses, stopped) = (figures(&notes, "valid loss "), tensors(&dir));
    let best = place_of_least(&losses);
    assert_eq!(losses.len() as f64, best + 3.0, "{notes}");
    dir.ok(&format!("{command} --epochs {best}"));
    assert!(tensors(&dir) == stopped);
}

#[test]
fn only_refit_learns_from_test_labels() {
    let documents = with_column(topics(3, 40), "split", |row| {
        json!(if row < 90 { "train" } else { "test" })
    });
    let mut changed = documents.clone();
    changed[90..]
        .iter_mut()
        .for_each(|row| row["label"] = json!("c0"));
    let dirs = [documents, changed].map(|rows| Workdir::documents(&rows));
    for (featurizer, learner) in NETWORKS {
        for (flags, same) in [
            ("--valid 0.2 --search 2 --find-lr", true),
            ("--refit", false),
        ] {
            let [before, after] = dirs.each_ref().map(|dir| {
                dir.train(featurizer, &format!("{learner} --epochs 2 {flags}"));
                tensors(dir)
            });
            assert_eq!(before == after, same, "{learner} {flags}");
        }
    }
    dirs[0].ok("predict model.safetensors split.parquet -o p.parquet");
    dirs[0].refuses(
        "evaluate p.parquet -o metrics.json",
        65,
        &["30 of the 30 test rows", "--refit"],
    );
}

#[test]
fn out_of_fold_answers_come_from_fits_that_did_not_see_the_row() {
    let learner = "mlp --valid 0 --epochs 20 --rate 0.01 --out-of-fold folds.parquet";
    for (documents, expected) in [(topics(2, 100), 0.95..=1.0), (noise(200), 0.3..=0.68)] {
        let dir = Workdir::documents(&documents);
        dir.train("tfidf --chars none", learner);
        let mut training = dir.rows("split docs.parquet");
        training.retain(|row| row["split"] == "train");
        assert_eq!(
            column(&dir.rows("ingest table folds.parquet"), "id"),
            column(&training, "id")
        );
        dir.ok("predict model.safetensors split.parquet -o p.parquet");
        assert_at_least(&dir.metrics("p.parquet")["train"], "accuracy", 0.95);
        let accuracy = number(&dir.metrics("folds.parquet")["train"]["accuracy"]);
        assert!(expected.contains(&accuracy), "{accuracy}");
    }
}

#[test]
fn a_killed_run_resumes_to_the_bytes_of_an_unbroken_one() {
    let dir = featurized(&topics(3, 200), "tokens");
    let command = "train lstm features.parquet --epochs 30 --patience 0 --recurrent-dropout 0.2";
    dir.ok(&format!("{command} -o unbroken.safetensors"));
    let command = format!("{command} -o model.safetensors");
    let mut child = dir
        .command(&command)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().starts_with("epoch 2 ")));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        !dir.path("model.safetensors").exists(),
        "the run ended before it was killed"
    );

    dir.refuses(
        &format!("{command} --resume --rate 0.5"),
        2,
        &["checkpoint", "other features or settings"],
    );
    let notes = dir.ok(&format!("{command} --resume")).stderr;
    assert!(
        notes.contains("resuming after epoch") && !notes.contains("epoch 1 of"),
        "{notes}"
    );
    assert!(dir.bytes("model.safetensors") == dir.bytes("unbroken.safetensors"));
    assert!(!dir.path("model.safetensors.checkpoint").exists());
}

#[test]
fn the_report_draws_the_curves_of_a_model_that_it_is_given() {
    let dir = Workdir::documents(&topics(3, 30));
    dir.train("tokens", "lstm --units 8 --epochs 4");
    dir.test_scores();
    let [without, with] = ["", "--model model.safetensors"].map(|flag| {
        dir.ok(&format!(
            "evaluate predictions.parquet {flag} --report report.html"
        ));
        dir.read("report.html")
    });
    assert!(!without.contains("Learning curves"));
    assert_says(
        with.split_once("Learning curves").expect("a heading").1,
        &["<svg", "<polyline"],
    );
}
