"""SVD, scaling and PCA against scikit-learn, and word vectors to and from gensim."""

import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from matrices import dense_matrix, sparse_matrix

WORDS = ["order", "parcel", "refund", "café"]


@pytest.fixture
def featurize(quire, saved, tmp_path):
    """The features column that a table gets. The command runs in `tmp_path`."""

    def run(table, arguments):
        quire("featurize", *arguments.split(), saved(table), "-o", "features.parquet", cwd=tmp_path)
        return pq.read_table(tmp_path / "features.parquet")["features"]

    return run


@pytest.fixture
def train(tickets):
    return tickets["split"].to_numpy() == "train"


def texts(rows):
    return pa.table({"text": rows, "label": ["a"] * len(rows)})


def random_vectors(dimensions):
    vectors = KeyedVectors(dimensions)
    vectors.add_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), dimensions)))
    return vectors


@pytest.mark.parametrize("dimensions", [5, 60])
def test_svd_explains_as_much_variance(featurize, tickets, train, dimensions):
    tfidf = "tfidf --max-features 3000"
    terms = sparse_matrix(featurize(tickets, tfidf))[train]
    reduced = dense_matrix(featurize(tickets, f"{tfidf} --svd {dimensions}"))[train]
    ours = reduced.var(axis=0).sum() / terms.toarray().var(axis=0).sum()
    theirs = TruncatedSVD(dimensions, random_state=0).fit(terms).explained_variance_ratio_.sum()
    print(f"explained variance {ours:.4f} against {theirs:.4f}")
    assert ours >= 0.995 * theirs
    # No projection keeps more than the exact one, so features that do have been stretched.
    exact = np.linalg.svd(terms.toarray(), compute_uv=False)[:dimensions]
    assert np.square(reduced).sum() <= 1.0001 * np.square(exact).sum()


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("min-max", MinMaxScaler), ("max-abs", MaxAbsScaler)]
)
def test_scaling_is_fitted_on_train_rows(featurize, tickets, train, scale, scaler):
    plain = dense_matrix(featurize(tickets, "tfidf --svd 12"))
    scaled = dense_matrix(featurize(tickets, f"tfidf --svd 12 --scale={scale}"))
    np.testing.assert_allclose(scaled, scaler().fit(plain[train]).transform(plain), rtol=0, atol=1e-4)


@pytest.mark.parametrize(("width", "kept"), [(10, 2), (10, 10), (100, 2), (100, 10), (100, 80)])
def test_pca_gives_the_same_components(featurize, tickets, train, width, kept):
    plain = dense_matrix(featurize(tickets, f"tfidf --svd {width}"))
    ours = dense_matrix(featurize(tickets, f"tfidf --svd {width} --pca {kept}"))
    theirs = PCA(kept, svd_solver="full").fit(plain[train]).transform(plain)
    signs = np.sign((ours * theirs).sum(axis=0))
    np.testing.assert_allclose(ours * signs, theirs, rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
@pytest.mark.parametrize("kind", ["word2vec", "glove"])
def test_gensim_loads_an_export_and_pools_it_alike(featurize, tmp_path, kind, name):
    rows = [" ".join(row) for row in np.random.default_rng(0).choice(WORDS, size=(40, 5))]
    pooled = dense_matrix(featurize(texts(rows), f"{kind} --dimensions 9 --epochs 3 --export {name}"))
    vectors = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name.endswith(".bin"))
    assert sorted(vectors.index_to_key) == sorted(WORDS)
    expected = [vectors.get_mean_vector(row.split(), pre_normalize=False) for row in rows]
    np.testing.assert_allclose(pooled, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "layout"),
    [("v.txt", {"write_header": False}), ("v.vec", {}), ("v.bin", {"binary": True})],
    ids=["glove", "text", "binary"],
)
@pytest.mark.parametrize("packing", ["", ".gz", ".zip"])
def test_what_gensim_saves_is_loaded(featurize, tmp_path, name, layout, packing):
    vectors = random_vectors(7)
    vectors.save_word2vec_format(str(tmp_path / name) + packing.removesuffix(".zip"), **layout)
    if packing == ".zip":
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(tmp_path / name, name)
    features = dense_matrix(featurize(texts(WORDS), f"word2vec --vectors {name}{packing}"))
    np.testing.assert_array_equal(features, vectors[WORDS])


def test_dimensions_choose_among_the_files_of_a_zip(featurize, tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.6B.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for dimensions in 50, 100:
            random_vectors(dimensions).save_word2vec_format(tmp_path / "v.txt", write_header=False)
            archive.write(tmp_path / "v.txt", f"glove.6B.{dimensions}d.txt")
    for dimensions in 50, 100:
        features = featurize(texts(WORDS), f"glove --vectors glove.6B.zip --dimensions {dimensions}")
        np.testing.assert_array_equal(dense_matrix(features), random_vectors(dimensions)[WORDS])
