"""Writes OUT/TASK/split.parquet for the classification tasks that Quire and its peers are scored on."""

import csv
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from measure import Argument, Command, CommandFailed, run, run_in_turn
from split_table import rows_on
from workspace import Workspace, workspace_parser

Row = dict[str, str | list[str]]
Writer = Callable[[Workspace, Path], None]

BOOK_CHARACTERS = 700_000
PASSAGE_CHARACTERS = 225
GUTENBERG_BODY = re.compile(
    r"^\*\*\* ?START OF[^\n]*\n(.*?)^(?:\*\*\* ?END OF|End of (?:the )?Project Gutenberg)",
    re.DOTALL | re.MULTILINE,
)
FASTTEXT_LABEL = re.compile(r"__label__(\S+)\s*")


def ingest_and_split(workspace: Workspace, split: Path, *source: Argument) -> tuple[Command, Command]:
    """The two commands that turn a source into `split`, which is 80/20 unless the source has its own."""
    documents = split.with_name("documents.parquet")
    return (
        workspace.stage("ingest", *source, "-o", documents),
        workspace.stage("split", documents, "--test", "0.2", "--seed", "0", "-o", split),
    )


def spooky_stages(workspace: Workspace, split: Path) -> tuple[Command, Command]:
    return ingest_and_split(workspace, split, "table", workspace.spooky_csv, "--label", "author")


def spooky(workspace: Workspace, split: Path) -> None:
    run_in_turn(spooky_stages(workspace, split))


def reuters(workspace: Workspace, split: Path) -> None:
    documents, archive = split.with_name("documents.parquet"), workspace.data / "reuters21578.tar.gz"
    run(workspace.stage("ingest", "reuters", archive, "--subset", "modapte-90", "-o", documents))
    run(workspace.stage("split", documents, "-o", split))


def enron(workspace: Workspace, split: Path) -> None:
    run_in_turn(ingest_and_split(workspace, split, "mail", workspace.data / "enron_sent.tar.gz"))


def enciphered(workspace: Workspace, split: Path) -> None:
    folder = workspace.data / "novels-obfuscated"
    run_in_turn(
        ingest_and_split(workspace, split, "lines", folder / "xval.txt", "--labels", folder / "yval.txt")
    )


def names(workspace: Workspace, split: Path) -> None:
    ingest, draw_split = ingest_and_split(workspace, split, "lines", workspace.data / "names")
    run(ingest)
    drop_repeated_texts(split.with_name("documents.parquet"))
    run(draw_split)


def drop_repeated_texts(documents: Path) -> None:
    table = pq.read_table(documents)
    first_rows: dict[str, int] = {}
    for row, text in enumerate(table["text"].to_pylist()):
        first_rows.setdefault(text, row)
    # Quire's metadata would describe the table as it was before.
    pq.write_table(table.take(list(first_rows.values())).replace_schema_metadata(), documents)


def read_books(data: Path) -> Iterator[tuple[str, str]]:
    """Each novel's name and its text, on one line."""
    for book in sorted((data / "novels").glob("*.txt")):
        (body,) = GUTENBERG_BODY.findall(book.read_text("utf-8-sig"))
        yield book.stem, " ".join(body.split())


def novels(data: Path) -> Iterator[Row]:
    for book, body in read_books(data):
        text = body.lower()[:BOOK_CHARACTERS]
        count = len(text) // PASSAGE_CHARACTERS
        for number in range(count):
            passage = text[number * PASSAGE_CHARACTERS : (number + 1) * PASSAGE_CHARACTERS]
            side = "train" if number < count * 4 // 5 else "test"
            yield {"text": passage, "label": book, "group": book, "split": side}


def nana(data: Path) -> Iterator[Row]:
    for side, stem in (("train", "dev"), ("test", "test")):
        texts, labels = (read_lines(data / "nana" / f"{stem}.{suffix}") for suffix in ("src", "tgt"))
        for text, label in zip(texts, labels, strict=True):
            yield {"text": text, "label": label, "split": side}


def banking77(data: Path) -> Iterator[Row]:
    for side in ("train", "test"):
        for record in read_csv(data / "banking77" / f"{side}.csv"):
            yield {"text": record["text"], "label": record["category"], "split": side}


