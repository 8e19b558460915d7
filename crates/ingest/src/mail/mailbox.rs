//! Whose mail a file is, and whether they sent it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use quire_core::{Error, Result};
use quire_tables::Job;

use super::message::{Message, Sender};
use crate::rows::SetAside;
use crate::table::folded;
use crate::tree::{self, Member};

/// Words in the name of a folder of sent mail, as mail programs spell it in several languages.
const SENT: [&str; 11] = [
    "sent",
    "sentitems",
    "sentmail",
    "gesendet",
    "gesendete",
    "envoyés",
    "enviados",
    "inviata",
    "verzonden",
    "skickat",
    "отправленные",
];
const RECEIVED: [&str; 5] = ["inbox", "posteingang", "réception", "entrada", "входящие"];

pub(super) struct Mailbox {
    pub author: String,
    pub sent: Vec<Member>,
    pub left_out: Vec<SetAside>,
}

fn is_named(name: &str, words: &[&str]) -> bool {
    name.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| words.contains(&word))
}

/// The folders between the author's and the mail; for an mbox, the file is a folder too.
fn folders(member: &Member) -> &[String] {
    let is_mbox = member.file_name().ends_with(".mbox")
        || member.names.len() == 2
            && member
                .file_name()
                .chars()
                .all(|c| c.is_alphabetic() || c == ' ');
    &member.names[1..(member.names.len() - usize::from(!is_mbox)).max(1)]
}

/// Whether the whole name is one that mail programs give, so that `ann_sent` can be an author's
/// folder.
fn is_standard_folder(name: &str) -> bool {
    const FILLERS: [&str; 12] = [
        "",
        "items",
        "mail",
        "messages",
        "elemente",
        "objekte",
        "éléments",
        "elementos",
        "posta",
        "boîte",
        "bandeja",
        "de",
    ];
    let is_known = |word: &str| {
        SENT.contains(&word)
            || RECEIVED.contains(&word)
            || FILLERS.contains(&word)
            || ["cur", "new"].contains(&word)
    };
    name.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .all(is_known)
        && !FILLERS.contains(&name.to_lowercase().as_str())
}

/// What mail programs and servers keep beside the mail.
fn is_index(name: &str) -> bool {
    const NAMES: [&str; 8] = [
        "subscriptions",
        "maildirfolder",
        "maildirsize",
        "table_of_contents",
        "Info.plist",
        "msgFilterRules.dat",
        "popstate.dat",
        "filterlog.html",
    ];
    NAMES.contains(&name)
        || name.ends_with(".msf")
        || ["dovecot.", "dovecot-", "courierimap", "cyrus."]
            .iter()
            .any(|start| name.starts_with(start))
}

/// Whether Gmail's labels mark a mail as sent. `named` is the user's word for that.
pub(super) fn has_sent_label(labels: &str, named: Option<&str>) -> bool {
    crate::literal::comma_separated(labels).any(|label| match named {
        Some(named) if folded(label) == folded(named) => true,
        _ => is_named(label, &SENT) && is_standard_folder(label),
    })
}

