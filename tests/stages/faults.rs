//! Kills, full disks, clashes and damage lose nothing, and leave nothing half done.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Instant;

use crate::archives::{gzip, tar};
use crate::etl::{STEPS, finished, source, summary};
use crate::workdir::{Run, Workdir, assert_says, binaries, column, number, repository};

/// How many moments of a run to kill it at.
const MOMENTS: u32 = 12;
const EARLIER: &[u8] = b"earlier";

type Contents = BTreeMap<String, Vec<u8>>;

fn contents(folder: &Path) -> Contents {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().unwrap().is_file());
    files
        .map(|file| {
            (
                file.file_name().into_string().unwrap(),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}

/// A kill can leave a temporary name: on Linux, only in the instant before it replaces an earlier
/// file.
fn contents_after_a_kill(folder: &Path) -> Contents {
    let mut found = contents(folder);
    found.retain(|name, _| !name.starts_with(".quire-"));
    found
}

#[track_caller]
fn assert_same(found: &Contents, expected: &Contents, context: &str) {
    for name in found.keys().chain(expected.keys()) {
        assert!(
            found.get(name) == expected.get(name),
            "{name} differs after {context}"
        );
    }
}

fn start(command: &mut Command) -> Child {
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Runs a stage by way of `wrapper`, a program and its first arguments.
fn run_under(wrapper: &[&str], dir: &Workdir, line: &str) -> Run {
    let (stage, mut command) = (dir.command(line), Command::new(wrapper[0]));
    command
        .args(&wrapper[1..])
        .arg(stage.get_program())
        .args(stage.get_args());
    Run::of(command.current_dir(dir.path(".")))
}

/// Each step, with `-o` sent to `output`.
fn steps_into(output: &str) -> [String; STEPS.len()] {
    STEPS.map(|(step, _)| format!("{} -o {output}", step.rsplit_once(" -o ").unwrap().0))
}

fn classify(dir: &Workdir) -> Command {
    let mut command = Command::new("make");
    command
        .current_dir(dir.path("."))
        .arg("-f")
        .arg(repository().join("pipelines/classify.mk"));
    command
        .args(["INPUT=docs.jsonl", "OUT=out", "-j2"])
        .arg(format!("BIN={}", binaries().display()));
    for variable in ["MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS"] {
        command.env_remove(variable);
    }
    command
}

#[track_caller]
fn classified(dir: &Workdir) -> Contents {
    let run = Run::of(&mut classify(dir));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    contents_after_a_kill(&dir.path("out"))
}

#[test]
fn a_killed_stage_leaves_each_output_as_it_was_or_whole() {
    let dir = finished();
    let whole = contents(&dir.path("."));
    for (step, outputs) in STEPS {
        let started = Instant::now();
        dir.ok(step);
        let duration = started.elapsed();
        for moment in 0..MOMENTS {
            let before = moment.is_multiple_of(2).then_some(EARLIER);
            for output in outputs {
                match before {
                    Some(earlier) => dir.write(output, earlier),
                    None => fs::remove_file(dir.path(output)).unwrap(),
                }
            }
            let mut child = start(&mut dir.command(step));
            sleep(duration * moment / MOMENTS);
            child.kill().unwrap();
            child.wait().unwrap();
            for &output in outputs {
                let found = fs::read(dir.path(output)).ok();
                let intact = found.as_deref() == before || found.as_ref() == whole.get(output);
                assert!(intact, "{step} left part of {output}");
            }
            dir.ok(step);
            assert_same(&contents_after_a_kill(&dir.path(".")), &whole, step);
        }
    }
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "only Linux has files without a name"
)]
fn a_kill_halfway_through_writing_leaves_no_litter() {
    let dir = finished();
    let before = contents(&dir.path("."));
    let mut command = dir.command("predict model.safetensors - -o predictions.parquet");
    let mut child = start(command.stdin(Stdio::piped()));
    // Far more than the pipe and the stage's buffers hold, so answers have been written when this
    // returns.
    let written = child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&dir.bytes("docs.jsonl").repeat(400));
    child.kill().unwrap();
    assert!(child.wait().unwrap().code().is_none() && written.is_ok());
    assert_same(&contents(&dir.path(".")), &before, "a kill");
}

#[test]
fn the_next_make_finishes_what_a_killed_one_began() {
    let started = Instant::now();
    let whole = classified(&source());
    let duration = started.elapsed();
    for moment in 1..=MOMENTS {
        let dir = source();
        let mut make = start(classify(&dir).process_group(0));
        sleep(duration * moment / MOMENTS);
        // The whole group, so that make has no chance to tidy up.
        Run::of(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -s KILL -- -{}", make.id())),
        );
        make.wait().unwrap();
        assert_same(
            &classified(&dir),
            &whole,
            &format!("a kill at {moment}/{MOMENTS}"),
        );
    }
}

#[test]
fn a_disk_that_fills_up_leaves_the_earlier_outputs() {
    let dir = finished();
    for (step, outputs) in STEPS {
        let largest = outputs
            .iter()
            .map(|output| dir.bytes(output).len())
            .max()
            .unwrap();
        outputs.iter().for_each(|output| dir.write(output, EARLIER));
        let before = contents(&dir.path("."));
        // A block is 512 or 1,024 bytes, by shell. The second limit lets a stage finish its smaller
        // output.
        for blocks in [1, (largest - 1) / 1024] {
            let run = run_under(
                &[
                    "sh",
                    "-c",
                    &format!("ulimit -f {blocks}; exec \"$0\" \"$@\""),
                ],
                &dir,
                &format!("{step} --quiet"),
            );
            assert_eq!(run.code, Some(74), "{step}\n{}", run.stderr);
            assert_says(&run.stderr, &["cannot write", "free some space"]);
            assert_same(&contents(&dir.path(".")), &before, step);
        }
        dir.ok(step);
    }
}

#[test]
fn the_next_make_finishes_once_there_is_room() {
    let dir = source();
    let (make, mut limited) = (classify(&dir), Command::new("sh"));
    limited
        .args(["-c", "ulimit -f 40; exec make \"$@\"", "make"])
        .args(make.get_args());
    let run = Run::of(limited.current_dir(dir.path(".")).env_remove("MAKEFLAGS"));
    assert_says(&run.stderr, &["cannot write", "Error 74"]);
    assert_same(&classified(&dir), &classified(&source()), "a full disk");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_device_that_is_full() {
    let dir = finished();
    // By way of a link, so that anything written beside the output lands here.
    std::os::unix::fs::symlink("/dev/full", dir.path("full")).unwrap();
    for step in steps_into("full") {
        dir.refuses(&step, 74, &["cannot write full", "free some space"]);
    }
    let run = run_under(
        &["sh", "-c", "exec \"$0\" \"$@\" > full"],
        &dir,
        "split docs.parquet -o -",
    );
    assert_eq!(run.code, Some(74), "{}", run.stderr);
}

#[test]
fn a_missing_folder() {
    let dir = finished();
    for step in steps_into("absent/out") {
        dir.refuses(&step, 74, &["cannot write absent/out", "folder must exist"]);
    }
}

#[test]
fn a_read_only_folder() {
    let dir = finished();
    dir.write("locked/out", EARLIER);
    let set_mode =
        |mode| fs::set_permissions(dir.path("locked"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    // Root writes anywhere unless it gives that power up.
    let wrappers: [&[&str]; 2] = [&["env"], &["setpriv", "--bounding-set=-dac_override"]];
    let binds = |wrapper: &&[&str]| {
        let mut probe = Command::new(wrapper[0]);
        probe.args(&wrapper[1..]).args([
            "sh",
            "-c",
            "! (mkdir locked/probe && rmdir locked/probe)",
        ]);
        probe
            .current_dir(dir.path("."))
            .output()
            .is_ok_and(|probed| probed.status.success())
    };
    let Some(wrapper) = wrappers.into_iter().find(binds) else {
        eprintln!("skipped: no folder is read-only to this user");
        return;
    };
    let runs = steps_into("locked/out").map(|step| run_under(wrapper, &dir, &step));
    set_mode(0o755);
    for run in runs {
        assert_eq!(run.code, Some(74), "{}", run.stderr);
        assert_says(&run.stderr, &["cannot write locked/out", "permissions"]);
    }
    assert_eq!(
        Vec::from_iter(contents(&dir.path("locked")).into_values()),
        [EARLIER]
    );
}

#[track_caller]
fn assert_refused_as_a_clash(dir: &Workdir, lines: &[&str]) {
    let before = contents(&dir.path("."));
    for line in lines {
        dir.refuses(line, 2, &["is also an input or another output"]);
        assert_same(&contents(&dir.path(".")), &before, line);
    }
}

#[test]
fn an_output_that_is_also_an_input() {
    let dir = finished();
    std::os::unix::fs::symlink("docs.parquet", dir.path("link.parquet")).unwrap();
    let lines = [
        "ingest table docs.jsonl -o ./docs.jsonl",
        "ingest table docs.jsonl --rejects docs.jsonl -o new.parquet",
        "split docs.parquet -o link.parquet",
        "pair split.parquet --pairs 40 -o split.parquet",
        "featurize tfidf split.parquet --featurizer split.parquet -o new.parquet",
        "featurize apply split.parquet --featurizer features.featurizer -o split.parquet",
        "train linear features.parquet -o features.featurizer",
        "train linear features.parquet --out-of-fold features.parquet -o new.safetensors",
        "predict model.safetensors docs.parquet -o model.safetensors",
        "evaluate predictions.parquet --report predictions.parquet -o new.json",
    ];
    assert_refused_as_a_clash(&dir, &lines);
}

#[test]
fn a_summary_that_is_also_an_input_or_an_output() {
    let lines = [
        "inspect model.safetensors --summary model.safetensors",
        "split docs.parquet -o new.parquet --summary docs.parquet",
        "split docs.parquet -o new.parquet --summary new.parquet",
    ];
    assert_refused_as_a_clash(&finished(), &lines);
}

#[test]
fn a_summary_spares_an_input_that_a_failed_stage_never_opened() {
    let dir = finished();
    let before = contents(&dir.path("."));
    let line = "predict absent.safetensors docs.parquet -o new.parquet --summary docs.parquet";
    assert_ne!(dir.run(line).code, Some(0));
    assert_same(&contents(&dir.path(".")), &before, line);
}

#[test]
fn runs_at_once_into_one_file_or_folder_do_not_collide() {
    let dir = finished();
    let whole = contents(&dir.path("."));
    for (step, _) in STEPS {
        for mut child in [(); 3].map(|()| start(&mut dir.command(step))) {
            assert!(child.wait().unwrap().success(), "{step}");
        }
        assert_same(&contents(&dir.path(".")), &whole, step);
    }
    let line = |seed: u32, name: &str| {
        format!("featurize tfidf split.parquet --svd 4 --seed {seed} -o {name}{seed}.parquet")
    };
    for mut child in [1, 2].map(|seed| start(&mut dir.command(&line(seed, "together")))) {
        assert!(child.wait().unwrap().success());
    }
    for seed in [1, 2] {
        dir.ok(&line(seed, "alone"));
        assert!(
            dir.bytes(&format!("alone{seed}.parquet"))
                == dir.bytes(&format!("together{seed}.parquet"))
        );
    }
}

#[test]
fn two_makes_into_one_folder_both_finish() {
    let dir = source();
    for mut make in [(); 2].map(|()| start(&mut classify(&dir))) {
        assert!(make.wait().unwrap().success());
    }
    assert_same(
        &contents(&dir.path("out")),
        &classified(&source()),
        "two makes",
    );
}

#[test]
fn a_file_that_is_cut_or_altered_anywhere_is_refused() {
    let dir = finished();
    for (file, line) in [
        ("model.safetensors", "predict damaged docs.parquet"),
        (
            "features.featurizer",
            "featurize apply docs.parquet --featurizer damaged",
        ),
        ("split.parquet", "split damaged"),
        (
            "features.parquet",
            "train linear damaged --featurizer features.featurizer",
        ),
    ] {
        let (whole, line) = (dir.bytes(file), format!("{line} -o out.parquet"));
        for place in (1..20).map(|twentieth| whole.len() * twentieth / 20) {
            let mut altered = whole.clone();
            altered[place] ^= 0x55;
            dir.write("damaged", &whole[..place]);
            dir.refuses(&line, 65, &["damaged is"]);
            dir.write("damaged", altered);
            // With its writer's name altered, a table passes for another program's, which has no
            // seal.
            if file.ends_with(".parquet") && dir.run(&line).code == Some(0) {
                let answer = dir.bytes("out.parquet");
                dir.write("damaged", &whole);
                dir.ok(&line);
                assert!(
                    dir.bytes("out.parquet") == answer,
                    "byte {place} of {file} changes the result"
                );
            } else {
                dir.refuses(&line, 65, &["damaged"]);
            }
        }
    }
}

#[test]
fn a_huge_length_in_a_header_is_not_believed() {
    let dir = finished();
    let (model, table) = (dir.bytes("model.safetensors"), dir.bytes("docs.parquet"));
    dir.write(
        "huge.safetensors",
        [&(1_u64 << 40).to_le_bytes()[..], &model[8..]].concat(),
    );
    dir.write(
        "huge.parquet",
        [&table[..table.len() - 8], &b"\xff\xff\xff\x7fPAR1"[..]].concat(),
    );
    dir.write("huge.arrows", b"\xff\xff\xff\xff\xff\xff\xff\x7f");
    dir.write("long.vec", "4000000000 3\nword 1 2 3\n");
    dir.write("wide.bin", "4000000000 4000000000\nword \0\0\0\0");
    for line in [
        "predict huge.safetensors docs.parquet",
        "split huge.parquet",
        "split huge.arrows",
        "featurize word2vec docs.parquet --vectors long.vec",
        "featurize word2vec docs.parquet --vectors wide.bin",
    ] {
        let summary = summary(&dir, &format!("{line} -o out.parquet"), 65);
        assert!(number(&summary["peak_memory_bytes"]) < 2e8, "{summary}");
    }
}

#[test]
fn a_tar_member_is_read_and_never_written_to_its_path() {
    let dir = Workdir::new();
    let absolute = dir.path("2.txt");
    let members = [
        "../ann/1.txt",
        absolute.to_str().unwrap(),
        "cyd/../../3.txt",
    ];
    dir.write(
        "inner/letters.tar.gz",
        gzip(tar(&members.map(|name| (name, "A letter.".to_owned())))),
    );
    let (before, mut command) = (
        dir.listing(),
        dir.command("ingest folders letters.tar.gz -o rows.jsonl"),
    );
    let run = Run::of(
        command
            .current_dir(dir.path("inner"))
            .env("TMPDIR", dir.path("inner")),
    );
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    assert_eq!(dir.listing(), before);
    assert_eq!(fs::read_dir(dir.path("inner")).unwrap().count(), 2);
    assert_eq!(
        column(&dir.read_rows("inner/rows.jsonl"), "id")[..2],
        ["ann/1.txt", "cyd/3.txt"]
    );
}

#[test]
fn an_archive_that_is_cut_short() {
    let archive = tar(&[
        ("ann/1.txt", "A letter. ".repeat(200)),
        ("bob/1.txt", "Another.".to_owned()),
    ]);
    let (dir, packed) = (Workdir::with("cut.tar", &archive[..1024]), gzip(&archive));
    dir.write("cut.tar.gz", &packed[..packed.len() - 4]);
    for file in ["cut.tar", "cut.tar.gz"] {
        dir.refuses(
            &format!("ingest folders {file} -o out.parquet"),
            65,
            &[file, "cut short"],
        );
    }
}
