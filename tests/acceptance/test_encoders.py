"""Published encoders against sentence-transformers, and what `auto` gains by them. These download."""

import codecs
import re
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sentence_transformers import SentenceTransformer

from scoring import error_reduction, score
from split_table import read_split, read_test_table, write_test_table
from tasks import hwu64, prepare, read_books, with_few_rows

ODD_TEXTS = [
    "",
    "?",
    "Ünïcödé straße — “quoted” 😀",
    "我的卡被扣了两次款",
    "a\tb\n\nc   d",
    "x" * 300,
    "карта [SEP] </s>",
]

# The best of the three peers in `make bench ONLY=meaning`, with all rows and with few.
BEST_PEER = {"banking77": 0.929, "hwu64": 0.913, "sst2": 0.827, "agnews": 0.889}
BEST_PEER_WITH_FEW = {("hwu64", 5): 0.761, ("sst2", 8): 0.570}


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", ""),
        ("intfloat/e5-small-v2", "query: "),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", ""),
        ("FacebookAI/roberta-base", ""),
    ],
)
def test_vectors_match_sentence_transformers(quire, workspace, tmp_path, name, prefix):
    # From a few words to well past any model's length.
    books = zip(read_books(workspace.data), [20, 40, 60, 90, 130, 200, 300, 500, 900, 5000], strict=False)
    texts = [body[9000 : 9000 + length].strip() for (_, body), length in books] + ODD_TEXTS
    pq.write_table(pa.table({"id": list(map(str, range(len(texts)))), "text": texts}), tmp_path / "d.parquet")
    quire("featurize", "encoder", "--encoder", name, "d.parquet", "-o", "f.parquet", cwd=tmp_path)
    found = np.array(pq.read_table(tmp_path / "f.parquet")["features"].to_pylist())
    expected = SentenceTransformer(name, device="cpu").encode([prefix + text for text in texts], batch_size=1)
    lengths = np.linalg.norm(found, axis=1), np.linalg.norm(expected, axis=1)
    cosines = (found * expected).sum(axis=1) / lengths[0] / lengths[1]
    print(f"cosine: mean {cosines.mean():.4f}, least {cosines.min():.4f}")
    assert cosines.mean() >= 0.99 and cosines.min() >= 0.98
    np.testing.assert_allclose(*lengths, rtol=0.05)


def test_with_all_rows_auto_is_ahead_and_calibrated(trained):
    reductions = []
    for task, peer in BEST_PEER.items():
        scores = trained(task).scores()
        print(f"{task}: {scores['accuracy']:.4f}, calibration error {scores['calibration_error']:.3f}")
        assert scores["accuracy"] > peer and scores["calibration_error"] <= 0.03
        reductions.append(error_reduction(scores, [{"accuracy": peer}]))
    assert fmean(reductions) >= 0.22


@pytest.mark.parametrize(("task", "rows"), BEST_PEER_WITH_FEW)
def test_with_few_rows_auto_is_ahead_and_calibrated(quire, workspace, task, rows):
    split = with_few_rows(prepare(workspace, task), rows, draw=0)
    write_test_table(split)
    for command in (
        "featurize auto train.parquet -o f.parquet",
        "train auto f.parquet -o m.safetensors",
        "predict m.safetensors test.parquet -o p.parquet",
    ):
        quire(*command.split(), cwd=split.parent)
    scores = score(split, split.with_name("p.parquet"))
    print(scores)
    assert scores["accuracy"] > BEST_PEER_WITH_FEW[task, rows] and scores["calibration_error"] <= 0.08


@pytest.mark.parametrize("task", ["names", "enciphered", "enron", "novels"])
def test_the_encoder_is_left_out_where_it_adds_nothing(trained, task):
    assert "features_meaning" not in pq.read_schema(trained(task).features).names


def test_the_shortcut_is_taken_and_does_not_tie_a_row_to_its_batch(quire, trained, tmp_path):
    outputs = trained("banking77")
    assert "The encoder is skipped" in quire("inspect", outputs.model).stdout
    some = slice(None, None, -31)
    pq.write_table(read_test_table(outputs.split)[some].replace_schema_metadata(), tmp_path / "some.parquet")
    quire("predict", outputs.model, "some.parquet", "-o", "p.parquet", cwd=tmp_path)
    found, expected = pq.read_table(tmp_path / "p.parquet"), read_test_table(outputs.predictions)[some]
    np.testing.assert_allclose(
        found["probabilities"].to_pylist(), expected["probabilities"].to_pylist(), atol=1e-5
    )


def chosen(quire, folder, texts, labels):
    """The names of the encoders that `auto` takes."""
    pq.write_table(
        pa.table({"id": list(map(str, range(len(texts)))), "text": texts, "label": labels}),
        folder / "d.parquet",
    )
    quire("featurize", "auto", "d.parquet", "-o", "f.parquet", cwd=folder)
    return re.findall(
        r"features_meaning.* (\S+)$", quire("inspect", "f.featurizer", cwd=folder).stdout, re.MULTILINE
    )


def test_a_few_enciphered_rows_get_no_encoder(quire, workspace, tmp_path):
    rows = [row for row in hwu64(workspace.data) if row["label"].startswith(("alarm", "email", "weather"))][
        ::14
    ]
    texts, labels = [row["text"] for row in rows], [row["label"].partition("_")[0] for row in rows]
    assert len(chosen(quire, tmp_path, texts, labels)) == 2
    assert chosen(quire, tmp_path, [codecs.encode(text, "rot13") for text in texts], labels) == []


def test_a_shared_opening_does_not_hide_the_texts_from_the_probe(quire, workspace, tmp_path):
    rows = read_split(prepare(workspace, "enron")).train
    opening = "Thank you for writing to us. " * 8
    texts = [opening + text for text in rows.texts]
    assert chosen(quire, tmp_path, texts, [label for (label,) in rows.labels]) == []
