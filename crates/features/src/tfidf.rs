//! TF-IDF of word and character n-grams, side by side.

use std::sync::OnceLock;

use quire_core::{DenseRows, Error, Features, Result, Shape, SparseBuilder, SparseRows, check};
use quire_text::{Edge, Limits, Orders, Scratch, Unit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::dense::{DenseSettings, DenseSteps};
use crate::fitting::Fitting;
use crate::projection::Projection;
use crate::svd;
use crate::terms::{self, Terms, sublinear};
use crate::text_settings::TextSettings;

/// With fewer training rows than this, an n-gram that is in only one is still evidence worth
/// keeping.
const FEW_ROWS: usize = 1000;

/// TF-IDF of word and character n-grams, sparse or reduced by SVD.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Tfidf {
    /// Lengths of word n-grams, or none
    #[cfg_attr(feature = "clap", arg(long, value_name = "FROM-TO", default_value_t = Self::default().words))]
    pub words: Orders,
    /// Lengths of character n-grams, or none
    #[cfg_attr(feature = "clap", arg(long, value_name = "FROM-TO", default_value_t = Self::default().chars))]
    pub chars: Orders,
    /// Take character n-grams inside words only, like scikit-learn's char_wb
    #[cfg_attr(feature = "clap", arg(long))]
    pub within_words: bool,
    /// Drop n-grams that are in fewer than N training rows [default: 2, or 1 under 1,000 rows]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub min_df: Option<u32>,
    /// Drop n-grams that are in more than this share of training rows
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", default_value_t = Self::default().max_df))]
    pub max_df: f64,
    /// Keep at most the N commonest word n-grams, and as many of characters [default: 1000000;
    /// with --svd, 30000]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_features: Option<usize>,
    /// Use plain counts, not 1 + ln(count)
    #[cfg_attr(feature = "clap", arg(long))]
    pub raw_tf: bool,
    /// Reduce to N dense dimensions by truncated SVD
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub svd: Option<usize>,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub text: TextSettings,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub dense: DenseSettings,
    /// The same seed gives the same result
    #[cfg_attr(feature = "clap", arg(from_global))]
    pub seed: u64,
}

