"""The values in metrics.json are scikit-learn's."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from matrices import dense_matrix
from scoring import calibration_error
from split_table import label_column, label_lists

HEADLINE = ("accuracy", "log_loss", "micro_f1", "macro_f1")
# Kaggle's floor. scikit-learn's own, the machine's epsilon, is lower and so leaves these values alone.
LEAST_PROBABILITY = 1e-15
UNSEEN = "complaints"

pytestmark = pytest.mark.filterwarnings("ignore:The y_prob values do not sum to one")


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def true_labels(table):
    return label_lists(table[label_column(table)].to_pylist())


def log_loss(table, probabilities, known):
    """With several labels, the sum of each class's binary loss. An unknown class has probability 0."""
    truth = true_labels(table)
    classes = known + sorted({label for labels in truth for label in labels} - set(known))
    cells = MultiLabelBinarizer(classes=classes).fit_transform(truth)
    probabilities = np.pad(probabilities, [(0, 0), (0, len(classes) - len(known))])
    probabilities = probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    if label_column(table) == "label":
        return metrics.log_loss(cells, probabilities)
    return sum(metrics.log_loss(*pair, labels=[0, 1]) for pair in zip(cells.T, probabilities.T, strict=True))


def scores_of(table, predicted, probabilities, known):
    """The plain numbers, and those of each class that is true or predicted."""
    truth = true_labels(table)
    binarizer = MultiLabelBinarizer().fit(truth + predicted)
    cells = binarizer.transform(truth), binarizer.transform(predicted)
    scores = {"accuracy": metrics.accuracy_score(*cells), "log_loss": log_loss(table, probabilities, known)}
    names = "precision", "recall", "f1", "support"
    for average in ("micro", "macro", "weighted"):
        values = metrics.precision_recall_fscore_support(*cells, average=average, zero_division=0)
        scores |= {f"{average}_{name}": value for name, value in zip(names[:3], values[:3], strict=True)}
    by_class = np.transpose(metrics.precision_recall_fscore_support(*cells, zero_division=0))
    classes = zip(binarizer.classes_, by_class, strict=True)
    return scores, {label: dict(zip(names, values, strict=True)) for label, values in classes}


def model_scores(table, known):
    predicted = label_lists(table["predicted"].to_pylist())
    return scores_of(table, predicted, dense_matrix(table["probabilities"]), known)


def assert_headline(found, expected):
    assert {name: found[name] for name in HEADLINE} == close({name: expected[name] for name in HEADLINE})


def assert_baseline(found, table, training):
    counts = Counter(label for labels in true_labels(training) for label in labels)
    known = sorted(counts)
    commonest, shares = max(known, key=counts.get), [counts[label] / len(training) for label in known]
    assert found["class"] == commonest
    assert_headline(found, scores_of(table, [[commonest]] * len(table), [shares] * len(table), known)[0])


def assert_confusions(found, table):
    truth, predicted = table["label"].to_numpy(), table["predicted"].to_numpy()
    matrix = metrics.confusion_matrix(truth, predicted, labels=list(found["classes"]))
    assert found["confusion_matrix"] == matrix.tolist()
    mistakes = Counter(pair for pair in zip(truth, predicted, strict=True) if pair[0] != pair[1])
    listed = found.get("most_confused", [])
    assert [each["rows"] for each in listed] == [rows for _, rows in mistakes.most_common(20)]
    assert all(each["rows"] == mistakes[each["label"], each["predicted"]] for each in listed)


def assert_side(found, table, training):
    known = sorted({label for labels in true_labels(training) for label in labels})
    answered = table.filter(table["predicted"].is_valid())
    scores, classes = model_scores(answered, known)
    scores |= {"rows": len(table), "coverage": len(answered) / len(table)}
    assert {name: found[name] for name in scores} == close(scores)
    assert found["classes"] == {label: close(values) for label, values in classes.items()}
    assert all(low <= found[name] <= high for name, (low, high) in found["intervals"].items())
    assert_baseline(found["baseline"], answered, training)
    if label_column(table) == "label":
        assert_confusions(found, answered)


def rows_of(table, side):
    return table.filter(table["split"].to_numpy() == side)


