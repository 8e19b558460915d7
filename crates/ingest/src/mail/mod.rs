//! E-mail, one folder per author, cut down to what the author typed.

mod body;
mod boilerplate;
mod habits;
mod mailbox;
mod message;
mod names;
mod pasted_header;
mod quoted;
mod sign_off;
mod signature;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, TimestampMillisecondArray};
use quire_core::{Error, Result};
use quire_tables::Job;
use quire_tables::columns::{self, ID, LABEL, TEXT};
use rayon::prelude::*;
use serde::Serialize;

use self::habits::Habits;
use self::mailbox::Mailbox;
use self::message::{Message, Sender};
use self::names::Names;
use crate::rows::{self, Opened, RowStream, Rows, SetAside, column};
use crate::tree::Tally;
use crate::{Options, TextEncoding};

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// A folder or tar with one folder per author: mails directly inside, or a whole mailbox
    #[serde(skip)]
    folder: PathBuf,
    /// Gmail's label for sent mail, in the language of a Takeout [default: detected]
    #[arg(long, value_name = "LABEL")]
    #[serde(skip_serializing_if = "Option::is_none")]
    sent_label: Option<String>,
}

impl Settings {
    pub(crate) fn open(&self, options: &Options, job: &Job) -> Result<Opened> {
        let (mailboxes, tally) = (mailbox::list(&self.folder, job)?, Tally::default());
        let read = |mailbox| {
            read(
                mailbox,
                self.sent_label.as_deref(),
                options.encoding,
                &tally,
            )
        };
        let authors: Vec<_> = mailboxes.into_par_iter().map(read).collect();
        let mut authors = authors.into_iter().collect::<Result<Vec<_>>>()?;
        let signatures = Arc::new(signatures(&authors));
        authors.par_iter_mut().for_each(Author::keep_own);
        let authors: Arc<[Author]> = authors.into();
        let rows = move || -> RowStream {
            let (authors, signatures) = (authors.clone(), signatures.clone());
            Box::new((0..authors.len()).map(move |author| authors[author].rows(&signatures)))
        };
        Ok(Opened::new(
            rows::name(&self.folder).to_string(),
            table("", &[])?.schema(),
            move || vec![tally.hex()],
            rows,
        ))
    }
}

/// The mail in one folder.
struct Author {
    name: String,
    messages: Vec<Message>,
    set_aside: Vec<SetAside>,
}

fn read(
    mailbox: Mailbox,
    sent_label: Option<&str>,
    encoding: Option<TextEncoding>,
    tally: &Tally,
) -> Result<Author> {
    let mut author = Author {
        name: mailbox.author,
        messages: Vec::new(),
        set_aside: mailbox.left_out,
    };
    let files: Vec<_> = mailbox
        .sent
        .par_iter()
        .map(|member| message::read(member, encoding, tally))
        .collect();
    for file in files {
        for outcome in file? {
            outcome.map_or_else(
                |bad| author.set_aside.push(bad),
                |message| author.messages.push(message),
            );
        }
    }
    let labelled = Vec::from_iter(
        author
            .messages
            .iter()
            .filter_map(|message| message.gmail_labels.as_deref()),
    );
    if 2 * labelled.len() > author.messages.len()
        && !labelled
            .iter()
            .any(|labels| mailbox::has_sent_label(labels, sent_label))
    {
        let labels = BTreeSet::from_iter(labelled.iter().flat_map(|labels| labels.split(',')));
        return Err(Error::data(format!(
            "no mail of {} has a Gmail label that is known to mean sent",
            author.name
        ))
        .hint(format!(
            "its labels are: {}",
            quire_core::wording::listed(labels)
        ))
        .hint("Gmail translates that label; name it with --sent-label"));
    }
    // In a Takeout, a mail that has no label at all was received and archived.
    let labelled = author
        .messages
        .iter()
        .filter(|message| message.gmail_labels.is_some());
    let takeouts = BTreeSet::from_iter(labelled.map(|message| message.path.clone()));
    author.leave_out(|message| {
        let labels = message
            .gmail_labels
            .as_deref()
            .or(takeouts.contains(&message.path).then_some(""))?;
        (!mailbox::has_sent_label(labels, sent_label)).then_some("not labelled as sent")
    });
    Ok(author)
}

