//! A bad row stops the run, or is set aside with its place and reason.

use crate::workdir::{Workdir, assert_says, column};

/// A hundred rows, of which the last `bad` have a cell too many.
fn with_bad_rows(bad: usize) -> Workdir {
    let row = |row| {
        format!(
            "{row},text {row},a{}\n",
            if row > 100 - bad { ",extra" } else { "" }
        )
    };
    Workdir::with(
        "t.csv",
        format!("id,text,label\n{}", String::from_iter((1..=100).map(row))),
    )
}

#[test]
fn a_bad_row_stops_the_run_naming_file_and_line() {
    with_bad_rows(1).refuses(
        "ingest table t.csv -o out.parquet",
        65,
        &["t.csv, line 101", "--rejects"],
    );
    let dir = Workdir::with(
        "t.jsonl",
        "{\"text\": \"a\"}\n{\"text\": \n{\"text\": \"c\"}\n",
    );
    dir.refuses(
        "ingest table t.jsonl -o out.parquet",
        65,
        &["t.jsonl, line 2", "JSON"],
    );
}

#[test]
fn lines_inside_cells_count_toward_the_place() {
    let dir = Workdir::with(
        "t.csv",
        "id,text,label\n1,\"a\nb\nc\",x\n\n2,d,y\n3,e,x,extra\n4,f,y\n",
    );
    dir.refuses("ingest table t.csv -o out.parquet", 65, &["t.csv, line 7"]);
}

#[test]
fn rejects_hold_each_bad_row() {
    let dir = with_bad_rows(2);
    let (rows, notes) = dir.rows_and_notes("ingest table t.csv --rejects rejects.jsonl");
    let rejects = dir.read_rows("rejects.jsonl");
    assert_eq!(rows.len(), 98);
    assert_eq!(
        column(&rejects, "place"),
        ["t.csv, line 100", "t.csv, line 101"]
    );
    assert_eq!(
        column(&rejects, "content"),
        ["99,text 99,a,extra", "100,text 100,a,extra"]
    );
    assert_says(column(&rejects, "reason")[0], &["4", "3"]);
    assert_says(&notes, &["read 100 rows", "kept 98, set aside 2"]);
}

#[test]
fn the_share_of_rejects_is_limited() {
    let command = "ingest table t.csv --rejects rejects.csv";
    assert_eq!(with_bad_rows(5).rows(command).len(), 95);
    let dir = with_bad_rows(6);
    dir.refuses(
        &format!("{command} -o out.parquet"),
        65,
        &["6 of 100", "line 96", "--max-rejects"],
    );
    assert_eq!(dir.rows(&format!("{command} --max-rejects 0.1")).len(), 94);
    with_bad_rows(2).refuses(
        &format!("{command} --max-rejects 0.01 -o out.parquet"),
        65,
        &["2 of 100"],
    );
}

#[test]
fn a_document_over_the_limit_is_refused() {
    let long = "word ".repeat(13 << 20);
    let dir = Workdir::with("t.csv", format!("text,label\nshort,a\n{long},b\n"));
    dir.refuses(
        "ingest table t.csv -o out.parquet",
        65,
        &["t.csv, line 3", "64 MB"],
    );
    dir.write("books/a/long.txt", long);
    dir.refuses(
        "ingest folders books -o out.parquet",
        65,
        &["long.txt", "64 MB"],
    );
}

#[test]
fn unescaped_quotes_make_a_bad_row_and_not_a_new_class() {
    let good = String::from_iter((2..10).map(|row| format!("\"{row}\",\"text {row}\",\"a\"\n")));
    let bad = r#""1","He said "stop" to me","a""#;
    let dir = Workdir::with("t.csv", format!("\"id\",\"text\",\"label\"\n{bad}\n{good}"));
    dir.refuses("ingest table t.csv -o out.parquet", 65, &["t.csv, line 2"]);
    assert_eq!(
        column(
            &dir.rows("ingest table t.csv --rejects rejects.jsonl"),
            "label"
        ),
        ["a"; 8]
    );
    assert_eq!(column(&dir.read_rows("rejects.jsonl"), "content"), [bad]);
}

#[test]
fn a_truncated_character_fails_only_its_row() {
    let good = "un café naïve,a\n".repeat(4);
    let dir = Workdir::with(
        "t.csv",
        [
            b"text,label\n",
            good.as_bytes(),
            b"un caf\xc3,a\n",
            good.as_bytes(),
        ]
        .concat(),
    );
    dir.refuses("ingest table t.csv -o out.parquet", 65, &["t.csv, line 6"]);
    assert_eq!(
        column(
            &dir.rows("ingest table t.csv --rejects rejects.jsonl"),
            "text"
        ),
        ["un café naïve"; 8]
    );
    assert_eq!(
        column(&dir.read_rows("rejects.jsonl"), "place"),
        ["t.csv, line 6"]
    );
}
