//! Finds the title, address and numbers that follow a name, as on a business card.

use std::borrow::Cow;

use super::wording::{ends_in_closing, is_one_of, is_postscript, last_word, split_last_word};

const LONGEST_CARD: usize = 20;
const LONGEST_CARD_LINE: usize = 80;
const LINES_WITHOUT_CONTACT: usize = 3;

/// How many of the lines `below` a name belong to its signature; `None` if the text runs on.
///
/// Capitals alone prove little, so only contact details let a card be long or span blank lines.
pub fn card_length(below: &[Cow<'_, str>]) -> Option<usize> {
    let mut length = None;
    let mut lines = 0;
    let mut has_contact = false;
    let texts = below.iter().map(|line| line.trim()).chain([""]);
    for (at, text) in texts.take(LONGEST_CARD).enumerate() {
        if text.is_empty() || is_postscript(text) {
            if has_contact || (at == lines && lines <= LINES_WITHOUT_CONTACT) {
                length = Some(at);
                has_contact = false;
            }
            if !text.is_empty() {
                break;
            }
        } else if is_card_line(text) {
            lines += 1;
            has_contact |= is_contact(text);
        } else {
            break;
        }
    }
    length
}

/// A short trimmed line that reads as a label, not as a sentence.
pub fn is_card_line(text: &str) -> bool {
    if text.len() > LONGEST_CARD_LINE || text.ends_with(['?', '!', ':']) {
        return false;
    }
    let prose_words = text
        .split_whitespace()
        .filter(|word| is_prose(word))
        .take(3)
        .count();
    if prose_words > 0 {
        return prose_words <= 2 && !text.ends_with('.') && is_contact(text);
    }
    let ends_in_abbreviation = text.contains(' ') && last_word(text).len() <= 6;
    is_contact(text)
        || (text.len() >= 3
            && !ends_in_closing(text)
            && (!text.ends_with('.') || ends_in_abbreviation))
}

pub fn is_contact(text: &str) -> bool {
    text.split_whitespace()
        .any(|word| is_phone(word) || word.contains('@') || word.starts_with("www."))
        || (digits(text) >= 9 && !text.contains(['/', '$']))
}

/// Takes the number off "Ida x4410".
pub fn without_phone(text: &str) -> &str {
    match split_last_word(text) {
        (before, word) if !before.is_empty() && is_phone(word) => {
            before.trim_end_matches([' ', '\t', ',', '-'])
        }
        _ => text,
    }
}

fn is_prose(word: &str) -> bool {
    word.starts_with(char::is_lowercase)
        && word
            .trim_end_matches(['.', ','])
            .chars()
            .all(char::is_alphabetic)
        && !is_one_of(word, &["of", "and", "to", "for", "the", "at", "de"])
}

fn is_phone(word: &str) -> bool {
    if !word
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"-.()+xX".contains(&byte))
    {
        return false;
    }
    let grouped = word.contains('-') || word.matches('.').count() > 1;
    let last_group = word.bytes().rev().take_while(u8::is_ascii_digit).count();
    (word.starts_with(['x', 'X', '+']) && digits(word) >= 4)
        || (grouped && (last_group >= 4 || digits(word) >= 9))
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_told_from_sentences() {
        for text in [
            "Head of Glazing",
            "Kiln Works Ltd.",
            "mobile 555-0188",
            "+44 20 7946 0018",
        ] {
            assert!(is_card_line(text), "{text}");
        }
        for text in [
            "Ring me on 555-0188 if it cracks",
            "see pages 145-152",
            "Ready?",
            "Thanks",
        ] {
            assert!(!is_card_line(text), "{text}");
        }
    }
}
