//! How a text becomes a sequence of symbols, before any n-gram is counted.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Mask, WordFilter, normalize, tokens};

/// No n-gram crosses it. Words that a lexicon lacks read as this too.
pub(crate) const BREAK: u32 = u32::MAX;
pub(crate) const START: u32 = u32::MAX - 1;
pub(crate) const END: u32 = u32::MAX - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Words,
    /// Characters, each run of white space as one space.
    Chars,
    /// Characters inside each word, padded with a space: scikit-learn's `char_wb`.
    /// A word too short for an n-gram is filled out to `least` symbols, so that it counts once,
    /// whole.
    CharsWithinWords {
        least: usize,
    },
    /// Characters, keeping double spaces and line breaks, which are part of how a person types.
    Keystrokes,
    /// Every character but the carriage return, which says only which system saved the file.
    Verbatim,
}

/// What stands before and after a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    Nothing,
    Space,
    /// Start and end symbols, as a language model needs.
    Marks,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Analyzer {
    pub unit: Unit,
    pub edge: Edge,
    pub keep_case: bool,
    /// Reads only this many characters from the start.
    pub head: Option<usize>,
    pub filter: WordFilter,
    pub mask: Option<Mask>,
}

impl Analyzer {
    pub fn new(unit: Unit, edge: Edge) -> Self {
        Self {
            unit,
            edge,
            keep_case: false,
            head: None,
            filter: WordFilter::default(),
            mask: None,
        }
    }

    /// Appends the symbols of `text`: code points, or what `number` gives for each word.
    pub fn symbols(&self, text: &str, mut number: impl FnMut(&str) -> u32, symbols: &mut Vec<u32>) {
        const SPACE: u32 = ' ' as u32;
        let text = self.normalized(text);
        let text = text.trim();
        let (before, after) = match self.edge {
            Edge::Marks => (Some(START), Some(END)),
            Edge::Space if !text.is_empty() => (Some(SPACE), Some(SPACE)),
            _ => (None, None),
        };
        symbols.extend(before);
        match self.unit {
            Unit::Words => symbols.extend(tokens(text).map(&mut number)),
            Unit::Verbatim => symbols.extend(text.chars().filter(|&c| c != '\r').map(u32::from)),
            Unit::CharsWithinWords { least } => {
                for word in text.split_whitespace() {
                    let start = symbols.len();
                    symbols.extend(
                        [SPACE]
                            .into_iter()
                            .chain(word.chars().map(u32::from))
                            .chain([SPACE]),
                    );
                    symbols.resize(symbols.len().max(start + least), END);
                    symbols.push(BREAK);
                }
            }
            Unit::Chars | Unit::Keystrokes => {
                let (mut spaces, mut line_feeds) = (0, 0);
                for c in text.chars() {
                    if c.is_whitespace() {
                        spaces += usize::from(c != '\r' || spaces == 0);
                        line_feeds += usize::from(c == '\n');
                        continue;
                    }
                    match (spaces, line_feeds) {
                        (0, _) => {}
                        (_, 2..) if self.unit == Unit::Keystrokes => symbols.push('\n' as u32),
                        (2.., 0) if self.unit == Unit::Keystrokes => symbols.extend([SPACE, SPACE]),
                        _ => symbols.push(SPACE),
                    }
                    (spaces, line_feeds) = (0, 0);
                    symbols.push(c.into());
                }
            }
        }
        symbols.extend(after);
    }

    /// Calls `visit` with each word or character, as text.
    pub fn each_token(&self, text: &str, mut visit: impl FnMut(&str)) {
        if self.unit == Unit::Words {
            return tokens(&self.normalized(text)).for_each(visit);
        }
        let mut symbols = Vec::new();
        self.symbols(text, |_| BREAK, &mut symbols);
        symbols
            .into_iter()
            .filter_map(char::from_u32)
            .for_each(|c| visit(c.encode_utf8(&mut [0; 4])));
    }

    /// Whether `is_known` holds for a token with a letter or, in a text without letters, for any.
    /// Spaces and full stops are the same in a script that a model has never seen.
    pub fn any_telling_token(&self, text: &str, is_known: impl Fn(&str) -> bool) -> bool {
        let has_letters = |text: &str| text.contains(char::is_alphabetic);
        let needs_letter = has_letters(text);
        let tells = |token: &str| {
            (!needs_letter || has_letters(token)) && !token.trim().is_empty() && is_known(token)
        };
        // Most texts are settled by their first letter.
        let first = text
            .bytes()
            .find(u8::is_ascii_lowercase)
            .filter(|_| self.unit != Unit::Words && self.filter.is_idle());
        first.is_some_and(|letter| is_known(char::from(letter).encode_utf8(&mut [0; 4])))
            || text.split_whitespace().any(|word| {
                let mut found = false;
                self.each_token(word, |token| found = found || tells(token));
                found
            })
    }

    fn normalized<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = text.trim_start();
        let head = self
            .head
            .and_then(|length| text.char_indices().nth(length))
            .map_or(text, |(end, _)| &text[..end]);
        let text = normalize::composed(head);
        let text = if let Some(mask) = &self.mask {
            mask.apply(&text).into()
        } else {
            text
        };
        let text = if self.keep_case {
            text
        } else {
            normalize::lower_case(&text).into()
        };
        if self.filter.is_idle() {
            text
        } else {
            self.filter.apply(&text).into()
        }
    }
}
