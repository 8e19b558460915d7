"""scikit-learn's metrics for each split of a predictions table, without intervals."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sklearn.metrics import classification_report, confusion_matrix, log_loss

from feature_table import dense_matrix
from split_table import rows_on


def side_metrics(rows: Any, classes: Any) -> dict[str, Any]:
    truth, predicted = (pc.index_in(rows[name], classes).to_numpy() for name in ("label", "predicted"))
    probabilities = dense_matrix(rows["probabilities"].combine_chunks())
    return {
        **classification_report(truth, predicted, output_dict=True, zero_division=0),
        "confusion": confusion_matrix(truth, predicted).tolist(),
        "log_loss": log_loss(truth, probabilities, labels=np.arange(len(classes))),
    }


def evaluate(predictions: Path, output: Path) -> None:
    table = pq.read_table(predictions, columns=["split", "label", "predicted", "probabilities"])
    classes = table["label"].unique().sort()
    output.write_text(
        json.dumps({side: side_metrics(rows_on(table, side), classes) for side in ("train", "test")})
    )
