//! Whether one person wrote both sides: training, verdicts and their scores.

use serde_json::{Value, json};

use crate::corpus::{Random, several_labels};
use crate::workdir::{Workdir, assert_at_least, assert_close, assert_says, json_lines, number};
use crate::writers::{letter, writers};

/// A featurizer, and a method that can use its features.
const METHODS: [(&str, &str); 2] = [
    ("auto", "verifier --pairs 2000"),
    (
        "tfidf --svd 20",
        "verifier --method perceptron --pairs 1000 --combine concat --hidden 32",
    ),
];

fn trained_by((featurizer, learner): (&str, &str)) -> Workdir {
    let dir = Workdir::documents(&writers(8, 40));
    dir.train(featurizer, learner);
    dir
}

fn trained() -> Workdir {
    trained_by(METHODS[0])
}

/// New letters: two by w0, then one by w1.
fn letters() -> [String; 3] {
    let mut random = Random(77);
    [0, 0, 1].map(|writer| letter(&mut random, writer))
}

/// The scores on pairs of the test rows. It leaves pairs.parquet and verdicts.parquet.
fn pair_scores(dir: &Workdir, flags: &str) -> Value {
    dir.ok(&format!(
        "pair split.parquet --pairs 200 {flags} -o pairs.parquet"
    ));
    dir.ok("predict model.safetensors pairs.parquet -o verdicts.parquet");
    dir.metrics("verdicts.parquet")["test"].take()
}

fn scores(dir: &Workdir, arguments: &str) -> Vec<f64> {
    let rows = dir.rows(&format!("predict model.safetensors {arguments}"));
    rows.iter().map(|row| number(&row["score"])).collect()
}

