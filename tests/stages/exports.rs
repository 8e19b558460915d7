//! Labels as labelling tools, trackers and data libraries lay them out.

use serde_json::{Value, json};

use crate::corpus::topics;
use crate::workdir::{Workdir, assert_says, column, json_lines};

/// Each row's `labels`, or else its `label`.
#[track_caller]
fn labels(name: &str, content: &str, flags: &str) -> Value {
    let rows = Workdir::with(name, content).rows(&format!("ingest table {name} {flags}"));
    rows.iter()
        .map(|row| row.get("labels").unwrap_or(&row["label"]).clone())
        .collect()
}

#[test]
fn lists_and_maps_give_the_same_labels_in_any_format() {
    let wanted = json!([["oak", "yew"], [], null]);
    for (name, content) in [
        ("a.csv", "text,label\nx,\"['oak', 'yew']\"\ny,[]\nz,\n"),
        ("a.csv", "text,label\nx,['oak' 'yew']\ny,[]\nz,#N/A\n"),
        (
            "a.tsv",
            "text\tlabel\nx\t{'oak': 1.0, 'yew': True, 'elm': 0}\ny\t{'oak': 0.0}\nz\t\n",
        ),
        (
            "a.jsonl",
            r#"{"text":"x","label":{"choices":["oak","yew"]}} {"text":"y","label":{"choices":[]}} {"text":"z","label":NaN}"#,
        ),
    ] {
        assert_eq!(labels(name, content, ""), wanted, "{content}");
    }
}

#[test]
fn a_list_that_first_comes_late_is_not_made_a_class() {
    let plain = "a long enough line of text to fill the first block,oak\n".repeat(60_000);
    let dir = Workdir::with(
        "a.csv",
        format!("text,label\n{plain}x,\"['oak', 'yew']\"\n"),
    );
    dir.refuses(
        "ingest table a.csv -o docs.parquet",
        65,
        &["a.csv", "--label-separator"],
    );
    let rows = dir.rows("ingest table a.csv --label-separator |");
    assert_eq!(rows[60_000]["labels"], json!(["oak", "yew"]));
}

#[test]
fn multi_hot_vectors_need_names() {
    let file = "text,label\nx,[0 1 1]\ny,[1 0 0]\n";
    let dir = Workdir::with("a.csv", file);
    dir.refuses(
        "ingest table a.csv -o d.parquet",
        65,
        &["multi-hot", "--classes"],
    );
    dir.refuses(
        "ingest table a.csv --classes a,b -o d.parquet",
        65,
        &["2 zeros and ones"],
    );
    assert_eq!(
        labels("a.csv", file, "--classes yew,oak,elm"),
        json!([["oak", "elm"], ["yew"]])
    );
    assert_eq!(
        labels("a.csv", "text,label\nx,[0]\ny,\"[1, 2]\"\n", ""),
        json!([["0"], ["1", "2"]])
    );
}

#[test]
fn a_column_for_each_label() {
    let flags = "--label oak --label yew";
    assert_eq!(
        labels(
            "a.csv",
            "text,oak,yew\nx,1.0,TRUE\ny,no,0\nz,,\nw,-1,-1\n",
            flags
        ),
        json!([["oak", "yew"], [], null, null])
    );
    assert_eq!(
        labels("a.csv", "text,oak,yew\nx,x,x\ny,,\n", flags),
        json!([["oak", "yew"], []])
    );
    assert_eq!(
        labels("a.csv", "text,Tag,Tag\nx,oak,yew\ny,,elm\n", "--label tag"),
        json!([["oak", "yew"], ["elm"]])
    );
    Workdir::with("a.csv", "text,oak,yew\nx,1,maybe\n").refuses(
        &format!("ingest table a.csv {flags} -o d.parquet"),
        65,
        &["maybe", "yew"],
    );
}

