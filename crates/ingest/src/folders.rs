//! One folder per label, one file per document.

use std::path::PathBuf;
use std::sync::Arc;

use quire_core::{Error, Result};
use quire_tables::Job;
use quire_tables::columns::{self, ID, LABEL, TEXT};
use rayon::prelude::*;
use serde::Serialize;

use crate::Options;
use crate::decode::{self, ENCODING_CURE, TextEncoding};
use crate::rows::{self, Opened, RowStream, Rows, SetAside, column};
use crate::tree::{self, Member, Tally};
use crate::window::BLOCK_BYTES;

/// Files are read this many at a time, on all threads.
const FILES_AT_ONCE: usize = 64;

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// A folder or tar of label folders. Where it holds only files, each file's name is its label
    #[serde(skip)]
    folder: PathBuf,
}

struct Document<'a> {
    member: &'a Member,
    label: &'a str,
    text: String,
}

impl Settings {
    pub(crate) fn open(&self, options: &Options, job: &Job) -> Result<Opened> {
        let mut members = tree::list(&self.folder, quire_tables::files::is_litter, job)?;
        if !self.folder.is_dir() {
            while tree::descend(&mut members) {}
        }
        if members.is_empty() {
            return Err(
                Error::data(format!("{} holds no files", self.folder.display()))
                    .hint("lay documents out as FOLDER/LABEL/FILE"),
            );
        }
        let is_side = |member: &Member| {
            member.names.len() > 2
                && ["train", "test"]
                    .iter()
                    .any(|side| member.names[0].to_lowercase().ends_with(side))
        };
        if members.iter().any(is_side) {
            return Err(Error::usage(format!(
                "{} holds sides of a split, not labels",
                self.folder.display()
            ))
            .hint("ingest the train folder and the test folder each on its own"));
        }
        let is_flat = members.iter().all(|member| member.names.len() == 1);
        let flat =
            is_flat.then(|| tree::differ_by_extension(members.iter().map(Member::file_name)));
        let (members, tally, encoding): (Arc<[Member]>, _, _) =
            (members.into(), Tally::default(), options.encoding);
        let fingerprint = tally.clone();
        let rows = move || -> RowStream {
            let (members, tally, mut next) = (members.clone(), tally.clone(), 0);
            Box::new(std::iter::from_fn(move || {
                (next < members.len()).then(|| {
                    read_batch(&members, &mut next, |member| {
                        read(member, flat, encoding, &tally)
                    })
                })
            }))
        };
        Ok(Opened::new(
            rows::name(&self.folder).to_string(),
            table(&[])?.schema(),
            move || vec![fingerprint.hex()],
            rows,
        ))
    }
}

fn read_batch<'a>(
    members: &'a [Member],
    next: &mut usize,
    read: impl Fn(&'a Member) -> Result<Result<Document<'a>, SetAside>> + Sync + Send,
) -> Result<Rows> {
    let (mut documents, mut set_aside, mut bytes) = (Vec::new(), Vec::new(), 0);
    while bytes < BLOCK_BYTES && *next < members.len() {
        // Where files are large, a few are enough to fill a batch.
        let count = FILES_AT_ONCE
            .min(1 + documents.len())
            .min(members.len() - *next);
        for outcome in members[*next..][..count]
            .par_iter()
            .map(&read)
            .collect::<Vec<_>>()
        {
            match outcome? {
                Ok(document) => {
                    bytes += document.text.len() + 64;
                    documents.push(document);
                }
                Err(reason) => set_aside.push(reason),
            }
        }
        *next += count;
    }
    Ok(Rows {
        batch: table(&documents)?,
        places: documents.iter().map(|d| d.member.place.clone()).collect(),
        set_aside,
    })
}

fn read<'a>(
    member: &'a Member,
    flat: Option<bool>,
    encoding: Option<TextEncoding>,
    tally: &Tally,
) -> Result<Result<Document<'a>, SetAside>> {
    let label = match member.names.as_slice() {
        [file] if let Some(by_extension) = flat => tree::label_of_file(file, by_extension),
        [folder, _, ..] => folder,
        _ => {
            return Ok(Err(SetAside::by_design(
                member.place.clone(),
                "not in a label's folder",
                "",
            )));
        }
    };
    Ok(member.read()?.and_then(|bytes| {
        tally.add(member, &bytes);
        let text = decode::to_text(&bytes, encoding)
            .map_err(|cause| SetAside::bad(member.place.clone(), cause, ENCODING_CURE, b""))?;
        Ok(Document {
            member,
            label: label.trim(),
            text: text.into_owned(),
        })
    }))
}

fn table(documents: &[Document]) -> Result<arrow_array::RecordBatch> {
    let id = (
        ID,
        column(documents, |document| Some(document.member.path())),
    );
    let text = (TEXT, column(documents, |document| Some(&document.text)));
    columns::batch(
        documents.len(),
        [
            id,
            text,
            (LABEL, column(documents, |document| Some(document.label))),
        ],
    )
}
