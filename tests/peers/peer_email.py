"""Python's `email`: every file's decoded body and its From, Date and Subject."""

import email
import email.policy
from collections.abc import Callable
from email.header import decode_header, make_header
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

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


def parse(folder: Path, policy: str) -> dict[str, float]:
    return {"rows": len(read_mails(folder, READERS[policy]))}


def ingest(folder: Path, output: Path) -> None:
    columns = list(zip(*read_mails(folder, read_compat32), strict=True))
    pq.write_table(pa.table(columns, names=[*HEADERS, "text"]), output, compression="zstd")
