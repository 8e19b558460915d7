//! Streams a table through a model, and lays the answers out for the format that is asked for.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use ingest::table::{ColumnFlags, Input, Mapping, TableFile, Wanted};
use tables::columns::{
    self, CONFIDENCE, EXPLANATION, ID, PREDICTED, PROBABILITIES, SCORE, SEEN, SIDES, TEXT, TOP, TextLists,
};
use tables::console::{self, counted};
use tables::{Error, Format, Result, Step, TableWriter, files, summary};

use super::pairs::{Compared, Sides};
use super::{Job, Labelled, Layout, explanation};
use crate::model::{Head, Labeller};
use crate::verifier::Verifier;

/// Text for one thread at a time. A row also costs four bytes for each class.
const PIECE_BYTES: usize = 1 << 17;

type Columns = Vec<(String, ArrayRef)>;

/// One run over one table.
struct Run<'a> {
    job: &'a Job<'a>,
    file: TableFile,
    mapping: Mapping,
    /// For a verifier, the file's names for the two sides.
    sides: Vec<String>,
    format: Format,
}

impl Job<'_> {
    pub(super) fn write(&self, fingerprint: String, input: &Path, output: &Path) -> Result<()> {
        let (model, settings) = (self.model, self.settings);
        let by_name = if files::has_extension(output, "txt") { Format::Lines } else { Format::of(output) };
        let format = settings.format.map_or(by_name, Layout::format);
        if format == Format::Lines && settings.explain {
            return Err(Error::usage("one label a line has no room for --explain")
                .hint("write .parquet, .csv or .jsonl"));
        }
        let run = if model.is_verifier() {
            self.open_pairs(input, format)?
        } else {
            self.open_texts(input, format)?
        };
        let progress = console::progress("predicting", run.file.row_count());
        let answer = |(batch, start): (RecordBatch, usize)| {
            let answered = match &model.head {
                Head::Labels(labeller) => run.label(labeller, &batch, start),
                Head::Pairs(verifier) => run.compare(verifier, &batch, start),
            };
            progress.inc(batch.num_rows() as u64);
            columns::batch(batch.num_rows(), answered.map_err(|error| error.within(run.file.name()))?)
        };
        let schema = answer((RecordBatch::new_empty(run.file.schema.clone()), 0))?.schema();
        let recorded = serde_json::json!({
            "text": settings.text, "top": settings.top, "explain": settings.explain, "min_precision": settings.min_precision
        });
        let step = Step::new("predict", &recorded, [fingerprint, run.file.fingerprint()?]);
        summary::read(input.display(), &step.inputs[1]);
        let mut writer = TableWriter::create_as(
            format,
            output,
            &schema,
            model.describe_predictions(&run.file.metadata, step),
        )?;
        let batches = Box::new(run.file.rows()?.map(|rows| {
            let rows = rows?;
            for row in rows.set_aside.iter().filter(|row| row.cure.is_none()) {
                console::notice(format!("{} is not answered: {}", row.place, row.reason));
                summary::rows(1, 0, 1);
            }
            rows.all_good()
        }));
        let pieces = columns::cut_by_text(batches, PIECE_BYTES, 32 + model.classes.len() / 4);
        writer.write(columns::numbered(pieces), answer)?;
        drop(progress);
        console::notice(format!("predicted {}", counted(writer.rows(), "row")));
        summary::rows(writer.rows(), writer.rows(), 0);
        writer.finish()?.commit()
    }

    fn open_texts(&self, input: &Path, format: Format) -> Result<Run<'_>> {
        let (model, settings) = (self.model, self.settings);
        let trained = model.source.clone().unwrap_or_default();
        let mut flags =
            ColumnFlags { text: settings.text.clone(), id: settings.id.clone(), ..ColumnFlags::default() };
        let wanted = Wanted::like_training(&flags, &trained, &settings.layout, settings.encoding);
        let mut file = TableFile::open(Input::streamed(input)?, &wanted)?;
        let reads_text = model.inputs.featurizer().is_some();
        if reads_text {
            file.drop_columns(columns::holds_features);
        } else if let Some(view) =
            model.inputs.views().iter().find(|view| file.schema.index_of(&view.column).is_err())
        {
            return Err(Error::data(format!("{} has no column \"{}\"", file.name(), view.column))
                .hint("this model was trained on that column's vectors, and reads no text"));
        }
        flags.fall_back_on(&trained, &file);
        let mapping =
            if reads_text { Mapping::new(&file, &flags)? } else { Mapping::without_text(&file, &flags)? };
        Ok(Run { job: self, file, mapping, sides: Vec::new(), format })
    }

    fn open_pairs(&self, input: &Path, format: Format) -> Result<Run<'_>> {
        let settings = self.settings;
        let text = match settings.text.len() {
            0 => SIDES.map(String::from).to_vec(),
            2 => settings.text.clone(),
            _ => {
                return Err(Error::usage("a verifier reads two columns")
                    .hint("give --text twice, once for each side"));
            }
        };
        let flags = ColumnFlags { text, id: settings.id.clone(), ..ColumnFlags::default() };
        let missing = |file: &TableFile, column: &str| {
            Error::usage(format!("{} has no column \"{column}\"", file.name()))
                .hint(format!("its columns are: {}", console::listed(columns::names(&file.schema))))
                .hint("a verifier reads a table of pairs, such as quire-pair writes; --text A --text B names the sides")
        };
        let file = TableFile::open(
            Input::streamed(input)?,
            &Wanted::new(&flags, &settings.layout, settings.encoding),
        )?;
        let name = |column: &String| {
            let index = file.find(column).ok_or_else(|| missing(&file, column))?;
            Ok(file.schema.field(index).name().clone())
        };
        let sides = flags.text.iter().map(name).collect::<Result<_>>()?;
        Ok(Run { job: self, mapping: Mapping::only_id(&file, &flags)?, file, sides, format })
    }
}

