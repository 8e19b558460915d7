//! The word or character n-grams of a corpus, ready to be counted in any text.

use quire_core::{Context, Error, Result};

use crate::analyzer::{BREAK, END, START};
use crate::{Analyzer, Corpus, Lexicon, Limits, Ngrams, Orders, ROOT, Scratch, Unit, ngram_fit};

#[derive(Clone)]
pub struct Vocabulary {
    pub analyzer: Analyzer,
    pub orders: Orders,
    /// Empty where the unit is characters.
    pub lexicon: Lexicon,
    pub ngrams: Ngrams,
}

impl Vocabulary {
    /// Returns the vocabulary and each node's document frequency.
    pub fn fit(
        analyzer: Analyzer,
        orders: Orders,
        limits: Limits,
        texts: &[&str],
        context: &Context,
    ) -> Result<(Self, Vec<u32>)> {
        let (corpus, all_words) = Corpus::read(texts, context, |text, words, symbols| {
            analyzer.symbols(text, |word| words.add(word), symbols)
        })?;
        let mut found = ngram_fit::find(&corpus, orders.longest, limits, context)?;
        let mut lexicon = Lexicon::default();
        if analyzer.unit == Unit::Words {
            let mut numbers = vec![BREAK; all_words.len()];
            for symbol in &mut found.symbols {
                if let Some(word) = all_words.word(*symbol) {
                    let number = &mut numbers[*symbol as usize];
                    if *number == BREAK {
                        *number = lexicon.add(word);
                    }
                    *symbol = *number;
                }
            }
        }
        let ngrams = Ngrams::new(found.parents, found.symbols)
            .ok_or_else(|| Error::internal("an n-gram precedes its prefix"))?;
        Ok((
            Self {
                analyzer,
                orders,
                lexicon,
                ngrams,
            },
            found.document_frequency,
        ))
    }

    /// Calls `emit` with each node in `text` and its count, in rising order of node.
    /// The root comes first, with the number of symbols, known or not.
    pub fn count(&self, text: &str, scratch: &mut Scratch, mut emit: impl FnMut(u32, u32)) {
        scratch.symbols.clear();
        self.analyzer.symbols(
            text,
            |word| self.lexicon.get(word).unwrap_or(BREAK),
            &mut scratch.symbols,
        );
        emit(ROOT, scratch.symbols.len() as u32);
        self.ngrams.count(self.orders, scratch, emit);
    }

    /// Whether it has any of the text's words or letters.
    pub fn knows(&self, text: &str) -> bool {
        self.analyzer
            .any_telling_token(text, |token| match self.analyzer.unit {
                Unit::Words => self.lexicon.get(token).is_some(),
                _ => token.chars().any(|c| self.ngrams.has_symbol(c.into())),
            })
    }

    /// Of a vocabulary of words.
    pub fn knows_every_word(&self, text: &str) -> bool {
        !self
            .analyzer
            .any_telling_token(text, |token| self.lexicon.get(token).is_none())
    }

