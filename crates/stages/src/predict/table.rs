//! Streams a table through a model, and lays the answers out for the format that is asked for.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use quire_core::wording::counted;
use quire_core::{BATCH_BYTES, Documents, Error, Result, Step};
use quire_ingest::table::{ColumnFlags, Input, Mapping, TableFile, Wanted};
use quire_learn::Pair;
use quire_tables::columns::{
    self, CONFIDENCE, EXPLANATION, ID, PREDICTED, PROBABILITIES, SCORE, SEEN, SIDES, TEXT, TOP,
    TextLists,
};
use quire_tables::{Content, Format, TableWriter, features, files};

use super::args::Layout;
use super::request::Request;
use super::{explanation, top};
use crate::predictions::{self, floats};

type Columns = Vec<(String, ArrayRef)>;

/// One run over one table.
struct Run<'a> {
    request: &'a Request<'a>,
    file: TableFile,
    mapping: Mapping,
    /// For a verifier, the file's names for the two sides.
    sides: Vec<String>,
    format: Format,
}

impl Request<'_> {
    pub(super) fn write(&self, fingerprint: String, input: &Path, output: &Path) -> Result<()> {
        let Self {
            model, args, job, ..
        } = *self;
        let by_name = if files::has_extension(output, "txt") {
            Format::Lines
        } else {
            Format::of(output)
        };
        let format = args.format.map_or(by_name, Layout::format);
        if format == Format::Lines && args.explain {
            return Err(Error::usage("one label a line has no room for --explain")
                .hint("write .parquet, .csv or .jsonl"));
        }
        let run = if model.is_verifier() {
            self.open_pairs(input, format)?
        } else {
            self.open_texts(input, format)?
        };
        let progress = job.progress("predicting", run.file.row_count());
        let answer = |(batch, start): (RecordBatch, usize)| {
            let answered = if model.is_verifier() {
                run.compare(&batch, start)
            } else {
                run.label(&batch, start)
            };
            progress.advance(batch.num_rows())?;
            columns::batch(
                batch.num_rows(),
                answered.map_err(|error| error.within(run.file.name()))?,
            )
        };
        let schema = answer((RecordBatch::new_empty(run.file.schema.clone()), 0))?.schema();
        let recorded = serde_json::json!({
            "text": args.text, "top": args.top, "explain": args.explain, "min_precision": args.min_precision
        });
        let step = Step::new("predict", &recorded, [fingerprint, run.file.fingerprint()?]);
        job.note_input(input.display(), &step.inputs[1]);
        let content = Content::Predictions {
            top: args.top.is_some(),
            explanation: args.explain,
        };
        let metadata = predictions::metadata(model, &run.file.metadata, step, content);
        let mut writer = TableWriter::create_as(format, output, &schema, metadata, job)?;
        let reader = job.clone();
        let batches = Box::new(run.file.rows()?.map(move |rows| {
            let rows = rows?;
            for row in rows.set_aside.iter().filter(|row| row.cure.is_none()) {
                reader.notice(format!("{} is not answered: {}", row.place, row.reason));
                reader.count_rows(1, 0, 1);
            }
            rows.all_good()
        }));
        let pieces = quire_tables::cut_by_text(batches, BATCH_BYTES, model.row_cost());
        writer.write(quire_tables::numbered(pieces), answer)?;
        drop(progress);
        job.notice(format!("predicted {}", counted(writer.rows(), "row")));
        job.count_rows(writer.rows(), writer.rows(), 0);
        writer.finish()?.commit()
    }

    fn open_texts(&self, input: &Path, format: Format) -> Result<Run<'_>> {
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
        let mut file = TableFile::open(Input::streamed(input, job)?, &wanted)?;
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
        let mapping = if reads_text {
            Mapping::new(&file, &flags)?
        } else {
            Mapping::without_text(&file, &flags)?
        };
        Ok(Run {
            request: self,
            file,
            mapping,
            sides: Vec::new(),
            format,
        })
    }

    fn open_pairs(&self, input: &Path, format: Format) -> Result<Run<'_>> {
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
        let file = TableFile::open(
            Input::streamed(input, job)?,
            &Wanted::new(&flags, &args.layout, args.encoding),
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
            format,
        })
    }
}