type Signatures = BTreeMap<Sender, (Names, Arc<Habits>)>;

/// How each sender signs, from their headers and all their mail. The folder plays no part, since it
/// is the label, and a text that it shaped would carry a trace of its answer.
fn signatures(authors: &[Author]) -> Signatures {
    let mut by_address: BTreeMap<&str, Vec<&Message>> = BTreeMap::new();
    for message in authors.iter().flat_map(|author| &author.messages) {
        let Sender { address, name } = &message.sender;
        by_address
            .entry(if address.is_empty() { name } else { address })
            .or_default()
            .push(message);
    }
    let learn = |(_, messages): (_, Vec<&Message>)| {
        let lines = Vec::from_iter(
            messages
                .iter()
                .map(|message| Vec::from_iter(message.own.lines())),
        );
        let habits = Arc::new(Habits::learn(lines.iter().map(Vec::as_slice)));
        let senders = BTreeSet::from_iter(messages.iter().map(|message| &message.sender));
        Vec::from_iter(senders.into_iter().map(|sender| {
            (
                sender.clone(),
                (Names::new([&*sender.name, &sender.address]), habits.clone()),
            )
        }))
    };
    by_address.into_par_iter().flat_map_iter(learn).collect()
}

impl Author {
    fn leave_out(&mut self, mut objection: impl FnMut(&Message) -> Option<&'static str>) {
        self.messages.retain(|message| {
            let left_out = objection(message)
                .map(|reason| SetAside::by_design(message.place.clone(), reason, &message.own));
            left_out
                .map(|left_out| self.set_aside.push(left_out))
                .is_none()
        });
    }

    fn keep_own(&mut self) {
        let (is_owner, mut seen) = (
            mailbox::owner(&self.name, &self.messages),
            foldhash::HashSet::default(),
        );
        self.leave_out(|message| {
            // Exports disagree about time zones, so only the minute of the date tells copies apart.
            let minute = message.date.map(|seconds| seconds.rem_euclid(3600) / 60);
            if !is_owner(message) {
                return Some("sent by someone other than the folder's owner");
            }
            (!seen.insert((message.key, minute))).then_some("a copy of another mail")
        });
    }

    fn rows(&self, signatures: &Signatures) -> Result<Rows> {
        let unsigned = |message: &Message| {
            let (names, habits) = &signatures[&message.sender];
            sign_off::unsigned(&Vec::from_iter(message.own.lines()), names, habits)
        };
        let texts: Vec<String> = self.messages.par_iter().map(unsigned).collect();
        let (kept, wordless): (Vec<_>, Vec<_>) = self
            .messages
            .iter()
            .zip(texts)
            .partition(|(_, text)| text.contains(char::is_alphanumeric));
        let wordless = wordless.iter().map(|(message, _)| {
            SetAside::by_design(
                message.place.clone(),
                "no words of the author's own",
                &message.own,
            )
        });
        Ok(Rows {
            batch: table(&self.name, &kept)?,
            places: kept.iter().map(|mail| mail.0.place.clone()).collect(),
            set_aside: self.set_aside.iter().cloned().chain(wordless).collect(),
        })
    }
}

fn table(author: &str, mails: &[(&Message, String)]) -> Result<RecordBatch> {
    let dates: TimestampMillisecondArray = mails
        .iter()
        .map(|mail| mail.0.date.map(|seconds| seconds * 1000))
        .collect();
    let table = [
        (ID, column(mails, |mail| Some(mail.0.id()))),
        (TEXT, column(mails, |mail| Some(&mail.1))),
        (LABEL, column(mails, |_| Some(author))),
        (
            "sender",
            column(mails, |mail| {
                Some(&mail.0.sender.address).filter(|address| !address.is_empty())
            }),
        ),
        ("date", Arc::new(dates.with_timezone("UTC")) as ArrayRef),
        ("subject", column(mails, |mail| mail.0.subject.as_ref())),
        ("path", column(mails, |mail| Some(&mail.0.path))),
    ];
    columns::batch(mails.len(), table)
}
