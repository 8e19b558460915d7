//! A corpus as numbered words, the commonest first.

use quire_core::{Context, Error, Result};
use quire_text::{Corpus, Lexicon};

use super::tokenizing::Tokenizing;

pub(crate) struct Words {
    pub lexicon: Lexicon,
    pub counts: Vec<u32>,
    /// The texts one after another, without the words that are too rare.
    pub tokens: Vec<u32>,
    /// Where each text ends.
    pub ends: Vec<u32>,
    /// Each text's tokens, the rare ones too.
    pub lengths: Vec<usize>,
}

impl Words {
    pub fn count(
        tokenizing: &Tokenizing,
        texts: &[&str],
        min_count: usize,
        context: &Context,
    ) -> Result<Self> {
        let (corpus, all) = Corpus::of_tokens(&tokenizing.analyzer(), texts, context)?;
        let mut counts = vec![0u32; all.len()];
        corpus
            .documents()
            .flatten()
            .for_each(|&word| counts[word as usize] += 1);
        let mut kept: Vec<u32> = (0..all.len() as u32)
            .filter(|&word| counts[word as usize] as usize >= min_count)
            .collect();
        kept.sort_by_key(|&word| std::cmp::Reverse(counts[word as usize]));
        kept.truncate(tokenizing.max_words.unwrap_or(usize::MAX));
        if kept.is_empty() {
            return Err(Error::data(format!(
                "no token occurs {min_count} times or more in the training rows"
            ))
            .hint(
                "lower --min-count, or pass --chars where the texts are single words or have no \
                 spaces",
            ));
        }
        let (mut lexicon, mut numbers) = (Lexicon::default(), vec![None; all.len()]);
        kept.iter().for_each(|&word| {
            numbers[word as usize] = all.word(word).map(|word| lexicon.add(word))
        });
        let lengths = corpus.documents().map(<[u32]>::len).collect();
        let (mut tokens, mut ends) = (Vec::new(), Vec::new());
        for document in corpus.documents() {
            tokens.extend(document.iter().filter_map(|&word| numbers[word as usize]));
            ends.push(tokens.len() as u32);
        }
        Ok(Self {
            lexicon,
            counts: kept.iter().map(|&word| counts[word as usize]).collect(),
            tokens,
            ends,
            lengths,
        })
    }

    /// The parts of texts that lie in a range of places.
    pub fn texts_in(&self, places: std::ops::Range<usize>) -> impl Iterator<Item = &[u32]> {
        let first = self
            .ends
            .partition_point(|&end| end as usize <= places.start);
        self.ends[first..]
            .iter()
            .scan(places.start, move |start, &end| {
                let span = *start..places.end.min(end as usize);
                *start = span.end;
                (span.start < places.end).then(|| &self.tokens[span])
            })
    }
}