    /// A node's n-gram as text, with `⟨` and `⟩` for the start and end marks.
    pub fn spell(&self, mut node: u32) -> String {
        let mut pieces = Vec::new();
        while node != ROOT {
            pieces.push(match self.ngrams.symbols()[node as usize] {
                START => "⟨".to_owned(),
                END => "⟩".to_owned(),
                word if self.analyzer.unit == Unit::Words => {
                    self.lexicon.word(word).unwrap_or_default().to_owned()
                }
                code => char::from_u32(code)
                    .unwrap_or(char::REPLACEMENT_CHARACTER)
                    .to_string(),
            });
            node = self.ngrams.parents()[node as usize];
        }
        pieces.reverse();
        pieces.join(if self.analyzer.unit == Unit::Words {
            " "
        } else {
            ""
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Edge;

    const UNLIMITED: Limits = Limits {
        min_documents: 1,
        max_ngrams: usize::MAX,
    };

    fn seeded_texts() -> Vec<String> {
        let mut state = 7u64;
        let mut draw = |below: u64| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            (state >> 33) % below
        };
        (0..60)
            .map(|_| {
                (0..draw(150))
                    .map(|_| ['a', 'b', 'c', 'é', '字'][draw(5) as usize])
                    .collect()
            })
            .collect()
    }

    fn plain_counts(text: &str, orders: Orders) -> BTreeMap<String, u32> {
        let (characters, mut counts) = (text.chars().collect::<Vec<_>>(), BTreeMap::new());
        for window in (orders.shortest..=orders.longest).flat_map(|order| characters.windows(order))
        {
            *counts.entry(window.iter().collect()).or_default() += 1;
        }
        counts
    }

    fn counts(vocabulary: &Vocabulary, text: &str) -> BTreeMap<String, u32> {
        let mut counts = BTreeMap::new();
        vocabulary.count(text, &mut Scratch::default(), |node, count| {
            counts.extend((node != ROOT).then(|| (vocabulary.spell(node), count)));
        });
        counts
    }

    #[test]
    fn counts_and_frequencies_match_a_plain_count() {
        let texts = seeded_texts();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let orders = Orders {
            shortest: 2,
            longest: 5,
        };
        let limits = Limits {
            min_documents: 3,
            ..UNLIMITED
        };
        let (vocabulary, frequency) = Vocabulary::fit(
            Analyzer::new(Unit::Chars, Edge::Nothing),
            orders,
            limits,
            &texts,
            &Context::new(),
        )
        .unwrap();
        let documents =
            |ngram: &str| texts.iter().filter(|text| text.contains(ngram)).count() as u32;
        for text in &texts {
            let mut expected = plain_counts(text, orders);
            expected.retain(|ngram, _| documents(ngram) >= 3);
            assert_eq!(counts(&vocabulary, text), expected);
        }
        assert!(
            (0..)
                .zip(&frequency)
                .all(|(node, &found)| found == documents(&vocabulary.spell(node)))
        );
    }

    #[test]
    fn a_cap_keeps_every_prefix_and_suffix() {
        let texts = seeded_texts();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let limits = Limits {
            max_ngrams: 500,
            ..UNLIMITED
        };
        let (vocabulary, _) = Vocabulary::fit(
            Analyzer::new(Unit::Chars, Edge::Marks),
            Orders::up_to(6),
            limits,
            &texts,
            &Context::new(),
        )
        .unwrap();
        assert!((300..=501).contains(&vocabulary.ngrams.nodes()));
        for (node, &suffix) in (0..).zip(vocabulary.ngrams.suffixes()).skip(1) {
            assert_eq!(
                vocabulary.spell(suffix),
                vocabulary.spell(node).chars().skip(1).collect::<String>()
            );
        }
    }

    #[test]
    fn a_very_long_text_is_counted_the_same() {
        let (text, orders) = (seeded_texts().concat(), Orders::up_to(2));
        let analyzer = Analyzer::new(Unit::Chars, Edge::Nothing);
        let (vocabulary, _) =
            Vocabulary::fit(analyzer, orders, UNLIMITED, &[&text], &Context::new()).unwrap();
        let long = text.repeat(80);
        assert_eq!(counts(&vocabulary, &long), plain_counts(&long, orders));
    }

    #[test]
    fn an_unknown_word_breaks_ngrams() {
        let analyzer = Analyzer::new(Unit::Words, Edge::Nothing);
        let (vocabulary, _) = Vocabulary::fit(
            analyzer,
            Orders::up_to(2),
            UNLIMITED,
            &["Red fox", "red hen"],
            &Context::new(),
        )
        .unwrap();
        assert_eq!(
            counts(&vocabulary, "red old fox")
                .into_keys()
                .collect::<Vec<_>>(),
            ["fox", "red"]
        );
        assert_eq!(counts(&vocabulary, "RED fox")["red fox"], 1);
    }
}
