"""sentence-transformers: all-MiniLM-L6-v2 in float32, then `LogisticRegression(C=10)`."""

import pickle
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from split_table import read_split, write_predicted

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def encode(source: Path, output: Path) -> dict[str, float]:
    """Saves each text's vector, so that a task's draws need not make them again."""
    model, texts = SentenceTransformer(MODEL, device="cpu"), pq.read_table(source)["text"].to_pylist()
    start = time.perf_counter()
    vectors = model.encode(texts)
    seconds = time.perf_counter() - start
    output.write_bytes(pickle.dumps(dict(zip(texts, vectors, strict=True))))
    return {"seconds": seconds}


def classify(split: Path, output: Path, encoded: Path) -> dict[str, float]:
    task, vectors = read_split(split), pickle.loads(encoded.read_bytes())

    def matrix(texts: list[str]) -> Any:
        return np.stack([vectors[text] for text in texts])

    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(matrix(task.train.texts), [label for (label,) in task.train.labels])
    return write_predicted([[label] for label in model.predict(matrix(task.test.texts))], output)
