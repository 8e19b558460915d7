//! Only what the author typed is kept.

use crate::archives::{gzip, tar};
use crate::workdir::{Workdir, assert_says, column};

const ANN: &str = "Ann Reed <ann.reed@example.com>";
const BOB: &str = "Bob Lund <bob.lund@example.com>";
const OWN: &str = "The figures look right to me.";

fn mail(sender: &str, body: &str) -> String {
    format!(
        "From: {sender}\nTo: team@example.com\nDate: Mon, 14 May 2001 16:39:00 -0700\nSubject: \
         Budget\n\n{body}\n"
    )
}

pub fn multipart() -> String {
    format!(
        "From: {ANN}\nSubject: =?UTF-8?Q?Caf=C3=A9?=\nMIME-Version: 1.0\nContent-Type: \
         multipart/mixed; boundary=cut\n\n--cut\nContent-Type: text/plain; \
         charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\nMeet me at the caf=E9 \
         to=\nmorrow.\n\nOn Monday, Bob Lund wrote:\n> Where shall we meet?\n--cut\nContent-Type: \
         application/pdf\nContent-Transfer-Encoding: base64\n\nJVBERi0xLjQ=\n--cut--\n"
    )
}

pub fn mbox(bodies: &[&str]) -> String {
    let entry = |body: &&str| {
        format!(
            "From ann.reed@example.com Mon May 14 16:39:00 2001\n{}\n",
            mail(ANN, body)
        )
    };
    bodies.iter().map(entry).collect()
}

#[test]
fn a_flat_folder_gives_text_author_and_headers() {
    let dir = Workdir::with("m/reed/1.txt", mail(ANN, OWN));
    dir.write("m/lund/1.txt", mail(BOB, "Lunch is at noon."));
    let rows = dir.rows("ingest mail m");
    assert_eq!(column(&rows, "text"), ["Lunch is at noon.", OWN]);
    assert_eq!(column(&rows, "label"), ["lund", "reed"]);
    let headers = ["sender", "date", "subject", "path"].map(|name| column(&rows, name)[1]);
    assert_eq!(
        headers,
        [
            "ann.reed@example.com",
            "2001-05-14T23:39:00Z",
            "Budget",
            "reed/1.txt"
        ]
    );
}

#[test]
fn quotes_forwards_signatures_and_names_are_cut() {
    let endings = [
        "-----Original Message-----\nFrom: Lund, Bob\nSent: Monday, May 14, 2001 9:00 AM\nTo: \
         Reed, Ann\nSubject: Budget\n\nPlease check these.",
        "------------------ Forwarded by Ann Reed/HQ on 05/14/2001 09:00 AM \
         ------------------\n\nPlease check.",
        "Bob Lund@HQ\n05/14/2001 09:00 AM\nTo: Ann Reed/HQ@HQ\ncc:\nSubject: Budget\n\nPlease \
         check these.",
        "> Please check these.\n> They are due today.",
        "On Mon, May 14, 2001 at 9:00 AM, Bob Lund <bob.lund@example.com> wrote:\n> Please check \
         these.",
        "-- \nAnn Reed\nHead of Accounts\n555-0100",
        "Ann Reed\nExample Corp.\nPhone: (555) 555-0100\nFax: (555) 555-0101",
        "Ann",
    ];
    for ending in endings {
        let dir = Workdir::with("m/reed/1.txt", mail(ANN, &format!("{OWN}\n\n{ending}")));
        assert_eq!(
            column(&dir.rows("ingest mail m"), "text"),
            [OWN],
            "before {ending:?}"
        );
    }
}

#[test]
fn mime_and_transfer_encodings_are_decoded() {
    let dir = Workdir::with("m/reed/1.eml", multipart());
    dir.write(
        "m/reed/2.eml",
        format!("From: {ANN}\nContent-Transfer-Encoding: base64\n\nSXQgaXMgZG9uZS4=\n"),
    );
    dir.write(
        "m/reed/3.eml",
        format!("From: {ANN}\nContent-Type: text/html\n\n<p>Tea <b>&amp;</b> cake.</p>\n"),
    );
    let rows = dir.rows("ingest mail m");
    assert_eq!(
        column(&rows, "text"),
        [
            "Meet me at the café tomorrow.",
            "It is done.",
            "Tea & cake."
        ]
    );
    assert_eq!(rows[0]["subject"], "Café");
}

#[test]
fn in_a_mailbox_sent_mail_counts_once_and_the_rest_is_accounted_for() {
    let files = [
        ("maildir/lund/.Sent/cur/1", mail(BOB, "Lunch is at noon.")),
        ("maildir/reed/_sent_mail/1.", mail(ANN, OWN)),
        ("maildir/reed/inbox/1.", mail(BOB, "Please check these.")),
        ("maildir/reed/sent/1.", mail(ANN, OWN)),
        ("maildir/reed/sent/2.", mail(ANN, "> Please check these.")),
    ];
    let dir = Workdir::with("mail.tar.gz", gzip(tar(&files)));
    files
        .iter()
        .for_each(|(name, content)| dir.write(name, content));
    for source in ["maildir", "mail.tar.gz"] {
        let (rows, notes) = dir.rows_and_notes(&format!("ingest mail {source}"));
        assert_eq!(column(&rows, "text"), ["Lunch is at noon.", OWN]);
        assert_eq!(column(&rows, "label"), ["lund", "reed"]);
        let reasons = [
            "1 row: not in a folder of sent mail",
            "1 row: a copy",
            "1 row: no words",
        ];
        assert_says(&notes, &reasons);
        assert_says(&notes, &["read 5 rows", "kept 2, set aside 3"]);
    }
}

#[test]
fn an_mbox_holds_many_mails() {
    let dir = Workdir::with(
        "m/reed/Sent.mbox",
        mbox(&[OWN, "I will be away on Friday."]),
    );
    dir.write("m/reed/Inbox.mbox", mbox(&["A note to myself."]));
    assert_eq!(
        column(&dir.rows("ingest mail m"), "text"),
        [OWN, "I will be away on Friday."]
    );
}

#[test]
fn an_author_may_be_named_like_a_folder_of_sent_mail() {
    let dir = Workdir::with("m/ann_sent/1.txt", mail(ANN, OWN));
    dir.write("m/bob_sent/1.txt", mail(BOB, "Lunch is at noon."));
    assert_eq!(
        column(&dir.rows("ingest mail m"), "label"),
        ["ann_sent", "bob_sent"]
    );
}

#[test]
fn a_readme_beside_the_maildir_does_not_make_it_an_author() {
    let files = [
        ("README", "Mail of two people.\n".to_owned()),
        ("maildir/lund/sent/1.", mail(BOB, "Lunch is at noon.")),
        ("maildir/reed/sent/1.", mail(ANN, OWN)),
    ];
    let dir = Workdir::with("mail.tar.gz", gzip(tar(&files)));
    files
        .iter()
        .for_each(|(name, content)| dir.write(&format!("m/{name}"), content));
    for source in ["m", "mail.tar.gz"] {
        assert_eq!(
            column(&dir.rows(&format!("ingest mail {source}")), "label"),
            ["lund", "reed"],
            "{source}"
        );
    }
}
