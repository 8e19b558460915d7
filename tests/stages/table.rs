//! However a table was saved, it gives the rows that the clean file gives.

use serde_json::{Value, json};

use crate::archives::{gzip, zip};
use crate::workdir::{Workdir, assert_says, column, json_lines};

const HEADER: [&str; 3] = ["id", "text", "label"];
const ROWS: [[&str; 3]; 4] = [
    ["01", "The café charged me €12, twice", "billing"],
    ["02", "It’s late; very | late", "delivery"],
    ["03", "She said \"no\"\nand hung up", "billing"],
    ["04", "A naïve question about my parcel", "delivery"],
];

fn expected() -> Vec<Value> {
    ROWS.map(|[id, text, label]| json!({ "id": id, "text": text, "label": label }))
        .into()
}

fn delimited(rows: &[[&str; 3]], separator: &str, line_end: &str) -> String {
    let cell = |cell: &str| {
        let plain = !cell.contains(separator) && !cell.contains(['"', '\n']);
        if plain {
            cell.to_owned()
        } else {
            format!("\"{}\"", cell.replace('"', "\"\""))
        }
    };
    rows.iter()
        .map(|row| row.map(cell).join(separator) + line_end)
        .collect()
}

fn saved(separator: &str, line_end: &str) -> String {
    delimited(&[HEADER], separator, line_end) + &delimited(&ROWS, separator, line_end)
}

fn clean() -> String {
    saved(",", "\n")
}

#[track_caller]
fn assert_clean(name: &str, content: impl AsRef<[u8]>, flags: &str) {
    assert_eq!(
        Workdir::with(name, content).rows(&format!("ingest table {name} {flags}")),
        expected()
    );
}

#[test]
fn any_separator_with_any_line_end() {
    for separator in [",", ";", "\t", "|"] {
        for line_end in ["\n", "\r\n", "\r"] {
            assert_clean("t.csv", saved(separator, line_end), "");
        }
    }
    assert_clean("t.tsv", saved("\t", "\n").trim_end(), "");
}

#[test]
fn byte_order_marks_and_utf16() {
    let marked = format!("\u{feff}{}", clean());
    assert_clean("t.csv", &marked, "");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_clean(
            "t.csv",
            Vec::from_iter(marked.encode_utf16().flat_map(order)),
            "",
        );
    }
    let unmarked = Vec::from_iter(clean().encode_utf16().flat_map(u16::to_le_bytes));
    assert_clean("t.csv", unmarked, "--encoding utf-16le");
}

#[test]
fn windows_1252() {
    let byte = |c| match c {
        '€' => 0x80,
        '’' => 0x92,
        latin => latin as u8,
    };
    assert_clean("t.csv", Vec::from_iter(clean().chars().map(byte)), "");
}

#[test]
fn a_named_encoding_wins() {
    let dir = Workdir::with("t.csv", "text,label\ncafé,a\n");
    assert_eq!(
        dir.rows("ingest table t.csv --encoding windows-1252")[0]["text"],
        "cafÃ©"
    );
}

#[test]
fn blank_rows() {
    assert_clean("t.csv", saved(",", "\n\n"), "");
    assert_clean("t.csv", format!("\n{}", saved(",", "\n,,\n")), "");
}

#[test]
fn a_title_above_the_header() {
    assert_clean("t.csv", format!("Tickets for March\n\n{}", clean()), "");
    assert_clean(
        "t.csv",
        format!("Tickets for March;;\n;;\n{}", saved(";", "\n")),
        "",
    );
}

#[test]
fn header_case_and_padding() {
    assert_clean(
        "t.csv",
        clean().replacen("id,text,label", "ID, Text ,LABEL ", 1),
        "",
    );
    let renamed = clean().replacen("id,text,label", "Ticket, Body ,Queue", 1);
    assert_clean("t.csv", renamed, "--id ticket --text body --label queue");
}

#[test]
fn no_header() {
    assert_clean(
        "t.csv",
        delimited(&ROWS, ",", "\n"),
        "--id 1 --text 2 --label 3",
    );
    assert_clean(
        "t.csv",
        delimited(&ROWS, ",", "\n"),
        "--id 1 --text 2 --label 3 --no-header",
    );
    assert_clean("t.csv", clean(), "--id 1 --text 2 --label 3");
}

