"""Quire's dense features against scikit-learn's SVD, gensim and glove-python."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import KeyedVectors
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import word_vectors as settings
from comparison import Bench, Group, Result
from measure import Argument, CommandFailed, best_of, run
from tasks import prepare

SVD_DIMENSIONS = 300
SEEDS = (0, 1, 2)
LOADED_WORDS = 400_000
DISTINCT_VECTORS = 5_000


def featurize_and_read(bench: Bench, figure: str, *arguments: Argument) -> tuple[Result, float]:
    """Times `quire-featurize`, and gives the number that the pattern `figure` finds in its notices."""
    command = bench.stage("featurize", *arguments, "-o", features_file(bench), quiet=False)
    best = best_of(lambda: run(command, keep_stderr=True), bench.repeats)
    if not (found := re.search(figure, best.stderr)):
        raise CommandFailed(f"quire-featurize wrote nothing like {figure!r}:\n{best.stderr}")
    return Result("Quire", best.seconds, best.peak_mb), float(found[1])


def features_file(bench: Bench) -> Path:
    return bench.folder("dense") / "features.parquet"


def svd(ngrams: list[str], bench: Bench) -> list[Result]:
    # The default limit on features differs with --svd, so it is given.
    tfidf: list[Argument] = [
        "tfidf",
        prepare(bench, "reuters"),
        *ngrams,
        "--max-features=30000",
    ]
    quire, percent = featurize_and_read(bench, r"explains ([\d.]+)%", *tfidf, f"--svd={SVD_DIMENSIONS}")
    run(bench.stage("featurize", *tfidf, "-o", features_file(bench)))
    peer = bench.time_peer("scikit-learn", "features.svd_alone", features_file(bench), str(SVD_DIMENSIONS))
    return [quire.with_scores({"explained_variance": percent / 100}), peer]


@cache
def novels(bench: Bench) -> Path:
    documents, books = bench.folder("dense") / "novels.parquet", bench.data / "novels"
    run(bench.stage("ingest", "folders", books, "--strip-gutenberg", "--chunk", "2000", "-o", documents))
    return documents


@cache
def novel_tokens(bench: Bench) -> list[list[str]]:
    return settings.read_tokens(novels(bench))


def quality(bench: Bench, file: Path) -> dict[str, float]:
    vectors = KeyedVectors.load_word2vec_format(str(file), binary=True)
    _, spearman, _ = vectors.evaluate_word_pairs(str(bench.data / "word-similarity" / "wordsim353.tsv"))
    pooled = settings.mean_vectors(vectors, novel_tokens(bench))
    books = pq.read_table(novels(bench))["label"].to_pylist()
    train, test, train_books, test_books = train_test_split(pooled, books, test_size=0.2, random_state=0)
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(train, train_books)
    return {"wordsim": float(spearman.statistic), "accuracy": float(classifier.score(test, test_books))}


def over_seeds(results: Sequence[Result]) -> Result:
    """The fastest run, with the mean scores of all."""
    scores = {name: statistics.fmean(each.scores[name] for each in results) for name in results[0].scores}
    return min(results, key=lambda result: result.seconds).with_scores(scores)


def word2vec(objective: str, bench: Bench) -> list[Result]:
    once, file = replace(bench, repeats=1), bench.folder("dense") / "vectors.bin"
    flags = [*settings.WORD2VEC_FLAGS, *(["--cbow"] if objective == "cbow" else [])]
    outputs: list[Argument] = ["--export", file, "-o", features_file(bench)]
    quire, gensim = [], []
    for seed in SEEDS:
        source: list[Argument] = [novels(bench), f"--seed={seed}"]
        result = once.time_quire(bench.stage("featurize", "word2vec", *source, *flags, *outputs))
        quire.append(result.with_scores(quality(bench, file)))
        result = once.time_peer("gensim", "gensim.train", novels(bench), file, objective, str(seed))
        gensim.append(result.with_scores(quality(bench, file)))
    return [over_seeds(quire), over_seeds(gensim)]


def glove(bench: Bench) -> list[Result]:
    file = bench.folder("dense") / "vectors.bin"
    flags = [*settings.GLOVE_FLAGS, f"--export={file}"]
    quire, loss = featurize_and_read(bench, r"last epoch: ([\d.]+)", "glove", novels(bench), *flags)
    quire = quire.with_scores({**quality(bench, file), "loss": loss})
    peer = bench.time_peer("glove-python", "glove.train", novels(bench), file)
    return [quire, peer.with_scores(quality(bench, file))]


def write_vectors(path: Path) -> None:
    """GloVe's text format. The vectors repeat, which spares formatting and makes none easier to parse."""
    values = np.random.default_rng(0).normal(0, 0.4, (DISTINCT_VECTORS, settings.DIMENSIONS))
    rows = [" ".join(f"{value:.5g}" for value in row) for row in values]
    with path.open("w") as file:
        file.writelines(f"w{word} {rows[word % len(rows)]}\n" for word in range(LOADED_WORDS))


def load(bench: Bench) -> list[Result]:
    vectors, tiny = bench.cached_input("vectors.txt", write_vectors), bench.folder("dense") / "tiny.parquet"
    pq.write_table(pa.table({"id": ["0", "1"], "text": ["w0 w1", f"w2 w{LOADED_WORDS - 1}"]}), tiny)
    command = bench.stage("featurize", "glove", tiny, "--vectors", vectors, "-o", features_file(bench))
    return [bench.time_quire(command), bench.time_peer("gensim", "gensim.load", vectors)]


DENSE = Group(
    "dense",
    "Quire's times are the whole of `quire-featurize`; the peers are given its TF-IDF matrix, or tokens. "
    f"`svd` is Reuters to {SVD_DIMENSIONS} dimensions. Vectors train on the 12 novels at equal settings, on "
    f"all cores; for word2vec the time is the best of {len(SEEDS)} seeds and the scores are their mean. "
    "Accuracy is that of one logistic regression telling a passage's book from its mean vector. "
    "glove-python keeps one vector a word, not two, and so visits half as many pairs; its loss is measured "
    f"after the last epoch, and Quire's during it. `load` reads {LOADED_WORDS:,} x {settings.DIMENSIONS} "
    "vectors from text.",
    {
        "svd-words": partial(svd, ["--words=1", "--chars=none"]),
        "svd-ngrams": partial(svd, []),
        "skip-gram": partial(word2vec, "skip-gram"),
        "cbow": partial(word2vec, "cbow"),
        "glove": glove,
        "load": load,
    },
)
