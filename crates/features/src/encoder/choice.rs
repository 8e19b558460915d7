//! The default encoders, and which suits some texts.

use std::collections::{HashMap, HashSet};

use quire_hub::Pin;
use quire_text::{ENGLISH_STOP_WORDS, is_word, tokens};

const ENGLISH: Pin = Pin {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    checksums: &[(
        "model.safetensors",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    )],
};

/// It is better than the first at tone, and makes other mistakes.
const SECOND_ENGLISH: Pin = Pin {
    name: "intfloat/e5-small-v2",
    commit: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    checksums: &[(
        "model.safetensors",
        "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    )],
};

const MULTILINGUAL: Pin = Pin {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    checksums: &[
        (
            "model.safetensors",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
        (
            "tokenizer.json",
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        ),
    ],
};

const SAMPLED_TEXTS: usize = 1000;
const SAMPLED_WORDS: usize = 50;
/// How many of the commonest words are looked at. In prose they are function words.
const COMMONEST: usize = 30;

pub(super) fn pin_of(name: &str) -> Option<Pin> {
    [ENGLISH, SECOND_ENGLISH, MULTILINGUAL]
        .into_iter()
        .find(|pin| pin.name == name)
}

/// In the order in which to try them. The multilingual one is five times the download and twice the work, so it is taken only for
/// another script, or for prose whose commonest words are not English. Names and keywords are not
/// prose.
pub(super) fn for_texts(texts: &[&str]) -> &'static [Pin] {
    let mut counts = HashMap::<String, usize>::new();
    for text in texts.iter().step_by(texts.len().div_ceil(SAMPLED_TEXTS)) {
        let words =
            tokens(text).filter(|token| is_word(token) && token.chars().any(char::is_alphabetic));
        for word in words.take(SAMPLED_WORDS) {
            *counts.entry(word.to_lowercase()).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    let stop_words: HashSet<&str> = ENGLISH_STOP_WORDS.split_whitespace().collect();
    let uses = |words: &[(String, usize)], is_counted: &dyn Fn(&str) -> bool| -> usize {
        words
            .iter()
            .filter(|(word, _)| is_counted(word))
            .map(|(_, count)| count)
            .sum()
    };
    let commonest = &counts[..COMMONEST.min(counts.len())];
    let (all, common) = (uses(&counts, &|_| true), uses(commonest, &|_| true));
    let other_script = uses(&counts, &|word| {
        word.chars()
            .any(|c| c.is_alphabetic() && c > '\u{24f}' && !('\u{1e00}'..='\u{1eff}').contains(&c))
    });
    let english = uses(&counts, &|word| stop_words.contains(word));
    let is_foreign_prose = 5 * common > all && 6 * english < all;
    if 5 * other_script > all || is_foreign_prose {
        &[MULTILINGUAL]
    } else {
        &[ENGLISH, SECOND_ENGLISH]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_picks_the_encoder() {
        let names = Vec::from_iter((0..400).map(|number| format!("Name{number}a Name{number}b")));
        let cases: [(&[&str], Pin); 6] = [
            (
                &["my card was charged twice", "how do I reset the alarm"],
                ENGLISH,
            ),
            (&Vec::from_iter(names.iter().map(String::as_str)), ENGLISH),
            (
                &[
                    "Meine Karte wurde in der Filiale doppelt belastet",
                    "Wie kann ich das Passwort ändern",
                ],
                MULTILINGUAL,
            ),
            (
                &[
                    "mi tarjeta no funciona desde ayer por la tarde",
                    "quiero cambiar la clave de mi cuenta",
                ],
                MULTILINGUAL,
            ),
            (&["我的卡被扣了两次款", "怎么重置密码"], MULTILINGUAL),
            (&["карта не работает", "it is the card"], MULTILINGUAL),
        ];
        for (texts, expected) in cases {
            assert_eq!(for_texts(texts)[0].name, expected.name, "{}", texts[0]);
        }
    }
}
