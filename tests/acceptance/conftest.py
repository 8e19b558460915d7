"""The benchmark's tasks, each prepared and trained once however many tests look at it."""

from functools import cache

import pytest

from mirror import data_folder
from tasks import prepare
from workspace import Workspace


@pytest.fixture(scope="session")
def workspace(binaries, tmp_path_factory):
    return Workspace(binaries, data_folder(), tmp_path_factory.mktemp("tasks"))


@pytest.fixture(scope="session")
def trained(workspace, quire, pipeline):
    """`trained(task, featurizer, learner)` gives a model's outputs. A seed other than 0 splits afresh."""

    @cache
    def split_of(task, seed):
        if seed == 0:
            return prepare(workspace, task)
        first = split_of(task, 0)
        split = first.with_name(f"split-{seed}.parquet")
        quire("split", first.with_name("documents.parquet"), "--test", 0.2, "--seed", seed, "-o", split)
        return split

    @cache
    def train(task, featurizer, learner, seed):
        return pipeline(split_of(task, seed), featurizer, f"{learner} --seed {seed}")

    return lambda task, featurizer="auto", learner="auto", seed=0: train(task, featurizer, learner, seed)
