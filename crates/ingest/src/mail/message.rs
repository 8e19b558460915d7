//! One mail, decoded, with quoted and forwarded text cut away.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::sync::LazyLock;

use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{HeaderName, MessageParser};
use quire_core::Result;

use super::{body, quoted};
use crate::TextEncoding;
use crate::rows::{Place, SetAside};
use crate::tree::{self, Member, Tally};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sender {
    pub address: String,
    pub name: String,
}

pub(super) struct Message {
    pub place: Place,
    pub path: String,
    /// Its number in an mbox file.
    number: Option<u64>,
    pub sender: Sender,
    /// Seconds since 1970.
    pub date: Option<i64>,
    pub subject: Option<String>,
    /// With commas between them. In a Takeout they stand in for folders.
    pub gmail_labels: Option<String>,
    /// The author's lines, still with their signature.
    pub own: String,
    /// Equal for mails with the same subject and own words.
    pub key: u64,
}

impl Message {
    pub fn id(&self) -> String {
        self.number.map_or_else(
            || self.path.clone(),
            |number| format!("{}#{number}", self.path),
        )
    }
}

/// Recipient lists are most of a header, and are skipped unread.
static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
    let parser = MessageParser::new()
        .with_mime_headers()
        .header_date(HeaderName::Date)
        .header_address(HeaderName::From);
    parser
        .header_text(HeaderName::Subject)
        .header_text("X-From")
        .header_text("X-Gmail-Labels")
        .default_header_ignore()
});

/// The mail in a file, or all the mails in an mbox, which is streamed.
pub(super) fn read(
    member: &Member,
    encoding: Option<TextEncoding>,
    tally: &Tally,
) -> Result<Vec<Result<Message, SetAside>>> {
    let (mut rest, mut start) = (member.open()?, Vec::with_capacity(1 << 13));
    rest.by_ref()
        .take(1 << 13)
        .read_to_end(&mut start)
        .map_err(|cause| member.failure(cause))?;
    if !tree::is_mbox(&start) {
        let mail = member.read_rest(start, rest)?.and_then(|bytes| {
            tally.add(member, &bytes);
            parse(tree::without_preamble(&bytes), member, None, encoding)
        });
        return Ok(vec![mail]);
    }
    let unspent = Cell::new(MAX_MAIL_BYTES);
    let bytes = BufReader::with_capacity(
        1 << 16,
        Rationed(tree::without_preamble(&start).chain(rest), &unspent),
    );
    let mails = (1..)
        .zip(MessageIterator::new(bytes))
        .map(|(number, mail)| {
            let mail = mail.map_err(|cause| member.failure(cause))?;
            unspent.set(MAX_MAIL_BYTES);
            tally.add(member, mail.contents());
            Ok(parse(mail.contents(), member, Some(number), encoding))
        });
    mails.collect()
}

/// With its attachments. No mail server takes more.
const MAX_MAIL_BYTES: usize = 256 << 20;

/// Fails once it has read more than is unspent.
struct Rationed<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let unspent = self.1.get().checked_sub(length);
        self.1.set(
            unspent.ok_or_else(|| {
                io::Error::other("a mail in it is longer than the limit of 256 MB")
            })?,
        );
        Ok(length)
    }
}

fn parse(
    bytes: &[u8],
    member: &Member,
    number: Option<u64>,
    encoding: Option<TextEncoding>,
) -> Result<Message, SetAside> {
    let place = number.map_or_else(
        || member.place.clone(),
        |number| Place::Row(member.place.to_string().into(), number),
    );
    // Old Macs end lines with a bare carriage return.
    let line_feeds = |byte: &u8| if *byte == b'\r' { b'\n' } else { *byte };
    let mended = memchr::memchr(b'\n', bytes)
        .is_none()
        .then(|| Vec::from_iter(bytes.iter().map(line_feeds)));
    let bytes = with_indented_headers(mended.as_deref().unwrap_or(bytes));
    let is_mail = |mail: &mail_parser::Message| {
        mail.from().is_some() || mail.date().is_some() || mail.subject().is_some()
    };
    let Some(mail) = PARSER.parse(bytes.as_ref()).filter(is_mail) else {
        let cure = "remove the file; `quire-ingest folders` reads plain text files";
        return Err(SetAside::bad(
            place,
            "it is not an e-mail: it has no From, Date or Subject",
            cure,
            &bytes[..bytes.len().min(200)],
        ));
    };
    let body = body::text(&mail, encoding);
    let mut own = quoted::own_lines(&body).join("\n");
    own.retain(|c| !c.is_control() || c.is_whitespace());
    let from = mail.from().and_then(|from| from.first());
    // Exports from Exchange and Notes keep the display name in X-From.
    let name = from
        .and_then(|from| from.name())
        .or_else(|| mail.header("X-From")?.as_text()?.split(['<', '/']).next());
    let address = from
        .and_then(|from| from.address())
        .unwrap_or_default()
        .to_lowercase();
    let subject = mail.subject().map(String::from);
    Ok(Message {
        place,
        path: member.path(),
        number,
        sender: Sender {
            address,
            name: name.unwrap_or_default().trim().to_owned(),
        },
        date: mail
            .date()
            .filter(|date| date.is_valid())
            .map(mail_parser::DateTime::to_timestamp),
        key: quire_text::normalize::copy_key(&own)
            ^ quire_text::normalize::copy_key(subject.as_deref().unwrap_or_default())
                .rotate_left(1),
        subject,
        gmail_labels: mail
            .header("X-Gmail-Labels")
            .map(|labels| labels.as_text().unwrap_or_default().to_owned()),
        own,
    })
}

/// Gives back its indent to a wrapped header line that lost it, which would end the headers early.
fn with_indented_headers(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (mut mended, mut copied, mut start) = (Vec::new(), 0, 0);
    for end in memchr::memchr_iter(b'\n', bytes) {
        let line = &bytes[start..end];
        if matches!(line, b"" | b"\r") {
            break;
        }
        let name_length = line
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
            .count();
        if !line[0].is_ascii_whitespace() && line.get(name_length) != Some(&b':') {
            mended.extend_from_slice(&bytes[copied..start]);
            mended.push(b' ');
            copied = start;
        }
        start = end + 1;
    }
    if mended.is_empty() {
        bytes.into()
    } else {
        [&mended, &bytes[copied..]].concat().into()
    }
}
