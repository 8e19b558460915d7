//! Each refusal gives the place, the cause and the cure, has the right exit code, and leaves no
//! file.

use crate::corpus::topics;
use crate::workdir::Workdir;

fn trained() -> Workdir {
    let dir = Workdir::documents(&topics(2, 20));
    dir.train("tfidf", "linear");
    dir
}

#[test]
fn a_missing_column() {
    let dir = Workdir::with("t.csv", "id,body,queue\n1,hello,a\n");
    let phrases = [
        "t.csv has no column \"Body text\"",
        "id, body, queue",
        "did you mean --text body?",
    ];
    dir.refuses(
        "ingest table t.csv --text 'Body text' -o out.parquet",
        2,
        &phrases,
    );
    trained().refuses(
        "split docs.parquet --group author -o out.parquet",
        2,
        &["docs.parquet", "author"],
    );
}

#[test]
fn an_empty_file() {
    Workdir::with("t.csv", "").refuses(
        "ingest table t.csv -o out.parquet",
        65,
        &["t.csv is empty"],
    );
    let header_only = Workdir::with("t.csv", "text,label\n");
    header_only.refuses(
        "ingest table t.csv -o out.parquet",
        65,
        &["t.csv holds no documents"],
    );
}

#[test]
fn a_missing_file() {
    Workdir::new().refuses(
        "ingest table absent.csv -o out.parquet",
        74,
        &["cannot read absent.csv"],
    );
}

#[test]
fn an_output_below_a_file() {
    let dir = Workdir::with("t.csv", "text,label\nhello,a\n");
    dir.refuses(
        "ingest table t.csv -o t.csv/out.parquet",
        74,
        &["t.csv/out.parquet"],
    );
}

#[test]
fn one_class_only() {
    let dir = Workdir::documents(&topics(1, 20));
    dir.ok("featurize auto docs.parquet -o f.parquet");
    for learner in ["linear", "auto"] {
        dir.refuses(
            &format!("train {learner} f.parquet -o m.safetensors"),
            65,
            &["f.parquet", "one class", "c0"],
        );
    }
}

#[test]
fn repeated_ids() {
    let dir = Workdir::with("t.csv", "id,text,label\n7,one,a\n8,two,b\n7,three,a\n");
    dir.refuses(
        "ingest table t.csv -o out.parquet",
        65,
        &["t.csv, line 4", "\"7\" is repeated", "--id"],
    );
}

#[test]
fn an_unknown_split() {
    let dir = Workdir::with("t.csv", "text,label,side\none,a,train\ntwo,b,maybe\n");
    dir.refuses(
        "ingest table t.csv --split side -o out.parquet",
        65,
        &["t.csv, line 3", "maybe", "valid"],
    );
}

#[test]
fn a_truncated_parquet_file_at_every_stage() {
    let dir = trained();
    let whole = dir.bytes("features.parquet");
    dir.write("cut.parquet", &whole[..whole.len() / 2]);
    for stage in [
        "ingest table",
        "split",
        "featurize auto",
        "train auto",
        "predict model.safetensors",
        "evaluate",
    ] {
        dir.refuses(
            &format!("{stage} cut.parquet -o out"),
            65,
            &["cut.parquet", "cut short"],
        );
    }
    dir.refuses("inspect cut.parquet", 65, &["cut.parquet", "cut short"]);
}

#[test]
fn a_foreign_or_damaged_model() {
    let dir = trained();
    let header = br#"{"weight":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    dir.write(
        "foreign.safetensors",
        [&(header.len() as u64).to_le_bytes()[..], header, &[0; 4]].concat(),
    );
    let whole = dir.bytes("model.safetensors");
    dir.write("cut.safetensors", &whole[..whole.len() - 100]);
    let cases = [
        ("foreign.safetensors", "not a Quire model"),
        ("docs.parquet", "not a Quire model"),
        ("features.featurizer", "is a featurizer"),
        ("cut.safetensors", "cut short"),
    ];
    for (file, cause) in cases {
        dir.refuses(
            &format!("predict {file} docs.parquet -o out.csv"),
            65,
            &[file, cause],
        );
    }
}

#[test]
fn a_model_of_an_unknown_version() {
    let dir = trained();
    let field = format!(r#"version\":{}"#, quire::FORMAT_VERSION);
    let (mut model, field) = (dir.bytes("model.safetensors"), field.as_bytes());
    let start = model
        .windows(field.len())
        .position(|window| window == field)
        .unwrap();
    model[start + field.len() - 1] = b'9';
    dir.write("later.safetensors", model);
    dir.refuses(
        "predict later.safetensors docs.parquet -o out.csv",
        65,
        &["later.safetensors", "version 9"],
    );
}

#[test]
fn features_that_are_missing_or_from_another_featurizer() {
    let dir = trained();
    dir.refuses(
        "train auto split.parquet -o out",
        65,
        &["split.parquet", "quire-featurize auto"],
    );
    dir.ok("featurize tfidf split.parquet --chars none -o other.parquet");
    let command = "train linear features.parquet --featurizer other.featurizer -o out";
    dir.refuses(command, 65, &["other.featurizer", "features.parquet"]);
}

#[test]
fn shares_that_leave_nothing_to_train_on() {
    trained().refuses(
        "split docs.parquet --test 0.6 --valid 0.5 -o out",
        2,
        &["--test", "--valid"],
    );
}

#[test]
fn a_failed_run_leaves_the_old_output_alone() {
    let dir = Workdir::with("t.csv", "id,text\n1,one\n1,two\n");
    dir.write("out.parquet", "earlier");
    dir.refuses("ingest table t.csv -o out.parquet", 65, &["repeated"]);
    assert_eq!(dir.read("out.parquet"), "earlier");
}
