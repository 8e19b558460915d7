"""pyarrow at either end of a stage, and stages as long-lived workers."""

import json
import subprocess
import threading
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PATIENCE_SECONDS = 30


@pytest.fixture(scope="module")
def outputs(pipeline, saved, tickets):
    return pipeline(saved(tickets))


@pytest.fixture
def worker(binaries):
    """Starts a stage between two pipes. One that holds an answer back is killed, which fails the read."""

    @contextmanager
    def start(stage, *arguments, exit_code=0):
        command = [binaries / f"quire-{stage}", *arguments, "-", "-o", "-", "--quiet"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
            watchdog.daemon = True
            watchdog.start()
            yield process
            assert process.wait() == exit_code
            watchdog.cancel()

    return start


def stream_of(table, **options):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as stream:
        stream.write_table(table, max_chunksize=100)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_pyarrow_between_every_two_stages(worker, outputs, tickets, tmp_path, compression):
    table = tickets
    for stage in (
        ["ingest", "table", "--split", "split"],
        ["split"],
        ["featurize", "tfidf", "--featurizer", tmp_path / "piped.featurizer"],
        ["predict", outputs.model],
    ):
        with worker(*stage) as process:
            table = pa.ipc.open_stream(
                process.communicate(stream_of(table, compression=compression))[0]
            ).read_all()
        assert json.loads(table.schema.metadata[b"quire"])["stage"].startswith(stage[0])
    assert table.to_pylist() == pq.read_table(outputs.predictions).to_pylist()


@pytest.mark.parametrize("stage", ["predict", "featurize apply"])
def test_a_batch_is_answered_before_the_next_is_sent(worker, outputs, tickets, stage):
    arguments, whole = {
        "predict": ([outputs.model], outputs.predictions),
        "featurize apply": (["--featurizer", outputs.features.with_suffix(".featurizer")], outputs.features),
    }[stage]
    expected, answers = pq.read_table(whole), None
    with worker(*stage.split(), *arguments) as process:
        with pa.ipc.new_stream(process.stdin, tickets.schema) as questions:
            for start, length in [(0, 1), (1, 5), (6, 2)]:
                questions.write_table(tickets.slice(start, length))
                process.stdin.flush()
                answers = answers or pa.ipc.open_stream(process.stdout)
                assert answers.read_next_batch().to_pylist() == expected.slice(start, length).to_pylist()
        process.stdin.close()
        assert answers.read_all().num_rows == 0


def test_a_line_is_answered_before_the_next_is_sent(worker, outputs):
    with worker("predict", outputs.model, "--format", "jsonl") as process:
        for row in pq.read_table(outputs.predictions).slice(0, 3).to_pylist():
            process.stdin.write(json.dumps({"text": row["text"]}).encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["predicted"] == row["predicted"]
        process.stdin.close()


@pytest.mark.parametrize("lost", [8, 1000], ids=["its end marker", "part of a batch"])
def test_a_stream_that_is_cut_short_is_not_passed_on_as_whole(worker, outputs, tickets, lost):
    whole = stream_of(tickets)
    with worker("predict", outputs.model, exit_code=74) as process:
        answers, _ = process.communicate(whole[:-lost])
    assert not answers.endswith(whole[-8:])
