//! A temporary folder in which to run the binaries.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A command that takes longer than this has hung.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn binaries() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_quire-ingest"))
        .parent()
        .unwrap()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[derive(Debug)]
pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        // Unlike pipes, files cannot fill up while we wait.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command
            .stdin(Stdio::null())
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap());
        let (mut child, start) = (command.spawn().unwrap(), Instant::now());
        while child.try_wait().unwrap().is_none() {
            if start.elapsed() > PATIENCE {
                child.kill().unwrap();
                child.wait().unwrap();
                panic!("{command:?} hangs");
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.read_to_end(&mut bytes))
                .unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Self {
            code: child.wait().unwrap().code(),
            stdout,
            stderr,
        }
    }
}

pub struct Workdir(tempfile::TempDir);

impl Workdir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let dir = Self::new();
        dir.write(name, content);
        dir
    }

    /// Holds `rows` as docs.jsonl and docs.parquet, with their own `split` and `group` if they have
    /// them.
    pub fn documents(rows: &[Value]) -> Self {
        let dir = Self::with("docs.jsonl", json_lines(rows));
        let named = ["split", "group"]
            .into_iter()
            .filter(|name| rows[0].get(name).is_some());
        let flags: String = named.map(|name| format!(" --{name} {name}")).collect();
        dir.ok(&format!("ingest table docs.jsonl{flags} -o docs.parquet"));
        dir
    }

    /// Holds `texts` as documents of one class.
    pub fn texts(texts: &[&str]) -> Self {
        Self::documents(&Vec::from_iter(
            texts
                .iter()
                .map(|text| json!({ "text": text, "label": "a" })),
        ))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn read_rows(&self, name: &str) -> Vec<Value> {
        self.read(name)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn listing(&self) -> BTreeSet<PathBuf> {
        fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }

    /// `split a.parquet` stands for `quire-split a.parquet`. Single quotes hold an argument with
    /// spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split('\'').enumerate().flat_map(|(index, piece)| {
            if index % 2 == 1 {
                vec![piece]
            } else {
                piece.split_whitespace().collect()
            }
        });
        let mut command = Command::new(binaries().join(format!("quire-{}", words.next().unwrap())));
        command.args(words).current_dir(self.0.path());
        command
            .env("HF_HUB_OFFLINE", "1")
            .env("HF_HUB_CACHE", self.path("no-encoders"));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// The command succeeds in silence, though nothing reads its standard output.
    #[track_caller]
    pub fn ok_unread(&self, line: &str) {
        let mut child = self
            .command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let ended = child.wait_with_output().unwrap();
        assert!(
            ended.status.success() && ended.stderr.is_empty(),
            "{ended:?}"
        );
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, Some(0), "{line}\n{}", run.stderr);
        run
    }

    /// The table that a command writes.
    #[track_caller]
    pub fn rows(&self, line: &str) -> Vec<Value> {
        self.rows_and_notes(line).0
    }

    #[track_caller]
    pub fn rows_and_notes(&self, line: &str) -> (Vec<Value>, String) {
        let run = self.ok(&format!("{line} -o rows.jsonl"));
        assert_eq!(run.stdout, "", "progress belongs on stderr");
        (self.read_rows("rows.jsonl"), run.stderr)
    }

    /// A refusal has its exit code, says all of `phrases`, offers a cure, and leaves no file
    /// behind.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, phrases: &[&str]) {
        let before = self.listing();
        let run = self.run(line);
        assert_eq!(run.code, Some(code), "{line}\n{}", run.stderr);
        assert_says(&run.stderr, phrases);
        let message = run
            .stderr
            .lines()
            .skip_while(|line| !line.starts_with("error: "));
        assert!(
            message.count() >= 2,
            "{line} offers no cure:\n{}",
            run.stderr
        );
        assert_eq!(self.listing(), before, "{line} left a file behind");
    }

    /// The features that each row of docs.parquet gets, if they are dense or a sequence.
    #[track_caller]
    pub fn features(&self, featurizer: &str) -> Vec<Vec<f64>> {
        let rows = self.rows(&format!("featurize {featurizer} docs.parquet"));
        rows.iter().map(|row| numbers(&row["features"])).collect()
    }

    /// The probabilities of all rows, end to end.
    #[track_caller]
    pub fn probabilities(&self, arguments: &str) -> Vec<f64> {
        self.ok(&format!("predict {arguments} -o answers.parquet"));
        self.rows("ingest table answers.parquet")
            .iter()
            .flat_map(|row| numbers(&row["source_probabilities"]))
            .collect()
    }

    /// Takes docs.parquet to split.parquet, features.parquet and model.safetensors.
    #[track_caller]
    pub fn train(&self, featurizer: &str, learner: &str) -> Run {
        self.ok("split docs.parquet -o split.parquet");
        self.ok(&format!(
            "featurize {featurizer} split.parquet -o features.parquet"
        ));
        self.ok(&format!(
            "train {learner} features.parquet -o model.safetensors"
        ))
    }

    /// The scores of model.safetensors on the test rows of split.parquet.
    #[track_caller]
    pub fn test_scores(&self) -> Value {
        self.ok("predict model.safetensors split.parquet -o predictions.parquet");
        self.metrics("predictions.parquet")["test"].take()
    }

    #[track_caller]
    pub fn metrics(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("evaluate {arguments} -o -")).stdout).unwrap()
    }
}

pub fn json_lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// A column of strings, with "" for null.
pub fn column<'a>(rows: &'a [Value], name: &str) -> Vec<&'a str> {
    rows.iter()
        .map(|row| row[name].as_str().unwrap_or_default())
        .collect()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

#[track_caller]
pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array()
        .expect("a list")
        .iter()
        .map(number)
        .collect()
}

/// Any run of white space counts as one space, so that a phrase can be a row of a table.
#[track_caller]
pub fn assert_says(output: &str, phrases: &[&str]) {
    let folded = output.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(
            folded.contains(phrase),
            "{phrase:?} is missing from:\n{output}"
        );
    }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(
        close && found.len() == expected.len(),
        "{found:?} is not {expected:?}"
    );
}

#[track_caller]
pub fn assert_at_least(scores: &Value, name: &str, floor: f64) {
    assert!(
        number(&scores[name]) >= floor,
        "{name} is {}, under {floor}",
        scores[name]
    );
}
