//! Recognises the header of another mail, pasted into a body with no banner above it.

use std::str::Lines;

use super::wording::is_one_of;

const FROM: u8 = 1;
const TO: u8 = 1 << 1;
const COPY: u8 = 1 << 2;
const SENT: u8 = 1 << 3;
const DATE: u8 = 1 << 4;
const SUBJECT: u8 = 1 << 5;
const TRANSPORT: u8 = 1 << 6;

#[rustfmt::skip]
const FIELDS: &[(u8, &[&str])] = &[
    (FROM, &["from", "von", "de", "da", "van"]),
    (TO, &["to", "an", "à", "À", "a", "para", "aan"]),
    (COPY, &["cc", "bcc"]),
    (SENT, &[
        "sent", "sent by", "gesendet", "envoyé", "enviado", "enviado el", "enviada em", "inviato",
        "verzonden",
    ]),
    (DATE, &["date", "datum", "fecha", "data"]),
    (SUBJECT, &["subject", "betreff", "objet", "asunto", "oggetto", "assunto", "onderwerp"]),
    (TRANSPORT, &["return-path", "message-id", "reply-to", "mime-version", "content-type"]),
];

const LONGEST_FIELD_NAME: usize = 16;
const HEADER_LINES: usize = 8;
const RECIPIENT_LINES: usize = 40;
const PREAMBLE_LINES: usize = 6;

/// Whether the trimmed line `text` is the first field of a header.
///
/// People type "From:", "To:" and "Date:" in itineraries and invitations, so a field counts only
/// with something that a mail program would add.
pub fn opens_header(text: &str, above: Option<&str>, below: Lines<'_>) -> bool {
    let Some(first) = field(text) else {
        return false;
    };
    if (first == FROM && ends_in_timestamp(text))
        || (first & (FROM | TO | SENT) != 0 && above.is_some_and(ends_in_timestamp))
    {
        return true;
    }
    let mut fields = first;
    let mut has_address = text.contains('@');
    let mut blanks = 0;
    for next in below.clone().take(HEADER_LINES).map(str::trim) {
        blanks += usize::from(next.is_empty());
        if let Some(kind) = field(next) {
            fields |= kind;
            has_address |= next.contains('@');
        } else if first & (DATE | SUBJECT) != 0 || blanks > 2 || next.starts_with("---") {
            break;
        }
    }
    if fields == TO && has_address {
        return below
            .take(RECIPIENT_LINES)
            .any(|next| field(next.trim_start()) == Some(COPY));
    }
    fields != first
        && fields & (FROM | TO | COPY | SENT | TRANSPORT) != 0
        && (has_address || fields & (COPY | SENT | SUBJECT) != 0)
}

/// Takes off the end of `own` what Lotus Notes puts above the header that `line` opens: a
/// letterhead above "From:", or the sender and the time above "To:".
pub fn drop_preamble(own: &mut Vec<&str>, line: &str) {
    let start = if field(line.trim_start()) == Some(FROM) {
        letterhead_start(own)
    } else {
        sender_start(own)
    };
    if let Some(start) = start {
        own.truncate(start);
    }
}

fn letterhead_start(own: &[&str]) -> Option<usize> {
    let [.., letterhead, gap] = own else {
        return None;
    };
    let indented = letterhead.starts_with([' ', '\t']) && gap.starts_with([' ', '\t']);
    (indented && gap.trim().is_empty() && is_sender(letterhead)).then(|| own.len() - 2)
}

fn sender_start(own: &[&str]) -> Option<usize> {
    let mut recent = (0..own.len()).rev().take(PREAMBLE_LINES);
    let stamp = recent.find(|&at| {
        ends_in_timestamp(own[at])
            || own.get(at + 1).is_some_and(|wrapped| {
                !ends_in_timestamp(wrapped) && ends_in_timestamp(&format!("{} {wrapped}", own[at]))
            })
    })?;
    let text = own[stamp].trim_start();
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '<') && !text.starts_with("on ") {
        return Some(stamp);
    }
    // The sender has a line of its own, and one layout repeats both it and the time.
    let mut start = stamp;
    let mut sender = None;
    for at in (0..stamp).rev().take(PREAMBLE_LINES) {
        let line = own[at].trim();
        if ends_in_timestamp(line) || (is_sender(line) && *sender.get_or_insert(line) == line) {
            start = at;
        } else if !line.is_empty() || at + 1 < stamp {
            break;
        }
    }
    Some(start)
}

/// An address, or at least two words that could name a person or a firm.
fn is_sender(line: &str) -> bool {
    let text = line.trim();
    let capitalised = || {
        !text
            .split_whitespace()
            .any(|word| word.starts_with(char::is_lowercase))
    };
    !text.ends_with(['?', '!', ','])
        && (text.contains('@') || (text.len() <= 60 && text.contains(' ') && capitalised()))
}

fn field(text: &str) -> Option<u8> {
    let colon = text
        .bytes()
        .take(LONGEST_FIELD_NAME)
        .position(|byte| byte == b':')?;
    let name = text[..colon].trim_matches(['*', ' ', '\u{a0}']);
    FIELDS
        .iter()
        .find(|(_, names)| is_one_of(name, names))
        .map(|&(kind, _)| kind)
}

/// A date in figures and a time, perhaps with AM or PM and a zone.
fn ends_in_timestamp(line: &str) -> bool {
    let is_suffix = |word: &&str| {
        matches!(*word, "am" | "pm")
            || (word.len() <= 4 && word.bytes().all(|byte| byte.is_ascii_uppercase()))
    };
    let mut words = line.split_whitespace().rev().take(4).skip_while(is_suffix);
    words
        .next()
        .is_some_and(|time| figure_groups(time, &[':']) >= 2)
        && words
            .next()
            .is_some_and(|date| figure_groups(date, &['/', '.', '-']) == 3)
}

/// How many numbers `separators` divide the word into; none if it holds anything else.
fn figure_groups(word: &str, separators: &[char]) -> usize {
    let is_number =
        |group: &str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    if word.split(separators).all(is_number) {
        word.split(separators).count()
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_needs_a_date_and_a_time() {
        assert!(ends_in_timestamp("Ben on 04/02/2019 10:15:09 AM CST"));
        assert!(ends_in_timestamp("02.04.2019 10:15"));
        assert!(!ends_in_timestamp("04/02/2019"));
        assert!(!ends_in_timestamp("see you at 10:15 AM"));
    }

    #[test]
    fn words_that_touch_the_preamble_stay() {
        let mut own = vec!["FYI", "Ben Okafor", "04/02/2019 10:15 AM"];
        drop_preamble(&mut own, "To: Ida Voss");
        assert_eq!(own, ["FYI"]);
    }
}
