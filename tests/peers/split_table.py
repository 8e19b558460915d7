"""Reading the split table that Quire and the peers share, and writing a peer's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset  # The first read would import this, inside a peer's timed part.
import pyarrow.parquet as pq


@dataclass(frozen=True)
class Rows:
    """Texts and their labels. A row of a single-label task has a list of one."""

    texts: list[str]
    labels: list[list[str]]


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows
    several_labels: bool


def label_lists(cells: Sequence[str | list[str] | None]) -> list[list[str]]:
    """One shape for a column of labels or of lists of them. A null has no labels."""
    return [[cell] if isinstance(cell, str) else cell or [] for cell in cells]


def label_column(table: Any) -> str:
    return "labels" if "labels" in table.column_names else "label"


def read_test_table(path: Path) -> Any:
    return pq.read_table(path, filters=[("split", "==", "test")])


def read_split(path: Path) -> Split:
    train = pq.read_table(path, filters=[("split", "!=", "test")])
    column = label_column(train)

    def rows(table: Any) -> Rows:
        return Rows(table["text"].to_pylist(), label_lists(table[column].to_pylist()))

    return Split(rows(train), rows(read_test_table(path)), column == "labels")


def write_predicted(predicted: Sequence[Sequence[str]], path: Path) -> int:
    """Saves the labels predicted for each test row, in order, and returns the number of rows."""
    pq.write_table(pa.table({"predicted": predicted}), path)
    return len(predicted)
