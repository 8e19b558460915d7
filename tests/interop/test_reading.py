"""Quire reads tables as pandas, polars, DuckDB and pyarrow write them."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from matrices import dense_matrix

COLUMNS = ["id", "text", "label", "split"]


def with_pandas(table, path, **options):
    table.to_pandas().to_parquet(path, **options)


def with_polars(table, path, **options):
    pl.from_arrow(table).write_parquet(path, **options)


def with_duckdb(table, path, **options):
    duckdb.from_arrow(table).write_parquet(str(path), **options)


def with_strings_as(string_type):
    def write(table, path):
        pq.write_table(table.cast(pa.schema([(name, string_type) for name in table.column_names])), path)

    return write


ENGINES = {"pandas": with_pandas, "polars": with_polars, "duckdb": with_duckdb, "pyarrow": pq.write_table}

LAYOUTS = {
    **ENGINES,
    "large strings": with_strings_as(pa.large_string()),
    "view strings": with_strings_as(pa.string_view()),
    "dictionary strings": with_strings_as(pa.dictionary(pa.int32(), pa.string())),
    "pandas categories": lambda table, path: table.to_pandas().astype("category").to_parquet(path),
    "polars categoricals": lambda table, path: pl.from_arrow(table).cast(pl.Categorical).write_parquet(path),
    "small row groups": lambda table, path: pq.write_table(table, path, row_group_size=7),
    "version 2 pages": lambda table, path: pq.write_table(table, path, data_page_version="2.0"),
}

HIVE_FOLDERS = {
    "pandas": lambda table, path: with_pandas(table, path, partition_cols=["split", "label"]),
    "polars": lambda table, path: with_polars(table, path, partition_by=["split", "label"]),
    "duckdb": lambda table, path: with_duckdb(table, path, partition_by=["split", "label"]),
    "pyarrow": lambda table, path: pq.write_to_dataset(table, path, partition_cols=["split", "label"]),
}


def rows(path, columns=COLUMNS):
    return pq.read_table(path, columns=columns).to_pylist()


def replaced(table, name, values):
    return table.set_column(table.column_names.index(name), name, pa.array(values))


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source.parquet"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "output.parquet"


@pytest.fixture(scope="module")
def plain(pipeline, saved, tickets):
    return pipeline(saved(tickets))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_predictions(quire, pipeline, tickets, plain, source, output, layout):
    LAYOUTS[layout](tickets, source)
    quire("ingest", "table", source, "--split", "split", "-o", output)
    assert rows(output) == tickets.to_pylist()
    found, expected = pq.read_table(pipeline(source).predictions), pq.read_table(plain.predictions)
    assert found.schema == expected.schema
    assert found.to_pylist() == expected.to_pylist()


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip", "brotli", "lz4", "zstd"])
@pytest.mark.parametrize("engine", ["polars", "duckdb", "pyarrow"])
def test_every_codec(quire, tickets, source, output, engine, codec):
    name = "none" if (engine, codec) == ("pyarrow", "uncompressed") else codec
    ENGINES[engine](tickets, source, compression=name)
    quire("split", source, "-o", output)
    assert rows(output) == tickets.to_pylist()


@pytest.mark.parametrize(
    ("values", "names"),
    [([10, 0, -2], ["10", "0", "-2"]), ([True, False], ["true", "false"])],
    ids=["integers", "booleans"],
)
@pytest.mark.parametrize("engine", ENGINES)
def test_labels_that_are_not_strings(quire, pipeline, tickets, source, output, engine, values, names):
    choices = [len(queue) % len(values) for queue in tickets["label"].to_pylist()]
    ENGINES[engine](replaced(tickets, "label", [values[choice] for choice in choices]), source)
    quire("ingest", "table", source, "--split", "split", "-o", output)
    assert pq.read_table(output)["label"].to_pylist() == [names[choice] for choice in choices]
    # Later stages carry the column along as it is, and read it as ingest would.
    outputs, ingested = pipeline(source), pipeline(output)
    assert rows(outputs.predictions) == rows(source)
    assert rows(outputs.predictions, ["predicted"]) == rows(ingested.predictions, ["predicted"])
    assert outputs.scores() == ingested.scores()
    assert list(outputs.scores()["classes"]) == sorted(names)


def test_integer_labels_with_gaps_from_pandas(quire, source, output):
    pd.DataFrame({"text": ["one", "two", "three"], "label": [1, None, 3]}).to_parquet(source)
    quire("ingest", "table", source, "-o", output)
    assert pq.read_table(output)["label"].to_pylist() == ["1", None, "3"]


@pytest.mark.parametrize("engine", ENGINES)
def test_lists_of_labels(quire, tagged_tickets, source, output, engine):
    ENGINES[engine](tagged_tickets, source)
    quire("featurize", "tfidf", source, "-o", output)
    assert rows(output, tagged_tickets.column_names) == tagged_tickets.to_pylist()


@pytest.mark.parametrize("engine", HIVE_FOLDERS)
def test_hive_folders(quire, tickets, tmp_path, output, engine):
    # Each engine escapes these characters in the name of a folder.
    table = replaced(tickets, "label", [f"{queue} / café=1" for queue in tickets["label"].to_pylist()])
    folder = tmp_path / "parts"
    HIVE_FOLDERS[engine](table, folder)
    (folder / "_SUCCESS").touch()
    for stage in (["ingest", "table", "--split", "split"], ["featurize", "tfidf"]):
        quire(*stage, folder, "-o", output)
        assert sorted(rows(output), key=lambda row: row["id"]) == table.to_pylist()


@pytest.mark.parametrize("number", [pa.float32(), pa.float64()], ids=str)
@pytest.mark.parametrize("engine", ENGINES)
def test_a_column_of_the_user_s_own_embeddings(quire, tickets, tmp_path, source, output, engine, number):
    queues, classes = np.unique(tickets["label"].to_numpy(), return_inverse=True)
    vectors = np.random.default_rng(0).normal(np.eye(16)[classes], 0.15)
    embeddings = pa.array(vectors.tolist(), pa.list_(number, 16))
    ENGINES[engine](tickets.append_column("embedding", embeddings), source)
    model = tmp_path / "model.safetensors"
    quire("train", "linear", source, "--features", "embedding", "-o", model)
    quire("predict", model, source, "-o", output)
    test = pq.read_table(output, filters=[("split", "==", "test")])
    assert np.mean(test["predicted"].to_numpy() == test["label"].to_numpy()) >= 0.97
    assert (
        queues[dense_matrix(test["probabilities"]).argmax(axis=1)].tolist() == test["predicted"].to_pylist()
    )
