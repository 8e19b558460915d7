"""`auto` with its encoders against three peers, and the encoder against ONNX Runtime."""

import json
import pickle
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from compare_classifiers import training_stages
from comparison import Bench, Group, Result
from measure import run, run_in_turn
from peer_process import Workers, peer_command, workers
from scoring import error_reduction, score
from split_table import read_test_table, write_test_table
from tasks import MEANING_TASKS, prepare, read_books, with_few_rows

DRAWS = 5
FEW_ROWS = {"banking77": (5, 10), "hwu64": (5, 10), "sst2": (8, 50), "agnews": (8, 50)}
COMPARED_ROWS = 40
LONG_TEXTS, LONG_CHARACTERS = 16, 2000


@cache
def encoded(bench: Bench, task: str) -> tuple[Path, Path, float]:
    """The task's split, sentence-transformers' vectors for its texts, and the seconds that a row took."""
    split = prepare(bench, task)
    vectors = split.with_name("minilm.pickle")
    seconds = json.loads(run(peer_command(["minilm.encode", split, vectors])).stdout)["seconds"]
    return split, vectors, seconds / pq.read_metadata(split).num_rows


def once(bench: Bench, peers: Workers, task: str, split: Path, fitted_on: Path) -> list[Result]:
    (_, vectors, row_seconds), test = encoded(bench, task), write_test_table(split)
    model, answers = split.with_name("model.safetensors"), split.with_name("predictions.parquet")
    stages = training_stages(bench, "auto", "auto", fitted_on, model)
    quire = run_in_turn([*stages, bench.stage("predict", model, test, "-o", answers)])
    scores = score(split, answers)

    def peer(system: str, function: str, *more: Path | str, spent: float = 0) -> Result:
        seconds = peers.call([function, split, answers, *more])["seconds"] + spent
        return Result(system, seconds, None, score(split, answers))

    encoding = row_seconds * pq.read_metadata(split).num_rows
    return [
        Result("Quire", quire.seconds, quire.peak_mb, scores),
        peer("scikit-learn", "sklearn.classify", "1"),
        peer("fastText", "fasttext.classify"),
        peer("MiniLM + logistic regression", "minilm.classify", vectors, spent=encoding),
    ]


def mean_of(draws: tuple[Result, ...]) -> Result:
    scores = {name: fmean(draw.scores[name] for draw in draws) for name in draws[0].scores}
    return replace(draws[0], seconds=fmean(draw.seconds for draw in draws), scores=scores)


def compare(task: str, rows: int | None, bench: Bench) -> list[Result]:
    split, _, _ = encoded(bench, task)
    with workers() as peers:
        if rows is None:
            draws = [once(bench, peers, task, split, split)]
        else:
            splits = [with_few_rows(split, rows, draw) for draw in range(DRAWS)]
            draws = [once(bench, peers, task, few, few.with_name("train.parquet")) for few in splits]
    quire, *others = map(mean_of, zip(*draws, strict=True))
    reduction = error_reduction(quire.scores, [other.scores for other in others])
    return [quire.with_scores({"error_reduction": reduction}), *others]


def short_texts(bench: Bench) -> Path:
    source = bench.folder("encoder") / "short.parquet"
    pq.write_table(read_test_table(prepare(bench, "banking77")).select(["id", "text"]), source)
    return source


def long_texts(bench: Bench) -> Path:
    starts = range(10_000, 10_000 + LONG_TEXTS * LONG_CHARACTERS, LONG_CHARACTERS)
    texts = [body[start : start + LONG_CHARACTERS] for _, body in read_books(bench.data) for start in starts]
    source = bench.folder("encoder") / "long.parquet"
    pq.write_table(pa.table({"id": list(map(str, range(len(texts)))), "text": texts}), source)
    return source


def encoding(is_long: bool, bench: Bench) -> list[Result]:
    source, folder = (long_texts if is_long else short_texts)(bench), bench.folder("encoder")
    features, onnx, sample, floats = (
        folder / name for name in ("f.parquet", "v.npy", "s.parquet", "v.pickle")
    )
    pq.write_table(first := pq.read_table(source)[:COMPARED_ROWS], sample)
    run(peer_command(["minilm.encode", sample, floats]))
    exact = pickle.loads(floats.read_bytes())

    def cosine(vectors: np.ndarray) -> float:
        return fmean(
            float(exact[text] @ own) for text, own in zip(first["text"].to_pylist(), vectors, strict=False)
        )

    quire = bench.time_quire(bench.stage("featurize", "encoder", source, "-o", features))
    peer = bench.time_peer("ONNX Runtime", "onnx.encode", source, onnx)
    own = np.array(pq.read_table(features)["features"].to_pylist())
    return [
        replace(
            result,
            scores={
                "cosine": cosine(vectors),
                "tokens_a_second": round(peer.scores["tokens"] / result.seconds),
            },
        )
        for result, vectors in ((quire, own), (peer, np.load(onnx)))
    ]


@cache
def banking_model(bench: Bench) -> Path:
    model = bench.folder("encoder") / "model.safetensors"
    run_in_turn(training_stages(bench, "auto", "auto", prepare(bench, "banking77"), model))
    return model


def prediction(bench: Bench) -> list[Result]:
    source, model = short_texts(bench), banking_model(bench)
    quire = bench.time_quire(bench.stage("predict", model, source, "-o", model.with_name("p.parquet")))
    peer = bench.time_peer("ONNX Runtime, encoding alone", "onnx.encode", source, model.with_name("v.npy"))
    return [quire, replace(peer, scores={})]


def say(bench: Bench) -> list[Result]:
    # With a word that the model never saw, so that the encoder must start.
    return [bench.time_quire(bench.stage("predict", banking_model(bench), "--say", "My parrot ate my card"))]


CAPTION = (
    "Featurize, train and predict the test rows, once. Error reduction is against the best of the three peers. "
    "MiniLM's time includes its share of encoding the task's texts in sentence-transformers."
)

MEANING = Group(
    "meaning",
    CAPTION,
    {task: partial(compare, task, None) for task in MEANING_TASKS},
    averaged=["error_reduction"],
)

GERMAN = Group("german", f"{CAPTION} Its model is the English one.", {"gnad": partial(compare, "gnad", None)})

FEW = Group(
    "few",
    f"{CAPTION} `@5` is five training rows a class, and each figure is the mean of {DRAWS} draws.",
    {f"{task}@{rows}": partial(compare, task, rows) for task, sizes in FEW_ROWS.items() for rows in sizes},
    averaged=["error_reduction"],
)

ENCODER = Group(
    "encoder",
    "all-MiniLM-L6-v2 as int8, against its quantized export in ONNX Runtime, both from loading to saved vectors. "
    "`short` is banking77's test rows, and `long` is passages of 256 tokens. The cosine is to the float "
    "model's vectors. `answers` is `quire-predict` with banking77's whole `auto` model, and `sentence` is `--say`.",
    {
        "short": partial(encoding, False),
        "long": partial(encoding, True),
        "answers": prediction,
        "sentence": say,
    },
)
