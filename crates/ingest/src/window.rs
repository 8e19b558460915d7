//! A sliding view of a decoded file, for readers that must see a whole record at once.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quire_core::{Error, IoContext, Result};
use quire_tables::{Job, files};

use crate::decode::{Decoder, TextEncoding, open_bytes};
use crate::limits::{MAX_DOCUMENT_BYTES, TOO_LONG};
use crate::rows::Place;

/// What one refill reads, and so about the size of a row group.
pub(crate) const BLOCK_BYTES: usize = 2 << 20;

pub(crate) struct Window {
    pub job: Job,
    path: PathBuf,
    name: Arc<str>,
    source: Box<dyn BufRead + Send>,
    decoder: Decoder,
    block: Vec<u8>,
    text: Vec<u8>,
    start: usize,
    /// The line on which [`Window::rest`] starts.
    line: u64,
    /// Whether [`Window::rest`] reaches the end of the file.
    pub ended: bool,
}

impl Window {
    pub fn open(
        path: &Path,
        name: &Arc<str>,
        encoding: Option<TextEncoding>,
        job: &Job,
    ) -> Result<Self> {
        Ok(Self::over(
            open_bytes(path, job)?,
            path,
            name,
            encoding,
            job,
        ))
    }

    pub fn over(
        source: Box<dyn BufRead + Send>,
        path: &Path,
        name: &Arc<str>,
        encoding: Option<TextEncoding>,
        job: &Job,
    ) -> Self {
        let (path, name, decoder) = (path.to_owned(), name.clone(), Decoder::new(encoding));
        Self {
            job: job.clone(),
            path,
            name,
            source,
            decoder,
            block: Vec::new(),
            text: Vec::new(),
            start: 0,
            line: 1,
            ended: false,
        }
    }

    /// UTF-8, but for bytes that were malformed.
    pub fn rest(&self) -> &[u8] {
        &self.text[self.start..]
    }

    pub fn is_piped(&self) -> bool {
        files::is_pipe(&self.path)
    }

    pub fn replace_rest(&mut self, rest: Vec<u8>) {
        (self.text, self.start) = (rest, 0);
    }

    pub fn place(&self) -> Place {
        Place::Line(self.name.clone(), self.line)
    }

    pub fn consume(&mut self, bytes: usize, lines: u64) {
        self.start += bytes;
        self.line += lines;
    }

    /// Reads on. From a pipe it takes only what has arrived, so that a row can be answered at once.
    pub fn refill(&mut self) -> Result<()> {
        if self.rest().len() > MAX_DOCUMENT_BYTES {
            return Err(Error::data(format!("{}: {TOO_LONG}", self.place())).hint(
                "look for a quote that opens there and never closes, or cut the text into shorter \
                 rows",
            ));
        }
        self.text.drain(..std::mem::take(&mut self.start));
        self.block.clear();
        // Growing with an unfinished record keeps rescanning it linear.
        let wanted = BLOCK_BYTES.max(self.text.len().min(MAX_DOCUMENT_BYTES / 4));
        if self.is_piped() && self.text.len() < BLOCK_BYTES {
            self.block
                .extend_from_slice(self.source.fill_buf().reading(&self.path)?);
            self.source.consume(self.block.len());
            self.ended = self.block.is_empty();
        } else {
            self.read_block(wanted)?;
        }
        self.decoder
            .decode(&mut self.block, self.ended, &mut self.text);
        if let Some(guess) = self.decoder.guessed() {
            self.job.notice_once(format!(
                "{} is not UTF-8, and was read as {guess}; --encoding names another",
                self.name
            ));
        }
        Ok(())
    }

    fn read_block(&mut self, bytes: usize) -> Result<()> {
        self.block.reserve(bytes);
        self.ended = self
            .source
            .by_ref()
            .take(bytes as u64)
            .read_to_end(&mut self.block)
            .reading(&self.path)?
            < bytes;
        Ok(())
    }

    /// Reads until a line with something on it is in view.
    pub fn fill_first_line(&mut self) -> Result<()> {
        while !self.ended && memchr::memchr2(b'\n', b'\r', self.rest().trim_ascii_start()).is_none()
        {
            self.refill()?;
        }
        Ok(())
    }

    /// The next whole line in view, without its end, and its length with it.
    pub fn line(&self) -> Option<(&[u8], usize)> {
        let rest = self.rest();
        match memchr::memchr2(b'\n', b'\r', rest) {
            Some(end) => {
                line_end(&rest[end..], self.ended).map(|length| (&rest[..end], end + length))
            }
            None => (self.ended && !rest.is_empty()).then_some((rest, rest.len())),
        }
    }
}

/// The length of the LF, CRLF or CR that starts `bytes`, or nothing where the next byte would
/// decide.
pub(crate) fn line_end(bytes: &[u8], ended: bool) -> Option<usize> {
    match bytes {
        [b'\r', b'\n', ..] => Some(2),
        [b'\r'] if !ended => None,
        _ => Some(1),
    }
}

pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&end| !bytes[end..].starts_with(b"\r\n"))
        .count() as u64
}
