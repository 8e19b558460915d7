//! Takes the author's name, and the signature under it, off their own lines.

use std::borrow::Cow;

use super::boilerplate::{is_filler, without_boilerplate};
use super::habits::Habits;
use super::names::{Names, is_letter, key};
use super::signature::{card_length, is_card_line, without_phone};
use super::wording::{
    ends_in_closing, ends_sentence, is_lead_in, is_ordinary, is_postscript, is_title, last_word,
    split_last_word,
};

const DASHES: [char; 4] = ['-', '–', '—', '~'];
const WORDS_IN_A_NAME: usize = 4;

/// The text of `lines` without boilerplate, signatures and sign-off names, trimmed.
pub fn unsigned(lines: &[&str], names: &Names, habits: &Habits) -> String {
    let author = Author { names, habits };
    let lines = without_boilerplate(lines);
    let mut kept: Vec<&str> = Vec::with_capacity(lines.len());
    let mut previous = "";
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        let text = line.trim();
        if text.is_empty() {
            kept.push(line);
            continue;
        }
        let above = kept.last().copied().unwrap_or_default().trim();
        let place = Place {
            previous,
            above,
            below: &lines[at..],
        };
        if let Some((before, card)) = author.sign_off(text, &place) {
            if !before.is_empty() {
                let indent = line.len() - line.trim_start().len();
                kept.push(&line[..indent + before.len()]);
            }
            at += card;
        } else {
            kept.push(line);
        }
        previous = text;
    }
    while kept.last().is_some_and(|line| is_filler(line)) {
        kept.pop();
    }
    without_buried_sign_offs(kept.join("\n").trim(), habits)
}

struct Author<'a> {
    names: &'a Names,
    habits: &'a Habits,
}

/// The surroundings of a line.
struct Place<'a> {
    /// The nearest earlier line that is not blank.
    previous: &'a str,
    /// The line just above, blank or not.
    above: &'a str,
    below: &'a [Cow<'a, str>],
}

/// A line divided before the author's name, which ends it.
struct Signed<'a> {
    before: &'a str,
    name: &'a str,
    /// False for a mere letter or a guessed nickname.
    certain: bool,
}

