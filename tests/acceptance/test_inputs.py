"""Files as people save them and as tools export them, against the answers in each folder's cases.json."""

import json

import pyarrow.parquet as pq
import pytest

from mirror import data_folder

FOLDERS = [data_folder().parent / name for name in ("inputs", "exports")]
CASES = [
    pytest.param(folder, case, id=f"{folder.name}/{case['name']}")
    for folder in FOLDERS
    for case in json.loads((folder / "cases.json").read_text("utf-8"))
]


def folded(text):
    return " ".join(text.split())


def comparable(row, names):
    forms = {
        "id": str,
        "text": folded,
        "label": lambda label: label,
        "labels": lambda labels: labels and sorted(labels),
    }
    return {name: form(row[name]) for name, form in forms.items() if name in names}


def is_like(row, wanted):
    text = folded(row["text"])
    return (
        all(folded(piece) in text for piece in wanted["contains"])
        and not any(piece in text for piece in wanted.get("lacks", []))
        and comparable(row, wanted) == comparable(wanted, wanted)
    )


def can_be_paired(rows, entries):
    """Whether each entry has a row of its own that is like it."""
    return not entries or any(
        is_like(row, entries[0]) and can_be_paired(rows[:place] + rows[place + 1 :], entries[1:])
        for place, row in enumerate(rows)
    )


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_case(quire, tmp_path, folder, case):
    documents, error = tmp_path / "documents.parquet", case.get("error")
    process = quire(
        "ingest", *case["args"], "-o", documents, cwd=folder, exit_code=error["exit"] if error else 0
    )
    if error:
        assert all(mention in process.stderr for mention in error["mentions"]), process.stderr
        assert not list(tmp_path.iterdir())
        return
    assert all(phrase in process.stderr for phrase in case.get("stderr", [])), process.stderr
    rows = pq.read_table(documents).to_pylist()
    if "rows" in case:
        for row, wanted in zip(rows, case["rows"], strict=True):
            assert comparable(row, wanted) == comparable(wanted, wanted), case["why"]
    else:
        assert len(rows) == len(case["rows_like"]), case["why"]
        assert can_be_paired(rows, case["rows_like"]), case["why"]
