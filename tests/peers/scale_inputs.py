"""Large tables, recombined from Spooky's sentences."""

import csv
import random
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks import read_csv
from workspace import Workspace

GROUP_ROWS = 1_000_000
FRAGMENT_WORDS = 3


def write_recombined(spooky: Path, rows: int, path: Path) -> None:
    """Distinct texts: the first half of one sentence, then the second half of another by its author."""
    heads, tails, generator = [], defaultdict(list), random.Random(0)
    for record in read_csv(spooky):
        words = record["text"].split()
        heads.append((" ".join(words[: len(words) // 2]), record["author"]))
        tails[record["author"]].append(" ".join(words[len(words) // 2 :]))
    authors: dict[str, str] = {}
    while len(authors) < rows:
        head, author = generator.choice(heads)
        authors.setdefault(f"{head} {generator.choice(tails[author])}", author)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "text", "label"])
        writer.writerows((f"id{number}", *row) for number, row in enumerate(authors.items()))


def write_short(spooky: Path, rows: int, path: Path) -> None:
    """The first words of one sentence and the last of another."""
    sentences, generator = [record["text"].split() for record in read_csv(spooky)], np.random.default_rng(0)
    heads = pa.array([" ".join(words[:FRAGMENT_WORDS]) for words in sentences])
    tails = pa.array([" ".join(words[-FRAGMENT_WORDS:]) for words in sentences])
    with pq.ParquetWriter(path, pa.schema({"text": pa.string()}), compression="zstd") as writer:
        for start in range(0, rows, GROUP_ROWS):
            first, second = generator.integers(len(sentences), size=(2, min(GROUP_ROWS, rows - start)))
            writer.write_table(
                pa.table({"text": pc.binary_join_element_wise(heads.take(first), tails.take(second), " ")})
            )


def recombined(workspace: Workspace, rows: int) -> Path:
    return workspace.cached_input(
        f"recombined-{rows}.csv", partial(write_recombined, workspace.spooky_csv, rows)
    )


def short_texts(workspace: Workspace, rows: int) -> Path:
    return workspace.cached_input(f"short-{rows}.parquet", partial(write_short, workspace.spooky_csv, rows))


def write_stream(table: Path, path: Path) -> None:
    """A Parquet table as an Arrow IPC stream."""
    file = pq.ParquetFile(table)
    with pa.ipc.new_stream(str(path), file.schema_arrow) as writer:
        for batch in file.iter_batches():
            writer.write_batch(batch)
