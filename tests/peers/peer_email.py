"""Python's `email`: every file's decoded body and its From, Date and Subject, kept in memory."""

import argparse
import email
import email.policy
from collections.abc import Callable
from email.header import decode_header, make_header
from pathlib import Path

from stopwatch import report_timed

HEADERS = ("From", "Date", "Subject")


def read_default(source: bytes) -> list[str]:
    message = email.message_from_bytes(source, policy=email.policy.default)
    body = message.get_body(preferencelist=("plain", "html"))
    return [*(str(message.get(name, "")) for name in HEADERS), "" if body is None else body.get_content()]


def read_compat32(source: bytes) -> list[str]:
    message = email.message_from_bytes(source, policy=email.policy.compat32)
    headers = [str(make_header(decode_header(message.get(name, "")))) for name in HEADERS]
    for part in message.walk():
        if part.get_content_maintype() == "text" and isinstance(body := part.get_payload(decode=True), bytes):
            return [*headers, body.decode(part.get_content_charset("ascii"), "replace")]
    return [*headers, ""]


READERS = {"default": read_default, "compat32": read_compat32}


def read_mails(folder: Path, read: Callable[[bytes], list[str]]) -> list[list[str]]:
    return [read(path.read_bytes()) for path in folder.rglob("*") if path.is_file()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("policy", choices=READERS)
    args = parser.parse_args()
    report_timed(lambda: len(read_mails(args.folder, READERS[args.policy])))
