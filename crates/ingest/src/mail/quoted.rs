//! Separates the lines an author typed from the mail they quoted or forwarded.

use std::str::Lines;

use super::pasted_header::{drop_preamble, opens_header};
use super::wording::starts_with_any;

/// What mail programs write between dashes above an included message.
#[rustfmt::skip]
const BANNERS: &[&str] = &[
    "original message", "original appointment", "forwarded ", "forward header", "message from ",
    "reply message", "reply separator", "inline attachment follows",
    "ursprüngliche nachricht", "original-nachricht", "weitergeleitete nachricht",
    "message d'origine", "message transféré", "mensaje original", "mensaje reenviado",
    "messaggio originale", "messaggio inoltrato", "mensagem original", "mensagem encaminhada",
    "oorspronkelijk bericht", "doorgestuurd bericht",
];

/// The same, for programs that put no dashes in front.
#[rustfmt::skip]
const INTRODUCTIONS: &[&str] = &[
    "begin forwarded message", "original message--", "note: forwarded message attached",
    "anfang der weitergeleiteten nachricht", "début du message réexpédié",
    "début du message transféré", "inicio del mensaje reenviado", "inizio messaggio inoltrato",
];

#[rustfmt::skip]
const ATTRIBUTION_OPENINGS: &[&str] = &[
    "On ", "At ", "--- ", "In a message dated ", "Am ", "Le ", "El ", "Il ", "Em ", "Op ", "Den ",
];
#[rustfmt::skip]
const VERBS_AFTER_SENDER: &[&str] =
    &["wrote", "writes", "a écrit", "escribió", "ha scritto", "escreveu", "schrieb"];
const VERBS_BEFORE_SENDER: &[&str] = &[" schrieb ", " schreef ", " skrev "];
const LONGEST_ATTRIBUTION: usize = 300;

/// Mail programs wrap at this column or a little later.
const WRAP_COLUMN: usize = 70;

/// The lines before and between quoted or forwarded material, without their line ends.
///
/// Only `>` marks where a quotation ends, so any other marker ends the author's text.
pub fn own_lines(body: &str) -> Vec<&str> {
    let mut own = Vec::new();
    let mut below = body.lines();
    let mut quote_width = None;
    while let Some(line) = below.next() {
        let line = line.trim_end_matches('\r');
        let text = line.trim();
        let quote_above = quote_width.take();
        if text.is_empty() {
            own.push(line);
        } else if quote_above.is_none() && line.starts_with(">From ") {
            // The mbox format escapes the author's own "From " this way.
            own.push(&line[1..]);
        } else if is_groupwise_attribution(text) || starts_with_any(text, INTRODUCTIONS) {
            break;
        } else if text.starts_with('>') {
            quote_width = Some(line.len());
        } else if quote_above.is_some_and(|width| spills_from_quote(width, text, below.clone())) {
            continue;
        } else if let Some(before) = before_banner(line) {
            own.extend((!before.trim().is_empty()).then_some(before));
            break;
        } else if opens_header(text, own.last().copied(), below.clone()) {
            drop_preamble(&mut own, line);
            break;
        } else if let Some(after) = after_attribution(text, below.clone()) {
            if !quote_follows(after.clone()) {
                break;
            }
            below = after;
        } else {
            own.push(line);
        }
    }
    own
}

/// `>>> Name <address> date >>>`, above text that carries no quote marks.
fn is_groupwise_attribution(text: &str) -> bool {
    text.starts_with(">>>") && text.ends_with(">>>") && has_digit(text)
}

/// Wrapping a quotation again pushes the ends of its lines onto unmarked lines of their own.
fn spills_from_quote(quote_width: usize, text: &str, mut below: Lines<'_>) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_sentence = text.starts_with(char::is_uppercase) && text.ends_with(['.', '!', '?']);
    quote_width + first_word.len() >= WRAP_COLUMN
        && !is_sentence
        && below.next().is_some_and(|next| next.starts_with('>'))
}

/// What stands before a banner on this line, if it has one.
fn before_banner(line: &str) -> Option<&str> {
    let (before, ruled) = if starts_with_any(line.trim_start(), &["---", "___", "===", "***"]) {
        ("", line.trim_start())
    } else if line.contains("-----") {
        line.split_at(line.find("-----")?)
    } else {
        return None;
    };
    let title = ruled.trim_start_matches(['-', '_', '=', '*', ' ']);
    starts_with_any(title, BANNERS).then_some(before)
}

