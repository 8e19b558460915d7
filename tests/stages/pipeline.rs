//! The makefiles rerun what changed, and nothing else.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::corpus::{Random, topics};
use crate::workdir::{
    Run, Workdir, assert_at_least, assert_says, binaries, json_lines, repository,
};

fn make(dir: &Workdir, pipeline: &str, arguments: &[&str]) -> Run {
    let mut command = Command::new("make");
    command
        .current_dir(repository())
        .args(["-f", &format!("pipelines/{pipeline}.mk")]);
    command
        .arg(format!("BIN={}", binaries().display()))
        .arg(format!("OUT={}", dir.path("out").display()));
    // `make test` would otherwise pass its own settings and job server down.
    for variable in ["MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS"] {
        command.env_remove(variable);
    }
    Run::of(command.args(arguments))
}

/// The stages that make runs, in order.
#[track_caller]
fn stages(dir: &Workdir, pipeline: &str, arguments: &[&str]) -> String {
    let run = make(dir, pipeline, arguments);
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let prefix = format!("{}/quire-", binaries().display());
    Vec::from_iter(
        run.stdout
            .lines()
            .filter_map(|line| line.strip_prefix(&prefix)?.split(' ').next()),
    )
    .join(" ")
}

/// GNU make 3.81 sees file times in whole seconds.
fn let_the_clock_tick() {
    std::thread::sleep(std::time::Duration::from_millis(1100));
}

#[test]
fn the_demo_scores_well_and_a_second_run_does_nothing() {
    let dir = Workdir::new();
    assert_says(
        &stages(&dir, "demo", &[]),
        &["ingest split featurize train predict"],
    );
    for model in ["auto", "linear"] {
        let metrics: Value =
            serde_json::from_str(&dir.read(&format!("out/{model}.metrics.json"))).unwrap();
        assert_at_least(&metrics["test"], "accuracy", 0.8);
    }
    assert_says(&dir.read("out/report.html"), &["auto", "linear", "billing"]);
    assert_eq!(stages(&dir, "demo", &[]), "");
}

#[test]
fn a_changed_seed_reruns_from_the_split() {
    let dir = Workdir::new();
    stages(&dir, "demo", &["MODELS=linear"]);
    assert!(!dir.path("out/auto.safetensors").exists());
    let before = dir.bytes("out/split.parquet");
    let_the_clock_tick();
    let rerun = stages(&dir, "demo", &["MODELS=linear", "SEED=1"]);
    assert_eq!(rerun, "split featurize train predict evaluate evaluate");
    assert!(dir.bytes("out/split.parquet") != before);
}

#[test]
fn a_deleted_file_is_remade() {
    let dir = Workdir::new();
    stages(&dir, "demo", &["MODELS=linear"]);
    for (file, first) in [
        ("linear.metrics.json", "evaluate"),
        ("linear.safetensors", "train"),
        ("split.parquet", "split"),
    ] {
        let file = format!("out/{file}");
        let before = dir.bytes(&file);
        fs::remove_file(dir.path(&file)).unwrap();
        assert_eq!(
            stages(&dir, "demo", &["MODELS=linear"]).split(' ').next(),
            Some(first)
        );
        assert!(dir.bytes(&file) == before, "{file} differs");
    }
}

#[test]
fn a_deleted_featurizer_is_remade_when_training_needs_it() {
    let dir = Workdir::new();
    stages(&dir, "demo", &["MODELS=linear"]);
    for file in ["out/linear.features.featurizer", "out/linear.safetensors"] {
        fs::remove_file(dir.path(file)).unwrap();
    }
    assert_says(
        &stages(&dir, "demo", &["MODELS=linear"]),
        &["featurize train"],
    );
}

#[test]
fn parallel_jobs_give_the_same_files() {
    let (serial, parallel) = (Workdir::new(), Workdir::new());
    let count = |stages: String| stages.split(' ').count();
    assert_eq!(
        count(stages(&serial, "demo", &[])),
        count(stages(&parallel, "demo", &["-j8"]))
    );
    for entry in fs::read_dir(serial.path("out")).unwrap() {
        let file = format!("out/{}", entry.unwrap().file_name().display());
        assert!(
            serial.bytes(&file) == parallel.bytes(&file),
            "{file} differs"
        );
    }
}

#[test]
fn classify_and_predict_take_paths_with_spaces() {
    let table = |rows| {
        json_lines(&topics(3, rows))
            .replace("\"text\"", "\"my body\"")
            .replace("\"label\"", "\"queue\"")
    };
    let dir = Workdir::with("Ann's files/old tickets.jsonl", table(30));
    let input = |name| format!("INPUT={}", dir.path("Ann's files").join(name).display());
    let arguments = [&input("old tickets.jsonl"), "TEXT=my body", "LABEL=queue"];
    let all = "ingest split featurize train predict evaluate evaluate";
    assert_eq!(stages(&dir, "classify", &arguments), all);
    assert_eq!(stages(&dir, "classify", &arguments), "");
    let_the_clock_tick();
    dir.write("Ann's files/old tickets.jsonl", table(40));
    assert_eq!(stages(&dir, "classify", &arguments), all);

    let text = Random(8).about(1);
    dir.write(
        "Ann's files/new tickets.csv",
        format!("id,my body\n1,{text}\n"),
    );
    assert_eq!(
        stages(&dir, "classify", &["predict", &input("new tickets.csv")]),
        "predict"
    );
    assert_says(
        &dir.read("out/answers.csv"),
        &["id,my body,predicted,confidence", &format!("1,{text},c1,")],
    );
}

#[test]
fn a_failed_step_leaves_no_target() {
    let dir = Workdir::with("t.jsonl", json_lines(&topics(1, 20)));
    let run = make(
        &dir,
        "classify",
        &[&format!("INPUT={}", dir.path("t.jsonl").display())],
    );
    assert_eq!(run.code, Some(2));
    assert_says(&run.stderr, &["only one class"]);
    assert!(dir.path("out/split.parquet").exists() && !dir.path("out/auto.safetensors").exists());
}