def assert_every_side(predictions, scores):
    table, found = pq.read_table(predictions), json.loads(scores.read_text())
    assert set(found) == set(table["split"].to_pylist())
    for side in found:
        assert_side(found[side], rows_of(table, side), rows_of(table, "train"))


def with_unseen_class(table):
    """Gives some test rows a class that no training row has."""
    rows = table.to_pylist()
    for row in [row for row in rows if row["split"] == "test"][:5]:
        row |= {"labels": [*row["labels"], UNSEEN]} if "labels" in row else {"label": UNSEEN}
    return pa.Table.from_pylist(rows)


@pytest.fixture(params=["tickets", "tagged_tickets"], ids=["one label", "several labels"])
def documents(request):
    return request.getfixturevalue(request.param)


def test_a_model_s_predictions(pipeline, saved, documents):
    outputs = pipeline(saved(documents))
    assert_every_side(outputs.predictions, outputs.metrics)


def test_a_class_that_the_model_never_saw_is_a_miss(pipeline, saved, documents):
    outputs = pipeline(saved(with_unseen_class(documents)))
    assert outputs.scores()["classes"][UNSEEN] == {"precision": 0, "recall": 0, "f1": 0, "support": 5}
    assert_every_side(outputs.predictions, outputs.metrics)


def test_scores_without_the_rows_seen_in_training(pipeline, saved, documents):
    training = rows_of(documents, "train")
    copies = [row | {"id": f"copy of {row['id']}", "split": "test"} for row in training[:10].to_pylist()]
    outputs = pipeline(saved(pa.Table.from_pylist(documents.to_pylist() + copies)))
    unseen = rows_of(pq.read_table(outputs.predictions), "test")[:-10]
    known = sorted({label for labels in true_labels(training) for label in labels})
    assert outputs.scores()["seen_in_training"] == 10
    assert_headline(outputs.scores()["without_seen"], model_scores(unseen, known)[0])


def invented_predictions(several, rows=1200):
    """A middling classifier's answers, with none of Quire's metadata. Byte order sorts the classes."""
    generator, classes = np.random.default_rng(0), np.array(["10", "9", "Zebra", "apple", "école"])
    shares = np.array([0.1, 0.4, 0.25, 0.2, 0.05])
    cells = generator.random((rows, 5)) < shares if several else generator.multinomial(1, shares, rows) > 0
    odds = np.exp(generator.normal(2.0 * cells - 1))
    probabilities = (odds / (1 + odds if several else odds.sum(axis=1, keepdims=True))).astype(np.float32)
    if several:
        columns = {
            "labels": [classes[row].tolist() for row in cells],
            "predicted": [classes[row > 0.5].tolist() for row in probabilities],
        }
    else:
        columns = {"label": classes[cells.argmax(axis=1)], "predicted": classes[probabilities.argmax(axis=1)]}
    return pa.table(
        {
            **columns,
            "confidence": probabilities.max(axis=1),
            "probabilities": list(probabilities),
            "split": ["train", "valid", "test"] * (rows // 3),
        }
    )


@pytest.fixture
def evaluate(quire, saved):
    """Gives the paths of a table and of its metrics."""

    def run(table):
        predictions = saved(table)
        quire("evaluate", predictions, "-o", predictions.with_suffix(".json"))
        return predictions, predictions.with_suffix(".json")

    return run


@pytest.mark.parametrize("several", [False, True], ids=["one label", "several labels"])
def test_predictions_written_by_pyarrow(evaluate, several):
    assert_every_side(*evaluate(invented_predictions(several)))


def test_unanswered_rows_lower_the_coverage(evaluate):
    rows = invented_predictions(several=False).to_pylist()
    for row in rows[::7]:
        row["predicted"] = None
    assert_every_side(*evaluate(pa.Table.from_pylist(rows)))


def test_a_table_without_a_split_is_scored_as_all(evaluate):
    table = invented_predictions(several=False).drop_columns("split")
    found = json.loads(evaluate(table)[1].read_text())
    assert list(found) == ["all"]
    assert_side(found["all"], table, table)
    correct = table["label"].to_numpy() == table["predicted"].to_numpy()
    assert found["all"]["calibration_error"] == close(
        calibration_error(table["confidence"].to_numpy(), correct)
    )