fn named<const N: usize>(columns: [(&str, ArrayRef); N]) -> Columns {
    columns.map(|(name, column)| (name.to_owned(), column)).into()
}

impl Run<'_> {
    /// Before any work on the batch, whose first row follows `start` others.
    fn refuse_long(&self, longest: impl Iterator<Item = usize>, start: usize) -> Result<()> {
        let check = |bytes: usize| match bytes {
            _ if self.job.settings.explain => crate::explain::check_length(bytes),
            ..=ingest::MAX_DOCUMENT_BYTES => Ok(()),
            _ => Err(Error::data(ingest::TOO_LONG)),
        };
        (start + 1..)
            .zip(longest)
            .try_for_each(|(row, bytes)| check(bytes).map_err(|error| error.within(format!("row {row}"))))
    }

    /// Whether a cell holds one plain value.
    fn is_flat(&self) -> bool {
        !self.format.is_typed() && self.format != Format::JsonLines
    }

    fn label(&self, labeller: &Labeller, batch: &RecordBatch, start: usize) -> Result<Columns> {
        let (Job { model, settings, least_certainty }, rows) = (*self.job, batch.num_rows());
        let ours = self.mapping.ours(batch)?;
        let ours_named =
            |wanted| ours.iter().find(|(name, _)| *name == wanted).map(|(_, column)| column.clone());
        let texts = ours_named(TEXT).as_ref().map(columns::to_strings).transpose()?;
        let texts: Vec<&str> =
            texts.as_ref().map_or_else(|| vec![""; rows], |texts| columns::texts(texts).collect());
        self.refuse_long(texts.iter().map(|text| text.len()), start)?;
        let probabilities =
            labeller.classifier.probabilities(&model.inputs.views(), &model.inputs.features(batch, &texts)?);
        let answers = Labelled::new(model, labeller, probabilities, least_certainty);

        let mut added = match self.format {
            Format::Lines => {
                return Ok(named([(
                    PREDICTED,
                    settings.top.map_or_else(|| answers.predicted(true), |top| answers.top_cell(top)),
                )]));
            }
            Format::LiteralCsv => {
                let numbers = || {
                    Arc::new(StringArray::from_iter_values((1..=rows).map(|row| (start + row).to_string())))
                        as ArrayRef
                };
                let id = if model.classes.iter().any(|class| class == ID) { "source_id" } else { ID };
                let classes = model
                    .classes
                    .iter()
                    .enumerate()
                    .map(|(class, name)| (name.clone(), answers.of_class(class)));
                return Ok(named([(id, ours_named(ID).unwrap_or_else(numbers))])
                    .into_iter()
                    .chain(classes)
                    .collect());
            }
            Format::Parquet | Format::Arrow => {
                let seen =
                    BooleanArray::from(Vec::from_iter(texts.iter().map(|text| model.seen.contains(text))));
                let all = ours
                    .iter()
                    .cloned()
                    .chain(answers.table_columns())
                    .chain([(SEEN, Arc::new(seen) as ArrayRef)]);
                all.map(|(name, column)| (name.to_owned(), column)).collect()
            }
            _ => named([(PREDICTED, answers.predicted(self.is_flat())), (CONFIDENCE, answers.confidence())]),
        };
        match settings.top {
            Some(top) if self.is_flat() => added.extend(answers.top_columns(top)),
            Some(top) => added.push((TOP.into(), answers.top_list(top))),
            None => {}
        }
        if settings.explain {
            added.push((EXPLANATION.into(), explanation::column(&answers.explain(&texts)?, self.is_flat())));
        }
        Ok(self.join(batch, added))
    }

    fn compare(&self, verifier: &Verifier, batch: &RecordBatch, start: usize) -> Result<Columns> {
        let Job { model, settings, least_certainty } = *self.job;
        let [a, b] = [TextLists::new(batch, &self.sides[0])?, TextLists::new(batch, &self.sides[1])?];
        let pairs: Vec<Sides> = (0..batch.num_rows()).map(|row| [a.of(row), b.of(row)]).collect();
        self.refuse_long(
            pairs.iter().map(|pair| pair.iter().flatten().map(|text| text.len()).max().unwrap_or(0)),
            start,
        )?;
        let compared = Compared::new(model, verifier, &pairs, least_certainty);
        let mut added = Columns::new();
        if self.format.is_typed() {
            added.extend(
                self.mapping.ours(batch)?.into_iter().map(|(name, column)| (name.to_owned(), column)),
            );
        }
        added.extend(named(compared.columns()));
        if self.format == Format::Lines {
            return Ok(added.drain(..1).collect());
        }
        if self.format.is_typed() {
            let seen = pairs.iter().map(|pair| pair.iter().flatten().any(|text| model.seen.contains(text)));
            added.push((SEEN.into(), Arc::new(BooleanArray::from(Vec::from_iter(seen)))));
        }
        for (side, letter) in ["a", "b"].into_iter().enumerate().filter(|_| settings.explain) {
            added.push((
                format!("{EXPLANATION}_{letter}"),
                explanation::column(&compared.explain(side)?, self.is_flat()),
            ));
        }
        Ok(self.join(batch, added))
    }

    /// The input's columns, less features, with `added`. A column of the user's that would be overwritten, or
    /// taken for one of ours, is kept as `source_<name>`.
    fn join(&self, batch: &RecordBatch, mut added: Columns) -> Columns {
        let (file, mut table) = (&self.file, Columns::new());
        let earlier = Some(&file.metadata.step).filter(|step| step.stage == "predict");
        let was_answer = |name: &str| {
            earlier.is_some_and(|step| {
                [PREDICTED, CONFIDENCE, PROBABILITIES, SEEN].contains(&name)
                    || name == SCORE && !self.sides.is_empty()
                    || name == TOP && !step.settings["top"].is_null()
                    || name.starts_with(EXPLANATION)
                        && name.len() <= EXPLANATION.len() + 2
                        && step.settings["explain"] == true
            })
        };
        for (index, (field, column)) in batch.schema_ref().fields().iter().zip(batch.columns()).enumerate() {
            let name = field.name().as_str();
            if columns::holds_features(field) || was_answer(name) {
                continue;
            }
            let rival = added.iter().position(|(ours, _)| ours.eq_ignore_ascii_case(name.trim()));
            // A column that already is what we would add stays, once, in its place.
            let same = rival.filter(|&rival| self.mapping.is(index, &added[rival].0));
            let misleads = self.format.is_typed() && !file.is_typed() && name == columns::SPLIT;
            match same {
                Some(rival) => {
                    let (name, ours) = added.remove(rival);
                    table.push((name, if file.is_typed() { column.clone() } else { ours }));
                }
                None if rival.is_some() || misleads => {
                    table.push((format!("source_{}", name.to_lowercase()), column.clone()))
                }
                None => table.push((name.to_owned(), column.clone())),
            }
        }
        table.extend(added);
        table
    }
}
