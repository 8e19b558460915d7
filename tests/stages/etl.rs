//! What a scheduler asks of a stage: a record of the run, a memory budget, and a choice of format.

use serde_json::{Value, json};

use crate::corpus::topics;
use crate::workdir::{Workdir, assert_says, column, json_lines, number};

/// Every stage that writes, in order, with the files that it writes. Each ends with `-o FILE`.
pub const STEPS: [(&str, &[&str]); 9] = [
    ("ingest table docs.jsonl -o docs.parquet", &["docs.parquet"]),
    ("split docs.parquet -o split.parquet", &["split.parquet"]),
    (
        "pair split.parquet --pairs 40 -o pairs.parquet",
        &["pairs.parquet"],
    ),
    (
        "featurize tfidf split.parquet -o features.parquet",
        &["features.featurizer", "features.parquet"],
    ),
    (
        "featurize apply docs.parquet --featurizer features.featurizer -o applied.parquet",
        &["applied.parquet"],
    ),
    (
        "train linear features.parquet --out-of-fold folds.parquet -o model.safetensors",
        &["folds.parquet", "model.safetensors"],
    ),
    (
        "train mlp features.parquet --hidden 4 --epochs 3 -o mlp.safetensors",
        &["mlp.safetensors"],
    ),
    (
        "predict model.safetensors split.parquet -o predictions.parquet",
        &["predictions.parquet"],
    ),
    (
        "evaluate predictions.parquet --report report.html -o metrics.json",
        &["metrics.json", "report.html"],
    ),
];

/// Holds 120 rows as docs.jsonl, for the first of [`STEPS`].
pub fn source() -> Workdir {
    Workdir::with("docs.jsonl", json_lines(&topics(4, 30)))
}

/// Holds all that [`STEPS`] write.
pub fn finished() -> Workdir {
    let dir = source();
    for (step, _) in STEPS {
        dir.ok(step);
    }
    dir
}

#[track_caller]
pub fn summary(dir: &Workdir, line: &str, code: i32) -> Value {
    let run = dir.run(&format!("{line} --summary summary.json"));
    assert_eq!(run.code, Some(code), "{line}\n{}", run.stderr);
    let summary: Value = serde_json::from_str(&dir.read("summary.json")).unwrap();
    assert_eq!(summary["exit_code"], code, "{line}");
    summary
}

fn files<'a>(summary: &'a Value, side: &str) -> &'a [Value] {
    summary[side].as_array().unwrap()
}

fn account(summary: &Value) -> [u64; 3] {
    ["rows_in", "rows_out", "rows_set_aside"].map(|name| summary[name].as_u64().unwrap())
}

#[test]
fn every_stage_records_its_run() {
    let dir = source();
    for (step, outputs) in STEPS
        .into_iter()
        .chain([("inspect model.safetensors", &[][..])])
    {
        let summary = summary(&dir, step, 0);
        assert!(
            step.starts_with(summary["stage"].as_str().unwrap()),
            "{summary}"
        );
        assert_eq!(summary["version"], env!("CARGO_PKG_VERSION"));
        assert!(
            summary["error"].is_null() && number(&summary["seconds"]) < 120.0,
            "{summary}"
        );
        assert!(
            (1e6..1e9).contains(&number(&summary["peak_memory_bytes"])),
            "{summary}"
        );
        let mut written = column(files(&summary, "outputs"), "path");
        written.sort_unstable();
        assert_eq!(written, outputs, "{step}");
    }
}

#[test]
fn the_rows_add_up() {
    let dir = source();
    for (step, _) in STEPS {
        let [read, written, set_aside] = account(&summary(&dir, step, 0));
        assert_eq!(read, 120, "{step}");
        match step.split(' ').next() {
            Some("train") => assert_eq!([written, set_aside], [96, 24], "{step}"),
            Some("pair") => assert_eq!([written, set_aside], [40, 96], "{step}"),
            _ => assert_eq!([written, set_aside], [120, 0], "{step}"),
        }
    }
    dir.write("t.csv", "text,label\none,a\ntwo,b,extra\nthree,a\n");
    assert_eq!(
        account(&summary(
            &dir,
            "ingest table t.csv --rejects r.jsonl -o t.parquet",
            0
        )),
        [3, 2, 1]
    );
}

