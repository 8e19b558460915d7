"""The audit finds wrong labels, --min-precision keeps its word, and --explain names the words that matter."""

import random
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from split_table import read_test_table

FLIPPED_SHARE = 0.05
SUSPECTS = 300
EXPLAINED_ROWS = 300
DELETED_WORDS = 3
WORD = re.compile(r"\w+")


@pytest.fixture(scope="module")
def audited(quire, trained, tmp_path_factory):
    """Runs `auto` on Spooky with some training labels changed. Gives the folder, and those rows' ids."""
    rows, generator = pq.read_table(trained("spooky").split).to_pylist(), random.Random(0)
    classes = {row["label"] for row in rows}
    training = [row for row in rows if row["split"] == "train"]
    flipped = generator.sample(training, round(FLIPPED_SHARE * len(training)))
    for row in flipped:
        row["label"] = generator.choice(sorted(classes - {row["label"]}))
    folder = tmp_path_factory.mktemp("audit")
    pq.write_table(pa.Table.from_pylist(rows), folder / "split.parquet")
    for command in (
        "featurize auto split.parquet -o features.parquet",
        "train auto features.parquet --out-of-fold folds.parquet -o model.safetensors",
        "predict model.safetensors split.parquet -o predictions.parquet",
        (
            "evaluate predictions.parquet --model model.safetensors --out-of-fold folds.parquet"
            " --audit audit.parquet --report report.html"
        ),
    ):
        quire(*command.split(), cwd=folder)
    return folder, {row["id"] for row in flipped}


def test_the_most_suspect_rows_are_the_flipped_ones(audited):
    folder, flipped = audited
    findings = pq.read_table(folder / "audit.parquet", filters=[("finding", "=", "wrong_label")])
    suspects = findings.sort_by([("score", "descending")])["id"].to_pylist()
    share = len(flipped.intersection(suspects[:SUSPECTS])) / SUSPECTS
    print(f"{share:.1%} of the first {SUSPECTS} are flipped")
    print(
        f"all {len(suspects)} hold {len(flipped.intersection(suspects))} of the {len(flipped)} flipped rows"
    )
    assert share >= 0.7


def test_the_spooky_report_is_small(audited):
    megabytes = (audited[0] / "report.html").stat().st_size / 1e6
    print(f"{megabytes:.3f} MB")
    assert megabytes < 2


@pytest.fixture
def predict(quire, tmp_path):
    def run(model, table, *flags):
        documents, answers = tmp_path / "documents.parquet", tmp_path / "answers.parquet"
        pq.write_table(table.replace_schema_metadata(), documents)
        quire("predict", model, documents, *flags, "-o", answers)
        return pq.read_table(answers)

    return run


@pytest.mark.parametrize("task", ["spooky", "banking77"])
def test_min_precision_holds_on_test_rows(trained, predict, task):
    outputs = trained(task)
    table = predict(outputs.model, read_test_table(outputs.split), "--min-precision", 0.95)
    answered = table.filter(table["predicted"].is_valid())
    precision = np.mean(answered["predicted"].to_numpy() == answered["label"].to_numpy())
    coverage = len(answered) / len(table)
    print(f"precision {precision:.4f}, coverage {coverage:.4f}")
    assert precision >= 0.94
    assert coverage >= 0.75


def without(text, spans):
    """Closes the gaps too, which a model of characters would notice."""
    for start, end in sorted(spans, reverse=True):
        text = text[:start].removesuffix(" ") + text[end:]
    return text.strip()


def highest_words(row):
    spans = sorted(row["explanation"], key=lambda span: -span["weight"])
    assert all(row["text"][span["start"] : span["end"]] == span["text"] for span in spans)
    return [(span["start"], span["end"]) for span in spans if WORD.fullmatch(span["text"])][:DELETED_WORDS]


@pytest.mark.parametrize(
    ("featurizer", "learner"),
    [("auto", "auto"), ("tfidf", "linear"), ("tokens", "lstm --embedding 32 --units 32 --epochs 2")],
    ids=["auto", "linear", "lstm"],
)
def test_explained_words_matter_more_than_random_ones(trained, predict, featurizer, learner):
    outputs, generator = trained("spooky", featurizer, learner), random.Random(0)
    texts = generator.sample(read_test_table(outputs.split)["text"].to_pylist(), EXPLAINED_ROWS)
    rows = predict(outputs.model, pa.table({"text": texts}), "--explain").to_pylist()
    before = np.array([row["probabilities"] for row in rows])

    def random_words(row):
        words = [word.span() for word in WORD.finditer(row["text"])]
        return generator.sample(words, min(DELETED_WORDS, len(words)))

    def mean_fall(choose):
        shorter = pa.table({"text": [without(row["text"], choose(row)) for row in rows]})
        after = np.array(predict(outputs.model, shorter)["probabilities"].to_pylist())
        return (before - after)[range(len(rows)), before.argmax(axis=1)].mean()

    explained, by_chance = mean_fall(highest_words), mean_fall(random_words)
    print(f"the probability falls by {explained:.4f}, against {by_chance:.4f}: {explained / by_chance:.1f}x")
    assert explained >= 3 * abs(by_chance)
