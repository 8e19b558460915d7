"""`quire-ingest mail` keeps only the author's own words.

The measures share nothing with the cleaner and lean towards blame: the names are listed by hand, and a
marker counts wherever it stands, even if the author typed it.
"""

import re

import pyarrow.parquet as pq
import pytest

FOREIGN = {
    "header line": r"^[ \t>]*(?:from|to|cc|bcc|sent|sent by|date|subject|reply-to|importance|message-id"
    r"|mime-version|content-[\w-]+|x-[\w-]+)[ \t]*:",
    "quoted line": r"^[ \t]*>",
    "reply marker": r"original\s+message|\b(?:wrote|writes)\s*:|please\s+respond\s+to\s+\S+@|reply\s+separator",
    "forward marker": r"forwarded\s+(?:by|message)|inline\s+attachment\s+follows",
    "Lotus Notes address": r"\w/[\w&]+@(?:ect|ees|enron)|\w@(?:ect|ees|enron\w*)\b(?!\.\w)",
    "Lotus Notes date": r"\d\d/\d\d/\d{2,4}\s+\d\d:\d\d(?::\d\d)?\s+[ap]m",
}

# First names, nicknames, surnames and initials. The folder of Mike McConnell also has mail from Mark.
NAMES = {
    "arnold-j": "john johnny arnold ja j",
    "badeer-r": "robert bob badeer rb bb",
    "brawner-s": "sandra sandy brawner sb sfb s",
    "carson-m": "mike michael carson mc m",
    "cuilla-m": "martin marty cuilla mc m",
    "dean-c": "clint craig dean cd c",
    "delainey-d": "david dave delainey dd dwd d",
    "derrick-j": "james jim derrick jd jvd j",
    "donoho-l": "lindy donoho ld l",
    "fossum-d": "drew fossum df d",
    "giron-d": "darron giron dg dcg d",
    "keavey-p": "peter pete keavey pk pfk p",
    "lewis-a": "andrew andy lewis al ahl",
    "mcconnell-m": "mike michael mark mcconnell mm msm m",
}


@pytest.fixture(scope="module")
def mails(quire, workspace):
    documents = workspace.folder("mail") / "documents.parquet"
    quire("ingest", "mail", workspace.data / "enron_sent.tar.gz", "-o", documents)
    return pq.read_table(documents).to_pylist()


def ends_in_own_name(mail):
    """Looks past punctuation and a telephone extension. "I'm" and "p.m." are words, not initials."""
    words = re.findall(r"[ap]\.m\b|[a-z]+(?:['’][a-z]+)?", mail["text"].lower())
    words = [word for word in words if word not in ("x", "ext")]
    return bool(words) and words[-1] in NAMES[mail["label"]].split()


def test_few_texts_hold_a_header_or_a_marker(mails):
    blamed = set()
    for name, pattern in FOREIGN.items():
        paths = {
            mail["path"] for mail in mails if re.search(pattern, mail["text"], re.IGNORECASE | re.MULTILINE)
        }
        print(f"{name}: {len(paths)}", *sorted(paths)[:3])
        blamed |= paths
    print(f"{len(blamed)} of {len(mails)} texts: {len(blamed) / len(mails):.2%}")
    assert len(blamed) / len(mails) < 0.01


def test_few_texts_end_in_the_author_s_name(mails):
    signed = [mail["path"] for mail in mails if ends_in_own_name(mail)]
    print(f"{len(signed)} of {len(mails)} texts: {len(signed) / len(mails):.2%}", *signed[:3])
    assert len(signed) / len(mails) < 0.03


def test_enough_distinct_mails_are_kept(mails):
    distinct = {" ".join(mail["text"].casefold().split()) for mail in mails}
    print(f"{len(mails)} mails, {len(distinct)} distinct texts")
    assert {mail["label"] for mail in mails} == set(NAMES)
    assert "" not in distinct
    assert len(distinct) >= 4_500
