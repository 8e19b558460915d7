"""scikit-learn, a stage at a time: from text to a features table, and from that to a model."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_matrix, vstack
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from feature_table import csr_parts, dense_matrix, write_features
from peer_sklearn import in_threads, load, save, svm, vectorizer
from split_table import rows_on

# Quire's defaults.
RARE_NGRAMS_DROPPED_FROM_ROWS = 1_000
SVD_MAX_FEATURES = 30_000


def read_side(features: Path, side: str) -> tuple[Any, list[str]]:
    table = rows_on(pq.read_table(features), side)
    column = table["features"].combine_chunks()
    sparse = pa.types.is_struct(column.type)
    matrix = csr_matrix(csr_parts(column), copy=True) if sparse else dense_matrix(column)
    return matrix, table["label"].to_pylist() if "label" in table.column_names else []


def featurize(split: Path, output: Path, dimensions: int) -> None:
    """TF-IDF, reduced by SVD unless `dimensions` is 0. The featurizer is saved beside the output."""
    table = pq.read_table(split)
    train, test = rows_on(table, "train"), rows_on(table, "test")
    featurizer = vectorizer(
        min_df=1 if len(train) < RARE_NGRAMS_DROPPED_FROM_ROWS else 2,
        max_features=SVD_MAX_FEATURES if dimensions else None,
        dtype=np.float32,
    )
    if dimensions:
        featurizer = make_pipeline(featurizer, TruncatedSVD(dimensions, random_state=0))
    parts = [
        featurizer.fit_transform(train["text"].to_pylist()),
        featurizer.transform(test["text"].to_pylist()),
    ]
    write_features(pa.concat_tables([train, test]), (np.vstack if dimensions else vstack)(parts), output)
    save(featurizer, output.with_suffix(".pickle"))


def apply(featurizer: Path, documents: Path, output: Path) -> None:
    table = pq.read_table(documents)
    write_features(table, load(featurizer).transform(table["text"].to_pylist()), output)


def svd_alone(features: Path, dimensions: int) -> dict[str, float]:
    matrix, _ = read_side(features, "train")
    start = time.perf_counter()
    svd = TruncatedSVD(dimensions, random_state=0).fit(matrix)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "explained_variance": float(svd.explained_variance_ratio_.sum())}


def train_svm(features: Path, model: Path, jobs: int) -> None:
    with in_threads():
        save(svm(jobs).fit(*read_side(features, "train")), model)


def train_network(features: Path, model: Path, hidden: int, batch_size: int, rate: float) -> None:
    """One epoch of Adam. With `hidden` 0 it is a perceptron."""
    network = MLPClassifier(
        [hidden] if hidden else [], batch_size=batch_size, learning_rate_init=rate, max_iter=1, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        save(network.fit(*read_side(features, "train")), model)


def model_accuracy(model: Path, features: Path) -> float:
    fitted, (matrix, labels) = load(model), read_side(features, "test")
    if not isinstance(matrix, np.ndarray):
        matrix.resize(len(labels), fitted.n_features_in_)
    return float(fitted.score(matrix, labels))
