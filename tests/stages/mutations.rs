//! No damage to an input makes a parser panic or hang, or lose count of its rows.

use crate::corpus::Random;
use crate::workdir::{Workdir, assert_says};
use crate::{mail, reuters};

const SEEDS: u64 = 200;

/// Bytes that mean something to one of the parsers or decoders.
const SPLINTERS: [&[u8]; 20] = [
    b"\"",
    b",",
    b";",
    b"\n",
    b"\r",
    b"\0",
    b"\xff\xfe",
    b"\xc3",
    b"\xe2\x80\xa8",
    b"<",
    b">",
    b"&#",
    b"&#99999999999;",
    b"</TEXT>",
    b"<REUTERS",
    b"</REUTERS>",
    b"\nFrom ",
    b"=?",
    b"\n--cut\n",
    b"\n-- \n",
];

fn mutated(original: &str, seed: u64) -> Vec<u8> {
    let (mut bytes, mut random) = (original.as_bytes().to_vec(), Random(seed));
    for _ in 0..=random.below(4) {
        let start = random.below(bytes.len() + 1);
        let end = bytes.len().min(start + random.below(40));
        let (range, replacement) = match random.below(8) {
            0 => (start..bytes.len(), Vec::new()),
            1 => (start..end, Vec::new()),
            2 => (start..end, bytes[start..end].repeat(3)),
            3 => (start..end.min(start + 1), vec![random.below(256) as u8]),
            _ => (
                start..start,
                SPLINTERS[random.below(SPLINTERS.len())].to_vec(),
            ),
        };
        bytes.splice(range, replacement);
    }
    bytes
}

/// `rows_in` counts the rows of an input without the parser's help, where that can be done.
fn assert_survives(
    source: &str,
    file: &str,
    original: &str,
    rows_in: impl Fn(&str) -> Option<usize>,
) {
    let mut finished = 0;
    for seed in 0..SEEDS {
        let bytes = mutated(original, seed);
        let (dir, input) = (Workdir::with(file, &bytes), String::from_utf8_lossy(&bytes));
        let run = dir.run(&format!(
            "ingest {source} --rejects rejects.jsonl --max-rejects 1 -o rows.jsonl"
        ));
        let context = format!("seed {seed}: {input:?}\n{}", run.stderr);
        if run.code != Some(0) {
            assert!(
                matches!(run.code, Some(2 | 65)),
                "exit {:?} at {context}",
                run.code
            );
            assert_eq!(dir.listing().len(), 1, "a file is left at {context}");
            continue;
        }
        let [kept, set_aside] =
            ["rows.jsonl", "rejects.jsonl"].map(|name| dir.read_rows(name).len());
        let account = [
            format!("read {} row", kept + set_aside),
            format!("kept {kept}, set aside {set_aside}"),
        ];
        assert_says(&context, &[&account[0], &account[1]]);
        if let Some(rows) = rows_in(&input) {
            assert_eq!(kept + set_aside, rows, "{context}");
        }
        finished += 1;
    }
    assert!(
        finished > SEEDS / 2,
        "only {finished} inputs were read to the end"
    );
}

#[test]
fn csv_with_quotes() {
    let rows = (0..12).map(|row| {
        format!(
            "{row},\"Café, \"\"table\"\" {row}\nis free\",c{}\r\n",
            row % 2
        )
    });
    assert_survives(
        "table t.csv",
        "t.csv",
        &format!("id,text,label\r\n{}", String::from_iter(rows)),
        |_| None,
    );
}

#[test]
fn csv_with_a_row_on_each_line() {
    let rows = (0..20).map(|row| format!("{row},Table {row} is free,c{}\n", row % 2));
    let lines = |input: &str| {
        let body = input
            .strip_prefix("id,text,label\n")
            .filter(|body| !body.contains(['"', '\r']))?;
        Some(
            body.lines()
                .filter(|line| line.contains(|c: char| c != ',' && !c.is_whitespace()))
                .count(),
        )
    };
    assert_survives(
        "table t.csv",
        "t.csv",
        &format!("id,text,label\n{}", String::from_iter(rows)),
        lines,
    );
}

#[test]
fn sgml() {
    let stories = |input: &str| Some(input.matches("<REUTERS").count());
    assert_survives("reuters r.sgm", "r.sgm", &reuters::collection(), stories);
}

#[test]
fn one_mail() {
    assert_survives("mail m", "m/reed/1.eml", &mail::multipart(), |_| Some(1));
}

#[test]
fn an_mbox() {
    let mbox = mail::mbox(&[
        "Yes, go ahead.\n\nAnn",
        "No.\n-----Original Message-----\nFrom: Bob\n\nMay I?",
        "> Hm",
    ]);
    assert_survives("mail m", "m/reed/Sent.mbox", &mbox, |_| None);
}