fn named<const N: usize>(columns: [(&str, ArrayRef); N]) -> Columns {
    columns
        .map(|(name, column)| (name.to_owned(), column))
        .into()
}

impl Run<'_> {
    /// Before any work on the batch, whose first row follows `start` others.
    fn refuse_long(&self, longest: impl Iterator<Item = usize>, start: usize) -> Result<()> {
        let check = |bytes: usize| match bytes {
            _ if self.request.args.explain => quire_learn::check_explainable(bytes),
            ..=quire_ingest::MAX_DOCUMENT_BYTES => Ok(()),
            _ => Err(Error::data(quire_ingest::TOO_LONG)),
        };
        (start + 1..).zip(longest).try_for_each(|(row, bytes)| {
            check(bytes).map_err(|error| error.within(format!("row {row}")))
        })
    }

    /// Whether a cell holds one plain value.
    fn is_flat(&self) -> bool {
        !self.format.is_typed() && self.format != Format::JsonLines
    }

    fn label(&self, batch: &RecordBatch, start: usize) -> Result<Columns> {
        let (
            Request {
                model, args, job, ..
            },
            rows,
        ) = (*self.request, batch.num_rows());
        let ours = self.mapping.ours(batch)?;
        let ours_named = |wanted| {
            ours.iter()
                .find(|(name, _)| *name == wanted)
                .map(|(_, column)| column.clone())
        };
        let texts = ours_named(TEXT)
            .as_ref()
            .map(columns::to_strings)
            .transpose()?;
        let texts: Vec<&str> = texts
            .as_ref()
            .map_or_else(|| vec![""; rows], |texts| columns::texts(texts).collect());
        self.refuse_long(texts.iter().map(|text| text.len()), start)?;
        let mut documents = Documents::new(&texts);
        for view in model
            .featurizer()
            .views()
            .iter()
            .filter(|view| !view.reads_text())
        {
            documents =
                documents.with_vectors(view.source(), features::read(batch, view.source())?);
        }
        let answers = self.request.answers(&documents)?;
        let mut added = match self.format {
            Format::Lines => {
                return Ok(named([(
                    PREDICTED,
                    args.top.map_or_else(
                        || predictions::predicted(model, &answers, true),
                        |top| top::cells(model, &answers, top),
                    ),
                )]));
            }
            Format::LiteralCsv => {
                let numbers = || {
                    Arc::new(StringArray::from_iter_values(
                        (1..=rows).map(|row| (start + row).to_string()),
                    )) as ArrayRef
                };
                let id = if model.classes().iter().any(|class| class == ID) {
                    "source_id"
                } else {
                    ID
                };
                let classes = model.classes().iter().enumerate().map(|(class, name)| {
                    (
                        name.clone(),
                        floats(rows, |row| answers.probabilities(row)[class]),
                    )
                });
                return Ok(named([(id, ours_named(ID).unwrap_or_else(numbers))])
                    .into_iter()
                    .chain(classes)
                    .collect());
            }
            Format::Parquet | Format::Arrow => {
                let seen = BooleanArray::from(Vec::from_iter(
                    texts.iter().map(|text| model.has_seen(text)),
                ));
                let all = ours
                    .iter()
                    .cloned()
                    .chain(predictions::columns(model, &answers))
                    .chain([(SEEN, Arc::new(seen) as ArrayRef)]);
                all.map(|(name, column)| (name.to_owned(), column))
                    .collect()
            }
            _ => named([
                (
                    PREDICTED,
                    predictions::predicted(model, &answers, self.is_flat()),
                ),
                (CONFIDENCE, floats(rows, |row| answers.confidence(row))),
            ]),
        };
        match args.top {
            Some(top) if self.is_flat() => added.extend(top::columns(&answers, top)),
            Some(top) => added.push((TOP.into(), top::list(&answers, top))),
            None => {}
        }
        if args.explain {
            added.push((
                EXPLANATION.into(),
                explanation::column(&model.explain(&texts, job)?, self.is_flat()),
            ));
        }
        Ok(self.join(batch, added))
    }

    fn compare(&self, batch: &RecordBatch, start: usize) -> Result<Columns> {
        let Request {
            model, args, job, ..
        } = *self.request;
        let [a, b] = [
            TextLists::new(batch, &self.sides[0])?,
            TextLists::new(batch, &self.sides[1])?,
        ];
        let pairs: Vec<Pair> = (0..batch.num_rows())
            .map(|row| [a.of(row), b.of(row)])
            .collect();
        self.refuse_long(
            pairs.iter().map(|pair| {
                pair.iter()
                    .flatten()
                    .map(|text| text.len())
                    .max()
                    .unwrap_or(0)
            }),
            start,
        )?;
        let verdicts = self.request.verdicts(&pairs)?;
        let mut added = Columns::new();
        if self.format.is_typed() {
            added.extend(
                self.mapping
                    .ours(batch)?
                    .into_iter()
                    .map(|(name, column)| (name.to_owned(), column)),
            );
        }
        added.extend(named([
            (
                PREDICTED,
                Arc::new(BooleanArray::from_iter(
                    (0..pairs.len()).map(|pair| verdicts.same_author(pair)),
                )),
            ),
            (
                CONFIDENCE,
                floats(pairs.len(), |pair| verdicts.confidence(pair)),
            ),
            (SCORE, floats(pairs.len(), |pair| verdicts.score(pair))),
        ]));
        if self.format == Format::Lines {
            return Ok(added.drain(..1).collect());
        }
        if self.format.is_typed() {
            let seen = pairs
                .iter()
                .map(|pair| pair.iter().flatten().any(|text| model.has_seen(text)));
            added.push((
                SEEN.into(),
                Arc::new(BooleanArray::from(Vec::from_iter(seen))),
            ));
        }
        if args.explain {
            let (a, b): (Vec<_>, Vec<_>) = model
                .explain_pairs(&pairs, job)?
                .into_iter()
                .map(|[a, b]| (a, b))
                .unzip();
            let column = |(letter, side): (_, Vec<_>)| {
                (
                    format!("{EXPLANATION}_{letter}"),
                    explanation::column(&side, self.is_flat()),
                )
            };
            added.extend([("a", a), ("b", b)].map(column));
        }
        Ok(self.join(batch, added))
    }

    /// The input's columns, less features, with `added`. A column of the user's that would be
    /// overwritten, or taken for one of ours, is kept as `source_<name>`.
    fn join(&self, batch: &RecordBatch, mut added: Columns) -> Columns {
        let (file, mut table) = (&self.file, Columns::new());

        let was_answer = |name: &str| {
            let Content::Predictions { top, explanation } = file.metadata.content else {
                return false;
            };
            [PREDICTED, CONFIDENCE, PROBABILITIES, SEEN].contains(&name)
                || name == SCORE && !self.sides.is_empty()
                || name == TOP && top
                || name.starts_with(EXPLANATION)
                    && name.len() <= EXPLANATION.len() + 2
                    && explanation
        };
        for (index, (field, column)) in batch
            .schema_ref()
            .fields()
            .iter()
            .zip(batch.columns())
            .enumerate()
        {
            let name = field.name().as_str();
            if columns::holds_features(field) || was_answer(name) {
                continue;
            }
            let rival = added
                .iter()
                .position(|(ours, _)| ours.eq_ignore_ascii_case(name.trim()));
            // A column that already is what we would add stays, once, in its place.
            let same = rival.filter(|&rival| self.mapping.is(index, &added[rival].0));
            let misleads = self.format.is_typed() && !file.is_typed() && name == columns::SPLIT;
            match same {
                Some(rival) => {
                    let (name, ours) = added.remove(rival);
                    table.push((
                        name,
                        if file.is_typed() {
                            column.clone()
                        } else {
                            ours
                        },
                    ));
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
