//! Text distortion (Stamatatos 2017): a text without what it is about.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{is_word, tokens};

/// Keeps punctuation, spacing and its own words as they were typed. Any other word leaves only its
/// shape.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "BTreeSet<String>", into = "BTreeSet<String>")]
pub struct Mask(foldhash::HashSet<String>);

impl From<BTreeSet<String>> for Mask {
    /// The words are in lower case.
    fn from(words: BTreeSet<String>) -> Self {
        Self(words.into_iter().collect())
    }
}

impl From<Mask> for BTreeSet<String> {
    fn from(mask: Mask) -> Self {
        mask.0.into_iter().collect()
    }
}

impl Mask {
    pub(crate) fn apply(&self, text: &str) -> String {
        let (mut masked, mut end, mut lower) =
            (String::with_capacity(text.len()), 0, String::new());
        for word in tokens(text).filter(|token| is_word(token)) {
            if !self.0.is_empty() {
                word.clone_into(&mut lower);
                if word.is_ascii() {
                    lower.make_ascii_lowercase()
                } else {
                    lower = word.to_lowercase()
                }
                if self.0.contains(&lower) {
                    continue;
                }
            }
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            masked.push_str(&text[end..start]);
            end = start + word.len();
            masked.push_str(shape(word));
        }
        masked + &text[end..]
    }
}

fn shape(word: &str) -> &'static str {
    match word {
        _ if word.chars().all(char::is_numeric) => "0",
        _ if word.starts_with(char::is_numeric) => "0x",
        _ if !word.starts_with(char::is_uppercase) => "x",
        _ if word.contains(char::is_lowercase) => "Xx",
        _ => "X",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_content_is_masked() {
        let mask = Mask::from(BTreeSet::from(["the", "is", "für"].map(String::from)));
        assert_eq!(
            mask.apply("The GAS deal,  Für Zoë, is 25k...\n"),
            "The X x,  Für Xx, is 0x...\n"
        );
    }
}