#[test]
fn stray_quotes_swallow_no_rows() {
    let dir = Workdir::with(
        "t.csv",
        "text,label\na 5\" nail,a\nplain,b\nthe \"best\" 3\" screw,a\n",
    );
    let rows = dir.rows("ingest table t.csv");
    assert_eq!(
        column(&rows, "text"),
        ["a 5\" nail", "plain", "the \"best\" 3\" screw"]
    );
    dir.write(
        "t.tsv",
        "text\tlabel\n\"Never\" he said\ta\n\"Unclosed\tb\nplain\ta\n",
    );
    assert_eq!(
        column(&dir.rows("ingest table t.tsv"), "text"),
        ["\"Never\" he said", "\"Unclosed", "plain"]
    );
}

#[test]
fn json_and_gzip() {
    assert_clean("t.jsonl", json_lines(&expected()), "");
    assert_clean("t.json", format!("{:#}", json!(expected())), "");
    assert_clean("t.jsonl.gz", gzip(json_lines(&expected())), "");
    assert_clean("t.csv.gz", gzip(clean()), "");
}

#[test]
fn parquet() {
    assert_clean(
        "t.parquet",
        Workdir::documents(&expected()).bytes("docs.parquet"),
        "",
    );
}

#[test]
fn a_workbook() {
    let cell = |text| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
    let rows = [HEADER]
        .iter()
        .chain(&ROWS)
        .map(|row| format!("<row>{}</row>", row.map(cell).concat()));
    let link = |kind, target| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(
            r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let sheets =
        r#"<workbook><sheets><sheet name="Tickets" sheetId="1" r:id="r1"/></sheets></workbook>"#;
    let sheet = format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        String::from_iter(rows)
    );
    let parts = [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", sheets.into()),
        (
            "xl/_rels/workbook.xml.rels",
            link("worksheet", "worksheets/sheet1.xml"),
        ),
        ("xl/worksheets/sheet1.xml", sheet),
    ];
    assert_clean("t.xlsx", zip(&parts), "");
}

#[test]
fn several_files_of_different_kinds() {
    let dir = Workdir::with("a.csv", delimited(&[HEADER, ROWS[0]], ";", "\r\n"));
    let reordered = [HEADER, ROWS[1]].map(|[id, text, label]| [label, id, text]);
    dir.write("b.tsv", delimited(&reordered, "\t", "\n"));
    dir.write("c.jsonl", json_lines(&expected()[2..]));
    assert_eq!(dir.rows("ingest table a.csv b.tsv c.jsonl"), expected());
}

#[test]
fn text_columns_are_joined_and_others_carried() {
    let dir = Workdir::with(
        "t.csv",
        "subject,body,queue,city,label,split\nHi,Help me,a,Oslo,red,yes\n",
    );
    let row = json!({
        "id": "1", "text": "Hi\nHelp me", "label": "a", "city": "Oslo",
        "source_label": "red", "source_split": "yes",
    });
    assert_eq!(
        dir.rows("ingest table t.csv --text subject --text body --label queue"),
        [row]
    );
}

#[test]
fn labels_and_ids_stay_literal() {
    let dir = Workdir::with(
        "t.csv",
        "id,text,label\n01,a,NA\n1,b,01\n1.0,c,1\nNA,NA,null\n",
    );
    let rows = dir.rows("ingest table t.csv");
    assert_eq!(column(&rows, "id"), ["01", "1", "1.0", "NA"]);
    assert_eq!(column(&rows, "label"), ["NA", "01", "1", "null"]);
    dir.write(
        "t.json",
        r#"[{"id": 7, "text": "a", "label": true}, {"id": 8, "text": "b", "label": false}]"#,
    );
    assert_eq!(
        dir.rows("ingest table t.json")[1],
        json!({ "id": "8", "text": "b", "label": "false" })
    );
}

#[test]
fn padding_makes_no_class_and_case_is_reported() {
    let dir = Workdir::with(
        "t.csv",
        "text,label\na, spam\nb,spam\u{a0}\nc,Spam\nd,ham\ne, \n",
    );
    let (rows, notes) = dir.rows_and_notes("ingest table t.csv");
    assert_eq!(column(&rows[..4], "label"), ["spam", "spam", "Spam", "ham"]);
    assert!(rows[4]["label"].is_null());
    assert_says(
        &notes,
        &[
            "differ only in case",
            "Spam / spam",
            "1 row without a label",
        ],
    );
}

