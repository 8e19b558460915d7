//! The record of a run that `--summary` asks for. Stages report to it as they go, asked or not.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::Serialize;

use crate::files::{self, Fingerprint, Output};
use crate::{Error, Fault, IoContext, Result};

#[derive(Serialize)]
struct File {
    path: String,
    fingerprint: String,
}

#[derive(Serialize)]
struct Record {
    rows_in: usize,
    rows_out: usize,
    rows_set_aside: usize,
    inputs: Vec<File>,
    outputs: Vec<File>,
}

/// Nothing unless a summary has begun.
static RECORD: Mutex<Option<Record>> = Mutex::new(None);

fn record() -> MutexGuard<'static, Option<Record>> {
    RECORD.lock().unwrap_or_else(PoisonError::into_inner)
}

fn note(files: &mut Vec<File>, path: String, fingerprint: String) {
    files.retain(|file| file.path != path);
    files.push(File { path, fingerprint });
}

pub fn read(name: impl Display, fingerprint: &str) {
    if let Some(record) = record().as_mut() {
        note(&mut record.inputs, name.to_string(), fingerprint.to_owned());
    }
}

pub fn rows(read: usize, written: usize, set_aside: usize) {
    if let Some(record) = record().as_mut() {
        record.rows_in += read;
        record.rows_out += written;
        record.rows_set_aside += set_aside;
    }
}

/// `content` is where the bytes of `path` can be read until it is in place.
pub(crate) fn wrote(path: &Path, fingerprint: Option<String>, content: &Path) -> Result<()> {
    if let Some(record) = record().as_mut() {
        let hash = || Ok(Fingerprint::default().add_all(std::fs::File::open(content)?)?.hex());
        note(
            &mut record.outputs,
            path.display().to_string(),
            fingerprint.map_or_else(hash, Ok).reading(path)?,
        );
    }
    Ok(())
}

pub struct Summary {
    output: Output,
    started: Instant,
}

impl Summary {
    /// Fails now, and not after the work, if the file cannot be written.
    ///
    /// It is written even where the stage fails before opening its files, so it must be none of `arguments`.
    pub fn begin(path: &Path, arguments: &[(&str, &Path)]) -> Result<Self> {
        let place = |path: &Path| files::resolve(path).ok();
        let clashes = |&(flag, other): &(&str, &Path)| match files::is_pipe(path) {
            true => flag == "output" && files::is_pipe(other),
            false => place(path).is_some_and(|own| Some(own) == place(other)),
        };
        if arguments.iter().any(clashes) {
            return Err(files::also_in_use(path));
        }
        *record() = Some(Record {
            rows_in: 0,
            rows_out: 0,
            rows_set_aside: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
        });
        Ok(Self { output: Output::create(path)?, started: Instant::now() })
    }

    pub fn end(mut self, stage: &str, outcome: &Result<()>) -> Result<()> {
        let mut run = record().take().ok_or_else(|| Error::internal("a summary ended twice"))?;
        // A checkpoint is written, and then removed.
        run.outputs.retain(|file| PathBuf::from(&file.path).exists());
        let failure = outcome.as_ref().err().filter(|error| error.fault != Fault::ClosedPipe);
        let mut json = serde_json::json!({
            "stage": stage,
            "version": env!("CARGO_PKG_VERSION"),
            "exit_code": failure.map_or(0, |error| error.fault.exit_code()),
            "error": failure.map(|error| &error.message),
            "seconds": (self.started.elapsed().as_secs_f64() * 1e3).round() / 1e3,
            "peak_memory_bytes": crate::memory::peak(),
        });
        if let (Some(all), serde_json::Value::Object(fields)) = (json.as_object_mut(), serde_json::json!(run))
        {
            all.extend(fields);
        }
        self.output.put(format!("{json:#}\n").as_bytes())?;
        self.output.commit()
    }
}
