"""The tokens and settings that every trainer of word vectors is given."""

import re
from pathlib import Path

import pyarrow.parquet as pq

DIMENSIONS = 100
MIN_COUNT = 5
WORD2VEC_WINDOW = 5
WORD2VEC_EPOCHS = 5
GLOVE_WINDOW = 10
GLOVE_EPOCHS = 15
GLOVE_X_MAX = 10

TOKEN = re.compile(r"\w+|[^\w\s]")


def read_tokens(documents: Path) -> list[list[str]]:
    return [TOKEN.findall(text.lower()) for text in pq.read_table(documents)["text"].to_pylist()]
