"""scikit-learn: sublinear TF-IDF of word 1-2-grams and `char_wb` 2-5-grams, then `LinearSVC`."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from split_table import Split, read_split, write_answered, write_predicted


def vectorizer(**limits: Any) -> Any:
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), **limits)
    characters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5), **limits)
    return make_union(words, characters)


def pipeline(classifier: Any) -> Any:
    return make_pipeline(vectorizer(), classifier)


def save(fitted: Any, path: Path) -> None:
    path.write_bytes(pickle.dumps(fitted))


def load(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def in_threads() -> Any:
    # liblinear releases the GIL, and threads spare each worker the imports and a copy of the matrix.
    return parallel_config(backend="threading")


def one_vs_rest(jobs: int) -> Any:
    return OneVsRestClassifier(LinearSVC(random_state=0), n_jobs=jobs)


def svm(jobs: int) -> Any:
    # Alone, LinearSVC loops over the classes itself, and converts the matrix once instead of once a class.
    return LinearSVC(random_state=0) if jobs == 1 else one_vs_rest(jobs)


def fit_one(split: Split, jobs: int) -> Any:
    return pipeline(svm(jobs)).fit(split.train.texts, [label for (label,) in split.train.labels])


def predict_one(split: Split, jobs: int) -> list[list[str]]:
    return [[label] for label in fit_one(split, jobs).predict(split.test.texts).tolist()]


def predict_several(split: Split, jobs: int) -> list[list[str]]:
    binarizer = MultiLabelBinarizer()
    model = pipeline(one_vs_rest(jobs)).fit(split.train.texts, binarizer.fit_transform(split.train.labels))
    margins = model.decision_function(split.test.texts)
    # Every row has a label, so giving at least the top one raises F1.
    chosen = margins > 0
    chosen[np.arange(len(margins)), margins.argmax(axis=1)] = True
    return [list(labels) for labels in binarizer.inverse_transform(chosen)]


def classify(table: Path, output: Path, jobs: int) -> dict[str, float]:
    """`jobs` is how many classes to fit at once; -1 for one a core."""
    split = read_split(table)
    predict = predict_several if split.several_labels else predict_one
    with in_threads():
        return write_predicted(predict(split, jobs), output)


def train(table: Path, model: Path) -> None:
    with in_threads():
        save(fit_one(read_split(table), -1), model)


def predict(model: Path, source: Path, output: Path) -> None:
    fitted = load(model)

    def answer(texts: list[str]) -> tuple[Any, Any]:
        margins = fitted.decision_function(texts)
        return fitted.classes_[margins.argmax(axis=1)], margins.max(axis=1)

    write_answered(answer, source, output)


def say(model: Path, text: str) -> None:
    load(model).predict([text])
