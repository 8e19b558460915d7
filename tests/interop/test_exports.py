"""Workbooks and Parquet as other libraries write them, and what becomes of rows that they hide."""

import json
import os
import subprocess
import tarfile
import uuid
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ingested(quire, *arguments):
    warnings = quire("ingest", *arguments, "-o", "docs.parquet").stderr
    return pq.read_table("docs.parquet").to_pydict(), warnings


def test_a_sheet_is_read_as_it_is_shown(quire):
    book = openpyxl.Workbook()
    for row in [["id", "text", "label"], [7, "oak", "tree"], [8, "yew"], [9, "#REF!", "#DIV/0!"]]:
        book.active.append(row)
    book.active["A2"].number_format = "0000"
    book.active.merge_cells("C2:C3")
    book.save("book.xlsx")
    table, warnings = ingested(quire, "table", "book.xlsx")
    assert table == {"id": ["0007", "8", "9"], "text": ["oak", "yew", ""], "label": ["tree", "tree", None]}
    assert "B4" in warnings
    book.active["B3"] = "=B2"
    book.save("book.xlsx")
    assert "B3" in quire("ingest", "table", "book.xlsx", "-o", "docs.parquet", exit_code=65).stderr


def test_uuids_and_numbered_classes_are_spelled(quire):
    key, features = uuid.UUID(int=0xABC << 100), {"labels": {"feature": {"names": ["oak", "yew"]}}}
    table = pa.table({"id": pa.array([key.bytes], pa.uuid()), "text": ["x"], "labels": [[1, 0]]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), "a.parquet")
    assert ingested(quire, "table", "a.parquet")[0] == {
        "id": [str(key)],
        "text": ["x"],
        "labels": [["yew", "oak"]],
    }


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/a", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("given", ["lake", "lake/year=1"])
def test_a_table_with_a_log_is_refused(quire, log, given):
    for path in [Path("lake", log), Path("lake/year=1/a.parquet")]:
        path.parent.mkdir(parents=True)
        pq.write_table(pa.table({"text": ["x"], "label": ["a"]}), path)
    assert "deleted rows" in quire("split", given, "-o", "split.parquet", exit_code=65).stderr


def test_links_in_a_tar_are_documents(quire):
    for label in "ab":
        Path("notes", label).mkdir(parents=True)
    Path("notes/a/1.txt").write_text("oak")
    os.link("notes/a/1.txt", "notes/b/2.txt")
    os.symlink("../a/1.txt", "notes/b/3.txt")
    with tarfile.open("notes.tar", "w") as archive:
        archive.add("notes")
    assert ingested(quire, "folders", "notes.tar")[0]["text"] == ["oak"] * 3


def test_an_edited_split_is_kept(quire):
    pq.write_table(pa.table({"text": list("abcdefghij"), "label": ["x", "y"] * 5}), "docs.parquet")
    quire("split", "docs.parquet", "-o", "split.parquet")
    sides = ["test"] * 4 + ["train"] * 6
    pq.write_table(pq.read_table("split.parquet").set_column(2, "split", [sides]), "edited.parquet")
    assert "edited" in quire("split", "edited.parquet", "-o", "again.parquet").stderr
    assert pq.read_table("again.parquet")["split"].to_pylist() == sides


def test_handles_and_links_are_written_through(binaries):
    Path("a.csv").write_text("text,label\noak,x\nyew,y\n")
    script = """
        echo first > log; quire-ingest table a.csv --format csv -o /dev/fd/3 3>> log
        quire-ingest table a.csv -o a.parquet --summary /dev/stdout >> log
        ln -s later.parquet link.parquet; quire-split <(quire-ingest table a.csv -o -) -o link.parquet
    """
    subprocess.run(["bash", "-ec", script], env={"PATH": f"{binaries}:{os.environ['PATH']}"}, check=True)
    assert Path("log").read_text().startswith("first\nid,text,label\n1,oak,x\n2,yew,y\n{")
    assert pq.read_table("later.parquet").num_rows == 2


def test_answers_in_csv_are_scored(quire):
    Path("answers.csv").write_text("text,tags,predicted\na,x;y,x\nb,y,y\n")
    flags = "--label", "tags", "--label-separator", ";"
    scores = json.loads(quire("evaluate", "answers.csv", *flags, "-o", "-").stdout)["all"]
    assert scores["micro_f1"] == pytest.approx(0.8)
