//! Streams a table through a model, and lays the answers out for the format that is asked for.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use quire_core::wording::counted;
use quire_core::{BATCH_BYTES, Documents, Error, Result, Step};
use quire_ingest::table::{Mapping, RECORD, TableFile};
use quire_learn::Pair;
use quire_tables::columns::{
    self, CONFIDENCE, EXPLANATION, ID, PREDICTED, PROBABILITIES, SCORE, SEEN, TEXT, TOP, TextLists,
};
use quire_tables::{Content, Format, PredictionCounts, TableWriter, features, files};

use super::args::Layout;
use super::request::Request;
use super::{explanation, records, top};
use crate::predictions::{self, floats};

type Columns = Vec<(String, ArrayRef)>;

/// One run over one table.
pub(super) struct Run<'a> {
    pub request: &'a Request<'a>,
    pub file: TableFile,
    pub mapping: Mapping,
    /// For a verifier, the file's names for the two sides.
    pub sides: Vec<String>,
    pub format: Format,
    pub counts: Mutex<PredictionCounts>,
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
        if run.has_records() {
            let outcome = records::write(&run.file, model.row_cost(), answer, output, job)?;
            drop(progress);
            run.report(outcome.answered);
            return outcome.conclude();
        }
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
        run.report(writer.rows());
        writer.finish()?.commit()
    }
}

fn named<const N: usize>(columns: [(&str, ArrayRef); N]) -> Columns {
    columns
        .map(|(name, column)| (name.to_owned(), column))
        .into()
}

impl Run<'_> {
    /// Whether each answer goes into the JSON object that was read.
    fn has_records(&self) -> bool {
        self.file.is_json() && self.format == Format::JsonLines
    }

    fn report(&self, rows: usize) {
        let (job, counts) = (
            self.request.job,
            *self.counts.lock().unwrap_or_else(PoisonError::into_inner),
        );
        job.notice(format!("predicted {}", counted(rows, "row")));
        if counts.rows_unanswered > 0 {
            job.notice(format!(
                "gave no answer for {}: blank, with nothing that the model knows, or too unsure",
                counted(counts.rows_unanswered, "row")
            ));
        }
        self.request.warn_of_truncation(counts.rows_truncated);
        job.count_rows(rows, rows, 0);
        job.count_predictions(counts);
    }

    fn count(&self, unanswered: usize, truncated: usize) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts.rows_unanswered += unanswered;
        counts.rows_truncated += truncated;
    }

    /// Before any work on the batch, whose first row follows `start` others.
    fn refuse_long(&self, longest: impl Iterator<Item = usize>, start: usize) -> Result<()> {
        let check = |bytes: usize| match bytes {
            _ if self.request.args.explain => quire_learn::check_explainable(bytes),
            ..=quire_ingest::MAX_DOCUMENT_BYTES => {
                crate::memory::check_text(bytes, self.request.job)
            }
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
            documents = documents.with_vectors(
                view.source(),
                features::read(batch, view.source(), view.shape())?,
            );
        }
        let answers = self.request.answers(&documents)?;
        self.count(
            (0..rows).filter(|&row| !answers.is_answered(row)).count(),
            self.request.truncated(&texts),
        );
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
        self.count(
            (0..pairs.len())
                .filter(|&pair| verdicts.same_author(pair).is_none())
                .count(),
            0,
        );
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
        if self.has_records() {
            added.extend(
                batch
                    .column_by_name(RECORD)
                    .map(|records| (RECORD.to_owned(), records.clone())),
            );
            return added;
        }

        let has_labels = added
            .iter()
            .any(|(name, _)| [columns::LABEL, columns::LABELS].contains(&name.as_str()));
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
            let is_other_label = [columns::LABEL, columns::LABELS].contains(&name) && has_labels;
            let misleads = self.format.is_typed()
                && (is_other_label || !file.is_typed() && name == columns::SPLIT);
            match same {
                Some(rival) => {
                    let (name, ours) = added.remove(rival);
                    let is_label = [columns::LABEL, columns::LABELS].contains(&name.as_str());
                    table.push((
                        name,
                        if file.is_typed()
                            && !(is_label
                                && (self.mapping.translates_labels()
                                    || ours.data_type().is_nested()
                                        != column.data_type().is_nested()))
                        {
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
