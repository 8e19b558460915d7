"""The scores of pairs are scikit-learn's, and the tests between models are SciPy's and DeLong's."""

import json

import numpy as np
import pyarrow as pa
import pytest
from scipy import optimize, stats
from sklearn import metrics

from scoring import calibration_error

PAIRS = 1000
AUTHORS = 8


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def verdicts(skill=1.0, reserve=0.5, decimals=7, seed=1):
    """A middling verifier's answers, always to the same pairs. It answers from a confidence of `reserve`."""
    pairs = np.random.default_rng(0)
    same, lengths = pairs.random(PAIRS) < 0.45, pairs.integers(1, 400, (2, PAIRS))
    log_odds = np.random.default_rng(seed).normal(skill * (same - 0.5))
    score = (1 / (1 + np.exp(-log_odds))).round(decimals).clip(0.01, 0.99).astype(np.float32)
    confidence = np.maximum(score, 1 - score)
    return pa.table(
        {
            "text_a": ["é" * length for length in lengths[0]],
            "text_b": ["b" * length for length in lengths[1]],
            "same": same,
            "predicted": pa.array(score > 0.5, mask=confidence < reserve),
            "confidence": confidence,
            "score": score,
        }
    )


def cases(table):
    return table["same"].to_numpy(), table["score"].to_numpy().astype(float)


@pytest.fixture
def evaluate(quire, saved):
    """Gives the scores of one table, or a list of them for several."""

    def run(*tables):
        found = json.loads(quire("evaluate", *map(saved, tables), "-o", "-").stdout)
        return found["all"] if len(tables) == 1 else [each["all"] for each in found.values()]

    return run


def equal_error_rate(same, score):
    alarms, hits, _ = metrics.roc_curve(same, score)
    return optimize.brentq(lambda rate: 1 - rate - np.interp(rate, alarms, hits), 0, 1)


def placements(table):
    """DeLong's components: for each true case the share of false ones below it, and the reverse."""
    same, score = cases(table)
    wins = (np.sign(score[same, None] - score[None, ~same]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def delong_error(components):
    return np.sqrt(sum(part.var(ddof=1) / len(part) for part in components))


def delong_interval(components):
    """Quire uses Student's t, which at this size differs from the normal in the fourth decimal."""
    return pytest.approx(stats.norm.interval(0.95, components[0].mean(), delong_error(components)), abs=2e-4)


@pytest.mark.parametrize("reserve", [0.5, 0.6], ids=["all answered", "some unanswered"])
@pytest.mark.parametrize("decimals", [7, 1], ids=["distinct scores", "tied scores"])
def test_every_score(evaluate, reserve, decimals):
    table = verdicts(reserve=reserve, decimals=decimals)
    answered = table.filter(table["predicted"].is_valid())
    same, score = cases(table)
    answers = answered["same"].to_numpy(), answered["predicted"].to_numpy()
    right, unanswered = metrics.accuracy_score(*answers, normalize=False), PAIRS - len(answered)
    expected = {
        "rows": PAIRS,
        "coverage": len(answered) / PAIRS,
        "accuracy": metrics.accuracy_score(*answers),
        "precision": metrics.precision_score(*answers),
        "recall": metrics.recall_score(*answers),
        "f1": metrics.f1_score(*answers),
        "micro_f1": metrics.f1_score(*answers, average="micro"),
        "macro_f1": metrics.f1_score(*answers, average="macro"),
        "auc": metrics.roc_auc_score(same, score),
        "log_loss": metrics.log_loss(same, score),
        "brier": metrics.brier_score_loss(same, score),
        "equal_error_rate": equal_error_rate(same, score),
        "c_at_1": (right + unanswered * right / PAIRS) / PAIRS,
    }
    found = evaluate(table)
    assert {name: found[name] for name in expected} == close(expected)
    assert found["confusion_matrix"] == metrics.confusion_matrix(*answers).tolist()
    assert found["baseline"]["auc"] == 0.5
    assert all(low <= found[name] <= high for name, (low, high) in found["intervals"].items())


def test_calibration_error_is_of_the_score(evaluate):
    same, score = cases(verdicts())
    assert evaluate(verdicts(reserve=0.6))["calibration_error"] == close(calibration_error(score, same))


def test_auc_by_the_length_of_the_shorter_side(evaluate):
    table = verdicts()
    same, score = cases(table)
    lengths = np.array([min(len(row["text_a"]), len(row["text_b"])) for row in table.to_pylist()])
    slices = evaluate(table)["slices"]["text length"]
    assert sum(part["rows"] for part in slices) == PAIRS
    for part in slices:
        low, high = map(int, part["value"].split(" to "))
        inside = (low <= lengths) & (lengths <= high)
        assert part["rows"] == inside.sum()
        assert part["score"] == close(metrics.roc_auc_score(same[inside], score[inside]))


@pytest.mark.parametrize("decimals", [7, 1], ids=["distinct scores", "tied scores"])
def test_the_auc_interval_is_delong_s(evaluate, decimals):
    table = verdicts(decimals=decimals)
    assert evaluate(table)["intervals"]["auc"] == delong_interval(placements(table))


def test_few_authors_widen_the_interval(evaluate):
    table = verdicts()
    first = np.arange(PAIRS) % AUTHORS
    second = np.where(table["same"], first, (first + 1) % AUTHORS)
    named = table.append_column("label_a", pa.array(first.astype(str)))
    named = named.append_column("label_b", pa.array(second.astype(str)))
    (low, high), (wide_low, wide_high) = (evaluate(each)["intervals"]["auc"] for each in (table, named))
    assert wide_low < low < high < wide_high


def test_two_verifiers_are_compared_by_delong_s_test(evaluate):
    weaker, stronger = verdicts(skill=1.0), verdicts(skill=1.15, seed=2)
    differences = [own - other for own, other in zip(placements(weaker), placements(stronger), strict=True)]
    difference = differences[0].mean()
    loser, winner = evaluate(weaker, stronger)
    assert "against_best" not in winner
    assert loser["against_best"]["difference"] == close(difference)
    assert loser["against_best"]["interval"] == delong_interval(differences)
    p_value = 2 * stats.norm.sf(abs(difference) / delong_error(differences))
    assert loser["against_best"]["p_value"] == pytest.approx(p_value, rel=0.05)


def test_two_classifiers_are_compared_by_a_paired_t_test(evaluate):
    chances = np.random.default_rng(0).random((2, 300))
    labels, right = np.array(["a", "b"] * 150), chances < [[0.75], [0.85]]
    tables = [pa.table({"label": labels, "predicted": np.where(row, labels, labels[::-1])}) for row in right]
    expected, found = stats.ttest_rel(*right.astype(float)), evaluate(*tables)[0]["against_best"]
    assert found["difference"] == close(right[0].mean() - right[1].mean())
    assert found["interval"] == close(list(expected.confidence_interval()))
    assert found["p_value"] == close(expected.pvalue)
