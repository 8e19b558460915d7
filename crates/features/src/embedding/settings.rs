//! What word2vec and GloVe have in common: their settings, and all of fitting but the objective.

use quire_core::wording::counted;
use quire_core::{Context, Error, Result, Tensor, check};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fitted::{FittedEmbedding, Output};
use super::tokenizing::{Tokenizing, measure, report_coverage};
use super::vectors::Vectors;
use super::words::Words;
use crate::dense::DenseSettings;
use crate::fitting::Fitting;

/// A small corpus needs more passes to learn anything: by default, enough to see this many tokens.
const ENOUGH_TOKENS: usize = 10_000_000;

const MOST_EPOCHS: usize = 50;

/// What word2vec and GloVe have in common.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct VectorSettings {
    /// The length of a vector; with --vectors, which file of a zip archive to read [default: 100]
    #[cfg_attr(feature = "clap", arg(long, visible_alias = "dim", value_name = "N"))]
    pub dimensions: Option<usize>,
    /// Rarer words get no vector
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().min_count))]
    pub min_count: usize,
    /// Passes over the text [default: 5 for word2vec and 15 for GloVe, or up to 50 on a small
    /// corpus]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,
    /// Unlabelled texts to train on too
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub corpus: Vec<String>,
    /// Vectors to use as they are, so that none are trained
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub pretrained: Option<Vectors>,
    /// Give token ids and the table of vectors, for a network, and not one vector a row
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "pooling"))]
    pub sequence: bool,
    /// How a text's vectors become one
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t = Self::default().pooling))]
    pub pooling: Pooling,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub tokenizing: Tokenizing,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub dense: DenseSettings,
}

impl Default for VectorSettings {
    fn default() -> Self {
        Self {
            dimensions: None,
            min_count: 2,
            epochs: None,
            corpus: Vec::new(),
            pretrained: None,
            sequence: false,
            pooling: Pooling::Mean,
            tokenizing: Tokenizing::default(),
            dense: DenseSettings::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
    /// The mean, weighted by inverse document frequency
    Idf,
}

impl VectorSettings {
    /// Without `dimensions`.
    pub const USUAL_DIMENSIONS: usize = 100;

    pub(crate) fn check(&self) -> Result<()> {
        check::count("--dimensions", self.dimensions, 4096)?;
        check::count("--min-count", self.min_count, 1_000_000_000)?;
        check::count("--epochs", self.epochs, 100_000)?;
        if !self.sequence && self.tokenizing.max_length.is_some() {
            return Err(
                Error::usage("--max-length cuts sequences, and pooled vectors have none")
                    .hint("add --sequence"),
            );
        }
        if self.sequence && !self.dense.is_idle() {
            return Err(
                Error::usage("--scale and --pca cannot be used with --sequence")
                    .hint("leave one of them out"),
            );
        }
        if self.sequence && self.pooling == Pooling::Idf {
            return Err(Error::usage("--pooling cannot be used with --sequence")
                .hint("leave one of them out"));
        }
        if let Some(vectors) = &self.pretrained {
            if self
                .tokenizing
                .max_words
                .is_some_and(|most| most < vectors.len())
            {
                return Err(Error::usage("there are more vectors than --max-words")
                    .hint("give the limit when you read them"));
            }
            if !self.corpus.is_empty() || self.epochs.is_some() {
                return Err(
                    Error::usage("--vectors are used as they are, and not trained")
                        .hint("leave out --corpus and --epochs"),
                );
            }
            if self
                .dimensions
                .is_some_and(|asked| asked != vectors.dimensions())
            {
                return Err(Error::usage(format!(
                    "the file of --vectors has {} dimensions",
                    vectors.dimensions()
                ))
                .hint("leave out --dimensions, or reduce them with --pca"));
            }
        }
        self.tokenizing.check()?;
        self.dense.check()
    }

    /// Without pretrained vectors, has `train` make them from the words, the dimensions and the
    /// epochs.
    pub(crate) fn fit(
        &self,
        training: &Fitting,
        usual_epochs: usize,
        train: impl FnOnce(&Words, usize, usize, &Context) -> Result<Vec<f32>>,
    ) -> Result<FittedEmbedding> {
        let Fitting { texts, context, .. } = *training;
        training.reserve(self.tokenizing.memory(training), "use fewer rows")?;
        let vectors = self
            .pretrained
            .clone()
            .map_or_else(|| self.train(training, usual_epochs, train), Ok)?;
        let words = vectors.len();
        let mut fitted =
            FittedEmbedding::sequences(self.tokenizing.analyzer(), vectors, usize::MAX);
        let mut ids: Vec<Vec<u32>> = texts.par_iter().map(|text| fitted.ids(text)).collect();
        let (lengths, known) = measure(&ids);
        if self.sequence {
            fitted.output = Output::Sequence {
                max_length: self.tokenizing.cut(&lengths, known, context),
            };
            return Ok(fitted);
        }
        report_coverage(&lengths, known, context);
        let weights = if self.pooling == Pooling::Idf {
            idf(&mut ids, words)
        } else {
            Tensor::default()
        };
        let pooled = || {
            texts
                .par_chunks(256)
                .map(|texts| fitted.pool(texts, &weights))
                .collect()
        };
        let steps = self.dense.fit(pooled, context)?;
        fitted.output = Output::Pooled { weights, steps };
        Ok(fitted)
    }

    fn train(
        &self,
        training: &Fitting,
        usual_epochs: usize,
        train: impl FnOnce(&Words, usize, usize, &Context) -> Result<Vec<f32>>,
    ) -> Result<Vectors> {
        let texts = Vec::from_iter(
            training
                .texts
                .iter()
                .copied()
                .chain(self.corpus.iter().map(String::as_str)),
        );
        let words = Words::count(&self.tokenizing, &texts, self.min_count, training.context)?;
        let epochs = self.epochs.unwrap_or(
            ENOUGH_TOKENS
                .div_ceil(words.tokens.len())
                .clamp(usual_epochs, MOST_EPOCHS),
        );
        let dimensions = self.dimensions.unwrap_or(Self::USUAL_DIMENSIONS);
        // Two tables of vectors, each with a working copy or AdaGrad's sums, and an index of the
        // tokens.
        let needed = 24 * words.lexicon.len() * dimensions + 16 * words.tokens.len();
        let context = training.reserve(needed, "lower --dimensions or --max-words")?;
        context.notice(format!(
            "training vectors for {} on {}, for {}",
            counted(words.lexicon.len(), "word"),
            counted(words.tokens.len(), "token"),
            counted(epochs, "epoch")
        ));
        let values = train(&words, dimensions, epochs, &context)?;
        if !values.iter().all(|value| value.abs() < 1e6) {
            return Err(Error::usage("training the vectors diverged").hint("lower --rate"));
        }
        Ok(Vectors::new(words.lexicon, dimensions, values))
    }
}

/// Each of `words` words' inverse document frequency, from each row's token ids.
fn idf(rows: &mut [Vec<u32>], words: usize) -> Tensor<f32> {
    let mut documents = vec![0u32; words + 1];
    for ids in rows.iter_mut() {
        ids.sort_unstable();
        ids.chunk_by(|a, b| a == b)
            .for_each(|run| documents[run[0] as usize] += 1);
    }
    documents[1..]
        .iter()
        .map(|&frequency| crate::terms::idf(rows.len() as u32, frequency))
        .collect()
}
