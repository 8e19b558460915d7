//! Tables that arrive through a pipe, as Arrow IPC streams.

use std::io::{BufReader, Read};

use arrow_ipc::reader::StreamReader;
use arrow_schema::{ArrowError, SchemaRef};
use quire_core::scratch::Scratch;
use quire_core::{Error, IoContext, Result, catching, format};

use crate::batches::cut_by_text;
use crate::job::Job;
use crate::output::Output;
use crate::{Batches, Format, Metadata, TableWriter, columns, metadata};

/// Ends every whole stream. Readers accept a stream without it, so a writer that died would pass
/// unseen.
const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];
const BATCH_BYTES: usize = 16 << 20;

pub struct ArrowStream {
    pub schema: SchemaRef,
    pub metadata: Metadata,
    pub batches: Batches,
}

impl ArrowStream {
    /// The bytes that open a stream.
    pub const OPENING: [u8; 4] = [0xff; 4];

    /// Standard input for `-`.
    pub fn at(path: &std::path::Path, job: &Job) -> Result<Self> {
        if crate::files::is_pipe(path) {
            Self::open(job.stdin())
        } else {
            Self::open(job.open(path)?)
        }
    }

    pub fn open(mut pipe: impl Read + Send + 'static) -> Result<Self> {
        let mut opening = [0; 4];
        if pipe.read_exact(&mut opening).is_err() || opening != Self::OPENING {
            return Err(
                Error::data("the input is empty, or is not an Arrow IPC stream")
                    .hint("`quire-ingest table - -o -` turns CSV or JSON Lines into one"),
            );
        }
        let pipe = Tail {
            pipe: BufReader::new(Self::OPENING.as_slice().chain(pipe)),
            last: [0; 8],
        };
        let mut reader = decoding(|| StreamReader::try_new(pipe, None))?;
        let described = reader.schema().metadata().get(format::KEY).cloned();
        let place = "standard input";
        let parse = |json: String| metadata::decode(&format::parse_table(&json, place)?, place);
        let metadata = described.map(parse).transpose()?.unwrap_or_default();
        let schema = columns::union([reader.schema().as_ref().clone()]);
        let plain = schema.clone();
        let batches =
            std::iter::from_fn(
                move || match decoding(|| reader.next().transpose()).transpose() {
                    None if reader.get_ref().last != END_OF_STREAM => {
                        Some(Err(cut_short("it has no end marker")))
                    }
                    batch => Some(batch?.and_then(|batch| columns::conform(&batch, &plain))),
                },
            );
        Ok(Self {
            schema,
            metadata,
            batches: Box::new(batches),
        })
    }

    pub(crate) fn spool(self) -> Result<Scratch> {
        let (spool, folder) = (Scratch::new()?, std::env::temp_dir());
        let output = Output::straight(&folder, Box::new(spool.file().writing(&folder)?));
        let mut writer = TableWriter::over(Format::Parquet, output, &self.schema, self.metadata)?;
        writer.write(cut_by_text(self.batches, BATCH_BYTES, 64), Ok)?;
        writer.finish()?.commit()?;
        Ok(spool)
    }
}

fn decoding<T>(decode: impl FnOnce() -> Result<T, ArrowError>) -> Result<T> {
    catching(|| Ok(decode()?)).map_err(|error| cut_short(&error.message))
}

fn cut_short(cause: &str) -> Error {
    Error::data(format!("the Arrow stream is damaged or cut short: {cause}"))
        .hint("look for an error from the program that writes it")
}

/// Remembers the last bytes read.
struct Tail<R> {
    pipe: R,
    last: [u8; 8],
}

impl<R: Read> Read for Tail<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.pipe.read(buffer)?;
        for &byte in &buffer[length.saturating_sub(8)..length] {
            self.last.rotate_left(1);
            self.last[7] = byte;
        }
        Ok(length)
    }
}
