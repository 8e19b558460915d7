"""glove-python: counts co-occurrences in a documents table and trains GloVe on them."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from glove import Corpus, Glove

import machine
from word_vectors import (
    DIMENSIONS,
    GLOVE_EPOCHS,
    GLOVE_WINDOW,
    GLOVE_X_MAX,
    MIN_COUNT,
    read_tokens,
    write_pooled,
)

PAIRS_AT_ONCE = 20_000


def mean_loss(model: Any, counts: Any) -> float:
    """Half the weighted squared error of a pair, as Quire and Stanford's GloVe report it."""
    vectors, biases, total = model.word_vectors, model.word_biases, 0.0
    for start in range(0, counts.nnz, PAIRS_AT_ONCE):
        a, b, count = (part[start : start + PAIRS_AT_ONCE] for part in (counts.row, counts.col, counts.data))
        error = np.einsum("ij,ij->i", vectors[a], vectors[b]) + biases[a] + biases[b] - np.log(count)
        total += 0.5 * np.sum(np.minimum(count / model.max_count, 1) ** model.alpha * error**2)
    return float(total / counts.nnz)


def without_rare_words(texts: list[list[str]]) -> list[list[str]]:
    frequency = Counter(token for text in texts for token in text)
    return [[token for token in text if frequency[token] >= MIN_COUNT] for text in texts]


def fit(texts: list[list[str]]) -> tuple[Any, Any]:
    corpus, model = Corpus(), Glove(DIMENSIONS, max_count=GLOVE_X_MAX, random_state=0)
    corpus.fit(texts, window=GLOVE_WINDOW)
    model.fit(corpus.matrix, epochs=GLOVE_EPOCHS, no_threads=machine.cores())
    return corpus, model


def keyed_vectors(corpus: Any, model: Any) -> Any:
    vectors = KeyedVectors(DIMENSIONS)
    vectors.add_vectors(sorted(corpus.dictionary, key=corpus.dictionary.get), model.word_vectors)
    return vectors


def train(documents: Path, output: Path) -> dict[str, float]:
    texts = without_rare_words(read_tokens(documents))
    start = time.perf_counter()
    corpus, model = fit(texts)
    seconds = time.perf_counter() - start
    keyed_vectors(corpus, model).save_word2vec_format(str(output), binary=True)
    return {"seconds": seconds, "loss": mean_loss(model, corpus.matrix)}


def featurize(split: Path, output: Path) -> None:
    write_pooled(lambda texts: keyed_vectors(*fit(without_rare_words(texts))), split, output)
