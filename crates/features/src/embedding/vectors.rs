//! A table of word vectors.

use std::fmt;
use std::sync::{Arc, OnceLock};

use quire_core::Tensor;
use quire_text::Lexicon;
use serde::{Deserialize, Serialize};

use crate::projection::Projection;

/// Words, each with a vector. Cheap to clone.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Vectors {
    lexicon: Arc<Lexicon>,
    pub(crate) table: Projection,
    /// Lower-case spellings that the table has only with capitals, and their words.
    folded: Arc<OnceLock<(Lexicon, Vec<u32>)>>,
}

impl Vectors {
    pub(crate) fn new(lexicon: Lexicon, dimensions: usize, values: Vec<f32>) -> Self {
        Self {
            lexicon: Arc::new(lexicon),
            table: Projection::new(dimensions, values),
            folded: Arc::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.lexicon.len()
    }

    pub fn dimensions(&self) -> usize {
        self.table.dimensions()
    }

    /// Word after word.
    pub fn values(&self) -> &[f32] {
        &self.table.0
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.lexicon.words()
    }

    /// With `any_case`, a lower-case token finds `Paris` where there is no `paris`.
    pub(crate) fn find(&self, token: &str, any_case: bool) -> Option<u32> {
        let fold = || {
            let (mut spellings, mut words) = (Lexicon::default(), Vec::new());
            for (number, word) in (0..)
                .zip(self.words())
                .filter(|(_, word)| word.contains(char::is_uppercase))
            {
                if spellings.add(&word.to_lowercase()) as usize == words.len() {
                    words.push(number);
                }
            }
            (spellings, words)
        };
        let exported_space = || (token == " ").then(|| self.lexicon.get("▁"))?;
        self.lexicon.get(token).or_else(exported_space).or_else(|| {
            let (spellings, words) = any_case.then(|| self.folded.get_or_init(fold))?;
            Some(words[spellings.get(token)? as usize])
        })
    }

    /// The nearest other words by cosine, or nothing where `word` has no vector.
    pub fn neighbours(&self, word: &str, count: usize) -> Option<Vec<(&str, f32)>> {
        let own = self
            .find(word, false)
            .or_else(|| self.find(&word.to_lowercase(), true))? as usize;
        let rows = self.values().chunks(self.dimensions());
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let query = &self.values()[own * self.dimensions()..][..self.dimensions()];
        let cosines: Vec<f32> = rows
            .map(|row| {
                dot(row, query)
                    / (dot(row, row) * dot(query, query))
                        .sqrt()
                        .max(f32::MIN_POSITIVE)
            })
            .collect();
        let mut ranked: Vec<(&str, f32)> = self.words().zip(cosines).collect();
        ranked.remove(own);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(count);
        Some(ranked)
    }
}

impl fmt::Debug for Vectors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vectors({} x {})", self.len(), self.dimensions())
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// UTF-8, a word a line.
    words: Tensor<u8>,
    table: Projection,
}

impl From<Vectors> for Stored {
    fn from(vectors: Vectors) -> Self {
        Self {
            words: vectors.lexicon.to_lines().into_bytes().into(),
            table: vectors.table,
        }
    }
}

impl TryFrom<Stored> for Vectors {
    type Error = &'static str;

    fn try_from(Stored { words, table }: Stored) -> Result<Self, Self::Error> {
        let lexicon = std::str::from_utf8(&words).ok().map(Lexicon::from_lines);
        let lexicon = lexicon
            .filter(|lexicon| lexicon.len().checked_mul(table.dimensions()) == Some(table.0.len()));
        Ok(Self {
            lexicon: Arc::new(lexicon.ok_or("its words and vectors do not match")?),
            table,
            folded: Arc::default(),
        })
    }
}