pub(super) fn list(path: &Path, job: &Job) -> Result<Vec<Mailbox>> {
    // Maildir++ hides its folders behind a dot, as in `.Sent`.
    let mut members = tree::list(
        path,
        |name| {
            is_index(name)
                || quire_tables::files::is_litter(name)
                    && (name.starts_with("._") || !is_named(name, &SENT))
        },
        job,
    )?;
    if members.is_empty() {
        return Err(Error::data(format!("{} holds no files", path.display()))
            .hint("lay mail out as FOLDER/AUTHOR/MAIL"));
    }
    // The root is an author's own folder where mails, or a mailbox's folders, lie directly in it.
    let is_one_author = |members: &[Member], level: usize| {
        let is_mailbox_folder = |member: &Member| {
            member.names.len() > level + 1 && is_standard_folder(&member.names[level])
        };
        let all_in_one = members
            .iter()
            .all(|member| member.names.get(level) == members[0].names.get(level));
        members.iter().all(|member| member.names.len() <= level + 1)
            || members.iter().any(is_mailbox_folder)
                && !(all_in_one
                    && members.iter().all(|member| {
                        member.names.len() > level + 2
                            && !is_standard_folder(&member.names[level + 1])
                    }))
    };
    if is_one_author(&members, 0) {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let root = real.file_name().unwrap_or_default().to_string_lossy();
        members
            .iter_mut()
            .for_each(|member| member.names.insert(0, root.to_string()));
    }
    let mut strays = Vec::new();
    loop {
        // A README beside the folders belongs to no author, and must not hide that there is only
        // one folder.
        strays.extend(members.extract_if(.., |member| member.names.len() == 1));
        if members.is_empty() || is_one_author(&members, 1) || !tree::descend(&mut members) {
            break;
        }
    }
    members.extend(strays);

    let mut by_author: BTreeMap<String, Vec<Member>> = BTreeMap::new();
    for member in members {
        let author = if member.names.len() > 1 {
            member.names[0].trim()
        } else {
            ""
        };
        by_author.entry(author.to_owned()).or_default().push(member);
    }
    let sort = |(author, members): (String, Vec<Member>)| {
        let lies_in =
            |member: &Member, words| folders(member).iter().any(|folder| is_named(folder, words));
        let is_whole_mailbox = members
            .iter()
            .any(|member| lies_in(member, &SENT) || lies_in(member, &RECEIVED));
        // `Inbox/Sent to legal` holds received mail; `.INBOX.Sent` and `INBOX/Sent` do not.
        let is_sent_folder =
            |folder: &String| is_named(folder, &SENT) && is_standard_folder(folder);
        let was_sent = |member: &Member| {
            folders(member).iter().any(is_sent_folder)
                || lies_in(member, &SENT) && !lies_in(member, &RECEIVED)
        };
        let counts =
            |member: &Member| !author.is_empty() && (!is_whole_mailbox || was_sent(member));
        let (sent, others): (Vec<_>, Vec<_>) = members.into_iter().partition(counts);
        let reason = if author.is_empty() {
            "not in an author's folder"
        } else {
            "not in a folder of sent mail"
        };
        let left_out = others
            .into_iter()
            .map(|member| SetAside::by_design(member.place, reason, ""))
            .collect();
        Mailbox {
            author,
            sent,
            left_out,
        }
    };
    Ok(by_author.into_iter().map(sort).collect())
}

/// Tells the owner's mail from an assistant's. The owner is whoever shares a name with the folder
/// or, failing that, with its commonest sender. Where that leaves less than half, the folder is a
/// team's and all count.
pub(super) fn owner(author: &str, messages: &[Message]) -> impl Fn(&Message) -> bool + use<> {
    let mut counts: BTreeMap<&Sender, usize> = BTreeMap::new();
    messages
        .iter()
        .for_each(|message| *counts.entry(&message.sender).or_default() += 1);
    let names_of = |sender: &Sender| {
        name_words(&format!(
            "{} {}",
            sender.name,
            sender.address.split('@').next().unwrap_or_default()
        ))
    };
    let commonest = counts
        .iter()
        .max_by_key(|(_, count)| **count)
        .map(|(sender, _)| *sender);
    let mut names = name_words(author);
    if counts
        .keys()
        .all(|sender| names_of(sender).is_disjoint(&names))
    {
        names = commonest.map(names_of).unwrap_or_default();
    }
    let is_other = |sender: &Sender| {
        let known = names_of(sender);
        let is_commonest = commonest.is_some_and(|commonest| commonest.address == sender.address);
        !is_commonest
            && !known.is_empty()
            && !known
                .iter()
                .any(|word| names.iter().any(|name| word.contains(name.as_str())))
    };
    let mut others: BTreeSet<Sender> = counts
        .keys()
        .copied()
        .filter(|sender| is_other(sender))
        .cloned()
        .collect();
    if 2 * others.iter().map(|sender| counts[sender]).sum::<usize>() >= messages.len() {
        others.clear();
    }
    move |message| !others.contains(&message.sender)
}

fn name_words(name: &str) -> BTreeSet<String> {
    name.to_lowercase()
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.chars().count() > 2)
        .map(String::from)
        .collect()
}
