"""gensim: trains word2vec on a documents table, or loads a text file of vectors."""

import argparse
import json
import time
from pathlib import Path

from gensim.models import KeyedVectors, Word2Vec

import machine
from stopwatch import report_timed
from word_vectors import DIMENSIONS, MIN_COUNT, WORD2VEC_EPOCHS, WORD2VEC_WINDOW, read_tokens


def train(documents: Path, output: Path, cbow: bool, seed: int) -> None:
    texts = read_tokens(documents)
    start = time.perf_counter()
    model = Word2Vec(
        texts,
        sg=int(not cbow),
        vector_size=DIMENSIONS,
        window=WORD2VEC_WINDOW,
        min_count=MIN_COUNT,
        epochs=WORD2VEC_EPOCHS,
        workers=machine.cores(),
        seed=seed,
    )
    print(json.dumps({"seconds": time.perf_counter() - start}))
    model.wv.save_word2vec_format(str(output), binary=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="the file to load, or with --train to write")
    parser.add_argument("--train", type=Path, metavar="DOCUMENTS")
    parser.add_argument("--cbow", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.train:
        train(args.train, args.vectors, args.cbow, args.seed)
    else:
        report_timed(lambda: len(KeyedVectors.load_word2vec_format(str(args.vectors), no_header=True)))
