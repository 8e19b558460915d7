//! Featurizers that look tokens up in a table: pooled vectors, or sequences of ids.

pub(crate) mod cooccurrence;
pub(crate) mod factorise;
pub(crate) mod negative_sampling;
mod replicas;
mod vector_file;
mod vectors;
mod words;

use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tables::columns::{self, FEATURES, TEXT};
use tables::console::{self, counted};
use tables::memory::Budget;
use tables::{DenseRows, Error, Features, Result, Shape, Tensor, TokenRows, files, flags};
use text::{Analyzer, Edge, Unit};

pub use self::vectors::Vectors;
pub(crate) use self::words::Words;
use crate::dense::{DenseOptions, DenseSteps};
use crate::options::TextOptions;
use crate::{Training, Transform, View};

/// A small corpus needs more passes to learn anything: by default, enough to see this many tokens.
const ENOUGH_TOKENS: usize = 10_000_000;
const MOST_EPOCHS: usize = 50;

/// How text becomes tokens.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// Tokens are characters, not words
    #[arg(long)]
    chars: bool,
    /// Cut sequences at N tokens [default: just above the mean length plus two standard deviations]
    #[arg(long, value_name = "N", value_parser = flags::count::<100_000>)]
    max_length: Option<usize>,
    /// Keep only the N commonest tokens; of loaded vectors, the first N
    #[arg(long, value_name = "N", value_parser = flags::count::<1_000_000_000>)]
    pub max_words: Option<usize>,
    #[command(flatten)]
    #[serde(flatten)]
    text: TextOptions,
}

