"""glove-python: counts co-occurrences in a documents table and trains GloVe on them."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from glove import Corpus, Glove

import machine
from word_vectors import DIMENSIONS, GLOVE_EPOCHS, GLOVE_WINDOW, GLOVE_X_MAX, MIN_COUNT, read_tokens

PAIRS_AT_ONCE = 20_000


def mean_loss(model: Any, counts: Any) -> float:
    """Half the weighted squared error of a pair, as Quire and Stanford's GloVe report it."""
    vectors, biases, total = model.word_vectors, model.word_biases, 0.0
    for start in range(0, counts.nnz, PAIRS_AT_ONCE):
        a, b, count = (part[start : start + PAIRS_AT_ONCE] for part in (counts.row, counts.col, counts.data))
        error = np.einsum("ij,ij->i", vectors[a], vectors[b]) + biases[a] + biases[b] - np.log(count)
        total += 0.5 * np.sum(np.minimum(count / model.max_count, 1) ** model.alpha * error**2)
    return float(total / counts.nnz)


def train(documents: Path, output: Path) -> None:
    texts = read_tokens(documents)
    frequency = Counter(token for text in texts for token in text)
    texts = [[token for token in text if frequency[token] >= MIN_COUNT] for text in texts]
    start = time.perf_counter()
    corpus, model = Corpus(), Glove(DIMENSIONS, max_count=GLOVE_X_MAX, random_state=0)
    corpus.fit(texts, window=GLOVE_WINDOW)
    model.fit(corpus.matrix, epochs=GLOVE_EPOCHS, no_threads=machine.cores())
    print(json.dumps({"seconds": time.perf_counter() - start, "loss": mean_loss(model, corpus.matrix)}))
    vectors = KeyedVectors(DIMENSIONS)
    vectors.add_vectors(sorted(corpus.dictionary, key=corpus.dictionary.get), model.word_vectors)
    vectors.save_word2vec_format(str(output), binary=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    train(args.documents, args.output)
