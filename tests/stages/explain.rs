//! What predict can add to an answer: the spans behind it, the runners-up, and "ask a person".

use serde_json::{Value, json};

use crate::corpus::{Random, class_word, several_labels, topics};
use crate::networks::NETWORKS;
use crate::workdir::{Run, Workdir, assert_at_least, assert_close, assert_says, column, number};
use crate::writers::{letter, writers};

/// A model of c0 to c2, and new.txt, whose one text has three words of c1 and then one of c2.
fn trained() -> (Workdir, String) {
    let dir = Workdir::documents(&topics(3, 40));
    dir.train("tfidf", "linear");
    let text = [(1, 0), (1, 1), (1, 2), (2, 0)]
        .map(|(class, which)| class_word(class, which))
        .join(" ");
    dir.write("new.txt", format!("{text}\n"));
    (dir, text)
}

fn spans(list: &Value) -> &[Value] {
    list.as_array().expect("a list of spans")
}

/// The characters of `text` from a span's start to its end.
fn covered(text: &str, span: &Value) -> String {
    let [start, end] = ["start", "end"].map(|name| number(&span[name]) as usize);
    text.chars().take(end).skip(start).collect()
}

#[test]
fn every_kind_of_model_points_at_the_telling_word() {
    // Every class has the same filler, so no model can have learned anything else.
    let text = |seed: usize, class: usize| {
        let (mut random, opening) = (Random(seed as u64), ["é ", "", ""][seed % 3]);
        format!(
            "{opening}{} {} {}",
            random.filler(1 + seed % 2),
            class_word(class, 0),
            random.filler(1)
        )
    };
    let row =
        |row: usize| json!({ "text": text(row / 3, row % 3), "label": format!("c{}", row % 3) });
    let (dir, new) = (
        Workdir::documents(&Vec::from_iter((0..240).map(row))),
        text(999, 1),
    );
    dir.write("new.txt", format!("{new}\n\n"));
    for (featurizer, learner) in [("tfidf", "linear"), ("auto", "auto")]
        .into_iter()
        .chain(NETWORKS)
    {
        dir.train(featurizer, learner);
        let rows = dir.rows("predict model.safetensors new.txt --explain");
        let strongest = &rows[0]["explanation"][0];
        assert_eq!(rows[0]["predicted"], "c1", "{learner}");
        assert_eq!(strongest["text"], class_word(1, 0), "{learner}");
        assert_eq!(covered(&new, strongest), class_word(1, 0), "{learner}");
        assert_eq!(rows[1]["explanation"], json!([]), "{learner}");
    }
}

#[test]
fn a_weight_is_the_fall_in_log_odds_without_its_span() {
    let (dir, _) = trained();
    let [kept, deleted] = [0, 1].map(|which| class_word(1, which));
    dir.write(
        "new.txt",
        format!(
            "{kept} {deleted} {rival}\n{kept} {rival}\n",
            rival = class_word(2, 0)
        ),
    );
    let probabilities = dir.probabilities("model.safetensors new.txt");
    let log_odds = |row: &[f64]| (row[1] / (row[0] + row[2])).ln();
    let rows = dir.rows("predict model.safetensors new.txt --explain");
    let span = spans(&rows[0]["explanation"])
        .iter()
        .find(|span| span["text"] == deleted)
        .unwrap();
    let fall = log_odds(&probabilities[..3]) - log_odds(&probabilities[3..]);
    assert_close(&[number(&span["weight"])], &[fall], 1e-3);
}

#[test]
fn several_labels_explain_the_likeliest() {
    let dir = Workdir::documents(&several_labels(200));
    dir.train("tfidf", "linear");
    let words = [0, 1].map(|which| class_word(1, which));
    dir.write(
        "new.txt",
        format!("{} {}\n", Random(9).filler(2), words.join(" ")),
    );
    let rows = dir.rows("predict model.safetensors new.txt --explain");
    assert_eq!(rows[0]["predicted"], json!(["c1"]));
    assert!(
        words
            .iter()
            .any(|word| rows[0]["explanation"][0]["text"] == *word),
        "{}",
        rows[0]
    );
}

#[test]
fn a_verifier_explains_both_sides() {
    let dir = Workdir::documents(&writers(4, 20));
    dir.train("auto", "verifier --pairs 500");
    let mut random = Random(77);
    let [a, b, c] = [(); 3].map(|()| letter(&mut random, 0));
    dir.write(
        "pair.jsonl",
        json!({ "text_a": [a, b], "text_b": c }).to_string(),
    );
    let rows = dir.rows("predict model.safetensors pair.jsonl --explain");
    for (name, text) in [("explanation_a", format!("{a}\n{b}")), ("explanation_b", c)] {
        let found = spans(&rows[0][name]);
        assert!(
            found.iter().any(|span| number(&span["weight"]) != 0.0),
            "{name}"
        );
        assert!(
            found
                .iter()
                .all(|span| span["text"] == covered(&text, span)),
            "{name}"
        );
    }
}

#[test]
fn each_format_holds_the_explanation_or_refuses() {
    let (dir, _) = trained();
    let (predict, rival) = (
        "predict model.safetensors new.txt --explain",
        class_word(2, 0),
    );
    let listed = dir.rows(predict).remove(0)["explanation"].take();
    let weights = Vec::from_iter(spans(&listed).iter().map(|span| number(&span["weight"])));
    assert!(
        weights.is_sorted_by(|a, b| a >= b) && weights[2] > 0.0 && weights[3] < 0.0,
        "{listed}"
    );
    dir.ok(&format!("{predict} -o answers.parquet"));
    assert_eq!(
        dir.rows("ingest table answers.parquet --label predicted")[0]["explanation"],
        listed
    );
    let cell = format!(
        "for: {}; against: {rival}",
        column(&spans(&listed)[..3], "text").join(" | ")
    );
    for format in ["csv", "tsv"] {
        assert_says(
            &dir.ok(&format!("{predict} --format {format} -o -")).stdout,
            &["explanation", &cell],
        );
    }
    dir.refuses(&format!("{predict} -o answers.txt"), 2, &["--explain"]);
    dir.refuses(
        &format!("{predict} --format kaggle -o answers.csv"),
        2,
        &["--explain"],
    );
}