/// What word2vec and GloVe have in common.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub(crate) struct Shared {
    /// The length of a vector; with --vectors, which file of a zip archive to read [default: 100]
    #[arg(long, visible_alias = "dim", value_name = "N", value_parser = flags::count::<4096>)]
    dimensions: Option<usize>,
    /// Rarer words get no vector
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = flags::count::<1_000_000_000>)]
    min_count: usize,
    /// Passes over the text [default: 5 for word2vec and 15 for GloVe, or up to 50 on a small corpus]
    #[arg(long, value_name = "N", value_parser = flags::count::<100_000>)]
    epochs: Option<usize>,
    /// Also train on this unlabelled text: a file with a text a line, a folder of them, or Parquet; may be repeated
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    corpus: Vec<PathBuf>,
    /// Load vectors, and train none: GloVe text, word2vec text or binary, or fastText .vec; plain, .gz or .zip
    #[arg(long, value_name = "FILE", conflicts_with_all = ["corpus", "epochs"])]
    #[serde(skip)]
    vectors: Option<PathBuf>,
    /// Give token ids and the table of vectors, for a network, and not one vector a row
    #[arg(long, conflicts_with_all = ["scale", "pca", "pooling"])]
    sequence: bool,
    /// How a text's vectors become one
    #[arg(long, value_enum, default_value = "mean")]
    pooling: Pooling,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    #[command(flatten)]
    #[serde(flatten)]
    dense: DenseOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pooling {
    Mean,
    /// The mean, weighted by inverse document frequency
    Idf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    analyzer: Analyzer,
    vectors: Vectors,
    output: Output,
    /// Fingerprints of the vector or corpus files that it read.
    files: Vec<String>,
    #[serde(skip)]
    corpus_keys: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Output {
    /// Id 0 is any unknown token, and word `n` of the vectors is id `n + 1`.
    Sequence { max_length: usize },
    /// Without weights, every word counts the same.
    Pooled { weights: Tensor<f32>, steps: DenseSteps },
}

impl Reading {
    pub fn analyzer(&self) -> Analyzer {
        self.text.analyzer(if self.chars { Unit::Chars } else { Unit::Words }, Edge::Nothing)
    }

    /// Each token's number, in the corpus and in a copy.
    pub fn memory(&self, training: &Training) -> usize {
        12 * crate::terms::symbols(self.analyzer().unit, training.bytes())
    }

    /// `lengths` are the training texts', in tokens, of which `known` in all have an id.
    pub fn sequences(&self, analyzer: Analyzer, vectors: Vectors, lengths: &[usize], known: usize) -> Fitted {
        let mut fitted = Fitted::reading(analyzer, vectors);
        report_coverage(lengths, known);
        let mean = |power: i32| {
            lengths.iter().map(|&length| (length as f64).powi(power)).sum::<f64>() / lengths.len() as f64
        };
        let max_length = self
            .max_length
            .unwrap_or((mean(1) + 2.0 * (mean(2) - mean(1).powi(2)).max(0.0).sqrt()) as usize + 1);
        let cut = lengths.iter().filter(|&&length| length > max_length).count();
        console::notice(format!(
            "sequences are cut at {}, which shortens {}",
            counted(max_length, "token"),
            counted(cut, "training row")
        ));
        fitted.output = Output::Sequence { max_length };
        fitted
    }
}

/// The lengths of the rows, and how many of all their tokens are known.
fn measure(ids: &[Vec<u32>]) -> (Vec<usize>, usize) {
    (ids.iter().map(Vec::len).collect(), ids.iter().flatten().filter(|&&id| id > 0).count())
}

fn report_coverage(lengths: &[usize], known: usize) {
    let tokens: usize = lengths.iter().sum();
    let report = format!(
        "the vocabulary covers {:.1}% of the training rows' tokens",
        100.0 * known as f64 / tokens.max(1) as f64
    );
    if 2 * known < tokens { console::warn(report) } else { console::notice(report) }
}

impl Shared {
    /// Loads the vectors, or has `train` make them from the words, the dimensions, the epochs and the memory that is left.
    pub fn fit(
        &self,
        training: &Training,
        usual_epochs: usize,
        train: impl FnOnce(&Words, usize, usize, Budget) -> Result<Vec<f32>>,
    ) -> Result<Fitted> {
        if !self.sequence && self.reading.max_length.is_some() {
            return Err(Error::usage("--max-length cuts sequences, and pooled vectors have none")
                .hint("add --sequence"));
        }
        training.take(self.reading.memory(training), "use fewer rows")?;
        let analyzer = self.reading.analyzer();
        let (mut files, mut corpus_keys) = (Vec::new(), Vec::new());
        let vectors = if let Some(path) = &self.vectors {
            let (vectors, fingerprint) = vector_file::read(path, self.dimensions, self.reading.max_words)?;
            files.push(fingerprint);
            vectors
        } else {
            let extra = self.read_corpus(&mut files)?;
            let texts: Vec<&str> =
                training.texts.iter().copied().chain(extra.iter().flat_map(columns::texts)).collect();
            corpus_keys = texts[training.texts.len()..]
                .par_iter()
                .map(|text| text::normalize::copy_key(text))
                .collect();
            let words = Words::count(&analyzer, &texts, self.min_count, self.reading.max_words)?;
            let epochs = self
                .epochs
                .unwrap_or(ENOUGH_TOKENS.div_ceil(words.tokens.len()).clamp(usual_epochs, MOST_EPOCHS));
            let dimensions = self.dimensions.unwrap_or(100);
            // Two tables of vectors, each with a working copy or AdaGrad's sums, and an index of the tokens.
            let needed = 24 * words.lexicon.len() * dimensions + 16 * words.tokens.len();
            let budget = training.take(needed, "lower --dimensions or --max-words")?;
            console::notice(format!(
                "training vectors for {} on {}, for {}",
                counted(words.lexicon.len(), "word"),
                counted(words.tokens.len(), "token"),
                counted(epochs, "epoch")
            ));
            let values = train(&words, dimensions, epochs, budget)?;
            if !values.iter().all(|value| value.abs() < 1e6) {
                return Err(Error::usage("training the vectors diverged").hint("lower --rate"));
            }
            Vectors::new(words.lexicon, dimensions, values)
        };
        let fitted = if self.sequence {
            let reader = Fitted::reading(analyzer, vectors);
            let (lengths, known) =
                measure(&training.texts.par_iter().map(|text| reader.ids(text)).collect::<Vec<_>>());
            self.reading.sequences(reader.analyzer, reader.vectors, &lengths, known)
        } else {
            self.pooled(analyzer, vectors, training.texts)?
        };
        Ok(Fitted { files, corpus_keys, ..fitted })
    }

    fn read_corpus(&self, fingerprints: &mut Vec<String>) -> Result<Vec<arrow_array::StringArray>> {
        let mut texts = Vec::new();
        for named in &self.corpus {
            for path in if named.is_dir() { tables::Table::part_files(named)? } else { vec![named.clone()] } {
                // Read as lines, a table would bring its labels in, and hide its test rows from the check for seen texts.
                let unzipped =
                    if files::has_extension(&path, "gz") { path.with_extension("") } else { path.clone() };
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
                fingerprints.push(files::Fingerprint::of_file(&path)?);
                if files::has_extension(&path, "parquet") {
                    texts.extend(tables::Table::open_documents(&path)?.strings(TEXT)?);
                } else {
                    texts.extend(
                        ingest::plain_lines(&path, None)?
                            .map(|rows| columns::strings(&rows?.all_good()?, TEXT))
                            .collect::<Result<Vec<_>>>()?,
                    );
                }
            }
        }
        Ok(texts)
    }

    fn pooled(&self, analyzer: Analyzer, vectors: Vectors, texts: &[&str]) -> Result<Fitted> {
        let mut fitted = Fitted::reading(analyzer, vectors);
        let mut ids: Vec<Vec<u32>> = texts.par_iter().map(|text| fitted.ids(text)).collect();
        let (lengths, known) = measure(&ids);
        report_coverage(&lengths, known);
        let mut weights = Tensor::default();
        if self.pooling == Pooling::Idf {
            let mut documents = vec![0u32; fitted.vectors.len() + 1];
            for ids in &mut ids {
                ids.sort_unstable();
                ids.chunk_by(|a, b| a == b).for_each(|run| documents[run[0] as usize] += 1);
            }
            weights = documents[1..]
                .iter()
                .map(|&frequency| crate::terms::idf(texts.len() as u32, frequency))
                .collect();
        }
        let steps =
            self.dense.fit(|| texts.par_chunks(256).map(|texts| fitted.pool(texts, &weights)).collect())?;
        fitted.output = Output::Pooled { weights, steps };
        Ok(fitted)
    }
}

impl Fitted {
    /// Enough to look tokens up, which is how the output gets fitted.
    fn reading(analyzer: Analyzer, vectors: Vectors) -> Self {
        Self {
            analyzer,
            vectors,
            output: Output::Sequence { max_length: 0 },
            files: Vec::new(),
            corpus_keys: Vec::new(),
        }
    }

    fn ids(&self, text: &str) -> Vec<u32> {
        let mut ids = Vec::with_capacity(text.len() / 4);
        self.analyzer.each_token(text, |token| {
            ids.push(self.vectors.find(token, !self.analyzer.keep_case).map_or(0, |word| word + 1))
        });
        ids
    }

    /// A text with no known word is all zeros.
    fn pool(&self, texts: &[&str], weights: &[f32]) -> DenseRows {
        let mut values = Vec::new();
        for text in texts {
            let words = self.ids(text).into_iter().filter_map(|id| id.checked_sub(1));
            let words: Vec<(usize, f32)> = words
                .map(|word| (word as usize, weights.get(word as usize).copied().unwrap_or(1.0)))
                .collect();
            let total: f32 = words.iter().map(|word| word.1).sum();
            self.vectors
                .table
                .apply(words.into_iter().map(|(word, weight)| (word, weight / total)), &mut values);
        }
        DenseRows::new(self.vectors.dimensions(), values)
    }
}

impl Transform for Fitted {
    fn views(&self) -> Vec<View<'_>> {
        let (shape, width) = match &self.output {
            Output::Sequence { .. } => (Shape::Sequence, self.vectors.len() + 1),
            Output::Pooled { steps, .. } => (Shape::Dense, steps.width(self.vectors.dimensions())),
        };
        vec![View { column: FEATURES.into(), shape, width, counts_of: None }]
    }

    fn transform(&self, texts: &[&str]) -> Vec<Features> {
        vec![match &self.output {
            Output::Pooled { weights, steps } => Features::Dense(steps.apply(self.pool(texts, weights))),
            Output::Sequence { max_length } => {
                let cut = |text: &&str| self.ids(text).into_iter().take(*max_length).collect();
                Features::Sequence(TokenRows::new(&texts.iter().map(cut).collect::<Vec<_>>()))
            }
        }]
    }

    fn vectors(&self) -> Option<&Vectors> {
        (self.vectors.dimensions() > 0).then_some(&self.vectors)
    }

    fn files(&self) -> &[String] {
        &self.files
    }

    fn corpus_keys(&self) -> &[u64] {
        &self.corpus_keys
    }
}
