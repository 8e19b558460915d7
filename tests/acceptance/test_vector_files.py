"""Every public file of word vectors gives the values that gensim reads."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors

from mirror import data_folder

# What gensim has to be told about each file. Quire is told nothing.
FILES = {
    "euclidean_vectors.bin": {"binary": True},
    "glove.6B.50d.10k.txt": {"no_header": True},
    "high_precision.kv.bin": {"binary": True},
    "high_precision.kv.txt": {},
    "lee_fasttext.vec": {},
    "pang_lee_polarity_fasttext.vec": {"encoding": "latin-1"},
    "test_glove.txt": {"no_header": True},
    "word2vec_pre_kv_c": {},
}


def test_no_file_is_left_out():
    assert {path.name for path in (data_folder() / "vectors").iterdir()} == set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_values_are_those_that_gensim_reads(quire, tmp_path, name):
    source, documents, exported = data_folder() / "vectors" / name, tmp_path / "d.parquet", tmp_path / "v.bin"
    theirs = KeyedVectors.load_word2vec_format(source, **FILES[name])
    pq.write_table(pa.table({"text": [" ".join(theirs.index_to_key[:50])], "label": ["a"]}), documents)
    flags = "--keep-case", "--vectors", source, "--export", exported
    quire("featurize", "word2vec", documents, *flags, "-o", tmp_path / "features.parquet")
    ours = KeyedVectors.load_word2vec_format(exported, binary=True)
    print(f"{len(ours)} vectors of {ours.vector_size}")
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)
    # Bytes that are not UTF-8 have no one right spelling.
    for our_word, their_word in zip(ours.index_to_key, theirs.index_to_key, strict=True):
        assert our_word == their_word or ("encoding" in FILES[name] and not their_word.isascii())
