"""scikit-learn: sublinear TF-IDF of word 1-2-grams and `char_wb` 2-5-grams, then `LinearSVC`."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from split_table import Split, read_split, write_predicted
from stopwatch import report_timed


def pipeline(classifier: Any) -> Any:
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
    characters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5))
    return make_pipeline(make_union(words, characters), classifier)


def one_vs_rest(jobs: int) -> Any:
    return OneVsRestClassifier(LinearSVC(random_state=0), n_jobs=jobs)


def predict_one(split: Split, jobs: int) -> list[list[str]]:
    # Alone, LinearSVC loops over the classes itself, and converts the matrix once instead of once a class.
    model = pipeline(LinearSVC(random_state=0) if jobs == 1 else one_vs_rest(jobs))
    model.fit(split.train.texts, [label for (label,) in split.train.labels])
    return [[label] for label in model.predict(split.test.texts).tolist()]


def predict_several(split: Split, jobs: int) -> list[list[str]]:
    binarizer = MultiLabelBinarizer()
    model = pipeline(one_vs_rest(jobs)).fit(split.train.texts, binarizer.fit_transform(split.train.labels))
    margins = model.decision_function(split.test.texts)
    # Every row has a label, so giving at least the top one raises F1.
    chosen = margins > 0
    chosen[np.arange(len(margins)), margins.argmax(axis=1)] = True
    return [list(labels) for labels in binarizer.inverse_transform(chosen)]


def classify(table: Path, output: Path, jobs: int) -> int:
    split = read_split(table)
    predict = predict_several if split.several_labels else predict_one
    # liblinear releases the GIL, and threads spare each worker the imports and a copy of the matrix.
    with parallel_config(backend="threading"):
        return write_predicted(predict(split, jobs), output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="classes to fit at once; -1 for one a core")
    args = parser.parse_args()
    report_timed(lambda: classify(args.split, args.output, args.jobs))
