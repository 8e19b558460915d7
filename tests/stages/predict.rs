//! Raw text and a model file in, one answer a row out.

use std::fs;

use crate::archives::gzip;
use crate::corpus::{Random, topics};
use crate::workdir::{Workdir, assert_close, assert_says, column, json_lines, number, numbers};

/// A model of c0 to c3 that read `body`, alone in a folder but for new.csv: a c2, an empty text and
/// a c0.
fn trained() -> (Workdir, [String; 2]) {
    let training = Workdir::with(
        "t.jsonl",
        json_lines(&topics(4, 40)).replace("\"text\"", "\"body\""),
    );
    training.ok("ingest table t.jsonl --text body -o docs.parquet");
    training.train("auto", "auto");
    let dir = Workdir::with("model.safetensors", training.bytes("model.safetensors"));
    let [c2, c0] = [2, 0].map(|class| Random(77).about(class));
    dir.write(
        "new.csv",
        format!("id,city,body\n007,Oslo,{c2}\n008,Rome,\n009,Lima,{c0}\n"),
    );
    (dir, [c2, c0])
}

fn cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}

fn parsed(cells: &[&str]) -> Vec<f64> {
    cells.iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn csv_holds_the_users_columns_and_the_answer() {
    let (dir, [c2, _]) = trained();
    dir.ok("predict model.safetensors new.csv -o answers.csv");
    let answers = dir.read("answers.csv");
    let rows = cells(&answers);
    assert_eq!(rows[0], ["id", "city", "body", "predicted", "confidence"]);
    assert_eq!(rows[1][..4], ["007", "Oslo", &c2, "c2"]);
    assert_eq!(rows[2][..3], ["008", "Rome", ""]);
    assert_eq!((rows.len(), rows[3][3]), (4, "c0"));
    assert!(parsed(&rows[1][4..])[0] > 0.9);
}

#[test]
fn txt_has_a_line_for_each_line_blank_ones_too() {
    let (dir, [c2, c0]) = trained();
    dir.write("new.txt", format!("{c2}\n\n{c0}\n"));
    dir.ok("predict model.safetensors new.txt -o answers.txt");
    let answers = dir.read("answers.txt");
    assert!(
        matches!(Vec::from_iter(answers.lines())[..], ["c2", _, "c0"]),
        "{answers}"
    );
}

#[test]
fn kaggle_and_parquet_hold_the_same_probabilities() {
    let (dir, _) = trained();
    let kaggle = dir
        .ok("predict model.safetensors new.csv --format kaggle -o -")
        .stdout;
    dir.ok("predict model.safetensors new.csv -o answers.parquet");
    let (kaggle, rows) = (cells(&kaggle), dir.rows("ingest table answers.parquet"));
    assert_eq!(kaggle[0], ["id", "c0", "c1", "c2", "c3"]);
    assert_eq!(column(&rows, "id"), ["007", "008", "009"]);
    for (line, row) in kaggle[1..].iter().zip(&rows) {
        let probabilities = parsed(&line[1..]);
        let top = probabilities.iter().copied().fold(0.0, f64::max);
        assert_eq!(row["id"], line[0]);
        assert_eq!(row["source_seen_in_training"], false);
        assert_close(&probabilities, &numbers(&row["source_probabilities"]), 1e-6);
        assert_close(
            &[probabilities.iter().sum(), top],
            &[1.0, number(&row["source_confidence"])],
            1e-5,
        );
    }
}

#[test]
fn it_reads_what_ingest_reads() {
    let (dir, _) = trained();
    let untidy = format!(
        "\u{feff}{}",
        dir.read("new.csv").replace(',', ";").replace('\n', "\r\n")
    );
    let utf16 = Vec::from_iter(untidy.encode_utf16().flat_map(u16::to_le_bytes));
    dir.write("new.csv.gz", gzip(utf16));
    assert_eq!(
        dir.rows("predict model.safetensors new.csv.gz"),
        dir.rows("predict model.safetensors new.csv")
    );
}

#[test]
fn say_prints_the_top_three() {
    let (dir, [c2, _]) = trained();
    let said = dir
        .ok(&format!("predict model.safetensors --say '{c2}'"))
        .stdout;
    let words = Vec::from_iter(said.split_whitespace());
    assert_eq!((words.len(), words[0]), (6, "c2"), "{said}");
    let probabilities = parsed(&[words[1], words[3], words[5]]);
    assert!(
        probabilities[0] > 0.9 && probabilities.is_sorted_by(|a, b| a >= b),
        "{said}"
    );
    assert_eq!(
        dir.ok(&format!("predict model.safetensors --say '{c2}' --top 1"))
            .stdout
            .lines()
            .count(),
        1
    );
}

#[test]
fn a_row_alone_gets_what_it_gets_in_a_batch() {
    let dir = Workdir::documents(&topics(4, 30));
    // Filler leaves the model unsure, so that a difference would show.
    let mut random = Random(9);
    let texts = Vec::from_iter((0..300).map(|row| random.filler(1 + row % 20)));
    let probabilities = |texts: &[String], row: usize| {
        dir.write("new.txt", texts.join("\n"));
        let answers = dir
            .ok("predict model.safetensors new.txt --format kaggle -o -")
            .stdout;
        parsed(&cells(&answers)[row + 1][1..])
    };
    for (featurizer, learner) in [("tfidf", "linear"), ("auto", "auto")] {
        dir.train(featurizer, learner);
        for row in [0, 137, 299] {
            assert_close(
                &probabilities(&texts[row..=row], 0),
                &probabilities(&texts, row),
                1e-5,
            );
        }
    }
}

#[test]
fn formulas_are_inert_in_csv_files() {
    let (dir, _) = trained();
    dir.write("new.csv", "body,amount\n=1+1,-5\n@SUM(A1),+2.5\n+A1,-A1\n");
    dir.ok("predict model.safetensors new.csv -o answers.csv");
    let answers = dir.read("answers.csv");
    let carried = Vec::from_iter(
        cells(&answers)
            .into_iter()
            .skip(1)
            .map(|row| [row[0], row[1]]),
    );
    assert_eq!(
        carried,
        [["'=1+1", "-5"], ["'@SUM(A1)", "+2.5"], ["'+A1", "'-A1"]]
    );
    assert_eq!(
        dir.rows("predict model.safetensors new.csv")[0]["body"],
        "=1+1"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (dir, [c2, _]) = trained();
    dir.write("many.txt", format!("{c2}\n").repeat(5000));
    dir.ok_unread("predict model.safetensors many.txt --format csv -o - --quiet");
}

#[test]
fn it_reads_standard_input() {
    let (dir, _) = trained();
    let mut command = dir.command("predict model.safetensors - --format csv -o -");
    let output = command
        .stdin(fs::File::open(dir.path("new.csv")).unwrap())
        .output()
        .unwrap();
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &["007,Oslo", ",c2,", ",c0,"],
    );
}

#[test]
fn commas_do_not_cut_the_lines_of_a_txt() {
    let (dir, [c2, c0]) = trained();
    let lines = [
        format!("Well, {c2}, thanks"),
        format!("Hello, {c0}, bye"),
        format!("So, {c2}, yes"),
    ];
    dir.write("new.txt", lines.join("\n"));
    let rows = dir.rows("predict model.safetensors new.txt");
    assert_eq!(column(&rows, "predicted"), ["c2", "c0", "c2"]);
    for (row, line) in rows.iter().zip(&lines) {
        assert!(
            row.as_object().unwrap().values().any(|cell| cell == line),
            "{row}"
        );
    }
}

#[test]
fn a_workbook_is_refused_as_an_output() {
    let (dir, _) = trained();
    for command in [
        "predict model.safetensors new.csv",
        "ingest table new.csv --text body --label city",
    ] {
        dir.refuses(&format!("{command} -o x.xlsx"), 2, &["x.xlsx", ".csv"]);
    }
}