def hwu64(data: Path) -> Iterator[Row]:
    for side in ("train", "test"):
        texts, labels = (read_lines(data / "hwu64" / side / name) for name in ("seq.in", "label"))
        for text, label in zip(texts, labels, strict=True):
            yield {"text": text, "label": label, "split": side}


def sst2(data: Path) -> Iterator[Row]:
    for side in ("train", "test"):
        for line in read_lines(data / "sst2" / f"stsa.binary.{side}"):
            yield {"text": line[2:], "label": line[0], "split": side}


def agnews(workspace: Workspace, split: Path) -> None:
    source = workspace.data / "agnews" / "test.csv"
    flags = ["--no-header", "--label", "1", "--text", "2", "--text", "3"]
    run_in_turn(ingest_and_split(workspace, split, "table", source, *flags))


def gnad(workspace: Workspace, split: Path) -> None:
    with (workspace.data / "gnad" / "test.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            {"text": text, "label": label} for label, text in csv.reader(file, delimiter=";", quotechar="'")
        ]
    pq.write_table(pa.Table.from_pylist(rows), source := split.with_name("source.parquet"))
    run_in_turn(ingest_and_split(workspace, split, "table", source))


def cooking(data: Path) -> Iterator[Row]:
    for side, suffix in (("train", "train"), ("test", "valid")):
        for line in read_lines(data / "cooking" / f"cooking.{suffix}"):
            yield {
                "text": FASTTEXT_LABEL.sub("", line),
                "labels": FASTTEXT_LABEL.findall(line),
                "split": side,
            }


def read_lines(path: Path) -> list[str]:
    # `splitlines` would also break at Unicode separators, and put parallel files out of step.
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def from_rows(read: Callable[[Path], Iterator[Row]]) -> Writer:
    """A task that is written without Quire."""

    def write(workspace: Workspace, split: Path) -> None:
        rows = [{"id": str(number), **row} for number, row in enumerate(read(workspace.data))]
        pq.write_table(pa.Table.from_pylist(rows), split, compression="zstd")

    return write


TASKS: dict[str, Writer] = {
    "spooky": spooky,
    "reuters": reuters,
    "enron": enron,
    "novels": from_rows(novels),
    "enciphered": enciphered,
    "names": names,
    "nana": from_rows(nana),
    "banking77": from_rows(banking77),
    "cooking": from_rows(cooking),
}
# Tasks that turn on what a text means.
MEANING_TASKS: dict[str, Writer] = {
    "banking77": TASKS["banking77"],
    "hwu64": from_rows(hwu64),
    "sst2": from_rows(sst2),
    "agnews": agnews,
}
ALL_TASKS = TASKS | MEANING_TASKS | {"gnad": gnad}


def prepare(workspace: Workspace, task: str) -> Path:
    split = workspace.folder(task) / "split.parquet"
    ALL_TASKS[task](workspace, split)
    return split


def with_few_rows(split: Path, rows_a_class: int, draw: int) -> Path:
    """Beside `split`, a table with all its test rows and a random few of each class's training rows.

    `train.parquet`, beside that, has only those.
    """
    table = pq.read_table(split, columns=["id", "text", "label", "split"]).replace_schema_metadata()
    sides, labels = table["split"].to_pylist(), table["label"].to_pylist()
    taken: Counter[str] = Counter()
    kept = []
    for row in random.Random(draw).sample(range(len(table)), len(table)):
        taken[labels[row]] += sides[row] != "test"
        if sides[row] == "test" or taken[labels[row]] <= rows_a_class:
            kept.append(row)
    few = split.parent / f"{rows_a_class}-{draw}" / split.name
    few.parent.mkdir(exist_ok=True)
    pq.write_table(table := table.take(sorted(kept)), few)
    pq.write_table(rows_on(table, "train"), few.with_name("train.parquet"))
    return few


def main() -> None:
    parser = workspace_parser(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"{', '.join(ALL_TASKS)} (default: all)")
    args = parser.parse_args()
    if unknown := [task for task in args.tasks if task not in ALL_TASKS]:
        parser.error(f"no task named {', '.join(unknown)}; choose from {', '.join(ALL_TASKS)}")
    try:
        for task in args.tasks or ALL_TASKS:
            print(prepare(Workspace(args.bin, args.data, args.out), task))
    except CommandFailed as failure:
        sys.exit(f"error: {failure}")


if __name__ == "__main__":
    main()
