"""Scores a Parquet data set on Spark, with one quire-predict process for each partition.

spark-submit score.py quire-predict model.safetensors tickets/ scored/ [flags of quire-predict]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

import pyarrow as pa
from pyspark import SparkFiles, cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

# Executors get these functions with each task, and need no copy of this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])  # type: ignore[no-untyped-call]


def feed(pipe: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    # A broken pipe means that the process has ended, and its exit code will say why.
    with suppress(BrokenPipeError), pipe:
        stream = pa.ipc.new_stream(pipe, schema)
        for batch in batches:
            stream.write_batch(batch)
        stream.close()


def predict(
    command: Sequence[str], schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Streams `batches` through one process. The first answer has no rows, so there always is a schema."""
    # Input is written on a second thread and messages go to a file, so no full pipe can stall the others.
    with tempfile.TemporaryFile() as messages, ThreadPoolExecutor(1) as feeder:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages)
        assert process.stdin and process.stdout
        fed = feeder.submit(feed, process.stdin, schema, batches)
        unreadable = None
        try:
            answers = pa.ipc.open_stream(process.stdout)
            yield pa.RecordBatch.from_pylist([], answers.schema)
            yield from answers
        except (pa.ArrowInvalid, OSError) as error:
            unreadable = error
        except GeneratorExit:
            process.kill()
            raise
        finally:
            process.stdout.close()
            process.wait()
        fed.result()
        if process.returncode or unreadable:
            messages.seek(0)
            said = messages.read().decode(errors="replace")
            raise RuntimeError(f"quire-predict exited with {process.returncode}\n{said}") from unreadable


def score(rows: DataFrame, binary: Path, model: Path, flags: Sequence[str] = ()) -> DataFrame:
    """Gives `rows` with the columns that `quire-predict` adds. Both files are on the driver."""
    context = rows.sparkSession.sparkContext
    for file in (binary, model):
        context.addFile(str(file))
    names = [file.resolve().name for file in (binary, model)]
    threads = context.getConf().get("spark.task.cpus", "1")
    arguments = ["-", "-o", "-", "--quiet", "--threads", threads, *flags]

    def score_partition(partition: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        batches = iter(partition)
        if (first := next(batches, None)) is not None:
            command = [*map(SparkFiles.get, names), *arguments]
            yield from predict(command, first.schema, itertools.chain([first], batches))

    # A run over no rows gives the schema, and refuses a wrong model, flag or column before any task starts.
    command = [str(binary.absolute()), str(model), *arguments]
    [empty] = predict(command, to_arrow_schema(rows.schema, timezone="UTC"), [])
    return rows.mapInArrow(score_partition, from_arrow_schema(empty.schema, prefer_timestamp_ntz=True))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="quire-predict, built for the driver and the executors")
    parser.add_argument("model", type=Path)
    parser.add_argument("input", help="a Parquet data set")
    parser.add_argument("output", help="a folder that does not exist yet")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="passed on to quire-predict")
    job = parser.parse_args(arguments)
    rows = SparkSession.builder.getOrCreate().read.parquet(job.input)
    score(rows, job.binary, job.model, job.flags).write.parquet(job.output)


if __name__ == "__main__":
    main()
