"""A table whose rows are printed as they are measured."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from comparison import Bench
from measure import CommandFailed
from report import Record, table_line


@dataclass(frozen=True)
class Choice:
    rows: re.Pattern[str]
    sizes: Sequence[str]


# A row's first cells, which name it, and what measures the rest.
Pending = tuple[Sequence[str], Callable[[], Sequence[str]]]


@dataclass(frozen=True)
class LiveTable:
    """A heading that ends in a colon has its column aligned right."""

    name: str
    caption: str
    headings: Sequence[str]
    rows: Callable[[Bench, Choice], Iterator[Pending]]


def show(table: LiveTable, bench: Bench, choice: Choice, failures: dict[str, str]) -> Record:
    """Prints the table and saves it as OUT/NAME.md. A failed row does not cost the rest."""
    headings, rows = [heading.removesuffix(":") for heading in table.headings], []
    rule = table_line("---:" if heading.endswith(":") else "---" for heading in table.headings)
    with (bench.out / f"{table.name}.md").open("w", encoding="utf-8") as file:

        def emit(text: str) -> None:
            for stream in (sys.stdout, file):
                print(text, file=stream, flush=True)

        print()
        emit(f"## {table.name}\n\n{table.caption}\n\n{table_line(headings)}\n{rule}")
        for name, measure in table.rows(bench, choice):
            try:
                cells = [*name, *measure()]
            except (CommandFailed, OSError) as failure:
                failures["/".join([table.name, *name])] = str(failure)
                cells = [*name, "failed"]
            cells += [""] * (len(headings) - len(cells))
            rows.append(dict(zip(headings, cells, strict=True)))
            emit(table_line(cells))
    if not rows:
        failures[table.name] = "--rows and --sizes match no row"
    return {"caption": table.caption, "rows": rows}


def seconds_cell(seconds: float) -> str:
    return f"{seconds:.{4 if seconds < 0.1 else 3 if seconds < 1 else 2}f}"
