"""The one scorer that every system's predictions go through."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from split_table import label_lists, read_split, read_table, rows_on

CALIBRATION_BINS = 10


def score(split: Path, predictions: Path) -> dict[str, float]:
    """Scores a table with one row for each test row of `split`, in the same order."""
    task = read_split(split)
    table = pq.read_table(predictions)
    truth, predicted = task.test.labels, label_lists(table["predicted"].to_pylist())
    # Macro-F1 is over the classes that are true or predicted; an unanswered row is a miss.
    binarizer = MultiLabelBinarizer(sparse_output=True).fit(truth + predicted)
    indicators = binarizer.transform(truth), binarizer.transform(predicted)
    macro_f1 = float(f1_score(*indicators, average="macro"))
    if task.several_labels:
        return {"micro_f1": float(f1_score(*indicators, average="micro")), "macro_f1": macro_f1}
    scores = {"accuracy": float(accuracy_score(*indicators)), "macro_f1": macro_f1}
    if "confidence" in table.column_names:
        correct = [expected == given for expected, given in zip(truth, predicted, strict=True)]
        scores["calibration_error"] = calibration_error(table["confidence"].fill_null(0).to_pylist(), correct)
    return scores


def accuracy_on_test_rows(predictions: Path) -> float:
    """Of a table that has each row's `split`, `label` and `predicted`."""
    test = rows_on(read_table(predictions), "test")
    return float(accuracy_score(test["label"].to_pylist(), test["predicted"].to_pylist()))


def calibration_error(confidence: Sequence[float], correct: Sequence[bool]) -> float:
    """The gap between mean confidence and accuracy, averaged over bins of equal mass."""
    gaps = (np.asarray(confidence) - np.asarray(correct))[np.argsort(confidence, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, CALIBRATION_BINS)) / len(gaps))


def error_reduction(quire: Mapping[str, float], peers: Sequence[Mapping[str, float]]) -> float:
    """The share of the better peer's error (1 - accuracy, or 1 - micro-F1) that Quire does not make."""
    headline = "accuracy" if "accuracy" in quire else "micro_f1"
    best = max(peer[headline] for peer in peers)
    return (quire[headline] - best) / (1 - best)
