"""Reading the split table that Quire and the peers share, and writing a peer's answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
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


def read_table(path: Path) -> Any:
    return pyarrow.csv.read_csv(path) if path.suffix == ".csv" else pq.read_table(path)


def rows_on(table: Any, side: str) -> Any:
    return table.filter(pc.field("split") == side)


def read_test_table(path: Path) -> Any:
    return rows_on(read_table(path), "test")


def write_test_table(split: Path) -> Path:
    test = split.with_name("test.parquet")
    pq.write_table(read_test_table(split).replace_schema_metadata(), test)
    return test


def read_split(path: Path) -> Split:
    table = read_table(path)
    column = label_column(table)

    def rows(part: Any) -> Rows:
        return Rows(part["text"].to_pylist(), label_lists(part[column].to_pylist()))

    return Split(
        rows(table.filter(pc.field("split") != "test")), rows(rows_on(table, "test")), column == "labels"
    )


def write_predicted(predicted: Sequence[Sequence[str]], path: Path) -> dict[str, float]:
    """Saves the labels predicted for each test row, in order, and counts the rows."""
    pq.write_table(pa.table({"predicted": predicted}), path)
    return {"rows": len(predicted)}


def write_answered(answer: Callable[[list[str]], tuple[Any, Any]], source: Path, output: Path) -> None:
    """Saves the source's rows with the label and the confidence that `answer` gives each text."""
    table = read_table(source)
    labels, confidence = answer(table["text"].to_pylist())
    table = table.append_column("predicted", pa.array(labels)).append_column(
        "confidence", pa.array(confidence)
    )
    if output.suffix == ".csv":
        pyarrow.csv.write_csv(table, output)
    else:
        pq.write_table(table, output, compression="zstd")