impl Author<'_> {
    /// If `text` ends in a sign-off: the start of it that stays, and how many lines go with it.
    fn sign_off<'t>(&self, text: &'t str, place: &Place<'_>) -> Option<(&'t str, usize)> {
        let shortened = self.without_appendage(text);
        let signed = self.split_name(shortened);
        let set_apart = place.above.is_empty() && signed.as_ref().is_some_and(|name| name.certain);
        let placed_as_name = (set_apart || is_announced(text, place.previous))
            && !place.previous.is_empty()
            && looks_like_name(shortened);
        if signed.is_none() && !placed_as_name {
            return None;
        }
        let length = card_length(place.below)?;
        let (card, after) = place.below.split_at(length);
        let is_last = after
            .iter()
            .map(|line| line.trim())
            .find(|next| !next.is_empty())
            .is_none_or(is_postscript);
        if !card.is_empty() && introduces_address(place) {
            return None;
        }
        if placed_as_name && is_last {
            return Some(("", length));
        }
        let signed = signed?;
        let before = signed
            .before
            .trim_end_matches(|c: char| c.is_whitespace() || DASHES.contains(&c));
        let signs = if before.is_empty() {
            signs_alone(&signed, place, is_last)
        } else if ends_in_closing(before) {
            signed.certain || before.ends_with([',', '.', '!'])
        } else if ends_sentence(before) {
            (signed.certain || (is_last && !is_letter(signed.name))) && !is_title(last_word(before))
        } else {
            is_last
                && card.is_empty()
                && shortened == text
                && self.signs_mid_sentence(&signed, before)
        };
        signs.then_some((before, length))
    }

    /// The name alone, from "Ida x4410", "Ida Voss | Potter" or an assistant's "Lu Wen for".
    fn without_appendage<'t>(&self, text: &'t str) -> &'t str {
        let titled = || {
            let (name, title) = text.split_once([',', '|'])?;
            let name = name.trim_end();
            (name.contains(' ') && !title.is_empty() && is_card_line(text)).then_some(name)
        };
        let is_name = |name: &&str| {
            self.split_name(name)
                .is_some_and(|signed| signed.certain && signed.before.is_empty())
        };
        text.strip_suffix(" for")
            .or_else(titled)
            .filter(is_name)
            .unwrap_or_else(|| without_phone(text))
    }

    fn split_name<'t>(&self, text: &'t str) -> Option<Signed<'t>> {
        let mut start = None;
        let mut certain = false;
        let mut rest = text;
        for _ in 0..WORDS_IN_A_NAME {
            let (before, word) = split_last_word(rest.trim_end());
            let key = key(word);
            let full_stop = word.ends_with('.');
            if key.is_empty() || (start.is_some() && full_stop && key.len() > 2) {
                break;
            }
            let capital = word
                .trim_start_matches(DASHES)
                .starts_with(char::is_uppercase);
            let initials = self.names.has_initials(&key);
            let known = self.names.has_word(&key)
                || self.habits.has(&key)
                || (initials && !is_letter(&key));
            let nickname =
                || (capital || key.len() > 3) && !full_stop && self.names.has_nickname(&key);
            let middle_initial = start.is_some() && capital && is_letter(&key);
            if known || initials || nickname() {
                start = Some(before.len());
                certain |= known;
            } else if !middle_initial {
                break;
            }
            rest = before;
        }
        let (before, name) = text.split_at(start?);
        Some(Signed {
            before,
            name,
            certain,
        })
    }

    /// Whether a name that ends the mail with no full stop in front of it is a sign-off.
    fn signs_mid_sentence(&self, signed: &Signed<'_>, before: &str) -> bool {
        let lead = last_word(before);
        if !signed.certain || signed.name.ends_with('.') || is_lead_in(lead) {
            return false;
        }
        let gap = &signed.before[before.len()..];
        let dashed = gap.contains(DASHES) || signed.name.starts_with(DASHES);
        let stands_out = signed.name.starts_with(char::is_uppercase)
            && (before.ends_with(',') || lead.starts_with(char::is_lowercase));
        let key = key(signed.name);
        (dashed && !before.starts_with('-'))
            || gap.ends_with("  ")
            || stands_out
            || (self.habits.has(&key) && self.names.has_initials(&key) && !is_letter(&key))
    }
}

/// Whether a name on a line of its own is a sign-off, not a greeting or a wrapped sentence's end.
fn signs_alone(signed: &Signed<'_>, place: &Place<'_>, is_last: bool) -> bool {
    let above = place.above;
    if is_lead_in(last_word(above)) {
        false
    } else if place.previous.is_empty() {
        is_last && signed.certain
    } else {
        is_last
            || (signed.certain
                && (above.is_empty() || ends_sentence(above) || ends_in_closing(above)))
    }
}

/// After "Ship it to:", or within a list of people, a name and address are the message.
fn introduces_address(place: &Place<'_>) -> bool {
    place.previous.ends_with(':')
        || is_lead_in(last_word(place.previous))
        || is_card_line(place.above)
}

/// A bare closing above, or a dash that is not a bullet, announces a name, known or not.
fn is_announced(text: &str, previous: &str) -> bool {
    (previous.len() <= 20 && !previous.ends_with(['.', '!']) && ends_in_closing(previous))
        || (text.starts_with(DASHES) && !previous.starts_with(DASHES) && !previous.ends_with(':'))
}

