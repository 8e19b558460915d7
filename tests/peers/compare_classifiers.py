"""Quire's classifiers against scikit-learn and fastText on the same split."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from comparison import Bench, Group, Result
from measure import Command
from scoring import error_reduction, score
from split_table import write_test_table
from tasks import TASKS, prepare, spooky_stages


def training_stages(bench: Bench, featurizer: str, learner: str, split: Path, model: Path) -> list[Command]:
    features = model.with_name("features.parquet")
    return [
        bench.stage("featurize", featurizer, split, "-o", features),
        bench.stage("train", learner, features, "-o", model),
    ]


def peer_results(bench: Bench, split: Path) -> list[Result]:
    def scored(system: str, function: str, *flags: str) -> Result:
        predictions = split.with_name("peer.predictions.parquet")
        result = bench.time_peer(system, function, split, predictions, *flags)
        return replace(result, scores=score(split, predictions))

    # Whether threads pay depends on the classes and the cores, so the faster way stands for scikit-learn.
    serial = scored("scikit-learn", "sklearn.classify", "1")
    threaded = scored("scikit-learn, threaded", "sklearn.classify", "-1")
    return [min(serial, threaded, key=lambda result: result.seconds), scored("fastText", "fasttext.classify")]


def linear_spooky(bench: Bench) -> list[Result]:
    folder = bench.folder("linear")
    split, model = folder / "split.parquet", folder / "model.safetensors"
    predictions, metrics = folder / "predictions.parquet", folder / "metrics.json"
    quire = bench.time_quire(
        *spooky_stages(bench, split),
        *training_stages(bench, "tfidf", "linear", split, model),
        bench.stage("predict", model, split, "-o", predictions),
        bench.stage("evaluate", predictions, "-o", metrics),
    )
    test = json.loads(metrics.read_text())["test"]
    scores = {name: test[name] for name in ("accuracy", "macro_f1", "log_loss")}
    return [quire.with_scores(scores), *peer_results(bench, split)]


def auto(task: str, bench: Bench) -> list[Result]:
    split = prepare(bench, task)
    test, model = write_test_table(split), split.with_name("model.safetensors")
    predictions = split.with_name("predictions.parquet")
    quire = bench.time_quire(
        *training_stages(bench, "auto", "auto", split, model),
        bench.stage("predict", model, test, "-o", predictions),
    )
    scores, peers = score(split, predictions), peer_results(bench, split)
    scores["error_reduction"] = error_reduction(scores, [peer.scores for peer in peers])
    return [quire.with_scores(scores), *peers]


LINEAR = Group(
    "linear",
    "Quire's six stages with `tfidf` and `linear`, from CSV to metrics. The peers start from Quire's split "
    "table and stop at their predictions for its test rows.",
    {"spooky": linear_spooky},
)

AUTO = Group(
    "auto",
    "Featurize, train and predict the test rows. Error reduction is the share of the better peer's error "
    "(1 - accuracy, or 1 - micro-F1) that Quire does not make. fastText has subwords on `names` and `nana`, "
    "and finds no words in `enciphered`.",
    {task: partial(auto, task) for task in TASKS},
    averaged=["error_reduction"],
)
