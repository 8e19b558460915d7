"""What it costs to use a trained model: its size, its start-up time and its throughput."""

from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from compare_classifiers import training_stages
from comparison import Bench, Group, Result
from measure import run_in_turn
from tasks import prepare, read_csv

SENTENCE = "It was a dreary night, and the old house by the sea had long been silent."
BATCH_ROWS = 200_000


@cache
def spooky_model(bench: Bench) -> Path:
    model = bench.folder("serve") / "model.safetensors"
    run_in_turn(training_stages(bench, "auto", "auto", prepare(bench, "spooky"), model))
    return model


def say(bench: Bench) -> list[Result]:
    model = spooky_model(bench)
    result = bench.time_quire(bench.stage("predict", model, "--say", SENTENCE))
    return [result.with_scores({"model_mb": model.stat().st_size / 1e6})]


def batch(bench: Bench) -> list[Result]:
    model = spooky_model(bench)
    sentences = [record["text"] for record in read_csv(bench.spooky_csv)]
    texts = sentences * round(BATCH_ROWS / len(sentences))
    source, predictions = model.with_name("texts.parquet"), model.with_name("predictions.parquet")
    pq.write_table(pa.table({"text": texts}), source, compression="zstd")
    result = bench.time_quire(bench.stage("predict", model, source, "-o", predictions))
    return [result.with_scores({"rows": len(texts), "rows_a_second": round(len(texts) / result.seconds)})]


SERVE = Group(
    "serve",
    "Spooky's `auto` model. `say` is a new process answering one sentence, with the model file in the page "
    "cache; `batch` is Spooky's sentences, repeated.",
    {"say": say, "batch": batch},
)
