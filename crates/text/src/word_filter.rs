//! Stop words, lemmas and stems.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use moult::{Inflector, PartOfSpeech};
use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};

use crate::tokens;

/// English function words, with the pieces that contractions are cut into.
pub const ENGLISH_STOP_WORDS: &str = "\
    a an the this that these those each every either neither some any no all both few more most \
     other such own same i me my mine myself we us our ours ourselves you your yours yourself \
     yourselves he him his himself she her hers herself it its itself they them their theirs \
     themselves who whom whose which what am is are was were be been being have has had having do \
     does did doing will would shall should can could may might must about above across after \
     against among at before below between by down during for from in into of off on onto out \
     over through to under until up upon with within without and but or nor so yet if because as \
     while although though than whether then there here when where why how not only very too also \
     just again once further now s t d ll m re ve";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WordFilter {
    /// In lower case.
    pub stop_words: BTreeSet<String>,
    pub lemmas: bool,
    pub stemmer: Option<Algorithm>,
}

/// A Snowball stemmer by its language's English name.
pub fn stemmer(language: &str) -> Result<Algorithm, String> {
    use serde::de::value::{Error, StrDeserializer};
    let mut letters = language.chars();
    let capitalised: String = letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters.flat_map(char::to_lowercase))
        .collect();
    Algorithm::deserialize(StrDeserializer::<Error>::new(&capitalised))
        .map_err(|error| error.to_string().replace("variant", "language"))
}

impl WordFilter {
    pub(crate) fn is_idle(&self) -> bool {
        self.stop_words.is_empty() && !self.lemmas && self.stemmer.is_none()
    }

    /// The tokens that are left, in their base forms, with a space after each.
    pub(crate) fn apply(&self, text: &str) -> String {
        let stemmer = self.stemmer.map(Stemmer::create);
        let mut filtered = String::with_capacity(text.len());
        for token in tokens(text) {
            let lower: Cow<str> = if token.contains(char::is_uppercase) {
                token.to_lowercase().into()
            } else {
                token.into()
            };
            if !self.stop_words.contains(lower.as_ref()) {
                let word = if self.lemmas {
                    lemma(token)
                } else {
                    token.into()
                };
                filtered += &stemmer
                    .as_ref()
                    .map_or(Cow::Borrowed(&*word), |stemmer| stemmer.stem(&word));
                filtered.push(' ');
            }
        }
        filtered
    }
}

/// With no tagger to say which a word is, it is tried as a verb and then as a noun.
fn lemma(word: &str) -> Cow<'_, str> {
    static ENGLISH: LazyLock<Inflector> = LazyLock::new(Inflector::default);
    match ENGLISH.lemmatize(word, PartOfSpeech::Verb) {
        same if same == word => ENGLISH.lemmatize(word, PartOfSpeech::Noun),
        lemma => lemma,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_option_does_its_part() {
        let stop_words = ENGLISH_STOP_WORDS.split(' ').map(String::from).collect();
        assert_eq!(
            WordFilter {
                stop_words,
                lemmas: true,
                stemmer: None
            }
            .apply("The mice were running, and ate"),
            "mouse run , eat "
        );
        let stemmer = Some(stemmer("english").unwrap());
        assert_eq!(
            WordFilter {
                stemmer,
                ..WordFilter::default()
            }
            .apply("fruitlessly connected"),
            "fruitless connect "
        );
    }
}
