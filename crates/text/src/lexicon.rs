//! Numbers for words.

use indexmap::IndexSet;

/// Words numbered in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Lexicon(IndexSet<Box<str>, foldhash::fast::RandomState>);

impl Lexicon {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(&self, word: &str) -> Option<u32> {
        self.0.get_index_of(word).map(|number| number as u32)
    }

    #[inline]
    pub fn add(&mut self, word: &str) -> u32 {
        self.get(word).unwrap_or_else(|| self.0.insert_full(word.into()).0 as u32)
    }

    pub fn word(&self, number: u32) -> Option<&str> {
        self.0.get_index(number as usize).map(AsRef::as_ref)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(AsRef::as_ref)
    }

    /// The words, each ended by a line feed, which no word holds.
    pub fn to_lines(&self) -> String {
        self.words().flat_map(|word| [word, "\n"]).collect()
    }

    pub fn from_lines(lines: &str) -> Self {
        Self(lines.split_terminator('\n').map(Box::from).collect())
    }
}
