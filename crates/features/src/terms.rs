//! A vocabulary with its document frequencies, in a form that can be saved.

use std::sync::{Arc, OnceLock};

use quire_core::{Result, Tensor};
use quire_text::{Analyzer, Lexicon, Limits, Ngrams, Orders, Unit, Vocabulary};
use serde::{Deserialize, Serialize};

use crate::fitting::Fitting;

/// The n-grams of a view, with their document frequencies.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Terms {
    pub vocabulary: Arc<Vocabulary>,
    /// Runs of nodes with equal document frequency, falling: the frequency, and the node after the
    /// run.
    runs: Vec<(u32, u32)>,
    idf: Arc<OnceLock<Vec<f32>>>,
}

impl Terms {
    pub(crate) fn fit(
        analyzer: Analyzer,
        orders: Orders,
        limits: Limits,
        training: &Fitting,
    ) -> Result<Self> {
        let (vocabulary, frequencies) =
            Vocabulary::fit(analyzer, orders, limits, training.texts, training.context)?;
        let mut end = 0;
        let runs = frequencies.chunk_by(|a, b| a == b).map(|run| {
            end += run.len() as u32;
            (run[0], end)
        });
        Ok(Self {
            vocabulary: Arc::new(vocabulary),
            runs: runs.collect(),
            idf: Arc::default(),
        })
    }

    pub fn nodes(&self) -> usize {
        self.vocabulary.ngrams.nodes()
    }

    /// The number of documents that it was fitted on.
    pub fn documents(&self) -> u32 {
        self.runs.first().map_or(0, |run| run.0)
    }

    /// How many nodes, all at the front, are in at least `documents` documents.
    pub fn nodes_in_at_least(&self, documents: u32) -> usize {
        self.runs
            .iter()
            .take_while(|run| run.0 >= documents)
            .last()
            .map_or(0, |run| run.1 as usize)
    }

    pub fn idf_at(&self, frequency: u32) -> f32 {
        idf(self.documents(), frequency)
    }

    /// The inverse document frequency of every node.
    pub fn idf(&self) -> &[f32] {
        self.idf.get_or_init(|| {
            let mut idf = Vec::with_capacity(self.nodes());
            self.runs
                .iter()
                .for_each(|&(frequency, end)| idf.resize(end as usize, self.idf_at(frequency)));
            idf
        })
    }
}

/// About the most symbols that so many bytes of text hold.
pub(crate) fn symbols(unit: Unit, bytes: usize) -> usize {
    if unit == Unit::Words {
        bytes / 4
    } else {
        bytes
    }
}

/// What the threads hold while they count the n-grams of so much text and write them.
pub(crate) fn buffers(bytes: usize) -> usize {
    (200 * bytes).min(rayon::current_num_threads() * (48 << 20))
}

/// What [`Terms::fit`] holds: each symbol and its cursor, and the n-grams that are met before the
/// rare are dropped.
pub(crate) fn memory(unit: Unit, orders: Orders, limits: Limits, bytes: usize) -> usize {
    let symbols = symbols(unit, bytes);
    let met = (symbols * orders.longest / if unit == Unit::Words { 2 } else { 6 })
        .min(limits.max_ngrams.saturating_mul(2).max(symbols / 8));
    if orders == Orders::NONE {
        0
    } else {
        20 * symbols + 80 * met
    }
}

/// scikit-learn's smoothed inverse document frequency: ln((1 + n) / (1 + df)) + 1.
pub(crate) fn idf(documents: u32, frequency: u32) -> f32 {
    (((1.0 + f64::from(documents)) / (1.0 + f64::from(frequency))).ln() + 1.0) as f32
}

/// Sublinear term frequency: 1 + ln(count).
#[inline]
pub fn sublinear(count: u32) -> f32 {
    static COMMON: std::sync::LazyLock<[f32; 256]> =
        std::sync::LazyLock::new(|| std::array::from_fn(|count| 1.0 + (count as f32).ln()));
    COMMON
        .get(count as usize)
        .copied()
        .unwrap_or_else(|| 1.0 + (count as f32).ln())
}

#[derive(Serialize, Deserialize)]
struct Stored {
    analyzer: Analyzer,
    orders: Orders,
    /// UTF-8, a word a line.
    words: Tensor<u8>,
    parents: Tensor<u32>,
    symbols: Tensor<u32>,
    frequencies: Tensor<u32>,
    frequency_ends: Tensor<u32>,
}

impl From<Terms> for Stored {
    fn from(
        Terms {
            vocabulary, runs, ..
        }: Terms,
    ) -> Self {
        Self {
            analyzer: vocabulary.analyzer.clone(),
            orders: vocabulary.orders,
            words: vocabulary.lexicon.to_lines().into_bytes().into(),
            parents: vocabulary.ngrams.parents().to_vec().into(),
            symbols: vocabulary.ngrams.symbols().to_vec().into(),
            frequencies: runs.iter().map(|run| run.0).collect(),
            frequency_ends: runs.iter().map(|run| run.1).collect(),
        }
    }
}

impl TryFrom<Stored> for Terms {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        const INVALID: &str = "a vocabulary is not consistent";
        let ends = &stored.frequency_ends;
        if !ends.is_sorted()
            || ends.last().map(|&end| end as usize) != Some(stored.parents.len())
            || ends.len() != stored.frequencies.len()
        {
            return Err(INVALID);
        }
        let lexicon = Lexicon::from_lines(std::str::from_utf8(&stored.words).map_err(|_| INVALID)?);
        let ngrams =
            Ngrams::new(stored.parents.to_vec(), stored.symbols.to_vec()).ok_or(INVALID)?;
        let vocabulary = Arc::new(Vocabulary {
            analyzer: stored.analyzer,
            orders: stored.orders,
            lexicon,
            ngrams,
        });
        Ok(Self {
            vocabulary,
            runs: stored
                .frequencies
                .iter()
                .copied()
                .zip(ends.iter().copied())
                .collect(),
            idf: Arc::default(),
        })
    }
}
