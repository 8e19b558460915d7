//! The words and punctuation that tell a sign-off from a sentence.

/// Last words of phrases such as "Kind regards" and "Good luck".
#[rustfmt::skip]
const CLOSINGS: &[&str] = &[
    "thanks", "thank", "thankyou", "thanx", "thx", "thxs", "tks", "tx", "regards", "rgds", "best",
    "cheers", "sincerely", "cordially", "respectfully", "yours", "truly", "love", "luck", "care",
    "wishes", "warmly", "later", "laters", "bye", "ciao", "adios", "gracias", "saludos", "merci",
    "cordialement", "danke", "gruß", "grüße", "grüßen",
];

/// Words that stand alone at the end of a mail as a name does, or that initials may spell.
#[rustfmt::skip]
const REMARKS: &[&str] = &[
    "ok", "okay", "yes", "yeah", "yep", "no", "nope", "fyi", "please", "pls", "done", "sorry",
    "sure", "fine", "good", "great", "cool", "lol", "haha", "asap", "you", "me", "it", "us", "so",
    "am", "pm", "hi", "hello", "help", "why", "what", "enjoy", "agreed", "approved",
    "congratulations", "congrats", "today", "tomorrow", "tonight", "etc",
];

/// A name after one of these is part of the sentence.
#[rustfmt::skip]
const LEAD_INS: &[&str] = &[
    "a", "an", "the", "to", "for", "with", "and", "or", "of", "in", "on", "at", "by", "from", "is",
    "was", "am", "are", "as", "about", "ask", "call", "tell", "see", "contact", "cc", "not", "i",
    "my",
];

const TITLES: &[&str] = &["mr", "mrs", "ms", "dr", "jr", "sr"];

pub fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// Ignores the case of ASCII letters.
pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| {
        let start = text.as_bytes().get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    })
}

/// A word that is never taken for a name.
pub fn is_ordinary(word: &str) -> bool {
    is_one_of(word, CLOSINGS) || is_one_of(word, REMARKS)
}

pub fn is_title(word: &str) -> bool {
    is_one_of(bare(word), TITLES)
}

pub fn is_lead_in(word: &str) -> bool {
    is_one_of(word, LEAD_INS)
}

pub fn ends_in_closing(text: &str) -> bool {
    let mut words = text.split_whitespace().rev().map(bare);
    words.next().is_some_and(|last| {
        is_one_of(last, CLOSINGS)
            || (is_one_of(last, &["you", "again"])
                && words
                    .next()
                    .is_some_and(|word| is_one_of(word, &["thank", "thanks"])))
    })
}

pub fn ends_sentence(text: &str) -> bool {
    text.ends_with(['.', '!', '?', ')', '"', '”', '…'])
}

pub fn is_postscript(text: &str) -> bool {
    let first = text.split([' ', ':', '-', ',']).next().unwrap_or_default();
    is_one_of(first.trim_end_matches('.'), &["ps", "p.s", "pps", "p.p.s"])
}

/// The last word between spaces, with its punctuation.
pub fn last_word(text: &str) -> &str {
    text.split_whitespace().next_back().unwrap_or_default()
}

/// Splits before the last word, which need have no space in front: "thanks,ida", "soon...Ida".
pub fn split_last_word(text: &str) -> (&str, &str) {
    let word = text
        .rsplit(|c: char| c.is_whitespace() || matches!(c, ',' | '!' | '?'))
        .next()
        .unwrap_or_default();
    let pause = word
        .as_bytes()
        .windows(2)
        .rposition(|pair| pair == b"--" || pair == b"..");
    text.split_at(text.len() - word.len() + pause.map_or(0, |at| at + 2))
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_needs_no_space() {
        assert_eq!(split_last_word("merci,Zoë"), ("merci,", "Zoë"));
        assert_eq!(split_last_word("à bientôt...Zoë"), ("à bientôt...", "Zoë"));
        assert_eq!(split_last_word("Really?"), ("Really?", ""));
    }

    #[test]
    fn a_prefix_may_end_inside_a_character() {
        assert!(!starts_with_any("éé", &["abc"]));
    }
}
