"""fastText: 25 epochs, rate 0.5, word bigrams, 50 dimensions, unless it is autotuned."""

import random
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import fasttext

from machine import cores
from split_table import Split, read_split, write_answered, write_predicted
from word_vectors import tokens

LABEL_PREFIX = "__label__"
VALID_SHARE = 0.1
SHORT_TEXT_WORDS = 4


def tokenize(text: str) -> str:
    """Lower-cases and sets punctuation apart, as fastText's tutorial does."""
    return " ".join(tokens(text))


def label_of(tag: str) -> str:
    return unquote(tag.removeprefix(LABEL_PREFIX))


def training_lines(split: Split) -> list[str]:
    # A label in fastText's format cannot hold a space.
    lines = [
        " ".join([*(LABEL_PREFIX + quote(label) for label in labels), tokenize(text)]) + "\n"
        for text, labels in zip(split.train.texts, split.train.labels, strict=True)
    ]
    # fastText reads its file in order, and most of the sets are sorted by class.
    random.Random(0).shuffle(lines)
    return lines


@contextmanager
def file_of(lines: list[str]) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        yield file.name


def fit(split: Split) -> Any:
    # Nearly every name in a test set is an unseen word, so fastText needs its subwords there.
    short = statistics.median(len(text.split()) for text in split.train.texts) < SHORT_TEXT_WORDS
    with file_of(training_lines(split)) as file:
        return fasttext.train_supervised(
            file,
            epoch=25,
            lr=0.5,
            wordNgrams=2,
            dim=50,
            minn=2 if short else 0,
            maxn=5 if short else 0,
            loss="ova" if split.several_labels else "softmax",
            thread=cores(),
            verbose=0,
        )


def fit_tuned(seconds: int, split: Split) -> Any:
    lines = training_lines(split)
    held_out = round(len(lines) * VALID_SHARE)
    with file_of(lines[held_out:]) as file, file_of(lines[:held_out]) as valid:
        return fasttext.train_supervised(
            file, autotuneValidationFile=valid, autotuneDuration=seconds, thread=cores(), verbose=0
        )


def classify_by(learn: Callable[[Split], Any], table: Path, output: Path) -> dict[str, float]:
    split = read_split(table)
    model = learn(split)
    # Only the form of `predict` that takes a list works with NumPy 2.
    texts = [tokenize(text) for text in split.test.texts]
    chosen, _ = model.predict(texts, k=1)
    if split.several_labels:
        likely, _ = model.predict(texts, k=-1, threshold=0.5)
        chosen = [tags or top for tags, top in zip(likely, chosen, strict=True)]
    return write_predicted([[label_of(tag) for tag in tags] for tags in chosen], output)


def classify(table: Path, output: Path) -> dict[str, float]:
    return classify_by(fit, table, output)


def autotune(table: Path, output: Path, seconds: int) -> dict[str, float]:
    """Answers no rows where the time is too short for one trial."""
    try:
        return classify_by(partial(fit_tuned, seconds), table, output)
    except RuntimeError as error:
        if "enough time" not in str(error):
            raise
        return {"rows": 0}


def train(table: Path, model: Path) -> None:
    fit(read_split(table)).save_model(str(model))


def answer(model: Path, texts: list[str]) -> tuple[list[str], list[float]]:
    tags, probabilities = fasttext.load_model(str(model)).predict([tokenize(text) for text in texts], k=1)
    return [label_of(tag) for (tag,) in tags], [float(top) for (top,) in probabilities]


def predict(model: Path, source: Path, output: Path) -> None:
    write_answered(partial(answer, model), source, output)


def say(model: Path, text: str) -> None:
    answer(model, [text])
