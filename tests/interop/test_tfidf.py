"""`quire-featurize tfidf` gives the values of scikit-learn's TfidfVectorizer."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from matrices import sparse_matrix

AWKWARD_TEXTS = [
    "",
    " \t\n",
    "a",
    "?!",
    "  Tabs\tand\r\nline   ends\u00a0too  ",
    "Don't pay £3.50--naïve_x!",
    "ÉCOLE école Straße Привет, мир 🙂",
    "no no no no no no no no",
]

# Each case is Quire's flags and the same settings for `reference`.
CASES = {
    "": {},
    "--chars none": {"chars": None},
    "--words none": {"words": None},
    "--words 2-3 --chars 1-3": {"words": (2, 3), "chars": (1, 3)},
    "--within-words": {"within_words": True},
    "--within-words --chars 1-6": {"within_words": True, "chars": (1, 6)},
    "--within-words --chars 4-5": {"within_words": True, "chars": (4, 5)},
    "--min-df 3": {"min_df": 3},
    "--max-df 0.1": {"max_df": 0.1},
    "--min-df 2 --max-df 0.25 --within-words": {"min_df": 2, "max_df": 0.25, "within_words": True},
    "--raw-tf": {"sublinear_tf": False},
    "--keep-case": {"lowercase": False},
}


def padded(text):
    return f" {' '.join(text.split())} " if text.strip() else ""


def reference(texts, train, words=(1, 2), chars=(2, 5), within_words=False, **settings):
    def block(texts, **analysis):
        vectorizer = TfidfVectorizer(**{"sublinear_tf": True, **settings, **analysis})
        return vectorizer.fit(np.array(texts, dtype=object)[train]).transform(texts)

    blocks = []
    if words:
        blocks.append(block(texts, token_pattern=r"\w+|[^\w\s]", ngram_range=words))
    if chars and within_words:
        blocks.append(block(texts, analyzer="char_wb", ngram_range=chars))
    elif chars:
        blocks.append(block([padded(text) for text in texts], analyzer="char", ngram_range=chars))
    return normalize(sparse.hstack(blocks))


def in_content_order(matrix):
    """Orders the columns by what they hold, since the two libraries number them differently."""
    matrix = matrix.tocsc().sorted_indices()
    rows, values = (np.split(part, matrix.indptr[1:-1]) for part in (matrix.indices, matrix.data))
    keys = [(each.tolist(), cells.tolist()) for each, cells in zip(rows, values, strict=True)]
    return matrix[:, sorted(range(len(keys)), key=keys.__getitem__)]


def assert_same_columns(features, expected):
    found = sparse_matrix(pq.read_table(features)["features"])
    assert (found.shape, found.nnz) == (expected.shape, expected.nnz)
    assert abs(in_content_order(found) - in_content_order(expected)).max() <= 1e-6


@pytest.fixture(scope="module")
def documents(tickets):
    awkward = [{"text": text, "split": side} for text in AWKWARD_TEXTS for side in ("train", "test")]
    unknown = {"text": "ʘʘʘ", "split": "test"}
    return pa.Table.from_pylist([*tickets.select(["text", "split"]).to_pylist(), *awkward, unknown])


@pytest.mark.parametrize("flags", CASES, ids=lambda flags: flags or "defaults")
def test_train_and_test_rows_have_the_same_values(quire, saved, documents, tmp_path, flags):
    features = tmp_path / "features.parquet"
    quire("featurize", "tfidf", saved(documents), *flags.split(), "-o", features)
    train = documents["split"].to_numpy() == "train"
    assert_same_columns(features, reference(documents["text"].to_pylist(), train, **CASES[flags]))


def test_a_larger_table_without_a_split_is_all_fitted_and_drops_lone_ngrams(quire, saved, tickets, tmp_path):
    pieces = [piece for text in tickets["text"].to_pylist() for piece in (text[:30], text[30:60], text[60:])]
    features = tmp_path / "features.parquet"
    quire("featurize", "tfidf", saved(pa.table({"text": pieces})), "-o", features)
    assert_same_columns(features, reference(pieces, slice(None), min_df=2))
