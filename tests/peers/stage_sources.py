"""Each kind of source that `quire-ingest` reads, with a given number of rows."""

import json
import random
import re
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from stage_inputs import passages, split_rows
from workspace import Workspace

STORY = re.compile(r"<REUTERS .*?</REUTERS>\n", re.DOTALL)
STORIES_A_FILE = 1_000
ROWS_A_CHAPTER = 5
DAYS = 3_650


def unsplit(workspace: Workspace, rows: int) -> Any:
    """The passages, with a made-up `chapter` to group by and `day` to order by."""
    table, generator = split_rows(passages(workspace.data, rows)).drop_columns("split"), random.Random(0)
    chapters = [f"chapter{generator.randrange(rows // ROWS_A_CHAPTER)}" for _ in range(rows)]
    days = [generator.randrange(DAYS) for _ in range(rows)]
    return table.append_column("chapter", pa.array(chapters)).append_column("day", pa.array(days))


def write_csv(workspace: Workspace, rows: int, path: Path) -> None:
    pyarrow.csv.write_csv(unsplit(workspace, rows), path)


def write_json_lines(workspace: Workspace, rows: int, path: Path) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in unsplit(workspace, rows).to_pylist()))


def write_parquet(workspace: Workspace, rows: int, path: Path) -> None:
    pq.write_table(unsplit(workspace, rows), path, compression="zstd")


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_lines(workspace: Workspace, rows: int, folder: Path) -> None:
    for name, column in zip(
        ("texts", "labels"), zip(*passages(workspace.data, rows), strict=True), strict=True
    ):
        write_file(folder / f"{name}.txt", "".join(f"{cell}\n" for cell in column).encode())


def write_folders(workspace: Workspace, rows: int, folder: Path) -> None:
    for number, (text, label) in enumerate(passages(workspace.data, rows)):
        write_file(folder / label / f"{number}.txt", text.encode())


def write_reuters(workspace: Workspace, rows: int, folder: Path) -> None:
    """Past the corpus's end its stories come again, under new ids."""
    files = sorted(workspace.unpacked("reuters21578").glob("*.sgm"))
    stories = (story for file in files for story in STORY.findall(file.read_text("latin-1")))
    numbered = [
        re.sub(r'NEWID="\d+"', f'NEWID="{number}"', story)
        for number, story in enumerate(islice(cycle(stories), rows), 1)
    ]
    for start in range(0, rows, STORIES_A_FILE):
        write_file(
            folder / f"reut2-{start:06}.sgm",
            "".join(numbered[start : start + STORIES_A_FILE]).encode("latin-1"),
        )


def write_mail(workspace: Workspace, rows: int, folder: Path) -> None:
    """Past the corpus's end its mails come again, each with a new first line so that it is no copy."""
    maildir = workspace.unpacked("enron_sent") / "maildir"
    files = sorted(path for path in maildir.rglob("*") if path.is_file())
    random.Random(0).shuffle(files)
    for number, file in enumerate(islice(cycle(files), rows)):
        mail, lap = file.read_bytes(), number // len(files)
        if lap:
            mail = re.sub(rb"\r?\n\r?\n", rb"\g<0>Take %d.\n" % lap, mail, count=1)
        write_file(folder / file.parent.relative_to(maildir) / f"{number}.", mail)


WRITERS: dict[str, Callable[[Workspace, int, Path], None]] = {
    "csv": write_csv,
    "jsonl": write_json_lines,
    "parquet": write_parquet,
    "lines": write_lines,
    "folders": write_folders,
    "reuters": write_reuters,
    "mail": write_mail,
}


def source(workspace: Workspace, kind: str, rows: int) -> Path:
    return workspace.cached_input(f"source-{rows}.{kind}", lambda path: WRITERS[kind](workspace, rows, path))
