//! Learns the sign-offs that no header gives away, such as Bob for Robert.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use foldhash::fast::RandomState;

use super::boilerplate::without_boilerplate;
use super::signature::{is_card_line, is_contact, without_phone};
use super::wording::{ends_in_closing, ends_sentence, is_ordinary, split_last_word};

const FEWEST_MAILS: usize = 3;
/// In a large mailbox any word ends three mails, so a habit must also end one in this many.
const RAREST: usize = 200;
const LONGEST_WORD: usize = 12;

/// The words with which one author often signs, in lower case.
#[derive(Debug, Default, Clone)]
pub struct Habits {
    words: BTreeSet<String>,
}

impl Habits {
    /// Learns from the own lines of one author's mails. Copies of a mail count once.
    pub fn learn<'a>(mails: impl Iterator<Item = &'a [&'a str]>) -> Habits {
        let mut seen: HashSet<&[&str], RandomState> = HashSet::default();
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for word in mails
            .filter(|&lines| seen.insert(lines))
            .filter_map(parting_word)
        {
            *counts.entry(word).or_default() += 1;
        }
        let fewest = FEWEST_MAILS.max(seen.len().div_ceil(RAREST));
        let habitual = counts.into_iter().filter(|&(_, count)| count >= fewest);
        Habits {
            words: habitual.map(|(word, _)| word).collect(),
        }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.words.contains(key)
    }
}

/// The last word of a mail, if it stands apart from the text as a name would.
fn parting_word(lines: &[&str]) -> Option<String> {
    let lines = without_boilerplate(lines);
    let mut texts = lines
        .iter()
        .rev()
        .map(|line| line.trim())
        .filter(|text| !text.is_empty());
    let last = texts
        .by_ref()
        .map(without_phone)
        .find(|text| !(is_card_line(text) && is_contact(text)))?;
    let (before, word) = split_last_word(last);
    let (before, word) = (before.trim_end(), word.trim_start_matches(['-', '~']));
    let stands_apart = if before.is_empty() {
        texts.next().is_some()
    } else {
        ends_sentence(before) || (before.ends_with(',') && ends_in_closing(before))
    };
    let is_word = (1..=LONGEST_WORD).contains(&word.len()) && word.chars().all(char::is_alphabetic);
    (stands_apart && is_word && !is_ordinary(word)).then(|| word.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(mails: &[&[&str]]) -> Habits {
        Habits::learn(mails.iter().copied())
    }

    #[test]
    fn a_recurring_name_is_learnt() {
        let habits = learn(&[
            &["Fired.", "Pip"],
            &["Glazed.  pip"],
            &["Thanks, Pip", "555-0188"],
        ]);
        assert!(habits.has("pip"));
    }

    #[test]
    fn closings_and_copies_teach_nothing() {
        let closings = learn(&[
            &["One.", "Cheers"],
            &["Two.", "Cheers"],
            &["Six.", "Cheers"],
        ]);
        assert!(!closings.has("cheers"));
        let copy: &[&str] = &["Which colour?", "Ochre"];
        assert!(!learn(&[copy, copy, copy]).has("ochre"));
    }
}
