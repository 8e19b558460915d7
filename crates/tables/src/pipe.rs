//! Tables that arrive as Arrow IPC streams.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};
use std::path::Path;

use arrow_ipc::reader::StreamReader;
use arrow_schema::{ArrowError, SchemaRef};
use quire_core::{Error, Fault, Result, catching, format};

use crate::job::Job;
use crate::seal::{self, Hashing};
use crate::{Batches, Metadata, columns, files, metadata};

pub struct ArrowStream {
    pub schema: SchemaRef,
    pub metadata: Metadata,
    /// What other programs say of it.
    pub foreign_metadata: HashMap<String, String>,
    pub batches: Batches,
}

impl ArrowStream {
    /// The bytes that open a stream.
    pub const OPENING: [u8; 4] = [0xff; 4];

    /// Standard input for `-`.
    pub fn at(path: &Path, job: &Job) -> Result<Self> {
        if files::is_pipe(path) {
            Self::open(job.stdin(), files::has_writer(path))
        } else {
            Self::open(job.open(path)?, files::has_writer(path))
        }
    }

    /// With `has_writer`, a stream that stops short is the fault of the process that writes it.
    pub fn open(mut pipe: impl Read + Send + 'static, has_writer: bool) -> Result<Self> {
        let mut opening = [0; 4];
        match pipe.read_exact(&mut opening) {
            Err(_) if has_writer => return Err(Self::ended_early("the input is empty")),
            Ok(()) if opening == Self::OPENING => {}
            _ => {
                return Err(
                    Error::data("the input is empty, or is not an Arrow IPC stream")
                        .hint("`quire-ingest table - -o -` turns CSV or JSON Lines into one"),
                );
            }
        }
        let pipe = Hashing::new(Endless(BufReader::new(
            Self::OPENING.as_slice().chain(pipe),
        )));
        let mut reader = decoding(has_writer, || StreamReader::try_new(pipe, None))?;
        let mut foreign_metadata: HashMap<_, _> = reader
            .schema()
            .metadata()
            .iter()
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        let place = "the Arrow stream";
        let parse = |json: String| metadata::decode(&format::parse_table(&json, place)?, place);
        let metadata = foreign_metadata
            .remove(format::KEY)
            .map(parse)
            .transpose()?
            .unwrap_or_default();
        let schema = columns::union([reader.schema().as_ref().clone()]);
        let plain = schema.clone();
        let mut next = move || match decoding(has_writer, || reader.next().transpose())? {
            Some(batch) => columns::conform(&batch, &plain).map(Some),
            None => check_seal(reader.get_mut(), has_writer).map(|()| None),
        };
        Ok(Self {
            schema,
            metadata,
            foreign_metadata,
            batches: Box::new(std::iter::from_fn(move || next().transpose()).fuse()),
        })
    }

    /// For a pipe that closed too soon, which a retry may cure.
    pub fn ended_early(message: &str) -> Error {
        Error::new(Fault::Io, message)
            .hint("the program that writes it failed or was killed; look for its error")
    }
}

/// Other programs write no seal. One that holds its pipe open after the end is not waited for.
fn check_seal(pipe: &mut Hashing<Endless<BufReader<impl Read>>>, has_writer: bool) -> Result<()> {
    let (rest, mut found) = (&mut pipe.inner.0, Vec::new());
    if has_writer && rest.buffer().is_empty() {
        return Ok(());
    }
    let seal = seal::of_stream(&pipe.content);
    let read = rest
        .take(seal.len() as u64 + u64::from(!has_writer))
        .read_to_end(&mut found);
    if read.is_ok() && (found.is_empty() || found == seal) {
        return Ok(());
    }
    Err(Error::damaged(
        "the Arrow stream",
        "its content does not match its checksum, or more follows its end",
    ))
}

fn decoding<T>(has_writer: bool, decode: impl FnOnce() -> Result<T, ArrowError>) -> Result<T> {
    let damaged = |cause: &dyn std::fmt::Display| Error::damaged("the Arrow stream", cause);
    catching(|| Ok(decode()))
        .map_err(|error| damaged(&error.message))?
        .map_err(|cause| match cause {
            ArrowError::IoError(_, cause) if has_writer => {
                ArrowStream::ended_early(&format!("the Arrow stream is cut short: {cause}"))
            }
            cause => damaged(&cause),
        })
}

/// Makes the end of the input an error. Arrow's reader accepts a stream without its end marker, so
/// a writer that died would pass unseen.
struct Endless<R>(R);

impl<R: Read> Read for Endless<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("it has no end marker")),
            length => Ok(length),
        }
    }
}
