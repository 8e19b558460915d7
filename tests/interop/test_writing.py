"""What Quire writes opens in pandas, polars, DuckDB, pyarrow and safetensors."""

import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors import safe_open

from split_table import label_column, label_lists

# Each kind of table, and the stage that its metadata names.
STAGES = {
    "documents": "ingest table",
    "split": "split",
    "tfidf": "featurize tfidf",
    "auto": "featurize auto",
    "out-of-fold": "train --out-of-fold",
    "predictions": "predict",
}

READERS = {
    "pandas": lambda path: pa.Table.from_pandas(pd.read_parquet(path)).to_pylist(),
    "polars": lambda path: pl.read_parquet(path).to_dicts(),
    "duckdb": lambda path: duckdb.read_parquet(str(path)).to_arrow_table().to_pylist(),
}

SPARSE = pa.struct({"indices": pa.list_(pa.int32()), "values": pa.list_(pa.float32())})


@pytest.fixture(scope="module", params=["tickets", "tagged_tickets"], ids=["one label", "several labels"])
def folder(request, quire, saved):
    """Holds KIND.parquet for each kind of table, and a model of each learner."""
    folder = saved(request.getfixturevalue(request.param).drop_columns("split")).parent
    for command in (
        "ingest table table.parquet -o documents.parquet",
        "split documents.parquet -o split.parquet",
        "featurize tfidf split.parquet -o tfidf.parquet",
        "featurize auto split.parquet -o auto.parquet",
        "train linear tfidf.parquet -o linear.safetensors",
        "train auto auto.parquet --out-of-fold out-of-fold.parquet -o auto.safetensors",
        "predict auto.safetensors split.parquet -o predictions.parquet",
    ):
        quire(*command.split(), cwd=folder)
    return folder


def classes(folder):
    table = pq.read_table(folder / "documents.parquet")
    return sorted(
        {label for labels in label_lists(table[label_column(table)].to_pylist()) for label in labels}
    )


@pytest.mark.parametrize("kind", STAGES)
def test_every_engine_reads_the_same_rows(folder, kind):
    path = folder / f"{kind}.parquet"
    expected = pq.read_table(path).to_pylist()
    assert expected
    for engine, read in READERS.items():
        same = read(path) == expected
        assert same, f"{engine} and pyarrow disagree"


@pytest.mark.parametrize("kind", STAGES)
def test_types_are_plain_and_the_codec_is_zstd(folder, kind):
    file = pq.ParquetFile(folder / f"{kind}.parquet")
    types = {
        **dict.fromkeys(["id", "text", "label", "split"], pa.string()),
        "labels": pa.list_(pa.string()),
        "predicted": pa.list_(pa.string()) if "labels" in file.schema_arrow.names else pa.string(),
        "confidence": pa.float32(),
        "probabilities": pa.list_(pa.float32()),
        "seen_in_training": pa.bool_(),
    }
    for field in file.schema_arrow:
        assert field.type == (SPARSE if field.name.startswith("features") else types[field.name])
    groups = file.metadata.to_dict()["row_groups"]
    assert {column["compression"] for group in groups for column in group["columns"]} == {"ZSTD"}


@pytest.mark.parametrize("kind", STAGES)
def test_metadata_says_how_the_table_was_made(folder, kind):
    path = folder / f"{kind}.parquet"
    text = pq.read_metadata(path).metadata[b"quire"].decode()
    query = "select decode(value) from parquet_kv_metadata(?) where decode(key) = 'quire'"
    assert duckdb.execute(query, [str(path)]).fetchall() == [(text,)]
    assert pl.read_parquet_metadata(path)["quire"] == text
    metadata = json.loads(text)
    assert (metadata["format_version"], metadata["stage"]) == (2, STAGES[kind])
    assert metadata["classes"] == classes(folder)
    assert metadata["settings"] and metadata["inputs"]
    assert not any(word in text for word in (".parquet", ".safetensors", "threads"))


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("csv", lambda path: pd.read_csv(path).to_dict("list")),
        ("tsv", lambda path: pl.read_csv(path, separator="\t").to_dict(as_series=False)),
        ("jsonl", lambda path: duckdb.read_json(str(path)).to_arrow_table().to_pydict()),
    ],
    ids=["csv", "tsv", "jsonl"],
)
def test_answers_as_text_files(quire, pipeline, saved, tickets, tmp_path, suffix, read):
    outputs, answers = pipeline(saved(tickets)), tmp_path / f"answers.{suffix}"
    quire("predict", outputs.model, outputs.split, "-o", answers)
    found, expected = read(answers), pq.read_table(outputs.predictions).to_pydict()
    assert found.pop("confidence") == pytest.approx(expected["confidence"], abs=1e-4)
    assert found == {name: expected[name] for name in [*tickets.column_names, "predicted"]}


def test_answers_as_an_arrow_stream(quire, folder, tmp_path):
    answers = tmp_path / "answers.arrows"
    quire("predict", "auto.safetensors", "split.parquet", "--format", "arrow", "-o", answers, cwd=folder)
    with pa.ipc.open_stream(answers) as stream:
        assert stream.read_all().to_pylist() == pq.read_table(folder / "predictions.parquet").to_pylist()


@pytest.mark.parametrize("learner", ["linear", "auto"])
def test_a_model_opens_with_safetensors(folder, learner):
    with safe_open(folder / f"{learner}.safetensors", framework="numpy") as model:
        description, names = json.loads(model.metadata()["quire"]), model.keys()
        tensors = [model.get_tensor(name) for name in names]
    assert (description["format_version"], description["kind"]) == (2, "model")
    assert description["content"]["classes"] == classes(folder)
    assert tensors and all(np.isfinite(tensor).all() for tensor in tensors)
