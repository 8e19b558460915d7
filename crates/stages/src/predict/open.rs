//! Opens the table to answer, and finds in it what the model reads.

use std::path::Path;

use quire_core::{Error, Result};
use quire_ingest::table::{Carried, ColumnFlags, Input, Mapping, TableFile, Wanted};
use quire_tables::Format;
use quire_tables::columns::{self, SIDES, TEXT};

use super::request::Request;
use super::table::Run;

/// Puts the format's needs to the reader of JSON.
fn open(input: Input, mut wanted: Wanted, format: Format) -> Result<TableFile> {
    wanted.carried = match format {
        Format::Parquet | Format::Arrow => Carried::Typed,
        Format::JsonLines => Carried::Records,
        _ => Carried::Spelled,
    };
    TableFile::open(input, &wanted)
}

impl Request<'_> {
    pub(super) fn open_texts(&self, input: &Path, format: Format) -> Result<Run<'_>> {
        let Self {
            model, args, job, ..
        } = *self;
        let trained = model.source.clone().unwrap_or_default();
        let mut flags = ColumnFlags {
            text: args.text.clone(),
            id: args.id.clone(),
            ..ColumnFlags::default()
        };
        let wanted = Wanted::like_training(&flags, &trained, &args.layout, args.encoding);
        let mut file = open(Input::streamed(input, job)?, wanted, format)?;
        let views = model.featurizer().views();
        let is_read = |name: &str| {
            views
                .iter()
                .any(|view| !view.reads_text() && view.source() == name)
        };
        if let Some(view) = views
            .iter()
            .find(|view| view.reads_text() && view.source() != TEXT)
        {
            return Err(Error::usage(format!(
                "this model reads a second text, \"{}\", and this command gives a model one",
                view.source()
            ))
            .hint("predict with the library that trained it"));
        }
        if let Some(view) = views
            .iter()
            .find(|view| !view.reads_text() && file.schema.index_of(view.source()).is_err())
        {
            return Err(Error::data(format!(
                "{} has no column \"{}\"",
                file.name(),
                view.source()
            ))
            .hint("this model was trained on that column's vectors"));
        }
        let reads_text = views.iter().any(|view| view.reads_text());
        if reads_text {
            file.drop_columns(|field| columns::holds_features(field) && !is_read(field.name()));
        }
        flags.fall_back_on(&trained, &file);
        if reads_text {
            flags.check_stand_in(&trained, &file)?;
        }
        // Only a predictions table holds the true labels.
        let mut mapping = match (reads_text, format.is_typed()) {
            (true, true) => Mapping::new(&file, &flags)?,
            (true, false) => Mapping::without_labels(&file, &flags)?,
            (false, true) => Mapping::without_text(&file, &flags)?,
            (false, false) => Mapping::only_id(&file, &flags)?,
        };
        if model.is_multi_label() && !file.is_typed() {
            mapping = mapping.with_lists();
        }
        if format == Format::LiteralCsv && !mapping.has_id() {
            let may_be_id = |index: usize| {
                ![TEXT, columns::LABEL, columns::LABELS]
                    .into_iter()
                    .chain(flags.label.iter().map(String::as_str))
                    .any(|name| file.find(name) == Some(index))
            };
            if mapping.others(file.schema.fields().len()).any(may_be_id) {
                return Err(file.missing(trained.id.as_deref().unwrap_or(columns::ID), "id"));
            }
        }
        Ok(Run {
            request: self,
            file,
            mapping,
            sides: Vec::new(),
            counts: Default::default(),
            format,
        })
    }

    pub(super) fn open_pairs(&self, input: &Path, format: Format) -> Result<Run<'_>> {
        let Self { args, job, .. } = *self;
        let text = match args.text.len() {
            0 => SIDES.map(String::from).to_vec(),
            2 => args.text.clone(),
            _ => {
                return Err(Error::usage("a verifier reads two columns")
                    .hint("give --text twice, once for each side"));
            }
        };
        let flags = ColumnFlags {
            text,
            id: args.id.clone(),
            ..ColumnFlags::default()
        };
        let missing = |file: &TableFile, column: &str| {
            Error::usage(format!("{} has no column \"{column}\"", file.name()))
                .hint(format!(
                    "its columns are: {}",
                    quire_core::wording::listed(columns::names(&file.schema))
                ))
                .hint(
                    "a verifier reads a table of pairs, such as quire-pair writes; --text A \
                     --text B names the sides",
                )
        };
        let file = open(
            Input::streamed(input, job)?,
            Wanted::new(&flags, &args.layout, args.encoding),
            format,
        )?;
        let name = |column: &String| {
            let index = file.find(column).ok_or_else(|| missing(&file, column))?;
            Ok(file.schema.field(index).name().clone())
        };
        let sides = flags.text.iter().map(name).collect::<Result<_>>()?;
        Ok(Run {
            request: self,
            mapping: Mapping::only_id(&file, &flags)?,
            file,
            sides,
            counts: Default::default(),
            format,
        })
    }
}