#[test]
fn a_path_steps_through_lists_and_tells_none_from_unknown() {
    let task = |body: &str, annotations: Value| json!({ "data": { "body": body }, "annotations": annotations });
    let ticked = |choices: Value| json!([{ "result": [{ "value": { "choices": choices } }] }]);
    let tasks = json!({ "count": 3, "tasks": [task("x", ticked(json!(["oak", "yew"]))), task("y", ticked(json!([]))), task("z", json!([]))], "next": null });
    let flags = "--text data.body --label annotations.result.value.choices";
    assert_eq!(
        labels("a.json", &format!("{tasks:#}"), flags),
        json!([["oak", "yew"], [], null])
    );
    let dir = Workdir::with("a.json", tasks.to_string());
    dir.refuses(
        "ingest table a.json --text data.bdoy -o d.parquet",
        2,
        &["data.bdoy"],
    );
    dir.write(
        "two.json",
        r#"{"train":[{"text":"x"}],"test":[{"text":"y"}]}"#,
    );
    dir.refuses("ingest table two.json -o d.parquet", 65, &["several lists"]);
}

#[test]
fn a_large_wrapped_array_streams() {
    let rows =
        Vec::from_iter((0..90_000).map(|row| format!("{{\"text\":\"row {row}\",\"size\":NaN}}")));
    let dir = Workdir::with(
        "a.json",
        format!("{{\"items\":[{}],\"total\":9}}", rows.join(",\n")),
    );
    assert_eq!(dir.rows("ingest table a.json").len(), rows.len());
}

#[test]
fn lists_without_quotes_and_paths_that_end_alike() {
    assert_eq!(
        labels("a.tsv", "text\tlabel\nx\t{oak,yew}\ny\t{elm}\n", ""),
        json!([["oak", "yew"], ["elm"]])
    );
    assert_eq!(
        labels("a.csv", "text,label\nx,[oak]\ny,[elm]\n", ""),
        json!(["[oak]", "[elm]"])
    );
    let row = |oak, yew| json!({ "text": "x", "is": { "oak": { "value": oak }, "yew": { "value": yew } } });
    let nested = json!({ "page": { "rows": [row(1, 0), row(0, 1)] }, "ok": true });
    assert_eq!(
        labels(
            "a.json",
            &nested.to_string(),
            "--label is.oak.value --label is.yew.value"
        ),
        json!(["oak", "yew"])
    );
    let dir = Workdir::with(
        "a.jsonl",
        json_lines(&[json!({ "text": "x", "label": [[0, 1, "TREE"]] })]),
    );
    dir.refuses("ingest table a.jsonl -o d.parquet", 65, &["spans"]);
}

#[test]
fn a_central_european_file_is_not_read_as_western() {
    let line = b"Dzi\xeakuj\xea za przesy\xb3k\xea i prosz\xea o szybk\xb9 odpowied\x9f\n";
    let dir = Workdir::with("a.csv", [&b"text\n"[..], line, line].concat());
    assert_eq!(
        dir.rows("ingest table a.csv")[0]["text"],
        "Dziękuję za przesyłkę i proszę o szybką odpowiedź"
    );
}

#[test]
fn prodigy_labels_count_only_where_accepted() {
    let row = |answer| json!({ "text": answer, "label": "OAK", "_task_hash": 1, "answer": answer });
    assert_eq!(
        labels(
            "a.jsonl",
            &json_lines(&["accept", "reject", "ignore"].map(row)),
            ""
        ),
        json!(["OAK", null, null])
    );
}

#[test]
fn whole_floats_are_whole_numbers() {
    assert_eq!(
        labels("a.csv", "text,label\na,2.0\nb,2\nc,02.0\nd,2.10\n", ""),
        json!(["2", "2", "02.0", "2.10"])
    );
}

#[test]
fn joined_labels_get_a_warning() {
    let dir = Workdir::with("a.csv", "text,label\na,oak\nb,yew\nc,oak|yew\nd,yew|oak\n");
    assert_says(
        &dir.rows_and_notes("ingest table a.csv -q").1,
        &["--label-separator '|'"],
    );
}

#[test]
fn rows_that_describe_columns_and_text_that_spills() {
    let survey = r#"Q2,Q1,,
Which?,Why?,,
"{""ImportId"":""2""}","{""ImportId"":""1""}",,
oak,tall,,
yew,dark, and old,
elm,sick,,
"#;
    let rows = Workdir::with("a.csv", survey).rows("ingest table a.csv --text Q1 --label Q2");
    assert_eq!(column(&rows, "text"), ["tall", "dark, and old", "sick"]);
}