impl Default for Tfidf {
    fn default() -> Self {
        Self {
            words: Orders::up_to(2),
            chars: Orders {
                shortest: 2,
                longest: 5,
            },
            within_words: false,
            min_df: None,
            max_df: 1.0,
            max_features: None,
            raw_tf: false,
            svd: None,
            text: TextSettings::default(),
            dense: DenseSettings::default(),
            seed: 0,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FittedTfidf {
    blocks: Vec<Block>,
    raw_tf: bool,
    svd: Option<Projection>,
    steps: DenseSteps,
}

/// The columns of one kind of n-gram.
#[derive(Clone, Serialize, Deserialize)]
struct Block {
    terms: Terms,
    /// The nodes before this one are too common, or the root.
    first_node: usize,
    #[serde(skip)]
    columns: OnceLock<Columns>,
}

#[derive(Clone)]
struct Columns {
    /// For each node, its column and inverse document frequency.
    of_node: Vec<(u32, f32)>,
    count: u32,
}

impl Tfidf {
    pub(crate) fn check(&self) -> Result<()> {
        self.words.check("--words")?;
        self.chars.check("--chars")?;
        check::count(
            "--min-df",
            self.min_df.map(|rows| rows as usize),
            u32::MAX as usize,
        )?;
        check::share("--max-df", self.max_df)?;
        check::count("--max-features", self.max_features, 1_000_000_000)?;
        check::count("--svd", self.svd, 4096)?;
        if self.words == Orders::NONE && self.chars == Orders::NONE {
            return Err(Error::usage("--words and --chars are both none")
                .hint("give lengths for one of them"));
        }
        if self.svd.is_none() && !self.dense.is_idle() {
            return Err(Error::usage("--scale and --pca need dense features").hint("add --svd N"));
        }
        self.dense.check()
    }

    pub(crate) fn fit(&self, training: &Fitting) -> Result<FittedTfidf> {
        let Fitting { texts, context, .. } = *training;
        let (limits, bytes) = (self.limits(texts), training.bytes());
        let counting = terms::memory(Unit::Words, self.words, limits, bytes)
            + terms::memory(Unit::Chars, self.chars, limits, bytes);
        training.reserve(
            counting + terms::buffers(bytes),
            "shorten --chars and --words",
        )?;
        if let Some(wanted) = self.svd {
            // The sparse rows by row and by column, three bases, and the projection.
            let per_symbol =
                |orders: Orders| (orders.longest + 1).saturating_sub(orders.shortest.max(1));
            let entries = bytes * per_symbol(self.chars) * 2 / 3
                + terms::symbols(Unit::Words, bytes) * per_symbol(self.words);
            let width = (wanted.min(texts.len()) + 48)
                * (4 * texts.len() + 2 * limits.max_ngrams.min(entries));
            training.reserve(16 * entries + 4 * width, "lower --svd")?;
        }
        let mut fitted = self.fit_sparse(training)?;
        if let Some(wanted) = self.svd {
            let batches: Vec<SparseRows> = texts
                .par_chunks(256)
                .map(|texts| fitted.weigh(texts))
                .collect();
            let rows: Vec<_> = batches.iter().flat_map(SparseRows::rows).collect();
            let (projection, explained) =
                svd::fit(&rows, fitted.sparse_width(), wanted, self.seed, context)?;
            if projection.dimensions() < wanted {
                context.notice(format!(
                    "--svd {wanted} is more than the training rows' rank; keeping {}",
                    projection.dimensions()
                ));
            }
            context.notice(format!(
                "SVD to {} dimensions explains {:.3}% of the variance",
                projection.dimensions(),
                100.0 * explained
            ));
            fitted.steps = self.dense.fit(
                || {
                    batches
                        .par_iter()
                        .map(|rows| project(&projection, rows))
                        .collect()
                },
                context,
            )?;
            fitted.svd = Some(projection);
        }
        Ok(fitted)
    }

    fn limits(&self, texts: &[&str]) -> Limits {
        let min_documents = self
            .min_df
            .unwrap_or(if texts.len() < FEW_ROWS { 1 } else { 2 });
        Limits {
            min_documents,
            max_ngrams: self.max_features.unwrap_or(if self.svd.is_some() {
                30_000
            } else {
                1_000_000
            }),
        }
    }

    pub(crate) fn fit_sparse(&self, training: &Fitting) -> Result<FittedTfidf> {
        let texts = training.texts;
        let chars = if self.within_words {
            (
                Unit::CharsWithinWords {
                    least: self.chars.shortest,
                },
                Edge::Nothing,
            )
        } else {
            (Unit::Chars, Edge::Space)
        };
        let limits = self.limits(texts);
        let fit_block = |(unit, edge), orders: Orders| {
            let analyzer = self.text.analyzer(unit, edge);
            (orders != Orders::NONE).then(|| {
                let terms = Terms::fit(analyzer, orders, limits, training)?;
                let too_common = (self.max_df * texts.len() as f64) as u32 + 1;
                Ok(Block {
                    first_node: terms.nodes_in_at_least(too_common).max(1),
                    terms,
                    columns: OnceLock::new(),
                })
            })
        };
        let (words, chars) = rayon::join(
            || fit_block((Unit::Words, Edge::Nothing), self.words),
            || fit_block(chars, self.chars),
        );
        let fitted = FittedTfidf {
            blocks: words.into_iter().chain(chars).collect::<Result<_>>()?,
            raw_tf: self.raw_tf,
            svd: None,
            steps: DenseSteps::default(),
        };
        if fitted.sparse_width() == 0 {
            return Err(
                Error::data("the training rows have no n-gram within the limits")
                    .hint("check that `text` is not empty, or loosen --min-df and --max-df"),
            );
        }
        Ok(fitted)
    }
}

impl Block {
    fn columns(&self) -> &Columns {
        self.columns.get_or_init(|| {
            let vocabulary = &self.terms.vocabulary;
            let mut columns = Columns {
                of_node: Vec::with_capacity(self.terms.nodes()),
                count: 0,
            };
            for (node, (&order, &idf)) in vocabulary
                .ngrams
                .orders()
                .iter()
                .zip(self.terms.idf())
                .enumerate()
            {
                columns.of_node.push((columns.count, idf));
                if node >= self.first_node && usize::from(order) >= vocabulary.orders.shortest {
                    columns.count += 1;
                }
            }
            columns
        })
    }
}

impl FittedTfidf {
    pub fn shape(&self) -> Shape {
        if self.svd.is_some() {
            Shape::Dense
        } else {
            Shape::Sparse
        }
    }

    pub fn width(&self) -> usize {
        self.svd.as_ref().map_or_else(
            || self.sparse_width(),
            |svd| self.steps.width(svd.dimensions()),
        )
    }

    pub fn transform(&self, texts: &[&str]) -> Features {
        let rows = self.weigh(texts);
        match &self.svd {
            Some(svd) => Features::Dense(self.steps.apply(project(svd, &rows))),
            None => Features::Sparse(rows),
        }
    }

    /// Characters come last, and are the quicker to look up.
    pub fn knows(&self, text: &str) -> bool {
        self.blocks
            .iter()
            .rev()
            .any(|block| block.terms.vocabulary.knows(text))
    }

    pub fn sparse_width(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.columns().count as usize)
            .sum()
    }

    /// Each block is scaled to unit length, so that neither drowns the other, and then the row is.
    pub(crate) fn weigh(&self, texts: &[&str]) -> SparseRows {
        let (mut rows, mut scratch) = (SparseBuilder::default(), Scratch::default());
        for text in texts {
            let (mut offset, mut spans) = (0, Vec::with_capacity(2));
            for block in &self.blocks {
                let (start, columns) = (rows.values.len(), block.columns());
                block
                    .terms
                    .vocabulary
                    .count(text, &mut scratch, |node, count| {
                        if node as usize >= block.first_node {
                            let (column, idf) = columns.of_node[node as usize];
                            rows.indices.push(offset + column);
                            rows.values.push(
                                idf * if self.raw_tf {
                                    count as f32
                                } else {
                                    sublinear(count)
                                },
                            );
                        }
                    });
                offset += columns.count;
                spans.extend((rows.values.len() > start).then_some(start..rows.values.len()));
            }
            for span in spans.iter().cloned() {
                let squares: f64 = rows.values[span.clone()]
                    .iter()
                    .map(|&value| f64::from(value * value))
                    .sum();
                let scale = (squares * spans.len() as f64).sqrt().recip() as f32;
                rows.values[span]
                    .iter_mut()
                    .for_each(|value| *value *= scale);
            }
            rows.end_row();
        }
        rows.finish()
    }
}

pub(crate) fn project(projection: &Projection, rows: &SparseRows) -> DenseRows {
    let mut values = Vec::new();
    rows.rows()
        .for_each(|row| projection.apply(row.entries(), &mut values));
    DenseRows::new(projection.dimensions(), values)
}