#[test]
fn each_input_has_the_fingerprint_that_its_writer_gave() {
    let (dir, mut written) = (source(), Vec::new());
    for (step, _) in STEPS {
        let summary = summary(&dir, step, 0);
        assert!(!files(&summary, "inputs").is_empty(), "{step}");
        for input in files(&summary, "inputs")
            .iter()
            .filter(|input| input["path"] != "docs.jsonl")
        {
            assert!(
                written.contains(input),
                "{step} read {input}, which is not among {written:?}"
            );
        }
        written.extend_from_slice(files(&summary, "outputs"));
    }
    let redrawn = summary(&dir, "split docs.parquet --seed 1 -o split.parquet", 0);
    assert!(!written.contains(&redrawn["outputs"][0]));
}

#[test]
fn a_failure_is_recorded_too() {
    let dir = Workdir::documents(&topics(2, 20));
    dir.write("t.csv", "id,text\n1,one\n1,two\n");
    for (line, code, cause) in [
        ("split docs.parquet --test 0.6 --valid 0.5", 2, "--valid"),
        ("ingest table t.csv", 65, "repeated"),
        (
            "predict absent.safetensors docs.parquet",
            74,
            "absent.safetensors",
        ),
    ] {
        let summary = summary(&dir, &format!("{line} -o out.parquet"), code);
        assert_says(summary["error"].as_str().unwrap(), &[cause]);
        assert_eq!(summary["outputs"], json!([]));
    }
}

#[test]
fn a_summary_with_nowhere_to_go_stops_the_stage_at_once() {
    let line = "ingest table docs.jsonl -o docs.parquet --summary absent/summary.json";
    source().refuses(line, 74, &["absent/summary.json"]);
}

#[test]
fn a_budget_refuses_or_changes_nothing() {
    let dir = Workdir::documents(&topics(4, 30));
    dir.ok("split docs.parquet -o split.parquet");
    for (fit, output) in [
        ("featurize auto split.parquet", "auto.parquet"),
        ("featurize tfidf split.parquet --svd 8", "svd.parquet"),
        ("featurize style split.parquet", "style.parquet"),
        (
            "featurize word2vec split.parquet --epochs 2",
            "word2vec.parquet",
        ),
        ("featurize glove split.parquet --epochs 2", "glove.parquet"),
        ("featurize tokens split.parquet", "tokens.parquet"),
        ("train auto auto.parquet", "auto.safetensors"),
        ("train linear svd.parquet", "linear.safetensors"),
        ("train mlp svd.parquet --epochs 2", "mlp.safetensors"),
        (
            "train lstm tokens.parquet --units 8 --epochs 1",
            "lstm.safetensors",
        ),
        (
            "train verifier auto.parquet --pairs 200",
            "verifier.safetensors",
        ),
    ] {
        let line = format!("{fit} -o {output}");
        dir.refuses(
            &format!("{line} --memory 1K"),
            2,
            &["needs about", "--memory"],
        );
        dir.ok(&line);
        let unbounded = dir.bytes(output);
        // The least budget that is accepted is the likeliest to take another path.
        let mut budgets = (0..=20)
            .step_by(2)
            .map(|power| format!("{line} --memory {}K", 1 << power));
        let least = budgets
            .find(|line| dir.run(line).code != Some(2))
            .expect("a gigabyte is enough");
        dir.ok(&least);
        assert!(dir.bytes(output) == unbounded, "{least} differs");
    }
}

#[test]
fn the_format_flag_wins_over_the_name() {
    let dir = finished();
    for step in [
        "ingest table docs.jsonl",
        "split docs.parquet",
        "pair split.parquet --pairs 40",
        "featurize tfidf split.parquet --svd 4 --featurizer svd.featurizer",
        "featurize apply docs.parquet --featurizer svd.featurizer",
        "predict model.safetensors split.parquet",
    ] {
        for (format, extension) in [
            ("parquet", "parquet"),
            ("arrow", "arrows"),
            ("csv", "csv"),
            ("tsv", "tsv"),
            ("jsonl", "jsonl"),
        ] {
            dir.ok(&format!("{step} -o named.{extension}"));
            let expected = dir.bytes(&format!("named.{extension}"));
            dir.ok(&format!("{step} --format {format} -o flagged.ndjson"));
            assert!(
                dir.bytes("flagged.ndjson") == expected,
                "{step} --format {format}"
            );
            let piped = dir
                .command(&format!("{step} --format {format} -o -"))
                .output()
                .unwrap();
            assert!(
                piped.status.success() && piped.stdout == expected,
                "{step} --format {format} -o -"
            );
        }
    }
    dir.refuses(
        "featurize tfidf split.parquet --format csv -o sparse",
        2,
        &["dense", "--svd"],
    );
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let dir = Workdir::documents(&topics(4, 1000));
    dir.ok_unread("split docs.parquet --quiet --summary summary.json -o -");
    assert_says(&dir.read("summary.json"), &["\"exit_code\": 0"]);
}