#[test]
fn marks_that_commas_set_off() {
    let dir = Workdir::with(
        "a.txt",
        "__label__a , one , two\nthree,__label__b\n__label__a,four\n",
    );
    let rows = dir.rows("ingest lines a.txt");
    assert_eq!(column(&rows, "text"), ["one , two", "three", "four"]);
    assert_eq!(column(&rows, "label"), ["a", "b", "a"]);
}

#[test]
fn predict_reads_a_new_export_as_training_did() {
    let nested = |row: &Value| {
        let is = |class: &Value| u8::from(row["label"] == *class);
        let first = topics(2, 1).remove(0)["label"].take();
        json!({ "data": { "body": row["text"] }, "one": is(&first), "other": 1 - is(&first), })
    };
    let dir = Workdir::with(
        "a.jsonl",
        json_lines(&Vec::from_iter(topics(2, 30).iter().map(nested))),
    );
    dir.ok("ingest table a.jsonl --text data.body --label one --label other -o docs.parquet");
    dir.train("tfidf", "linear");
    dir.ok("predict model.safetensors a.jsonl -o answers.parquet");
    let rows = dir.rows("ingest table answers.parquet");
    assert!(
        rows.len() == 60
            && rows
                .iter()
                .all(|row| row["label"] == row["source_predicted"])
    );
}

#[test]
fn what_quire_wrote_as_csv_reads_back_the_same() {
    let texts = ["@help", "=' x", "'=' x", "''-a", "'tis"];
    let rows = texts.map(|text| json!({ "text": text, "labels": ["a, b", "-c"] }));
    let dir = Workdir::documents(&rows);
    dir.ok("ingest table docs.parquet -o docs.csv");
    assert_eq!(
        dir.rows("ingest table docs.csv"),
        dir.rows("ingest table docs.parquet")
    );
}

#[test]
fn a_takeout_keeps_what_gmail_labels_as_sent() {
    let mail = |labels: &str, body: &str| {
        format!(
            "From 1@x Mon Mar 04 09:00:00 2024\nX-Gmail-Labels: {labels}\nFrom: \
             ann@example.org\nSubject: {body}\n\n{body}\n\n"
        )
    };
    let dir = Workdir::with(
        "mail/ann/All mail.mbox",
        mail("Lähetetyt,Avattu", "Mine.") + &mail("Postilaatikko", "Theirs."),
    );
    dir.refuses(
        "ingest mail mail -o d.parquet",
        65,
        &["Lähetetyt", "--sent-label"],
    );
    assert_eq!(
        column(&dir.rows("ingest mail mail --sent-label lähetetyt"), "text"),
        ["Mine."]
    );
}

#[test]
fn a_mails_body_is_what_was_typed() {
    for (part, typed) in [
        (
            "text/html\n\n<div class=gmail_quote><blockquote>Why?</blockquote><div><b>Just</b> \
             <s>so</s>.</div></div>",
            "Just so.",
        ),
        ("text/plain; name=msg.txt\n\nAll there is\n", "All there is"),
        (
            "text/html\n\n<div>One</div><div>two</div><blockquote>Theirs</blockquote>",
            "One\ntwo",
        ),
        (
            "text/plain; format=flowed\n\nOne \ntwo\n> their \n> words\n",
            "One two",
        ),
        (
            "text/plain\nContent-Transfer-Encoding: base64\n\nVW4gY2Fm6SBjcuhtZQ==\n",
            "Un café crème",
        ),
        (
            "multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; \
             name=a.log\nContent-Disposition: inline\n\nlog\n--b\n\nSee above\n--b--\n",
            "See above",
        ),
    ] {
        let dir = Workdir::with(
            "mail/ann/Sent/1",
            format!("From: ann@example.org\nContent-Type: {part}"),
        );
        dir.write("mail/ann/Sent/1.msf", "// an index");
        assert_eq!(column(&dir.rows("ingest mail mail"), "text"), [typed]);
    }
}
