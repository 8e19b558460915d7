//! The files of word2vec and GloVe: corpora and vectors in, and vectors out.

use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use quire_core::wording::{counted, listed};
use quire_core::{Error, Fingerprint, IoContext, Result};
use quire_features::{VectorSettings, Vectors};
use quire_tables::columns::{self, TEXT};
use quire_tables::{Job, Output, Table, files, workers};

pub(super) fn read_corpus(
    corpus: &[PathBuf],
    fingerprints: &mut Vec<String>,
    job: &Job,
) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for named in corpus {
        for path in if named.is_dir() {
            Table::part_files(named)?
        } else {
            vec![named.clone()]
        } {
            // Read as lines, a table would bring its labels in, and hide its test rows from the
            // check for seen texts.
            let unzipped = if files::has_extension(&path, "gz") {
                path.with_extension("")
            } else {
                path.clone()
            };
            if ["csv", "tsv", "jsonl", "json", "xlsx"]
                .iter()
                .any(|kind| files::has_extension(&unzipped, kind))
            {
                return Err(Error::usage(format!(
                    "{} is a table, and --corpus reads one text a line",
                    path.display()
                ))
                .hint("make it Parquet with `quire-ingest table`, and give that"));
            }
            fingerprints.push(job.fingerprint_of(&path)?);
            let chunks = if files::has_extension(&path, "parquet") {
                Table::open_documents(&path, job)?.strings(TEXT)?
            } else {
                quire_ingest::plain_lines(&path, None, job)?
                    .map(|rows| columns::strings(&rows?.all_good()?, TEXT))
                    .collect::<Result<_>>()?
            };
            texts.extend(chunks.iter().flat_map(columns::texts).map(String::from));
        }
    }
    Ok(texts)
}

pub(super) fn read(
    path: &Path,
    settings: &VectorSettings,
    fingerprints: &mut Vec<String>,
    job: &Job,
) -> Result<Vectors> {
    let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |found| found.len() as usize + 1));
    quire_ingest::open_bytes(path, job)?
        .read_to_end(&mut bytes)
        .reading(path)?;
    if bytes.starts_with(b"PK\x03\x04") {
        bytes = unzip(&bytes, path, settings.dimensions)?;
    }
    let (vectors, fingerprint) = rayon::join(
        || Vectors::parse(&bytes, settings.tokenizing.max_words, job),
        || Fingerprint::default().add(&bytes).hex(),
    );
    let vectors = vectors.map_err(|error| error.within(path.display()))?;
    fingerprints.push(fingerprint);
    job.notice(format!(
        "read {} of {} dimensions",
        counted(vectors.words().count(), "vector"),
        vectors.dimensions()
    ));
    Ok(vectors)
}

/// The archive's only file, or the one named for the dimensions, as in `glove.6B.100d.txt`.
fn unzip(bytes: &[u8], path: &Path, dimensions: Option<usize>) -> Result<Vec<u8>> {
    let damaged = |cause| {
        Error::data(format!(
            "{} is not a readable zip archive: {cause}",
            path.display()
        ))
        .hint("download it again")
    };
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let is_content = |name: &String| {
        !name.split('/').any(|level| {
            level.is_empty()
                || files::is_litter(level)
                || level.to_lowercase().starts_with("readme")
        })
    };
    let all: Vec<String> = archive
        .file_names()
        .flatten()
        .map(String::from)
        .filter(is_content)
        .collect();
    let names: Vec<&String> = all
        .iter()
        .filter(|name| {
            all.len() == 1
                || name.contains(&format!(
                    ".{}d.",
                    dimensions.unwrap_or(VectorSettings::USUAL_DIMENSIONS)
                ))
        })
        .collect();
    let [name] = names[..] else {
        return Err(Error::usage(format!(
            "{} holds {}",
            path.display(),
            counted(all.len(), "file")
        ))
        .hint(listed(&all))
        .hint("choose one with --dimensions, or unpack it"));
    };
    let mut content = Vec::new();
    archive
        .by_name(name)
        .map_err(damaged)?
        .read_to_end(&mut content)
        .reading(path)?;
    Ok(content)
}

/// Writes word2vec's binary format for a `.bin` file, and otherwise its text format.
/// Both end a word at a space, so a space inside one becomes `▁`.
pub(super) fn export(vectors: &Vectors, path: &Path, job: &Job) -> Result<Output> {
    let (mut output, binary) = (
        Output::create(path, job)?,
        files::has_extension(path, "bin"),
    );
    output.put(format!("{} {}\n", vectors.words().count(), vectors.dimensions()).as_bytes())?;
    let words: Vec<&str> = vectors.words().collect();
    let pieces = words
        .chunks(1024)
        .zip(vectors.values().chunks(1024 * vectors.dimensions()))
        .map(Ok);
    let spell = |(words, values): (&[&str], &[f32])| {
        let mut bytes = Vec::new();
        for (word, values) in words.iter().zip(values.chunks(vectors.dimensions())) {
            bytes.extend(word.replace(' ', "▁").as_bytes());
            bytes.extend(binary.then_some(b' '));
            for value in values {
                if binary {
                    bytes.extend(value.to_le_bytes())
                } else {
                    write!(bytes, " {value}").map_err(Error::internal)?
                }
            }
            bytes.push(b'\n');
        }
        Ok(bytes)
    };
    workers::in_order(pieces, spell, |bytes| output.put(&bytes))?;
    Ok(output)
}
