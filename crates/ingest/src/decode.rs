//! The one place where bytes become text.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};
use quire_core::{Error, IoContext, Result};
use quire_tables::{Job, files};

/// How much the detector reads, from the first byte outside ASCII.
const EVIDENCE_BYTES: usize = 1 << 16;
/// Stands in for bytes that the encoding does not allow, so that the row that holds them fails as
/// UTF-8.
const MALFORMED: u8 = 0xff;

pub(crate) const ENCODING_CURE: &str =
    "name the file's encoding with --encoding, such as windows-1252 or utf-16le";

#[derive(Clone, Copy, Debug)]
pub struct TextEncoding(&'static Encoding);

impl FromStr for TextEncoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        let found = known(label)
            .or_else(|| known(&label.replace('-', "")))
            .or_else(|| known(&label.replace('_', "-")));
        found
            .map(Self)
            .ok_or("give an encoding such as utf-8, windows-1252, shift_jis or utf-16le")
    }
}

impl serde::Serialize for TextEncoding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name())
    }
}

impl TextEncoding {
    pub(crate) const UTF_8: Self = Self(UTF_8);
}

/// Turns a stream into UTF-8. Each block is judged alone, so that a damaged one spoils no other.
pub(crate) struct Decoder {
    named: Option<TextEncoding>,
    started: bool,
    /// Settled by a name or a byte-order mark, for every block.
    settled: Option<encoding_rs::Decoder>,
    /// The library's choice, for the blocks that are not UTF-8.
    legacy: Option<encoding_rs::Decoder>,
    /// The start of a character that the last block cut in two.
    held: Vec<u8>,
}

impl Decoder {
    pub fn new(named: Option<TextEncoding>) -> Self {
        Self {
            named,
            started: false,
            settled: None,
            legacy: None,
            held: Vec::new(),
        }
    }

    /// The legacy encoding that the library chose, if it did.
    pub fn guessed(&self) -> Option<&'static str> {
        Some(self.legacy.as_ref()?.encoding().name())
    }

    pub fn decode(&mut self, block: &mut Vec<u8>, last: bool, text: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.started, true) {
            let marked = Encoding::for_bom(block).map(|(encoding, _)| encoding);
            let named = self
                .named
                .map(|named| named.0)
                .filter(|&named| named != UTF_8);
            self.settled = marked.or(named).map(Encoding::new_decoder);
        }
        if let Some(decoder) = &mut self.settled {
            return transcode(decoder, block, last, text);
        }
        // Rows are checked as UTF-8 later, so bytes that are taken for it need only be copied.
        if self.named.is_some() {
            return text.extend_from_slice(block);
        }
        block.splice(..0, self.held.drain(..));
        let tail = &block[block.len().saturating_sub(3)..];
        let cut = tail
            .iter()
            .rposition(|&byte| byte >= 0xc0)
            .filter(|&start| {
                !last
                    && str::from_utf8(&tail[start..])
                        .is_err_and(|error| error.error_len().is_none())
            });
        self.held = block.split_off(block.len() - cut.map_or(0, |start| tail.len() - start));
        if is_mostly_utf8(block) {
            text.extend_from_slice(block);
        } else {
            let decoder = self
                .legacy
                .get_or_insert_with(|| guess(block, last).new_decoder_without_bom_handling());
            transcode(decoder, block, last, text);
        }
    }
}

fn transcode(decoder: &mut encoding_rs::Decoder, mut block: &[u8], last: bool, text: &mut Vec<u8>) {
    loop {
        let start = text.len();
        text.resize(start + block.len().min(1 << 16) + 16, 0);
        let (outcome, read, written) =
            decoder.decode_to_utf8_without_replacement(block, &mut text[start..], last);
        text.truncate(start + written);
        block = &block[read..];
        match outcome {
            DecoderResult::InputEmpty => return,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => text.push(MALFORMED),
        }
    }
}

/// Whether at least half of the characters outside ASCII are valid UTF-8.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let balance = |chunk: std::str::Utf8Chunk| {
        chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count() as isize
            - isize::from(!chunk.invalid().is_empty())
    };
    simdutf8::basic::from_utf8(bytes).is_ok()
        || bytes.utf8_chunks().map(balance).sum::<isize>() >= 0
}

fn guess(bytes: &[u8], last: bool) -> &'static Encoding {
    let evidence = &bytes[..bytes
        .len()
        .min(Encoding::ascii_valid_up_to(bytes) + EVIDENCE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(evidence, last && evidence.len() == bytes.len());
    // The library takes a domain as its prior. Without one, a lone £ is Ł; with one, Polish is
    // never chosen.
    let is_scant = evidence.iter().filter(|byte| !byte.is_ascii()).count() < 8;
    detector.guess(is_scant.then_some(b"uk"), Utf8Detection::Deny)
}

/// A whole file as text, or why it is none.
pub(crate) fn to_text(
    bytes: &[u8],
    named: Option<TextEncoding>,
) -> Result<Cow<'_, str>, &'static str> {
    let detected = || {
        if is_mostly_utf8(bytes) {
            UTF_8
        } else {
            guess(bytes, true)
        }
    };
    // A byte-order mark overrides the encoding.
    let (text, _, malformed) = named.map_or_else(detected, |named| named.0).decode(bytes);
    if malformed || memchr::memchr(0, text.as_bytes()).is_some() {
        Err(NOT_TEXT)
    } else {
        Ok(text)
    }
}

/// A record of a decoded stream as text, unless it was malformed. NUL marks binary or unmarked
/// UTF-16.
pub(crate) fn checked(record: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(record)
        .ok()
        .filter(|_| memchr::memchr(0, record).is_none())
}

pub(crate) const NOT_TEXT: &str = "it holds bytes that are not text in the file's encoding";

/// The whole of a text file, which may be gzipped.
pub fn read_text(path: &Path, encoding: Option<TextEncoding>, job: &Job) -> Result<String> {
    let mut bytes = Vec::new();
    let limit = crate::MAX_DOCUMENT_BYTES as u64;
    open_bytes(path, job)?
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .reading(path)?;
    let text = if bytes.len() as u64 > limit {
        Err(crate::limits::TOO_LONG)
    } else {
        to_text(&bytes, encoding)
    };
    text.map(Cow::into_owned)
        .map_err(|cause| Error::data(format!("{}: {cause}", path.display())))
}

/// A file or standard input, decompressed if it is gzipped.
pub fn open_bytes(path: &Path, job: &Job) -> Result<Box<dyn BufRead + Send>> {
    let source: Box<dyn Read + Send> = if files::is_pipe(path) {
        Box::new(job.stdin())
    } else {
        Box::new(job.open(path)?)
    };
    decompressed(source, path)
}

pub(crate) fn decompressed(
    source: Box<dyn Read + Send>,
    path: &Path,
) -> Result<Box<dyn BufRead + Send>> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    if source.fill_buf().reading(path)?.starts_with(&[0x1f, 0x8b]) {
        return Ok(Box::new(BufReader::with_capacity(
            1 << 16,
            flate2::bufread::MultiGzDecoder::new(source),
        )));
    }
    Ok(Box::new(source))
}