fn looks_like_name(text: &str) -> bool {
    let name = text.trim_start_matches(DASHES);
    let is_name_word = |word: &str| {
        word.starts_with(char::is_uppercase)
            && word
                .chars()
                .all(|c| c.is_alphabetic() || matches!(c, '.' | '-' | '\''))
            && !is_ordinary(word)
            && !is_lead_in(word)
    };
    name.len() <= 30
        && !name.ends_with('.')
        && (1..=3).contains(&name.split_whitespace().count())
        && name.split_whitespace().all(is_name_word)
}

/// Removes a habitual sign-off that an afterthought follows: "Thanks.  IV  Also, ...".
fn without_buried_sign_offs(text: &str, habits: &Habits) -> String {
    if !text.contains("  ") {
        return text.to_owned();
    }
    let mut kept = String::with_capacity(text.len());
    let mut after_sentence = false;
    for piece in text.split_inclusive("  ") {
        let (before, word) = split_last_word(piece.trim_end());
        if !before.trim().is_empty() {
            after_sentence = ends_sentence(before.trim_end());
        }
        let buried = after_sentence
            && piece.ends_with("  ")
            && word.ends_with(char::is_alphabetic)
            && habits.has(&key(word));
        kept.push_str(if buried { before } else { piece });
        if !piece.trim().is_empty() {
            after_sentence = ends_sentence(piece.trim_end());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean(body: &str) -> String {
        let mails: [&[&str]; 3] = [&["One.", "Pip"], &["Two.", "Pip"], &["Six.", "Pip"]];
        let habits = Habits::learn(mails.into_iter());
        let names = Names::new(["Matilda Voss <m.voss@kiln.test>", "voss-m"]);
        unsigned(&body.lines().collect::<Vec<_>>(), &names, &habits)
    }

    #[test]
    fn sign_offs_go() {
        for sign_off in [
            "\nMatilda",
            "  Matilda Voss",
            " -mv",
            "\n\nM.V.",
            "\nm",
            "\n\nMatilda J. Voss",
            "\n\nMatilda Jane Voss",
            "\n\nMat",
            " pip",
            "\n\n- Big Tilly",
            "\n\nMV  x4410",
            "\n\nMatilda Voss | Potter",
            "\n\nMatilda\n\nMatilda Voss\nHead of Glazing\n\nmobile 555-0188\nm.voss@kiln.test",
        ] {
            assert_eq!(
                clean(&format!("It is  fired.{sign_off}")),
                "It is  fired.",
                "{sign_off}"
            );
        }
    }

    #[test]
    fn closings_and_afterthoughts_stay() {
        assert_eq!(clean("Fired.\nThanks, Matilda"), "Fired.\nThanks,");
        assert_eq!(
            clean("Fired.\n\nRegards,\nLu Wen\nAssistant"),
            "Fired.\n\nRegards,"
        );
        assert_eq!(clean("see you there Matilda"), "see you there");
        assert_eq!(
            clean("Fired.\nMatilda\nP.S. Bring tea."),
            "Fired.\nP.S. Bring tea."
        );
        assert_eq!(clean("Fired.  Pip  (Bring tea.)"), "Fired.  (Bring tea.)");
        assert_eq!(clean("Matilda"), "");
    }

    #[test]
    fn names_that_are_part_of_the_message_stay() {
        for body in [
            "Matilda,\n\nWe share a name.",
            "Make the cheque out to Matilda Voss",
            "Make the cheque out to\nMatilda Voss",
            "Ship it to:\n\nMatilda Voss\n4 Kiln Lane",
            "Bring:\n- Clay\n- Slip",
            "Which colour? I would say\n\nOchre",
        ] {
            assert_eq!(clean(body), body);
        }
    }

    #[test]
    fn no_cut_falls_inside_a_character() {
        let body = "\u{a0}İé—Voss\u{2003}–mv…\n\u{3000}é. ~Pip  ß--Matilda\u{a0}x4410\n<<é.doc>>é";
        for (at, _) in body.char_indices() {
            clean(&body[..at]);
            clean(&body[at..]);
        }
    }
}
