"""`quire-train linear --ratio-share 0` is the SVM that scikit-learn's LinearSVC fits."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.stats import spearmanr
from sklearn.svm import LinearSVC

from matrices import dense_matrix, sparse_matrix


def both_answers(outputs, cost):
    """Quire's probabilities for the test rows, and LinearSVC's margins from the same features."""
    table = pq.read_table(outputs.features)
    features, labels = sparse_matrix(table["features"]), table["label"].to_numpy()
    test = table["split"].to_numpy() == "test"
    peer = LinearSVC(C=cost, random_state=0).fit(features[~test], labels[~test])
    probabilities = dense_matrix(pq.read_table(outputs.predictions)["probabilities"])
    return probabilities[test], peer.decision_function(features[test])


def centred(scores):
    return scores - scores.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("cost", [0.1, 1, 10])
def test_many_classes_are_ranked_alike(pipeline, saved, tickets, cost):
    outputs = pipeline(saved(tickets), learner=f"linear --ratio-share 0 --cost {cost}")
    probabilities, margins = both_answers(outputs, cost)
    agreement = np.mean(probabilities.argmax(axis=1) == margins.argmax(axis=1))
    by_class = zip(centred(np.log(probabilities)).T, centred(margins).T, strict=True)
    correlation = min(spearmanr(ours, theirs).statistic for ours, theirs in by_class)
    print(f"the same answer for {agreement:.1%}; least rank correlation in a class {correlation:.4f}")
    # Calibration shifts each class as a whole, which keeps its ranking but can turn a close answer.
    assert agreement >= 0.9
    assert correlation >= 0.99


def test_two_classes_are_ranked_alike(pipeline, saved, tickets):
    two_queues = tickets.filter(np.isin(tickets["label"].to_numpy(), ["billing", "returns"]))
    probabilities, margins = both_answers(pipeline(saved(two_queues), learner="linear --ratio-share 0"), 1)
    correlation = spearmanr(probabilities[:, 1], margins).statistic
    print(f"rank correlation {correlation:.4f}")
    assert correlation >= 0.99
