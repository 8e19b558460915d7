"""gensim: trains word2vec on a documents table, or loads a text file of vectors."""

import time
from pathlib import Path
from typing import Any

from gensim.models import KeyedVectors, Word2Vec

import machine
from word_vectors import DIMENSIONS, MIN_COUNT, WORD2VEC_EPOCHS, WORD2VEC_WINDOW, read_tokens, write_pooled


def fit(texts: list[list[str]], objective: str = "skip-gram", seed: int = 0) -> Any:
    return Word2Vec(
        texts,
        sg=int(objective == "skip-gram"),
        vector_size=DIMENSIONS,
        window=WORD2VEC_WINDOW,
        min_count=MIN_COUNT,
        epochs=WORD2VEC_EPOCHS,
        workers=machine.cores(),
        seed=seed,
    ).wv


def train(documents: Path, output: Path, objective: str, seed: int) -> dict[str, float]:
    texts = read_tokens(documents)
    start = time.perf_counter()
    vectors = fit(texts, objective, seed)
    seconds = time.perf_counter() - start
    vectors.save_word2vec_format(str(output), binary=True)
    return {"seconds": seconds}


def featurize(split: Path, output: Path) -> None:
    write_pooled(fit, split, output)


def load(vectors: Path) -> dict[str, float]:
    return {"rows": len(KeyedVectors.load_word2vec_format(str(vectors), no_header=True))}
