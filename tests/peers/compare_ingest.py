"""`quire-ingest` against the Python libraries that people use for the same sources."""

import csv
import itertools
import random
from pathlib import Path

import pyarrow.parquet as pq

from comparison import Bench, Group, Result
from tasks import read_csv

BIG_CSV_BYTES = 500_000_000


def time_ingest(bench: Bench, kind: str, source: Path) -> Result:
    documents = bench.folder("ingest") / f"{kind}.parquet"
    result = bench.time_quire(bench.stage("ingest", kind, source, "-o", documents))
    return result.with_scores({"rows": pq.read_metadata(documents).num_rows})


def reuters(bench: Bench) -> list[Result]:
    folder = bench.unpacked("reuters21578")
    return [time_ingest(bench, "reuters", folder)] + [
        bench.time_peer(f"BeautifulSoup, {parser}", "beautifulsoup.parse", folder, parser)
        for parser in ("html.parser", "lxml")
    ]


def mail(bench: Bench) -> list[Result]:
    folder = bench.unpacked("enron_sent") / "maildir"
    return [time_ingest(bench, "mail", folder)] + [
        bench.time_peer(f"email, {policy} policy", "email.parse", folder, policy)
        for policy in ("default", "compat32")
    ]


def table(bench: Bench) -> list[Result]:
    source = bench.cached_input("big.csv", lambda path: write_big_csv(bench.spooky_csv, path))
    output = bench.folder("ingest") / "pandas.parquet"
    return [time_ingest(bench, "table", source)] + [
        bench.time_peer(f"pandas, {engine} engine", "pandas.convert", source, output, engine)
        for engine in ("c", "pyarrow")
    ]


def write_big_csv(spooky: Path, path: Path) -> None:
    """Each text joins two random sentences, so that a Parquet dictionary cannot swallow the column."""
    sentences, generator = read_csv(spooky), random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        written = writer.writerow(["id", "text", "label"])
        for number in itertools.count():
            first, second = generator.choices(sentences, k=2)
            written += writer.writerow([f"id{number}", f"{first['text']} {second['text']}", first["author"]])
            if written >= BIG_CSV_BYTES:
                break


INGEST = Group(
    "ingest",
    "Reuters-21578, Enron's sent mail and a 500 MB CSV. Quire and pandas write Parquet; BeautifulSoup and "
    "`email` only parse. Quire keeps fewer mails, since it drops copies and those with no words of their own.",
    {"reuters": reuters, "mail": mail, "table": table},
)
