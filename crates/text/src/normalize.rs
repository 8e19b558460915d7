//! One spelling for texts that read the same.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use xxhash_rust::xxh3::xxh3_64;

/// Composes accents (NFC), which macOS and some keyboards store apart from their letters.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// Equal for texts that are equal after folding case and white space. Saved in models, so it must not change.
pub fn copy_key(text: &str) -> u64 {
    xxh3_64(&folded(text))
}

/// The text in lower case, with one space between its words.
pub fn folded(text: &str) -> Vec<u8> {
    // Upper case first, so that `ß` meets `SS` and both sigmas meet.
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        composed(text).to_uppercase().to_lowercase()
    };
    let mut spaced = Vec::with_capacity(folded.len() + 1);
    for word in folded.split_whitespace() {
        spaced.extend_from_slice(word.as_bytes());
        spaced.push(b' ');
    }
    spaced.pop();
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_differ_only_in_case_spacing_and_composition() {
        assert_eq!(copy_key(" Große\u{a0}Cafe\u{301}\r\n"), copy_key("GROSSE  café"));
        assert_ne!(copy_key("a b"), copy_key("ab"));
    }

    #[test]
    fn the_key_is_xxh3_of_the_folded_text() {
        // The published XXH3-64 of the empty string, and of "abc".
        assert_eq!(copy_key(" \n"), 0x2d06_8005_38d3_94c2);
        assert_eq!(copy_key("ABC "), 0x78af_5f94_892f_3950);
    }
}