#[test]
fn several_labels_from_a_separator_or_a_list() {
    let dir = Workdir::with("t.csv", "text,tags\none,a| b\ntwo,c\n");
    dir.write(
        "t.json",
        r#"[{"text": "one", "tags": ["a", " b"]}, {"text": "two", "tags": ["c"]}]"#,
    );
    for source in ["t.csv --label-separator |", "t.json"] {
        let rows = dir.rows(&format!("ingest table {source} --label tags"));
        assert_eq!(
            json!([rows[0]["labels"], rows[1]["labels"]]),
            json!([["a", "b"], ["c"]])
        );
    }
}

#[test]
fn one_pound_sign_is_enough_to_tell_windows_1252() {
    let dir = Workdir::with(
        "t.csv",
        b"text,label\nI paid \xa35,billing\nIt is late,delivery\n",
    );
    assert_eq!(
        column(&dir.rows("ingest table t.csv"), "text"),
        ["I paid £5", "It is late"]
    );
}

#[test]
fn a_header_that_reads_like_a_text_is_still_a_header() {
    let rows = "I was charged twice,billing\nIt is late,delivery\n".repeat(10);
    let dir = Workdir::with("t.csv", format!("What went wrong?,queue\n{rows}"));
    let (rows, notes) = dir.rows_and_notes("ingest table t.csv --text 1 --label 2");
    assert_eq!(column(&rows, "label"), ["billing", "delivery"].repeat(10));
    assert_says(&notes, &["as the header", "--no-header"]);
}

#[test]
fn a_row_count_after_a_blank_line_is_set_aside() {
    let dir = Workdir::with(
        "t.csv",
        "text,label\nI was charged,billing\nIt is late,delivery\n\n(2 rows)\n",
    );
    let (rows, notes) = dir.rows_and_notes("ingest table t.csv");
    assert_eq!(column(&rows, "text"), ["I was charged", "It is late"]);
    assert_says(&notes, &["kept 2, set aside 1"]);
}

#[test]
fn composed_and_decomposed_labels_are_one_class() {
    let dir = Workdir::with("t.csv", "text,label\none,caf\u{e9}\ntwo,cafe\u{301}\n");
    assert_eq!(
        column(&dir.rows("ingest table t.csv"), "label"),
        ["caf\u{e9}"; 2]
    );
}

#[test]
fn in_a_short_file_such_a_header_is_asked_about() {
    let rows = "I was charged twice,billing\nIt is late,delivery\n".repeat(3);
    let dir = Workdir::with("t.csv", format!("What went wrong?,team\n{rows}"));
    dir.refuses(
        "ingest table t.csv --text 1 --label 2 -o out.parquet",
        2,
        &["t.csv", "--header"],
    );
}

#[test]
fn json_gives_the_last_of_repeated_keys_and_no_row_from_inside_a_broken_record() {
    let repeated = Workdir::with(
        "t.jsonl",
        "{\"text\":\"a\",\"label\":\"x\"}\n{\"text\":\"first\",\"text\":\"last\"}\n",
    );
    assert_eq!(
        column(&repeated.rows("ingest table t.jsonl"), "text"),
        ["a", "last"]
    );
    let record = |text: &str| {
        format!("{{\n  \"text\": {text},\n  \"replies\": [\n    {{\"text\": \"inner\"}}\n  ]\n}}\n")
    };
    let broken = Workdir::with("t.json", ["\"a\"", "oops", "\"b\""].map(record).concat());
    assert_eq!(
        column(
            &broken.rows("ingest table t.json --rejects rejects.jsonl"),
            "text"
        ),
        ["a", "b"]
    );
    assert_eq!(broken.read_rows("rejects.jsonl").len(), 1);
}

#[test]
fn a_long_json_file_keeps_its_order_and_its_line_numbers() {
    let mut lines: Vec<String> = (1..=20_000)
        .map(|line| format!("{{\"text\":\"line {line}\"}}\n"))
        .collect();
    let dir = Workdir::with("t.jsonl", lines.concat());
    assert!(
        (1..)
            .zip(dir.rows("ingest table t.jsonl"))
            .all(|(line, row)| row["text"] == format!("line {line}"))
    );
    lines.iter_mut().enumerate().for_each(|(line, text)| {
        *text = text.replace('}', &format!(",\"id\":{}}}", line % 19_000))
    });
    dir.write("t.jsonl", lines.concat());
    dir.refuses(
        "ingest table t.jsonl -o docs.parquet",
        65,
        &["line 19001", "repeated"],
    );
}