/// The lines after an "On ... wrote:" that starts with `text` and may be wrapped twice.
fn after_attribution<'a>(text: &str, mut below: Lines<'a>) -> Option<Lines<'a>> {
    let dated = opens_attribution(text) && has_digit(text);
    if text.ends_with(':') {
        return is_attribution(text, dated, below.clone()).then_some(below);
    }
    if !dated || text.ends_with(['.', '!', '?']) {
        return None;
    }
    let mut joined = text.to_owned();
    for _ in 0..2 {
        let next = below.next()?.trim();
        if next.is_empty() || opens_attribution(next) {
            return None;
        }
        joined.push(' ');
        joined.push_str(next);
        if next.ends_with(':') {
            return is_attribution(&joined, dated, below.clone()).then_some(below);
        }
    }
    None
}

fn opens_attribution(text: &str) -> bool {
    ATTRIBUTION_OPENINGS
        .iter()
        .any(|opening| text.starts_with(opening))
}

/// People also type "wrote:", so it takes an address, a time of day or a quotation as well.
fn is_attribution(text: &str, dated: bool, below: Lines<'_>) -> bool {
    let words = text.trim_end_matches(':').trim_end();
    let has_verb = VERBS_AFTER_SENDER.iter().any(|verb| words.ends_with(verb))
        || (dated && VERBS_BEFORE_SENDER.iter().any(|verb| words.contains(verb)));
    has_verb
        && text.len() <= LONGEST_ATTRIBUTION
        && (words.contains('@') || (dated && words.contains(':')) || quote_follows(below))
}

fn quote_follows(below: Lines<'_>) -> bool {
    let next = below
        .take(4)
        .map(str::trim_start)
        .find(|text| !text.is_empty());
    next.is_some_and(|text| text.starts_with('>'))
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own(body: &str) -> String {
        own_lines(body).join("\n").trim().to_owned()
    }

    #[test]
    fn included_mail_is_cut_in_every_layout() {
        for included in [
            " -----Original Message-----\nFrom: Okafor, Ben",
            "---------- Forwarded by Ida Voss/Kiln on 04/02/2019 10:15\nAM ----------",
            "----- Ursprüngliche Nachricht -----",
            "Begin forwarded message:",
            "From: Ben Okafor\nSent: Tuesday\nTo: Ida Voss",
            "*Von:* Ben Okafor\n*Gesendet:* Dienstag",
            "Ben Okafor\n04/02/2019 10:15 AM\nTo: Ida Voss\ncc:",
            "Ben Okafor\n\n04/02/2019 10:15 AM\nSent by: Lu Wen\nTo: Ida Voss",
            "04/02/2019 10:15 AM\nBen Okafor\nBen Okafor\n04/02/2019 10:15 AM\nTo: Ida Voss",
            "ben@kiln.test on 04/02/2019 10:15:09 AM\nPlease respond to Ben\nTo: Ida\ncc:",
            "\"Ben Okafor\" <ben@kiln.test> on 04/02/2019\n10:15:09 AM\nTo: Ida\ncc:",
            "\tKiln Works Ltd.\n\t\n\tFrom:  Ben Okafor     04/02/2019 10:15 AM\n\nTo: Ida",
            ">>> Ben Okafor 04/02/19 10:15AM >>>",
            "On Tue, 2 Apr 2019 at 10:15, Ben Okafor <\nben@kiln.test> wrote:",
            "Le 2 avr. 2019 à 10:15, Ben Okafor a écrit\u{a0}:",
            "Am 02.04.2019 um 10:15 schrieb Ben Okafor:",
        ] {
            let body = format!("The glaze is dry.\n\n{included}\n\nIs it dry yet?\n");
            assert_eq!(own(&body), "The glaze is dry.", "{included}");
            assert_eq!(
                own(&body.replace('\n', "\r\n")),
                "The glaze is dry.",
                "{included}"
            );
        }
    }

    #[test]
    fn lookalikes_stay() {
        for body in [
            "To be fair, it cracked.\nFrom now on we fire slowly.\n04/02/2019 was the day.",
            "Open day\nDate: 2 April\nTime: noon\nPlace: the yard",
            "From: Leeds\nTo: York\nDate: 2 April",
            "On 2 April at 10:15 I wrote to them about these:\nclay and slip",
            "This is what the inspector wrote:\nall in order",
            "Done --- forwarded it to Ben.",
        ] {
            assert_eq!(own(body), body);
        }
    }

    #[test]
    fn answers_between_quotations_stay() {
        assert_eq!(
            own("Ben wrote:\n> Blue?\nyes\n> Matt?\nNo, gloss."),
            "yes\nNo, gloss."
        );
    }

    #[test]
    fn the_spilled_end_of_a_quoted_line_goes() {
        let body = format!("> {}\nand\n> so on\n\nAgreed.", "word ".repeat(14));
        assert_eq!(own(&body), "Agreed.");
    }

    #[test]
    fn words_on_the_line_of_a_banner_stay() {
        assert_eq!(own("Voilà -----Original Message-----\nHello"), "Voilà");
    }
}
