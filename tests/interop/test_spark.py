"""spark/score.py on local[2] gives what one process gives."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PythonException

import score


@pytest.fixture(scope="module")
def model(pipeline, saved, tickets):
    return pipeline(saved(tickets)).model


@pytest.fixture(scope="module")
def predictor(binaries):
    return binaries / "quire-predict"


def by_id(table):
    return table.sort_by("id").to_pylist()


def test_a_partitioned_data_set_scores_as_in_one_process(spark, quire, predictor, model, tickets, tmp_path):
    parts, scored, alone = tmp_path / "parts", tmp_path / "scored", tmp_path / "alone.parquet"
    spark.createDataFrame(tickets).repartition(2).write.partitionBy("split").parquet(str(parts))
    flags = ["--top", "2", "--explain"]
    score.main([*map(str, [predictor, model, parts, scored]), *flags])
    quire("predict", model, parts, *flags, "-o", alone)
    assert len(list(scored.glob("part-*"))) > 1
    assert by_id(pq.read_table(scored)) == by_id(pq.read_table(alone))


def test_other_columns_and_empty_partitions_pass_through(spark, predictor, model):
    row = {
        "text": "My card was charged twice",
        "sent": datetime.datetime(2024, 2, 29, 12, 30, tzinfo=datetime.UTC),
        "day": datetime.date(2024, 2, 29),
        "amount": decimal.Decimal("12.50"),
        "customer": {"name": "Ann", "orders": [1, 2]},
    }
    rows = spark.createDataFrame(pa.Table.from_pylist([row])).repartition(3)
    rows = rows.selectExpr("*", "cast(sent as timestamp_ntz) as local", "map('tier', 2) as extras")
    [answer] = score.score(rows, predictor, model).toArrow().to_pylist()
    assert answer["predicted"] == "billing"
    assert [{name: answer[name] for name in rows.columns}] == rows.toArrow().to_pylist()


def test_far_more_rows_than_a_pipe_holds(spark, predictor, model):
    rows = spark.range(30_000, numPartitions=1).selectExpr("'refund' as text", "repeat('x', 300) as notes")
    scored = score.score(rows, predictor, model)
    assert scored.count() == 30_000
    assert len(scored.take(1)) == 1


def test_a_missing_column_is_refused_before_any_task(spark, predictor, model):
    with pytest.raises(RuntimeError, match=r"exited with 2\n.*no column \"body\""):
        score.score(spark.range(1), predictor, model, ["--text", "body"])


def test_a_bad_row_fails_the_job_with_its_message(spark, predictor, model):
    rows = spark.range(2, numPartitions=1).selectExpr("repeat('x', cast(id as int) * 68000000) as text")
    with pytest.raises(PythonException, match=r"exited with 65\n.*64 MB"):
        score.score(rows, predictor, model).count()


def test_a_failure_upstream_does_not_pass_for_the_end_of_the_rows(predictor, model, tickets):
    def batches():
        yield from tickets.to_batches()
        raise ConnectionError("the source went away")

    with pytest.raises(ConnectionError):
        list(score.predict([predictor, model, "-", "-o", "-"], tickets.schema, batches()))
