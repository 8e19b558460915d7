//! What the author typed, out of a mail's parts and encodings.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Encoding, Message, MessagePart, MimeHeaders};

use crate::{TextEncoding, decode};

/// How mail programs mark signatures, and included mail that is not in a `blockquote`.
const NOT_THE_AUTHORS: &str = "img, #Signature, .gmail_signature, .moz-signature, .yahoo_quoted, \
                               .moz-forward-container { display: none; }";
/// Wide enough that a paragraph stays one line.
const HTML_WIDTH: usize = 100_000;

pub(super) fn text<'a>(mail: &'a Message, encoding: Option<TextEncoding>) -> Cow<'a, str> {
    // A file that is shown in line has a name, and the body has none.
    let is_body = |part: &&MessagePart| {
        (part.attachment_name().is_none() || mail.parts.len() == 1)
            && part
                .text_contents()
                .is_some_and(|text| !text.trim().is_empty())
    };
    let Some(part) = mail.text_bodies().find(is_body) else {
        return "".into();
    };
    let is = |name, value: &str| attribute(part, name).is_some_and(|found| found == value);
    let text = undeclared(mail, part, encoding)
        .map_or(part.text_contents().unwrap_or_default().into(), Cow::Owned);
    if part.is_text_html() {
        from_html(&text)
            .unwrap_or_else(|_| mail_parser::decoders::html::html_to_text(&text))
            .into()
    } else if is("format", "flowed") {
        unflowed(&text, is("delsp", "yes")).into()
    } else {
        text
    }
}

fn attribute(part: &MessagePart, name: &str) -> Option<String> {
    Some(part.content_type()?.attribute(name)?.to_lowercase())
}

/// Old mail often holds 8-bit text under no charset, or under ASCII.
fn undeclared(
    mail: &Message,
    part: &MessagePart,
    encoding: Option<TextEncoding>,
) -> Option<String> {
    let is_declared = || {
        attribute(part, "charset")
            .is_some_and(|charset| !charset.contains("ascii") && !charset.starts_with("ansi"))
    };
    if part.text_contents()?.is_ascii() || is_declared() {
        return None;
    }
    let raw = mail
        .raw_message
        .get(part.offset_body as usize..part.offset_end as usize)?;
    let bytes = match part.encoding {
        Encoding::None => raw.to_vec(),
        Encoding::QuotedPrintable => quoted_printable_decode(raw)?,
        Encoding::Base64 => base64_decode(raw)?,
    };
    decode::to_text(&bytes, encoding).ok().map(Cow::into_owned)
}

/// A `blockquote` becomes lines after `>`, so that replies between them are kept as in plain text.
fn from_html(html: &str) -> Result<String, html2text::Error> {
    let quotation = ["gmail_quote", "type=\"cite\""]
        .iter()
        .filter_map(|mark| html.find(mark))
        .min();
    let (own, rest) = html.split_at(quotation.unwrap_or(html.len()));
    // Gmail's button to indent makes a `blockquote` too.
    let own = own.replace("<blockquote style=\"margin:0 0 0 40px", "<div style=\"");
    let unmarked = if rest.contains("<blockquote") {
        ""
    } else {
        "div.gmail_quote { display: none; }"
    };
    html2text::config::rich()
        .add_agent_css(&[NOT_THE_AUTHORS, unmarked].concat())?
        .unicode_strikeout(false)
        .raw_mode(true)
        .allow_width_overflow()
        .string_from_read((own + rest).as_bytes(), HTML_WIDTH)
}

/// Joins the lines that a mail program broke, as RFC 3676 gives.
fn unflowed(text: &str, delete_space: bool) -> String {
    // The quote depth of the last line, if it runs on.
    let (mut joined, mut open) = (String::with_capacity(text.len()), None);
    for line in text.lines() {
        let unquoted = line.trim_start_matches('>');
        let (depth, content) = (
            line.len() - unquoted.len(),
            unquoted.strip_prefix(' ').unwrap_or(unquoted),
        );
        let is_signature_mark = content == "-- ";
        if open != Some(depth) || is_signature_mark {
            joined.push('\n');
            joined.push_str(if depth > 0 {
                &line[..line.len() - content.len()]
            } else {
                ""
            });
        }
        let runs_on = content.ends_with(' ') && !is_signature_mark;
        joined.push_str(&content[..content.len() - usize::from(runs_on && delete_space)]);
        open = runs_on.then_some(depth);
    }
    joined.split_off(joined.len().min(1))
}
