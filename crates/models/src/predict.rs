//! The predict stage: any table and a model file in, one answer for each row out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use ingest::TextEncoding;
use ingest::table::{ColumnFlags, Input, LayoutFlags, Mapping, TableFile, Wanted};
use tables::columns::{self, CONFIDENCE, ID, PREDICTED, PROBABILITIES, SEEN, TEXT};
use tables::console::{self, counted, grid};
use tables::saved::Saved;
use tables::{Error, Format, Result, Step, TableWriter, files};

use crate::Model;
use crate::answers::Answers;

/// Text for one thread at a time. A row also costs four bytes for each class.
const PIECE_BYTES: usize = 1 << 17;

#[derive(clap::Args)]
pub struct Settings {
    /// Any table that ingest reads, a .txt file with one text a line, or - for standard input
    #[arg(required_unless_present = "say", requires = "output")]
    input: Option<PathBuf>,
    /// Where to write: .parquet, .csv, .tsv, .jsonl, .txt (one label a line), or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the likeliest classes of this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["input", "output"])]
    say: Vec<String>,
    /// How many classes --say prints
    #[arg(long, value_name = "K", default_value_t = 3, value_parser = tables::flags::count::<1_000_000>)]
    top: usize,
    /// The output's format [default: by its extension; Arrow for standard output]
    #[arg(long, value_enum)]
    format: Option<Layout>,
    /// The text column, by name or position; may be repeated [default: those that training read, or text]
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,
    /// The id column [default: the one that training read, or id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The input's text encoding [default: detected]
    #[arg(long)]
    encoding: Option<TextEncoding>,
    #[command(flatten)]
    layout: LayoutFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    /// A predictions table
    Parquet,
    /// A predictions table as an Arrow IPC stream
    Arrow,
    /// The input's columns, with predicted and confidence
    Csv,
    /// As csv, with tabs
    Tsv,
    /// As csv, one JSON object a line
    Jsonl,
    /// One label a line
    Txt,
    /// CSV of id and one probability for each class
    Kaggle,
}

impl Layout {
    fn format(self) -> Format {
        match self {
            Self::Parquet => Format::Parquet,
            Self::Arrow => Format::Arrow,
            Self::Csv => Format::Csv,
            Self::Tsv => Format::Tsv,
            Self::Jsonl => Format::JsonLines,
            Self::Txt => Format::Lines,
            Self::Kaggle => Format::LiteralCsv,
        }
    }
}

pub fn run(model_path: &Path, settings: &Settings) -> Result<()> {
    let (model, fingerprint) = Model::load(model_path)?;
    match settings.input.as_deref().zip(settings.output.as_deref()) {
        Some((input, output)) => write(&model, fingerprint, settings, input, output),
        None => say(&model, settings),
    }
}

impl Model {
    fn answer(&self, batch: &RecordBatch, texts: &[&str]) -> Result<Answers<'_>> {
        let features = self.inputs.features(batch, texts)?;
        Ok(Answers {
            model: self,
            probabilities: self.classifier.probabilities(&self.inputs.views(), &features),
        })
    }
}

fn say(model: &Model, settings: &Settings) -> Result<()> {
    if model.inputs.featurizer().is_none() {
        return Err(Error::usage("this model was trained on a table's own vectors, and cannot read text")
            .hint("give it a table with that column"));
    }
    let texts: Vec<&str> = settings.say.iter().map(String::as_str).collect();
    let answers = model.answer(&columns::batch::<&str>(texts.len(), [])?, &texts)?;
    for (text, probabilities) in texts.iter().zip(answers.rows()) {
        let mut ranked: Vec<(&String, &f32)> = model.classes.iter().zip(probabilities).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let rows: Vec<_> = ranked
            .iter()
            .take(settings.top)
            .map(|(class, probability)| vec![class.to_string(), format!("{probability:.3}")])
            .collect();
        let title = if texts.len() > 1 {
            format!("{}\n", console::printable(&console::excerpt(text, 76)))
        } else {
            String::new()
        };
        console::print(&(title + &grid(&rows, 1)))?;
    }
    Ok(())
}

fn open(model: &Model, settings: &Settings, input: &Path) -> Result<(TableFile, Mapping)> {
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
    Ok((file, mapping))
}

