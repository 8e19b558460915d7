"""Labelled rows for the `stages` table, cut from the novels so that no two rows share a passage."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from tasks import read_books, read_lines
from workspace import Workspace

SIZES = {"small": 200, "usual": 5_000, "large": 50_000}
PASSAGE_CHARACTERS = 140
BOOK_CHARACTERS = 1_000_000
LONG_CHARACTERS = 10_000
ROWS_FOR_A_LONG_DOCUMENT = 10
ROWS_A_CLASS = 5
TEST_EVERY = 5
STEM_LETTERS = 5

Labelled = list[tuple[str, str]]
Builder = Callable[[Path, int], Labelled]


@cache
def book_passages(data: Path, characters: int) -> Labelled:
    """Distinct passages that end at a word's end, in reading order, each with its book."""
    passage = re.compile(rf"\S.{{{characters - 1}}}\S*")
    found = {
        text: book for book, body in read_books(data) for text in passage.findall(body[:BOOK_CHARACTERS])
    }
    return list(found.items())


def passages(data: Path, rows: int) -> Labelled:
    return random.Random(0).sample(book_passages(data, PASSAGE_CHARACTERS), rows)


def long_documents(data: Path, rows: int) -> Labelled:
    """The novels fill only some hundreds of these, so there are fewer than `rows`."""
    count = max(rows // ROWS_FOR_A_LONG_DOCUMENT, 100)
    return random.Random(0).sample(book_passages(data, LONG_CHARACTERS), count)


def many_classes(data: Path, rows: int) -> Labelled:
    """A class is one scene: a few passages in a row."""
    texts = [text for text, _ in book_passages(data, 2 * PASSAGE_CHARACTERS)]
    starts = random.Random(0).sample(range(0, len(texts) - ROWS_A_CLASS, ROWS_A_CLASS), rows // ROWS_A_CLASS)
    return [(text, f"scene{start}") for start in starts for text in texts[start : start + ROWS_A_CLASS]]


def without_spaces(data: Path, rows: int) -> Labelled:
    return [(text.replace(" ", ""), book) for text, book in passages(data, rows)]


def single_words(data: Path, rows: int) -> Labelled:
    """NaNa's last names, of twelve nationalities. No two begin alike, which keeps out variant spellings."""
    names, countries = (read_lines(data / "nana" / f"dev.{suffix}") for suffix in ("src", "tgt"))
    words = ((name.split()[-1], country) for name, country in zip(names, countries, strict=True))
    distinct = {word[:STEM_LETTERS].lower(): (word, country) for word, country in words if word.isalpha()}
    commonest = sorted(by_label(distinct.values()).values(), key=len)[-12:]
    return random.Random(0).sample([row for group in commonest for row in group], rows)


def by_label(rows: Iterable[tuple[str, str]]) -> dict[str, Labelled]:
    groups = defaultdict(list)
    for text, label in rows:
        groups[label].append((text, label))
    return groups


UNTUNED: dict[str, Builder] = {
    "long documents": long_documents,
    "many classes": many_classes,
    "no spaces": without_spaces,
    "one word": single_words,
}


def split_rows(rows: Labelled) -> Any:
    """A shuffled table that tests on a fifth of each class."""
    records = [
        {"text": text, "label": label, "split": "train" if (number + 1) % TEST_EVERY else "test"}
        for group in by_label(rows).values()
        for number, (text, label) in enumerate(group)
    ]
    random.Random(0).shuffle(records)
    return pa.Table.from_pylist([{"id": f"row{number}", **record} for number, record in enumerate(records)])


def split_csv(workspace: Workspace, build: Builder, rows: int) -> Path:
    def write(path: Path) -> None:
        pyarrow.csv.write_csv(split_rows(build(workspace.data, rows)), path)

    return workspace.cached_input(f"{build.__name__}-{rows}.csv", write)
