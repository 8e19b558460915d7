"""pandas, polars, DuckDB and Spark each write an input, and read every kind of table that comes of it."""

import datetime
import decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# Each kind of table, and the command that writes it as KIND.parquet.
STEPS = {
    "documents": "ingest table table.parquet",
    "split": "split documents.parquet",
    "sparse": "featurize tfidf split.parquet --chars none",
    "views": "featurize auto split.parquet --longest-chars 2",
    "dense": "featurize tfidf split.parquet --chars none --svd 8",
    "sequence": "featurize tokens split.parquet",
    "pairs": "pair split.parquet --pairs 20",
    "pairs-of-lists": "pair split.parquet --pairs 20 --texts-per-side 2",
    "out-of-fold": "train auto views.parquet -o model.safetensors --out-of-fold",
    "predictions": "predict model.safetensors split.parquet --top 2 --explain",
    "verdicts": "predict verifier.safetensors pairs.parquet --explain",
    "audit": "evaluate predictions.parquet --out-of-fold out-of-fold.parquet --audit",
}
TRAIN_VERIFIER = "train verifier views.parquet --pairs 400 -o verifier.safetensors"

ENGINES = ["pandas", "polars", "duckdb", "spark"]


@pytest.fixture(params=ENGINES)
def engine(request):
    """How an engine writes a pyarrow table, and how it reads a path into one."""
    match request.param:
        case "pandas":
            return (
                lambda table, path: table.to_pandas().to_parquet(path),
                lambda path: pa.Table.from_pandas(pd.read_parquet(path)),
            )
        case "polars":
            return (
                lambda table, path: pl.from_arrow(table).write_parquet(path),
                lambda path: pl.read_parquet(path).to_arrow(),
            )
        case "duckdb":
            return (
                lambda table, path: duckdb.from_arrow(table).write_parquet(str(path)),
                lambda path: duckdb.read_parquet(str(path)).to_arrow_table(),
            )
    spark = request.getfixturevalue("spark")
    return (
        lambda table, path: spark.createDataFrame(table).write.parquet(str(path)),
        lambda path: spark.read.parquet(str(path)).toArrow(),
    )


@pytest.fixture(scope="module")
def folder(quire, saved, tickets):
    # Two labels for one text give the audit something to list.
    conflicting = [
        {**row, "id": f"copy of {row['id']}", "label": "billing"} for row in tickets.to_pylist()[:12]
    ]
    folder = saved(pa.Table.from_pylist(tickets.to_pylist() + conflicting).drop_columns("split")).parent
    for kind, step in STEPS.items():
        if kind == "verdicts":
            quire(*TRAIN_VERIFIER.split(), cwd=folder)
        flag = [] if step.endswith(f"--{kind}") else ["-o"]
        quire(*step.split(), *flag, f"{kind}.parquet", cwd=folder)
    return folder


def rows(path):
    return pq.read_table(path).to_pylist()


@pytest.mark.parametrize("kind", STEPS)
def test_reading_every_kind_of_table(folder, engine, kind):
    _, read = engine
    path = folder / f"{kind}.parquet"
    same = read(path).to_pylist() == rows(path)
    assert same and rows(path)


@pytest.mark.parametrize("kind", ["sparse", "dense", "sequence"])
def test_rewritten_features_train_the_same_model(quire, folder, engine, tmp_path, kind):
    write, read = engine
    original, rewritten = folder / f"{kind}.parquet", tmp_path / "rewritten.parquet"
    write(read(original), rewritten)
    learner = ["lstm", "--units", 4, "--epochs", 1] if kind == "sequence" else ["linear"]
    model, answers = tmp_path / "model.safetensors", []
    for table in (original, rewritten):
        quire("train", *learner, table, "--features", "features", "-o", model)
        answers.append(quire("predict", model, table, "--format", "kaggle", "-o", "-").stdout)
    assert answers[0] == answers[1]


def test_rewritten_pairs_get_the_same_verdicts(quire, folder, engine, tmp_path):
    write, read = engine
    original, rewritten = folder / "pairs-of-lists.parquet", tmp_path / "pairs.parquet"
    write(read(original), rewritten)
    found, expected = (
        quire("predict", folder / "verifier.safetensors", pairs, "--format", "jsonl", "-o", "-").stdout
        for pairs in (rewritten, original)
    )
    assert found == expected


def test_the_source_s_other_columns_come_back_unchanged(quire, folder, engine, tmp_path):
    write, read = engine
    full = {
        "text": "Ma carte a été débitée deux fois 💳",
        "sent": datetime.datetime(2024, 2, 29, 12, 30, 0, 250),
        "received": datetime.datetime(2024, 2, 29, 12, 31, tzinfo=datetime.UTC),
        "expires": datetime.datetime(9999, 12, 31),
        "day": datetime.date(2024, 2, 29),
        "amount": decimal.Decimal("12.50"),
        "attachment": b"\x00\xff",
        "customer": {"name": "Ann", "tags": ["new", None]},
    }
    source, answers = tmp_path / "source.parquet", tmp_path / "answers.parquet"
    write(pa.Table.from_pylist([full, {**dict.fromkeys(full), "text": ""}]), source)
    quire("predict", folder / "model.safetensors", source, "-o", answers)
    assert read(answers).select(list(full)).to_pylist() == read(source).to_pylist()


@pytest.mark.parametrize("codec", ["snappy", "gzip", "lz4", "lz4_raw", "zstd"])
def test_spark_s_codecs(spark, quire, tickets, tmp_path, codec):
    parts, output = tmp_path / "parts", tmp_path / "split.parquet"
    spark.createDataFrame(tickets).write.parquet(str(parts), compression=codec)
    quire("split", parts, "-o", output)
    assert rows(output) == tickets.to_pylist()


def test_spark_s_folders_with_escaped_and_null_keys(spark, quire, tickets, tmp_path):
    parts, output = tmp_path / "parts", tmp_path / "documents.parquet"
    labels = [
        f"{queue} / 50%=1" if row % 9 else None for row, queue in enumerate(tickets["label"].to_pylist())
    ]
    table = tickets.drop_columns(["label", "split"]).append_column("label", pa.array(labels))
    spark.createDataFrame(table).repartition(2).write.partitionBy("label").parquet(str(parts))
    quire("ingest", "table", parts, "-o", output)
    assert sorted(rows(output), key=lambda row: row["id"]) == table.to_pylist()


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("cast(id as int) as label", ["0", "1"]),
        ("id = 1 as label", ["false", "true"]),
        ("if(id = 1, array('a', 'b'), array()) as labels", [[], ["a", "b"]]),
    ],
    ids=["integers", "booleans", "lists"],
)
def test_spark_s_labels(spark, quire, tmp_path, column, expected):
    parts, output = tmp_path / "parts", tmp_path / "documents.parquet"
    table = spark.range(4).selectExpr("id % 2 as id").selectExpr("'Hello' as text", column)
    table.write.parquet(str(parts))
    quire("ingest", "table", parts, "-o", output)
    found = pq.read_table(output).to_pydict()
    assert found.get("label", found.get("labels")) == expected * 2