fn write(model: &Model, fingerprint: String, settings: &Settings, input: &Path, output: &Path) -> Result<()> {
    let (file, mapping) = open(model, settings, input)?;
    let by_name = if files::has_extension(output, "txt") { Format::Lines } else { Format::of(output) };
    let format = settings.format.map_or(by_name, Layout::format);
    let progress = console::progress("predicting", file.row_count());
    let answer = |(batch, start): (RecordBatch, usize)| {
        let (rows, ours) =
            (batch.num_rows(), mapping.ours(&batch).map_err(|error| error.within(file.name()))?);
        let ours_named =
            |wanted| ours.iter().find(|(name, _)| *name == wanted).map(|(_, column)| column.clone());
        let texts = ours_named(TEXT).as_ref().map(columns::to_strings).transpose()?;
        let texts: Vec<&str> =
            texts.as_ref().map_or_else(|| vec![""; rows], |texts| columns::texts(texts).collect());
        if let Some(row) = texts.iter().position(|text| text.len() > ingest::MAX_DOCUMENT_BYTES) {
            return Err(Error::data(format!(
                "{}, row {}: {}",
                file.name(),
                start + row + 1,
                ingest::TOO_LONG
            )));
        }
        let answers = model.answer(&batch, &texts).map_err(|error| error.within(file.name()))?;
        progress.inc(rows as u64);
        match format {
            Format::Lines => columns::batch(rows, [(PREDICTED, answers.predicted_cell())]),
            Format::LiteralCsv => {
                let numbers = || {
                    Arc::new(StringArray::from_iter_values((1..=rows).map(|row| (start + row).to_string())))
                        as ArrayRef
                };
                let classes = model
                    .classes
                    .iter()
                    .enumerate()
                    .map(|(class, name)| (name.as_str(), answers.of_class(class)));
                let id = if model.classes.iter().any(|class| class == ID) { "source_id" } else { ID };
                columns::batch(
                    rows,
                    [(id, ours_named(ID).unwrap_or_else(numbers))].into_iter().chain(classes),
                )
            }
            Format::Parquet | Format::Arrow => {
                let seen = texts.iter().map(|text| model.seen.contains(text)).collect();
                join(&file, &mapping, &batch, ours.iter().cloned().chain(answers.columns(seen)).collect())
            }
            Format::JsonLines => join(
                &file,
                &mapping,
                &batch,
                vec![(PREDICTED, answers.predicted()), (CONFIDENCE, answers.confidence())],
            ),
            Format::Csv | Format::Tsv => join(
                &file,
                &mapping,
                &batch,
                vec![(PREDICTED, answers.predicted_cell()), (CONFIDENCE, answers.confidence())],
            ),
        }
    };
    let schema = answer((RecordBatch::new_empty(file.schema.clone()), 0))?.schema();
    let step = Step::new(
        "predict",
        &serde_json::json!({ "text": settings.text }),
        [fingerprint, file.fingerprint()?],
    );
    let mut writer =
        TableWriter::create_as(format, output, &schema, model.describe_predictions(&file.metadata, step))?;
    let batches = Box::new(file.rows()?.map(|rows| {
        let rows = rows?;
        for row in rows.set_aside.iter().filter(|row| row.cure.is_none()) {
            console::notice(format!("{} is not answered: {}", row.place, row.reason));
        }
        rows.all_good()
    }));
    writer.write(
        columns::numbered(columns::cut_by_text(batches, PIECE_BYTES, 32 + model.classes.len() / 4)),
        answer,
    )?;
    drop(progress);
    console::notice(format!("predicted {}", counted(writer.rows(), "row")));
    writer.finish()?.commit()
}

/// The input's columns, less features, with `added`. A column of the user's that would be overwritten, or
/// taken for one of ours, is kept as `source_<name>`.
fn join(
    file: &TableFile,
    mapping: &Mapping,
    batch: &RecordBatch,
    mut added: Vec<(&str, ArrayRef)>,
) -> Result<RecordBatch> {
    let is_predictions = file.metadata.step.stage == "predict";
    let writes_table = added.iter().any(|(name, _)| *name == PROBABILITIES);
    let mut table = Vec::new();
    for (index, (field, column)) in batch.schema_ref().fields().iter().zip(batch.columns()).enumerate() {
        let name = field.name().as_str();
        let is_answer = [PREDICTED, CONFIDENCE, PROBABILITIES, SEEN].contains(&name);
        if columns::holds_features(field) || is_answer && is_predictions {
            continue;
        }
        let rival = added.iter().position(|(ours, _)| ours.eq_ignore_ascii_case(name.trim()));
        // A column that already is what we would add stays, once, in its place.
        let same = rival.filter(|&rival| mapping.is(index, added[rival].0));
        let misleads = writes_table && !file.is_typed() && name == columns::SPLIT;
        match same {
            Some(rival) => {
                let (name, ours) = added.remove(rival);
                table.push((name.to_owned(), if file.is_typed() { column.clone() } else { ours }));
            }
            None if rival.is_some() || misleads => {
                table.push((format!("source_{}", name.to_lowercase()), column.clone()))
            }
            None => table.push((name.to_owned(), column.clone())),
        }
    }
    columns::batch(
        batch.num_rows(),
        table.into_iter().chain(added.into_iter().map(|(name, column)| (name.to_owned(), column))),
    )
}
