//! E-mail, one folder per author, cut down to what the author typed.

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

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, TimestampMillisecondArray};
use quire_core::Result;
use quire_tables::Job;
use quire_tables::columns::{self, ID, LABEL, TEXT};
use rayon::prelude::*;
use serde::Serialize;

use self::habits::Habits;
use self::mailbox::Mailbox;
use self::message::Message;
use self::names::Names;
use crate::rows::{self, Opened, RowStream, Rows, SetAside, column};
use crate::tree::Tally;
use crate::{Options, TextEncoding};

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// A folder or tar with one folder per author: mails directly inside, or a whole mailbox
    #[serde(skip)]
    folder: PathBuf,
}

impl Settings {
    pub(crate) fn open(&self, options: &Options, job: &Job) -> Result<Opened> {
        let mailboxes: Arc<[Mailbox]> = mailbox::list(&self.folder, job)?.into();
        let (tally, encoding) = (Tally::default(), options.encoding);
        let fingerprint = tally.clone();
        let rows = move || -> RowStream {
            let (mailboxes, tally) = (mailboxes.clone(), tally.clone());
            Box::new(
                (0..mailboxes.len()).map(move |author| read(&mailboxes[author], encoding, &tally)),
            )
        };
        Ok(Opened::new(
            rows::name(&self.folder).to_string(),
            table("", &[])?.schema(),
            move || vec![fingerprint.hex()],
            rows,
        ))
    }
}

/// One author's mail is held at a time, since their aliases and sign-offs show only across all of
/// it.
fn read(mailbox: &Mailbox, encoding: Option<TextEncoding>, tally: &Tally) -> Result<Rows> {
    let mut set_aside = mailbox.left_out.clone();
    let mut messages = Vec::new();
    for file in mailbox
        .sent
        .par_iter()
        .map(|member| message::read(member, encoding, tally))
        .collect::<Vec<_>>()
    {
        for outcome in file? {
            outcome.map_or_else(|bad| set_aside.push(bad), |message| messages.push(message));
        }
    }
    let mut leave_out = |message: &Message, reason| {
        set_aside.push(SetAside::by_design(
            message.place.clone(),
            reason,
            &message.own,
        ))
    };

    let is_owner = mailbox::owner(&mailbox.author, &messages);
    let mut seen = foldhash::HashSet::default();
    messages.retain(|message| {
        // Exports disagree about time zones, so only the minute of the date tells copies apart.
        let minute = message.date.map(|seconds| seconds.rem_euclid(3600) / 60);
        let objection = if !is_owner(message) {
            Some("sent by someone other than the folder's owner")
        } else {
            (!seen.insert((message.key, minute))).then_some("a copy of another mail")
        };
        objection
            .inspect(|reason| leave_out(message, reason))
            .is_none()
    });

    let lines: Vec<Vec<&str>> = messages
        .par_iter()
        .map(|message| message.own.lines().collect())
        .collect();
    let habits = Habits::learn(lines.iter().map(Vec::as_slice));
    let mut names = BTreeMap::new();
    for sender in messages.iter().map(|message| &message.sender) {
        names
            .entry(sender)
            .or_insert_with(|| Names::new([&*sender.name, &sender.address, &mailbox.author]));
    }
    let unsigned = |(message, lines): (&Message, &Vec<&str>)| {
        sign_off::unsigned(lines, &names[&message.sender], &habits)
    };
    let texts: Vec<String> = messages.par_iter().zip(&lines).map(unsigned).collect();
    let (kept, wordless): (Vec<_>, Vec<_>) = messages
        .iter()
        .zip(texts)
        .partition(|(_, text)| text.contains(char::is_alphanumeric));
    wordless
        .iter()
        .for_each(|(message, _)| leave_out(message, "no words of the author's own"));
    Ok(Rows {
        batch: table(&mailbox.author, &kept)?,
        places: kept.iter().map(|mail| mail.0.place.clone()).collect(),
        set_aside,
    })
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
