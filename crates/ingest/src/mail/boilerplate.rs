//! Removes what a mail program adds: delimited signatures, disclaimers, device notes and the
//! stubs of attachments.

use std::borrow::Cow;

use super::wording::{is_one_of, starts_with_any};

#[rustfmt::skip]
const DEVICE_NOTES: &[&str] = &[
    "sent from my ", "sent from outlook", "sent from mail for", "sent from yahoo",
    "sent via blackberry", "get outlook for", "von meinem iphone", "von meinem ipad",
    "envoyé de mon ", "enviado desde mi ",
];

#[rustfmt::skip]
const DISCLAIMER_OPENINGS: &[&str] = &[
    "this e-mail", "this email", "this message", "this communication", "this transmission",
    "the information", "confidential", "disclaimer", "notice", "privileged", "if you are not",
    "if you have received",
];

#[rustfmt::skip]
const LEGAL_PHRASES: &[&str] = &[
    "intended recipient", "intended only", "intended solely", "addressee", "privileged",
    "confidential", "prohibited", "in error",
];

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "doc", "docx", "xls", "xlsx", "ppt", "pptx", "pps", "pdf", "txt", "rtf", "csv", "zip", "gif",
    "jpg", "jpeg", "png", "bmp", "tif", "htm", "html", "vcf", "wpd", "mpg", "mpeg", "mp3", "wav",
    "avi", "mov", "asf", "exe", "dat", "url", "eml", "ics",
];

/// A delimiter that has lost its space may be the author's own dash, unless the end is this near.
const SIGNATURE_LINES: usize = 12;
const DISCLAIMER_LINES: usize = 10;

pub fn without_boilerplate<'a>(lines: &[&'a str]) -> Vec<Cow<'a, str>> {
    let mut kept: Vec<Cow<'a, str>> = Vec::with_capacity(lines.len());
    for (at, &line) in lines.iter().enumerate() {
        let text = line.trim();
        let opens_paragraph = kept.last().is_none_or(|above| is_filler(above));
        if text.is_empty() {
            kept.push(Cow::Borrowed(line));
        } else if line == "-- "
            || (text == "--" && lines.len() - at <= SIGNATURE_LINES)
            || (opens_paragraph && opens_disclaimer(text, &lines[at..]))
        {
            break;
        } else if !is_device_note(text) && !is_stub(line) {
            let line = without_inline_stubs(line);
            if !line.trim().is_empty() {
                kept.push(line);
            }
        }
    }
    while kept.last().is_some_and(|line| is_filler(line)) {
        kept.pop();
    }
    kept
}

/// A blank line or a rule.
pub fn is_filler(line: &str) -> bool {
    let text = line.trim();
    (text.len() != 1 && text.bytes().all(|byte| b"-_=*~".contains(&byte)))
        || (text.starts_with("*****") && text.ends_with("*****"))
}

fn opens_disclaimer(text: &str, lines: &[&str]) -> bool {
    if !starts_with_any(
        text.trim_start_matches(['*', '_', '-', ' ']),
        DISCLAIMER_OPENINGS,
    ) {
        return false;
    }
    let mut paragraph = String::new();
    for (at, line) in lines.iter().take(DISCLAIMER_LINES).enumerate() {
        // The first line may be a heading with a blank line under it.
        if at > 1 && line.trim().is_empty() {
            break;
        }
        paragraph.push_str(line.trim());
        paragraph.push(' ');
    }
    paragraph.make_ascii_lowercase();
    LEGAL_PHRASES
        .iter()
        .filter(|&&phrase| paragraph.contains(phrase))
        .count()
        >= 2
}

fn is_device_note(text: &str) -> bool {
    starts_with_any(text, DEVICE_NOTES)
        && text.split_whitespace().count() <= 8
        && (text.split_whitespace().count() <= 5 || !text.ends_with(['.', '!', '?']))
}

fn is_stub(line: &str) -> bool {
    let text = line.trim();
    (line.starts_with(" - ") && is_file_name(text))
        || (text.ends_with([']', '>']) && starts_with_any(text, &["<embedded ", "[cid:", "[image"]))
}

fn is_file_name(text: &str) -> bool {
    text.rsplit_once('.')
        .is_some_and(|(_, extension)| is_one_of(extension, EXTENSIONS))
}

/// Removes `<<plan.doc>>` and `<< File: plan >>`, but not words in angle quotation marks.
fn without_inline_stubs(line: &str) -> Cow<'_, str> {
    if !line.contains("<<") {
        return Cow::Borrowed(line);
    }
    let mut kept = String::with_capacity(line.len());
    for piece in line.split_inclusive(">>") {
        let bracketed = piece
            .strip_suffix(">>")
            .and_then(|open| open.rsplit_once("<<"));
        kept.push_str(match bracketed {
            Some((before, name)) if is_file_name(name.trim()) || name.contains(": ") => before,
            _ => piece,
        });
    }
    Cow::Owned(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(body: &str) -> String {
        let lines: Vec<&str> = body.lines().collect();
        without_boilerplate(&lines).join("\n")
    }

    #[test]
    fn additions_go() {
        for addition in [
            "-- \nPots for every purse",
            "----------\nSent from my phone",
            " - price list.xls",
            " <<price list.xls>>  << File: notes >>",
            "*****\nThis email is confidential. If you got it\nin error, delete it.",
        ] {
            assert_eq!(
                plain(&format!("It is fired.\n\n{addition}")),
                "It is fired."
            );
        }
    }

    #[test]
    fn lookalikes_stay() {
        for body in [
            "This message is confidential, so tell nobody yet.",
            "Sent from my studio on Monday, so expect it soon.",
            "Bring:\n - clay\n - a look at kiln.com",
            "She said <<très bien>> twice.",
        ] {
            assert_eq!(plain(body), body);
        }
    }
}
