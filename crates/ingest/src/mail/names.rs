//! The ways an author might sign, worked out from their names and addresses.

use super::wording::{is_ordinary, is_title};

/// The words and initials of one author's names, in lower case.
#[derive(Debug, Default, Clone)]
pub struct Names {
    words: Vec<String>,
    initials: Vec<String>,
}

/// No real name has more words, and a bound keeps every look-up quick.
const MOST_WORDS: usize = 8;
const MOST_NAMES: usize = 16;

impl Names {
    /// Reads display names ("Voss, Ida M.") and addresses ("voss-i@kiln.test").
    pub fn new<'a>(sources: impl IntoIterator<Item = &'a str>) -> Names {
        let mut names = Names::default();
        // Exchange adds a directory path, "</O=FIRM/CN=IVOSS>", which holds no name.
        let parts = sources
            .into_iter()
            .flat_map(|source| source.split(['<', '>']));
        for part in parts
            .filter(|part| !part.is_empty() && !part.contains('='))
            .take(MOST_NAMES)
        {
            names.add(part.split_once('@').map_or(part, |(local, _)| local));
        }
        names
    }

    fn add(&mut self, name: &str) {
        let (family, given) = name.split_once(',').unwrap_or(("", name));
        let mut words: Vec<String> = [given, family]
            .into_iter()
            .flat_map(|part| part.split(|c: char| !c.is_alphabetic() && c != '\''))
            .map(|word| word.trim_matches('\''))
            .filter(|word| !word.is_empty() && !is_title(word))
            .take(MOST_WORDS)
            .map(str::to_lowercase)
            .collect();
        if words.len() == 2 && is_letter(&words[1]) {
            words.reverse();
        }
        let letters: Vec<char> = words
            .iter()
            .filter_map(|word| word.chars().next())
            .collect();
        if let Some(first) = letters.first() {
            insert(&mut self.initials, first.to_string());
        }
        if let [first, .., last] = letters[..] {
            insert(&mut self.initials, String::from_iter([first, last]));
            insert(&mut self.initials, letters.iter().collect());
        }
        for word in words.into_iter().filter(|word| !is_letter(word)) {
            insert(&mut self.words, word);
        }
    }

    pub(super) fn has_word(&self, key: &str) -> bool {
        self.words.iter().any(|word| word == key)
    }

    pub(super) fn has_initials(&self, key: &str) -> bool {
        self.initials.iter().any(|initials| initials == key)
    }

    /// A name cut short, perhaps with a pet ending: Matt, Andy, Susie.
    pub(super) fn has_nickname(&self, key: &str) -> bool {
        let stem = key
            .strip_suffix("ie")
            .or_else(|| key.strip_suffix(['e', 'y', 'o']))
            .unwrap_or(key);
        stem.len() >= 3 && self.words.iter().any(|word| word.starts_with(stem)) && !is_ordinary(key)
    }
}

/// The form in which a signed word is looked up: "-I.V." gives "iv".
pub(super) fn key(word: &str) -> String {
    let mut key = word
        .trim_matches(['-', '–', '—', '~', '/', ',', '.', '\''])
        .to_lowercase();
    key.retain(|c| c != '.');
    key
}

pub(super) fn is_letter(word: &str) -> bool {
    word.chars().take(2).count() == 1
}

fn insert(known: &mut Vec<String>, word: String) {
    if !known.contains(&word) && !is_ordinary(&word) {
        known.push(word);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_source_gives_the_same_initials() {
        for source in [
            "Ida Voss",
            "Voss Jr., Ida M. </O=KILN>",
            "ida.voss@kiln.test",
            "voss-i",
        ] {
            let names = Names::new([source]);
            assert!(
                names.has_word("voss") && names.has_initials("iv"),
                "{source}"
            );
            assert!(!names.has_word("kiln"), "{source}");
        }
    }

    #[test]
    fn initials_that_spell_a_remark_are_left_out() {
        assert!(!Names::new(["Olga Kemp"]).has_initials("ok"));
    }
}
