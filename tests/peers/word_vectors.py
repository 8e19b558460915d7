"""The tokens and settings that every trainer of word vectors is given, and the pooling of its vectors."""

import re
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from feature_table import train_mask, write_features

DIMENSIONS = 100
MIN_COUNT = 5
WORD2VEC_WINDOW = 5
WORD2VEC_EPOCHS = 5
GLOVE_WINDOW = 10
GLOVE_EPOCHS = 15
GLOVE_X_MAX = 10

_FLAGS = (f"--dimensions={DIMENSIONS}", f"--min-count={MIN_COUNT}")
WORD2VEC_FLAGS = (*_FLAGS, f"--window={WORD2VEC_WINDOW}", f"--epochs={WORD2VEC_EPOCHS}")
GLOVE_FLAGS = (*_FLAGS, f"--window={GLOVE_WINDOW}", f"--epochs={GLOVE_EPOCHS}", f"--x-max={GLOVE_X_MAX}")

TOKEN = re.compile(r"\w+|[^\w\s]")


def tokens(text: str) -> list[str]:
    return TOKEN.findall(text.lower())


def read_tokens(documents: Path) -> list[list[str]]:
    return [tokens(text) for text in pq.read_table(documents)["text"].to_pylist()]


def mean_vectors(vectors: Any, texts: list[list[str]]) -> Any:
    """A row for each text, from gensim's `KeyedVectors`."""
    index = vectors.key_to_index
    known = ([index[token] for token in text if token in index] for text in texts)
    return np.array([vectors.vectors[ids].sum(axis=0) / max(len(ids), 1) for ids in known], np.float32)


def write_pooled(fit: Callable[[list[list[str]]], Any], split: Path, output: Path) -> None:
    """Fits vectors on the train rows, and saves them beside a table with every row's mean vector."""
    table = pq.read_table(split)
    texts = [tokens(text) for text in table["text"].to_pylist()]
    vectors = fit(list(compress(texts, train_mask(table))))
    vectors.save(str(output.with_suffix(".vectors")))
    write_features(table, mean_vectors(vectors, texts), output)