fn verdict(dir: &Workdir, arguments: &str) -> String {
    dir.ok(&format!("predict model.safetensors {arguments}"))
        .stdout
        .lines()
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn known_authors_are_told_apart() {
    let found = pair_scores(&trained(), "");
    assert_at_least(&found, "auc", 0.92);
    assert_at_least(&found, "c_at_1", 0.85);
    assert!(number(&found["brier"]) < 0.12, "{found}");
    assert_eq!(found["seen_in_training"], 0);
    assert_eq!(found["baseline"]["auc"], 0.5);
}

#[test]
fn strangers_are_told_apart_and_more_texts_help() {
    let dir = Workdir::documents(&writers(20, 20));
    dir.ok("split docs.parquet --group label --test 0.3 -o split.parquet");
    dir.ok("featurize auto split.parquet -o features.parquet");
    dir.ok("train verifier features.parquet --pairs 2000 -o model.safetensors");
    let [one, five] = ["", "--texts-per-side 5"].map(|flags| pair_scores(&dir, flags));
    assert_at_least(&one, "auc", 0.75);
    assert_at_least(&five, "auc", number(&one["auc"]).max(0.93));
}

#[test]
fn a_perceptron_on_joined_vectors_needs_a_hidden_layer() {
    let dir = trained_by(METHODS[1]);
    assert_at_least(&pair_scores(&dir, ""), "auc", 0.85);
    for (flags, expected) in [
        ("--combine concat", 0.35..0.65),
        ("", 0.85..1.01),
        ("--hidden 16 --activation tanh", 0.85..1.01),
    ] {
        let train = "train verifier features.parquet --method perceptron --pairs 1000";
        dir.ok(&format!("{train} {flags} -o model.safetensors"));
        let auc = number(&pair_scores(&dir, "")["auc"]);
        assert!(expected.contains(&auc), "{flags}: {auc}");
    }
}

#[test]
fn a_score_depends_on_neither_the_order_of_sides_nor_other_pairs() {
    for method in METHODS {
        let dir = trained_by(method);
        for per_side in [1, 2] {
            dir.ok(&format!(
                "pair split.parquet --pairs 50 --texts-per-side {per_side} -o pairs.jsonl"
            ));
            let forward = scores(&dir, "pairs.jsonl");
            assert_close(
                &scores(&dir, "pairs.jsonl --text text_b --text text_a"),
                &forward,
                1e-5,
            );
            dir.write(
                "last.jsonl",
                json_lines(&dir.read_rows("pairs.jsonl")[49..]),
            );
            assert_close(&scores(&dir, "last.jsonl"), &forward[49..], 1e-5);
        }
    }
}

#[test]
fn a_blank_side_gets_cannot_tell() {
    let (dir, [text, ..]) = (trained(), letters());
    let pairs = [json!([]), json!([" ", null]), Value::Null]
        .map(|a| json!({ "text_a": a, "text_b": text }));
    dir.write("blank.jsonl", json_lines(&pairs));
    let rows = dir.rows("predict model.safetensors blank.jsonl");
    assert_eq!(rows.len(), 3);
    assert!(
        rows.iter()
            .all(|row| row["predicted"].is_null() && row["score"] == 0.5),
        "{rows:?}"
    );
    assert_eq!(
        verdict(&dir, &format!("--say '' --say '{text}'")),
        "cannot tell"
    );
}

#[test]
fn min_precision_answers_only_pairs_that_are_that_sure() {
    let dir = trained();
    dir.ok("pair split.parquet --pairs 200 -o pairs.parquet");
    let rows = dir.rows("predict model.safetensors pairs.parquet --min-precision 0.9");
    let (open, answered): (Vec<&Value>, Vec<&Value>) =
        rows.iter().partition(|row| row["predicted"].is_null());
    assert!(!open.is_empty() && !answered.is_empty());
    assert!(open.iter().all(|row| number(&row["confidence"]) < 0.902));
    assert!(answered.iter().all(|row| number(&row["confidence"]) >= 0.9));
    assert!(
        answered
            .iter()
            .all(|row| row["predicted"] == (number(&row["score"]) > 0.5))
    );
}

#[test]
fn it_compares_texts_files_and_folders() {
    let (dir, [first, second, other]) = (trained(), letters());
    assert_eq!(
        verdict(&dir, &format!("--say '{first}' --say '{second}'")),
        "same author"
    );
    assert_eq!(
        verdict(&dir, &format!("--say '{first}' --say '{other}'")),
        "different authors"
    );
    dir.write("first.txt", format!("{first}\r\n"));
    assert_eq!(
        verdict(&dir, &format!("--file first.txt --say '{second}'")),
        "same author"
    );
    let mut random = Random(77);
    for (folder, writer) in [("a", 0), ("b", 0), ("c", 1)] {
        (0..4).for_each(|file| {
            dir.write(&format!("{folder}/{file}.txt"), letter(&mut random, writer))
        });
    }
    assert_eq!(verdict(&dir, "--file a --file b"), "same author");
    assert_eq!(verdict(&dir, "--file a --file c"), "different authors");
}

#[test]
fn texts_longer_than_any_in_training_are_still_judged_by_their_style() {
    let (dir, mut random) = (trained(), Random(77));
    let [first, second, other] =
        [0, 0, 1].map(|writer| [(); 3].map(|()| letter(&mut random, writer)).join(" "));
    assert_eq!(
        verdict(&dir, &format!("--say '{first}' --say '{second}'")),
        "same author"
    );
    assert_eq!(
        verdict(&dir, &format!("--say '{first}' --say '{other}'")),
        "different authors"
    );
}

#[test]
fn one_word_a_side_is_too_little_to_tell() {
    assert_eq!(verdict(&trained(), "--say ok --say thanks"), "cannot tell");
}

#[test]
fn two_texts_that_are_both_unlike_its_own_are_not_taken_for_one_author() {
    let (a, b) = (
        "Привет, как прошла поездка? ".repeat(8),
        "Καλημέρα, πώς ήταν το ταξίδι? ".repeat(8),
    );
    assert_eq!(
        verdict(&trained(), &format!("--say '{a}' --say '{b}'")),
        "cannot tell"
    );
}

#[test]
fn sides_of_several_texts_are_not_garbled_by_csv() {
    let dir = trained();
    let pair = "pair split.parquet --pairs 20 --texts-per-side 2";
    dir.ok(&format!("{pair} -o pairs.parquet"));
    if dir.run(&format!("{pair} -o pairs.csv")).code == Some(0) {
        assert_close(
            &scores(&dir, "pairs.csv"),
            &scores(&dir, "pairs.parquet"),
            1e-5,
        );
    } else {
        dir.refuses(&format!("{pair} -o pairs.csv"), 2, &[]);
    }
}

#[test]
fn pair_scores_match_a_count_by_hand() {
    let dir = trained();
    dir.ok("pair split.parquet --pairs 200 -o pairs.parquet");
    let predict = "predict model.safetensors pairs.parquet --min-precision 0.7";
    dir.ok(&format!("{predict} -o verdicts.parquet"));
    let (rows, found) = (
        dir.rows(predict),
        dir.metrics("verdicts.parquet")["test"].take(),
    );
    let count = |holds: fn(&Value) -> bool| rows.iter().filter(|row| holds(row)).count() as f64;
    let (right, open) = (
        count(|row| row["predicted"] == row["same"]),
        count(|row| row["predicted"].is_null()),
    );
    let hits = count(|row| row["predicted"] == true && row["same"] == true);
    let [same, different] = [true, false].map(|truth| {
        Vec::from_iter(
            rows.iter()
                .filter(|row| row["same"] == truth)
                .map(|row| number(&row["score"])),
        )
    });
    let wins = same.iter().flat_map(|a| {
        different
            .iter()
            .map(move |b| f64::from(a > b) + f64::from(a >= b))
    });
    let errors = same
        .iter()
        .map(|score| 1.0 - score)
        .chain(different.iter().copied());
    assert!(open > 0.0);
    for (name, expected) in [
        ("coverage", 1.0 - open / 200.0),
        ("accuracy", right / (200.0 - open)),
        ("precision", hits / count(|row| row["predicted"] == true)),
        ("c_at_1", (right + open * right / 200.0) / 200.0),
        ("auc", wins.sum::<f64>() / 20_000.0),
        (
            "brier",
            errors.map(|error| error * error).sum::<f64>() / 200.0,
        ),
    ] {
        assert!(
            (number(&found[name]) - expected).abs() < 1e-5,
            "{name}: {} is not {expected}",
            found[name]
        );
    }
    let table = dir
        .ok("evaluate verdicts.parquet --report report.html")
        .stdout;
    assert_says(
        &table,
        &["200 test pairs", "equal error rate", "c@1", "text length"],
    );
    assert_says(
        &dir.read("report.html"),
        &["ROC curve", "Precision and recall", "never as proof"],
    );
}

#[test]
fn the_truth_may_be_spelled_in_any_usual_way() {
    let (dir, [first, second, other]) = (trained(), letters());
    let line = |(place, same): (usize, &str)| {
        format!(
            "p{place},\"{first}\",\"{}\",{same}\n",
            if place < 3 { &second } else { &other }
        )
    };
    let lines = ["TRUE", "yes", "1", "FALSE", "no", "0", ""]
        .into_iter()
        .enumerate()
        .map(line);
    dir.write(
        "pairs.csv",
        format!("id,text_a,text_b,same\n{}", String::from_iter(lines)),
    );
    dir.ok("predict model.safetensors pairs.csv -o verdicts.parquet");
    assert_eq!(
        dir.metrics("verdicts.parquet")["all"]["confusion_matrix"],
        json!([[3, 0], [0, 3]])
    );
    dir.write("truth.csv", "id,same\np6,yes\np0,yes\np3,no\n");
    let joined = dir.metrics("verdicts.parquet --truth truth.csv");
    assert_eq!(joined["all"]["confusion_matrix"], json!([[1, 0], [1, 1]]));
    dir.write("truth.csv", "id,same\np0,maybe\n");
    dir.refuses(
        "evaluate verdicts.parquet --truth truth.csv",
        65,
        &["maybe", "true or false"],
    );
}

#[test]
fn pairs_of_training_texts_are_marked_as_seen() {
    let dir = trained();
    dir.ok("pair split.parquet --pairs 20 --from train -o pairs.parquet");
    dir.ok("predict model.safetensors pairs.parquet -o verdicts.parquet");
    assert_eq!(
        dir.metrics("verdicts.parquet")["train"]["seen_in_training"],
        20
    );
}

#[test]
fn two_authors_train_with_a_warning() {
    let run = Workdir::documents(&writers(2, 10)).train("auto", "verifier --pairs 500");
    assert_says(&run.stderr, &["warning: with under four authors"]);
}

#[test]
fn what_a_verifier_cannot_do_is_refused() {
    let dir = trained();
    let train = "train verifier features.parquet -o x.safetensors";
    dir.refuses(&format!("{train} --hidden 4"), 2, &["--method perceptron"]);
    dir.refuses(
        &format!("{train} --method perceptron"),
        65,
        &["quire-featurize tfidf --svd"],
    );
    dir.refuses(
        &format!("{train} --out-of-fold x.parquet"),
        2,
        &["--out-of-fold"],
    );
    dir.refuses("predict model.safetensors --say alone", 2, &["two texts"]);
    dir.refuses(
        "predict model.safetensors --say a --say b --top 2",
        2,
        &["--top"],
    );
    dir.refuses(
        "predict model.safetensors split.parquet -o x.parquet",
        2,
        &["text_a", "quire-pair"],
    );
    dir.ok("featurize tfidf split.parquet --svd 5 -o features.parquet");
    dir.refuses(train, 65, &["quire-featurize auto"]);

    let dir = Workdir::documents(&several_labels(60));
    dir.ok("featurize auto docs.parquet -o features.parquet");
    dir.refuses(train, 65, &["exactly one label"]);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let steps = [
        "split docs.parquet -o split.parquet",
        "featurize auto split.parquet -o auto.parquet",
        "featurize style split.parquet -o style.parquet",
        "featurize tfidf split.parquet --svd 20 -o svd.parquet",
        "train verifier auto.parquet --pairs 2000 -o a.safetensors",
        "train verifier svd.parquet --method perceptron --hidden 8 --pairs 1000 -o b.safetensors",
        "pair split.parquet --pairs 40 -o pairs.parquet",
        "predict a.safetensors pairs.parquet --explain -o a.parquet",
        "predict b.safetensors pairs.parquet -o b.parquet",
        "evaluate a.parquet b.parquet -o metrics.json --report report.html",
    ];
    let [one, three] = [1, 3].map(|threads| {
        let dir = Workdir::documents(&writers(8, 40));
        for step in steps {
            dir.ok(&format!("{step} --threads {threads}"));
        }
        dir
    });
    for path in one.listing() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(one.bytes(name) == three.bytes(name), "{name} differs");
    }
}
