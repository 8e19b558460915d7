//! One spelling for texts that read the same.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use xxhash_rust::xxh3::xxh3_64;

/// Composes accents (NFC), which macOS and some keyboards store apart from their letters.
pub fn composed(text: &str) -> Cow<'_, str> {
    if is_nfc_quick(beyond_ascii(text)) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// Most such characters in English are quotes and dashes, which need none of the slow Unicode
/// mappings.
fn beyond_ascii(text: &str) -> impl Iterator<Item = char> {
    let mut rest = if text.is_ascii() { "" } else { text };
    std::iter::from_fn(move || {
        let mut characters = rest[rest.bytes().position(|byte| !byte.is_ascii())?..].chars();
        let found = characters.next();
        rest = characters.as_str();
        found
    })
}

pub(crate) fn lower_case(text: &str) -> String {
    if beyond_ascii(text).all(|c| c.to_lowercase().eq([c])) {
        text.to_ascii_lowercase()
    } else {
        text.to_lowercase()
    }
}

/// Equal for texts that are equal after folding case and white space. Saved in models, so it must
/// not change.
pub fn copy_key(text: &str) -> u64 {
    xxh3_64(&folded(text))
}

/// The text in lower case, with one space between its words.
pub fn folded(text: &str) -> Vec<u8> {
    let text = composed(text);
    let is_inert =
        |c: char| !c.is_whitespace() && c.to_uppercase().eq([c]) && c.to_lowercase().eq([c]);
    let mut bytes = if beyond_ascii(&text).all(is_inert) {
        text.to_ascii_lowercase().into_bytes()
    } else {
        // Upper case first, so that `ß` meets `SS` and both sigmas meet.
        text.to_uppercase()
            .to_lowercase()
            .replace(char::is_whitespace, " ")
            .into_bytes()
    };
    let is_spaced = |bytes: &[u8]| {
        bytes.iter().zip(&bytes[1..]).fold(true, |all, (&a, &b)| {
            all & (b >= b' ') & ((a != b' ') | (b != b' '))
        })
    };
    if bytes.first().min(bytes.last()) > Some(&b' ') && is_spaced(&bytes) {
        return bytes;
    }
    // Without a branch, since spaces fall unpredictably.
    let (mut length, mut after_space) = (0, true);
    for place in 0..bytes.len() {
        let is_space = (bytes[place] == b' ') | (bytes[place].wrapping_sub(b'\t') < 5);
        bytes[length] = if is_space { b' ' } else { bytes[place] };
        length += usize::from(!(is_space & after_space));
        after_space = is_space;
    }
    bytes.truncate(length.saturating_sub(usize::from(after_space)));
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_differ_only_in_case_spacing_and_composition() {
        assert_eq!(
            copy_key(" Große\u{a0}Cafe\u{301}\r\n"),
            copy_key("GROSSE  café")
        );
        assert_ne!(copy_key("a b"), copy_key("ab"));
    }

    #[test]
    fn the_quick_paths_agree_with_the_plain_ones() {
        let pieces = [
            "", "A", " ", "\u{b}", "\u{1c}", "\u{85}", "’", "Σ", "ß", "e", "\u{301}", "\u{316}",
            "字", "ǅ", "\r\n",
        ];
        for number in 0..pieces.len().pow(4) {
            let text: String = (0..4)
                .map(|place| pieces[number / pieces.len().pow(place) % pieces.len()])
                .collect();
            let plain = text.nfc().collect::<String>().to_uppercase().to_lowercase();
            assert_eq!(
                folded(&text),
                Vec::from_iter(plain.split_whitespace())
                    .join(" ")
                    .as_bytes(),
                "{text:?}"
            );
            assert_eq!(lower_case(&text), text.to_lowercase());
        }
    }

    #[test]
    fn the_key_is_xxh3_of_the_folded_text() {
        // The published XXH3-64 of the empty string, and of "abc".
        assert_eq!(copy_key(" \n"), 0x2d06_8005_38d3_94c2);
        assert_eq!(copy_key("ABC "), 0x78af_5f94_892f_3950);
    }
}