#[test]
fn predicting_again_replaces_the_old_answers() {
    let (dir, _) = trained();
    dir.ok("predict model.safetensors new.txt --explain --top 2 -o answers.parquet");
    assert_eq!(
        dir.rows("predict model.safetensors answers.parquet"),
        dir.rows("predict model.safetensors new.txt")
    );
}

#[test]
fn a_terminal_gets_colour_and_a_pipe_none() {
    let (dir, text) = trained();
    let say = |variables: &[&str]| {
        let mut command = dir.command(&format!(
            "predict model.safetensors --say '{text}' --explain"
        ));
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        Run::of(command.envs(variables.iter().map(|&name| (name, "1")))).stdout
    };
    let [toward, against] = [class_word(1, 0), class_word(2, 0)];
    let (cyan, red) = (
        format!("\x1b[36m{toward}\x1b[0m"),
        format!("\x1b[4m\x1b[31m{against}\x1b[0m"),
    );
    assert_says(&say(&["CLICOLOR_FORCE"]), &[&cyan, &red]);
    for plain in [say(&[]), say(&["CLICOLOR_FORCE", "NO_COLOR"])] {
        assert_says(
            &plain,
            &[
                &text,
                &format!("{toward} +"),
                &format!("against {against} -"),
            ],
        );
        assert!(!plain.contains('\x1b'), "{plain:?}");
    }
}

#[test]
fn control_characters_are_spelled_out() {
    let (dir, text) = trained();
    let line = format!(
        "predict model.safetensors --say '{text} \x1b[2J\x07 a\rb \u{202e}' --say '\u{9b}' \
         --explain"
    );
    let shown = Run::of(dir.command(&line).env_remove("CLICOLOR_FORCE")).stdout;
    assert_says(&shown, &[r"\u{1b}[2J\u{7}", r"\u{202e}"]);
    assert!(
        !shown.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']),
        "{shown:?}"
    );
}

#[test]
fn a_text_too_long_to_explain_is_refused() {
    let (dir, _) = trained();
    dir.write("long.txt", format!("short\n{}\n", "word ".repeat(50_000)));
    dir.refuses(
        "predict model.safetensors long.txt --explain -o answers.csv",
        65,
        &["long.txt", "200 KB"],
    );
}

#[test]
fn top_gives_the_likeliest_classes_in_each_format() {
    let (dir, _) = trained();
    let predict = "predict model.safetensors new.txt";
    let row = dir.rows(&format!("{predict} --top 2")).remove(0);
    assert_eq!(
        column(row["top"].as_array().unwrap(), "label"),
        ["c1", "c2"]
    );
    assert_eq!(row["top"][0]["probability"], row["confidence"]);
    assert_eq!(
        dir.ok(&format!("{predict} --top 2 --format txt -o -"))
            .stdout,
        "c1|c2\n"
    );
    let csv = dir
        .ok(&format!("{predict} --top 9 --format csv -o -"))
        .stdout;
    assert!(
        csv.lines()
            .next()
            .unwrap()
            .ends_with("top_2_probability,top_3,top_3_probability"),
        "{csv}"
    );
}

/// A quarter of its rows say nothing of their class.
fn partly_sure() -> Workdir {
    let (mut documents, mut random) = (topics(2, 200), Random(5));
    for (_, row) in documents
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| index % 8 >= 6)
    {
        row["text"] = json!(random.filler(9));
    }
    let dir = Workdir::documents(&documents);
    dir.train("tfidf", "linear");
    dir
}

#[test]
fn min_precision_leaves_the_doubtful_rows_to_a_person() {
    let dir = partly_sure();
    let all = dir.test_scores();
    dir.ok("predict model.safetensors split.parquet --min-precision 0.99 -o sure.parquet");
    let sure = dir.metrics("sure.parquet")["test"].take();
    assert!(
        number(&all["accuracy"]) < 0.92 && (0.6..0.9).contains(&number(&sure["coverage"])),
        "{sure}"
    );
    assert_at_least(&sure, "accuracy", 0.96);
    let foretold = all["automation"]
        .as_array()
        .unwrap()
        .iter()
        .find(|cut| cut["min_precision"] == 0.99);
    assert_eq!(foretold.unwrap()["coverage"], sure["coverage"]);

    dir.write("new.txt", format!("{}\n\n", Random(77).about(1)));
    let lines = dir
        .ok("predict model.safetensors new.txt --min-precision 0.99 --format txt -o -")
        .stdout;
    assert_eq!(lines, "c1\n\n");
    assert_says(
        &dir.ok("predict model.safetensors --say '' --min-precision 0.99")
            .stdout,
        &["ask a person"],
    );
}

#[test]
fn a_precision_out_of_reach_answers_nothing_and_says_so() {
    let (rows, notes) =
        partly_sure().rows_and_notes("predict model.safetensors split.parquet --min-precision 1");
    assert_says(&notes, &["warning: no row is answered"]);
    assert!(rows.len() == 400 && rows.iter().all(|row| row["predicted"].is_null()));
}
