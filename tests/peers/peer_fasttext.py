"""fastText: 25 epochs, rate 0.5, word bigrams, 50 dimensions, not autotuned."""

import argparse
import random
import re
import statistics
import tempfile
from pathlib import Path
from typing import Any

import fasttext

from machine import cores
from split_table import Split, read_split, write_predicted
from stopwatch import report_timed

LABEL_PREFIX = "__label__"
TOKEN = re.compile(r"\w+|[^\w\s]")
SHORT_TEXT_WORDS = 4


def tokenize(text: str) -> str:
    """Lower-cases and sets punctuation apart, as fastText's tutorial does."""
    return " ".join(TOKEN.findall(text.lower()))


def train(split: Split, classes: list[str]) -> Any:
    # Classes go by number, since a label in fastText's format cannot hold a space.
    tags = {name: f"{LABEL_PREFIX}{number}" for number, name in enumerate(classes)}
    lines = [
        " ".join([*(tags[label] for label in labels), tokenize(text)]) + "\n"
        for text, labels in zip(split.train.texts, split.train.labels, strict=True)
    ]
    # fastText reads its file in order, and most of the sets are sorted by class.
    random.Random(0).shuffle(lines)
    # Nearly every name in a test set is an unseen word, so fastText needs its subwords there.
    short = statistics.median(len(text.split()) for text in split.train.texts) < SHORT_TEXT_WORDS
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        return fasttext.train_supervised(
            file.name,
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


def classify(table: Path, output: Path) -> int:
    split = read_split(table)
    classes = sorted({label for labels in split.train.labels for label in labels})
    model = train(split, classes)
    # Only the form of `predict` that takes a list works with NumPy 2.
    texts = [tokenize(text) for text in split.test.texts]
    chosen, _ = model.predict(texts, k=1)
    if split.several_labels:
        likely, _ = model.predict(texts, k=-1, threshold=0.5)
        chosen = [tags or top for tags, top in zip(likely, chosen, strict=True)]
    predicted = [[classes[int(tag.removeprefix(LABEL_PREFIX))] for tag in tags] for tags in chosen]
    return write_predicted(predicted, output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    report_timed(lambda: classify(args.split, args.output))
