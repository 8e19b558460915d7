"""The quality that `linear` and `auto` reach with their defaults."""

from statistics import fmean

import pyarrow.parquet as pq
import pytest

from scoring import error_reduction, score
from split_table import read_test_table
from tasks import TASKS

# The better of scikit-learn and fastText on the splits of tests/peers/tasks.py. `make bench` measures
# them: copy its figures here when a split, or what ingest keeps, changes.
BETTER_PEER = {
    "spooky": {"accuracy": 0.8606},
    "reuters": {"micro_f1": 0.8792},
    "enron": {"accuracy": 0.7680},
    "novels": {"accuracy": 0.8659},
    "enciphered": {"accuracy": 0.6667},
    "names": {"accuracy": 0.8544},
    "nana": {"accuracy": 0.5205},
    "banking77": {"accuracy": 0.9117},
    "cooking": {"micro_f1": 0.5383},
}


def scored(outputs):
    """Scores the test rows as the peers' are scored, without `quire-evaluate`."""
    test_rows = outputs.predictions.with_name("test.predictions.parquet")
    pq.write_table(read_test_table(outputs.predictions), test_rows)
    return score(outputs.split, test_rows)


@pytest.mark.parametrize(
    ("featurizer", "learner", "most_log_loss", "least_accuracy"),
    [("tfidf", "linear", 0.35, 0.865), ("auto", "auto", 0.26, 0.895)],
    ids=["linear", "auto"],
)
def test_spooky_over_three_seeds(trained, featurizer, learner, most_log_loss, least_accuracy):
    runs = [trained("spooky", featurizer, learner, seed).scores() for seed in range(3)]
    log_loss, accuracy = (fmean(run[name] for run in runs) for name in ("log_loss", "accuracy"))
    for seed, run in enumerate(runs):
        print(f"seed {seed}: log loss {run['log_loss']:.4f}, accuracy {run['accuracy']:.4f}")
    print(f"mean: log loss {log_loss:.4f}, accuracy {accuracy:.4f}")
    assert all(run["coverage"] == 1 for run in runs)
    assert log_loss <= most_log_loss
    assert accuracy >= least_accuracy


def test_spooky_model_is_small(trained):
    megabytes = trained("spooky").model.stat().st_size / 1e6
    print(f"{megabytes:.1f} MB")
    assert megabytes < 60


@pytest.mark.parametrize(
    ("featurizer", "learner", "least_micro_f1", "least_macro_f1"),
    [("tfidf", "linear", 0.885, 0.53), ("auto", "auto", 0.895, 0.57)],
    ids=["linear", "auto"],
)
def test_reuters_90_topics(trained, featurizer, learner, least_micro_f1, least_macro_f1):
    scores = scored(trained("reuters", featurizer, learner))
    print(f"micro-F1 {scores['micro_f1']:.4f}, macro-F1 {scores['macro_f1']:.4f}")
    assert scores["micro_f1"] >= least_micro_f1
    assert scores["macro_f1"] >= least_macro_f1


@pytest.mark.parametrize("task", ["spooky", "banking77", "nana"])
def test_auto_is_calibrated(trained, task):
    error = scored(trained(task))["calibration_error"]
    print(f"calibration error {error:.4f}")
    assert error <= 0.03


@pytest.mark.parametrize("task", TASKS)
def test_auto_beats_the_better_peer(trained, task):
    [(name, peer)] = BETTER_PEER[task].items()
    ours = scored(trained(task))[name]
    print(f"{name} {ours:.4f}, against {peer:.4f}")
    assert ours > peer


def test_auto_makes_fewer_errors_on_average(trained):
    reductions = {task: error_reduction(scored(trained(task)), [BETTER_PEER[task]]) for task in TASKS}
    mean = fmean(reductions.values())
    print(", ".join(f"{task} {reduction:.1%}" for task, reduction in reductions.items()))
    print(f"mean: {mean:.1%} fewer errors")
    assert mean >= 0.15
