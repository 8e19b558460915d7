//! Many texts as one run of symbols.

use quire_core::{Context, Error, Result};
use rayon::prelude::*;

use crate::analyzer::{BREAK, END};
use crate::{Analyzer, Lexicon};

/// The most symbols that anything can be fitted on; places are 32-bit.
const MAX_SYMBOLS: usize = END as usize;

/// Documents one after another, each followed by a break.
pub struct Corpus {
    pub(crate) symbols: Vec<u32>,
    /// The place after each document's break.
    pub(crate) ends: Vec<u32>,
}

impl Corpus {
    /// The symbols that `read` gives for each text, with words numbered in order of first
    /// occurrence.
    pub(crate) fn read(
        texts: &[&str],
        context: &Context,
        read: impl Fn(&str, &mut Lexicon, &mut Vec<u32>) + Sync,
    ) -> Result<(Self, Lexicon)> {
        let read_piece = |texts: &[&str]| {
            let (mut symbols, mut ends, mut words) = (Vec::new(), Vec::new(), Lexicon::default());
            for text in texts {
                context.check_cancelled()?;
                read(text, &mut words, &mut symbols);
                symbols.push(BREAK);
                ends.push(symbols.len());
            }
            Ok((symbols, ends, words))
        };
        let piece_length = texts
            .len()
            .div_ceil(2 * rayon::current_num_threads())
            .max(1);
        let pieces: Vec<_> = texts
            .par_chunks(piece_length)
            .map(read_piece)
            .collect::<Result<_>>()?;
        let total: usize = pieces.iter().map(|piece| piece.0.len()).sum();
        if total > MAX_SYMBOLS {
            return Err(Error::data(format!(
                "the training rows hold more than {MAX_SYMBOLS} characters"
            ))
            .hint("fit on a sample, then use `quire-featurize apply` on the rest"));
        }
        let mut corpus = Self {
            symbols: Vec::with_capacity(total),
            ends: Vec::with_capacity(texts.len()),
        };
        let mut lexicon = Lexicon::default();
        for (symbols, ends, words) in pieces {
            let numbers: Vec<u32> = words.words().map(|word| lexicon.add(word)).collect();
            corpus
                .ends
                .extend(ends.iter().map(|end| (corpus.symbols.len() + end) as u32));
            corpus.symbols.extend(
                symbols
                    .iter()
                    .map(|&symbol| numbers.get(symbol as usize).copied().unwrap_or(symbol)),
            );
        }
        Ok((corpus, lexicon))
    }

    /// Each text's tokens, words or characters, by their numbers in the lexicon.
    pub fn of_tokens(
        analyzer: &Analyzer,
        texts: &[&str],
        context: &Context,
    ) -> Result<(Self, Lexicon)> {
        Self::read(texts, context, |text, words, symbols| {
            analyzer.each_token(text, |token| symbols.push(words.add(token)))
        })
    }

    pub fn documents(&self) -> impl Iterator<Item = &[u32]> + Clone {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts
            .zip(&self.ends)
            .map(|(start, &end)| &self.symbols[start as usize..end as usize - 1])
    }
}
