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

/// Turns a stream into UTF-8 block by block. ASCII reads the same in every encoding that can be
/// detected, so the choice waits for the first block that holds anything else.
pub(crate) struct Decoder {
    named: Option<TextEncoding>,
    chosen: Option<encoding_rs::Decoder>,
}

impl Decoder {
    pub fn new(named: Option<TextEncoding>) -> Self {
        Self {
            named,
            chosen: None,
        }
    }

    /// Whether decoding `block` would settle the encoding on less evidence than the detector can
    /// use.
    pub fn wants_more(&self, block: &[u8]) -> bool {
        self.chosen.is_none()
            && (1..EVIDENCE_BYTES).contains(&(block.len() - Encoding::ascii_valid_up_to(block)))
    }

    /// The legacy encoding that the detector chose, if it did.
    pub fn guessed(&self) -> Option<&'static str> {
        let chosen = self.chosen.as_ref()?.encoding();
        (self.named.is_none() && chosen.output_encoding() != UTF_8).then(|| chosen.name())
    }

    pub fn decode(&mut self, mut block: &[u8], last: bool, text: &mut Vec<u8>) {
        if self.chosen.is_none() && self.named.is_none() && block.is_ascii() {
            return text.extend_from_slice(block);
        }
        let decoder = self
            .chosen
            .get_or_insert_with(|| choose(self.named, block, last).new_decoder());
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
}

/// A byte-order mark overrides this choice when the decoder meets it.
fn choose(named: Option<TextEncoding>, bytes: &[u8], whole: bool) -> &'static Encoding {
    if let Some(TextEncoding(encoding)) = named {
        return encoding;
    }
    let evidence = &bytes[..bytes
        .len()
        .min(Encoding::ascii_valid_up_to(bytes) + EVIDENCE_BYTES)];
    // The detector gives up on UTF-8 at one bad byte, which would garble every row for one row's
    // fault.
    let characters = || {
        evidence
            .utf8_chunks()
            .flat_map(|chunk| chunk.valid().bytes())
            .filter(|&byte| byte >= 0xc0)
            .count()
    };
    if Encoding::utf8_valid_up_to(evidence) == evidence.len()
        || characters() >= 4 * evidence.utf8_chunks().count()
    {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(evidence, whole && evidence.len() == bytes.len());
    // A few stray signs such as £ settle nothing, and a Western domain tells the detector what is
    // likeliest.
    let is_scant = evidence.iter().filter(|byte| !byte.is_ascii()).count() < 8;
    detector.guess(is_scant.then_some(b"uk"), Utf8Detection::Allow)
}

/// A whole file as text, or why it is none.
pub(crate) fn to_text(
    bytes: &[u8],
    named: Option<TextEncoding>,
) -> Result<Cow<'_, str>, &'static str> {
    let (text, _, malformed) = choose(named, bytes, true).decode(bytes);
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
