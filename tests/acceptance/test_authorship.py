"""Verification on the Enron sent folders, as the mean of three seeds.

The floors are measured on pairs that are drawn here, evenly by author, so that no bias in `quire-pair` can
flatter them. Its pairs are scored beside them.
"""

import random
from collections import defaultdict
from functools import cache
from statistics import fmean

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from scoring import calibration_error
from split_table import read_test_table

SEEDS = range(3)
AUTHORS = 14
# Each fold holds out four or five of the authors.
FOLDS = 3
PAIRS = 2400


def distinct_texts(rows):
    """Each author's texts, less copies."""
    authors = defaultdict(dict)
    for row in rows:
        authors[row["label"]].setdefault(" ".join(row["text"].casefold().split()), row["text"])
    return {author: list(texts.values()) for author, texts in sorted(authors.items())}


def even_pairs(split, per_side, seed):
    """Every author, however few mails they wrote, is in as many pairs of each kind as any other."""
    generator, texts = random.Random(seed), distinct_texts(read_test_table(split).to_pylist())
    authors, rows = list(texts), []
    for author in authors * (PAIRS // 2 // len(authors)):
        other = generator.choice([name for name in authors if name != author])
        own = generator.sample(texts[author], 2 * per_side)
        rows.append({"text_a": own[:per_side], "text_b": own[per_side:], "same": True})
        a, b = (generator.sample(texts[name], per_side) for name in (author, other))
        rows.append({"text_a": a, "text_b": b, "same": False})
    return pa.Table.from_pylist(rows)


def measures(verdicts):
    table = pq.read_table(verdicts, columns=["same", "score"])
    same, score = table["same"].to_numpy(), table["score"].to_numpy()
    return {
        "AUC": roc_auc_score(same, score),
        "Brier score": brier_score_loss(same, score),
        "calibration error": calibration_error(score, same),
    }


@pytest.fixture(scope="module")
def mails(quire, workspace):
    documents = workspace.folder("authorship") / "documents.parquet"
    quire("ingest", "mail", workspace.data / "enron_sent.tar.gz", "-o", documents)
    return documents


@pytest.fixture(scope="module")
def known_splits(quire, mails):
    splits = {mails.with_name(f"known-{seed}.parquet"): seed for seed in SEEDS}
    for split, seed in splits.items():
        quire("split", mails, "--test", 0.2, "--seed", seed, "-o", split)
    return splits


@pytest.fixture(scope="module")
def unseen_splits(mails):
    """Under each seed, every author is held out once."""
    table, splits = pq.read_table(mails, columns=["id", "text", "label"]).replace_schema_metadata(), {}
    labels = table["label"].to_pylist()
    assert len(set(labels)) == AUTHORS
    for seed in SEEDS:
        authors = random.Random(seed).sample(sorted(set(labels)), AUTHORS)
        for fold in range(FOLDS):
            sides = ["test" if label in authors[fold::FOLDS] else "train" for label in labels]
            split = mails.with_name(f"unseen-{seed}-{fold}.parquet")
            pq.write_table(table.append_column("split", pa.array(sides)), split)
            splits[split] = seed
    return splits


@pytest.fixture(scope="module")
def mean_auc(quire, tmp_path_factory):
    """Trains on each split, prints the mean scores on both kinds of pairs, and gives the even ones' AUC."""

    @cache
    def train(split, seed, featurizer, learner):
        folder = tmp_path_factory.mktemp("verifier")
        features, model = folder / "features.parquet", folder / "model.safetensors"
        quire("featurize", *featurizer.split(), split, "--seed", seed, "-o", features)
        quire("train", *learner.split(), features, "--seed", seed, "-o", model)
        return model

    def measure(splits, per_side=1, featurizer="auto --encoder none", learner="verifier"):
        runs = defaultdict(list)
        for split, seed in splits.items():
            model = train(split, seed, featurizer, learner)
            even, drawn, verdicts = (
                model.with_name(f"{name}.parquet") for name in ("even", "drawn", "verdicts")
            )
            pq.write_table(even_pairs(split, per_side, seed), even)
            quire("pair", split, "--pairs", PAIRS, "--texts-per-side", per_side, "--seed", seed, "-o", drawn)
            for kind, pairs in {"even": even, "quire-pair": drawn}.items():
                quire("predict", model, pairs, "-o", verdicts)
                runs[kind].append(measures(verdicts))
        for kind, scores in runs.items():
            means = (f"{name} {fmean(run[name] for run in scores):.4f}" for name in scores[0])
            print(f"{kind}: {', '.join(means)}; each AUC:", *(f"{run['AUC']:.3f}" for run in scores))
        return fmean(run["AUC"] for run in runs["even"])

    return measure


def test_known_authors(mean_auc, known_splits):
    assert mean_auc(known_splits) >= 0.86


@pytest.mark.parametrize(
    ("per_side", "least_auc"), [(1, 0.64), (5, 0.82)], ids=["single mails", "five a side"]
)
def test_unseen_authors(mean_auc, unseen_splits, per_side, least_auc):
    assert mean_auc(unseen_splits, per_side) >= least_auc


def test_a_linear_layer_over_joined_vectors_stays_at_chance(mean_auc, known_splits):
    featurizer = "tfidf --words 1 --chars none --svd 300 --scale"
    learner = "verifier --method perceptron --combine concat --optimizer sgd --rate 0.01 --schedule constant"
    assert mean_auc(known_splits, 1, featurizer, learner) == pytest.approx(0.5, abs=0.03)
