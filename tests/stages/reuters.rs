//! Made-up stories in the SGML of Reuters-21578.

use serde_json::json;

use crate::archives::{gzip, tar};
use crate::workdir::{Workdir, assert_says, column};

fn story(id: usize, indexed: &str, side: &str, topics: &[&str]) -> String {
    let topics: String = topics
        .iter()
        .map(|topic| format!("<D>{topic}</D>"))
        .collect();
    format!(
        r#"<REUTERS TOPICS="{indexed}" LEWISSPLIT="{side}" CGISPLIT="TRAINING-SET" OLDID="9{id}" NEWID="{id}">
<DATE> 3-MAR-1987 09:15:30.00</DATE>
<TOPICS>{topics}</TOPICS>
<PLACES><D>peru</D><D>chile</D></PLACES>
<PEOPLE><D>quispe</D></PEOPLE>
<ORGS><D>gatt</D></ORGS>
<EXCHANGES><D>lme</D></EXCHANGES>
<COMPANIES></COMPANIES>
<UNKNOWN>&#5;&#5;&#5;wire codes</UNKNOWN>
<TEXT>&#2;
<TITLE>ACME &lt;ACM> REPORT {id}</TITLE>
<DATELINE>    LIMA, March 3 - </DATELINE><BODY>Salt &amp; tin rose.
Trade was thin.
&#3;</BODY></TEXT>
</REUTERS>
"#
    )
}

pub fn collection() -> String {
    let stories = [
        story(1, "YES", "TRAIN", &["tin", "salt"]),
        story(2, "YES", "TRAIN", &["wool"]),
        story(3, "YES", "TRAIN", &[]),
        story(4, "NO", "TRAIN", &["tin"]),
        story(5, "YES", "NOT-USED", &["tin"]),
        story(6, "YES", "TEST", &["tin", "rye"]),
    ];
    format!(
        "<!DOCTYPE lewis SYSTEM \"lewis.dtd\">\n{}",
        stories.concat()
    )
}

#[test]
fn every_field_is_a_column_with_either_body_tag() {
    let first = json!({
        "id": "1", "text": "ACME <ACM> REPORT 1\nSalt & tin rose.\nTrade was thin.", "labels": ["tin", "salt"],
        "title": "ACME <ACM> REPORT 1", "dateline": "LIMA, March 3 -", "date": "1987-03-03T09:15:30",
        "text_type": "NORM", "topics": ["tin", "salt"], "places": ["peru", "chile"], "people": ["quispe"],
        "orgs": ["gatt"], "exchanges": ["lme"], "companies": [],
        "has_topics": "YES", "lewis_split": "TRAIN", "cgi_split": "TRAINING-SET", "old_id": "91",
    });
    for tag in ["<BODY>", "<CONTENT>"] {
        let rows = Workdir::with("r.sgm", collection().replace("<BODY>", tag))
            .rows("ingest reuters r.sgm");
        assert_eq!((rows.len(), &rows[0]), (6, &first));
    }
}

#[test]
fn brief_and_unprocessed_stories_keep_their_words() {
    let sgml = r#"<REUTERS NEWID="1"><TEXT TYPE="BRIEF">&#2;****<TITLE>TIN UP</TITLE>Blah blah.</TEXT></REUTERS>
<REUTERS NEWID="2"><TEXT TYPE="UNPROC">&#2;Salt fell.&#3;</TEXT></REUTERS>"#;
    let rows = Workdir::with("r.sgm", sgml).rows("ingest reuters r.sgm");
    assert_eq!(column(&rows, "text"), ["TIN UP", "Salt fell."]);
}

#[test]
fn a_folder_files_and_an_archive_agree() {
    let files = [
        ("r/reut2-000.sgm", collection()),
        ("r/reut2-001.sgm", story(7, "YES", "TEST", &["salt"])),
        ("r/README.txt", "Not a story.".into()),
    ];
    let dir = Workdir::with("r.tar.gz", gzip(tar(&files)));
    files
        .iter()
        .for_each(|(name, content)| dir.write(name, content));
    let rows = dir.rows("ingest reuters r");
    assert_eq!(column(&rows, "id"), ["1", "2", "3", "4", "5", "6", "7"]);
    assert_eq!(dir.rows("ingest reuters r.tar.gz"), rows);
    assert_eq!(
        dir.rows("ingest reuters r/reut2-000.sgm r/reut2-001.sgm"),
        rows
    );
}

#[test]
fn modapte_sets_a_split_that_is_kept() {
    let dir = Workdir::with("r.sgm", collection());
    let run = dir.ok("ingest reuters r.sgm --subset modapte -o docs.parquet");
    assert_says(&run.stderr, &["kept 4, set aside 2"]);
    let rows = dir.rows("split docs.parquet");
    assert_eq!(column(&rows, "id"), ["1", "2", "3", "6"]);
    assert_eq!(column(&rows, "split"), ["train", "train", "train", "test"]);
}

#[test]
fn modapte_90_keeps_the_topics_that_are_on_both_sides() {
    let rows =
        Workdir::with("r.sgm", collection()).rows("ingest reuters r.sgm --subset modapte-90");
    let kept = Vec::from_iter(
        rows.iter()
            .map(|row| json!([row["id"], row["labels"], row["split"]])),
    );
    assert_eq!(
        json!(kept),
        json!([["1", ["tin"], "train"], ["6", ["tin"], "test"]])
    );
}

#[test]
fn a_file_cut_short_is_refused() {
    let sgml = collection();
    let dir = Workdir::with("r.sgm", &sgml[..sgml.len() - 40]);
    dir.refuses(
        "ingest reuters r.sgm -o out.parquet",
        65,
        &["r.sgm, line 77", "</REUTERS>"],
    );
}
