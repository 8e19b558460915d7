"""Short runs of the network pipelines. They show that each recipe learns, not how well."""

import json
import os
import shutil
import subprocess

import pytest

from mirror import data_folder


@pytest.fixture
def make(binaries, pytestconfig, tmp_path):
    """Runs one pipeline, and returns its output folder."""

    def run(pipeline, **variables):
        variables |= {"BIN": binaries, "OUT": tmp_path / "out", "DATA_MIRROR": data_folder()}
        command = ["make", "-f", f"pipelines/{pipeline}.mk", *(f"{k}={v}" for k, v in variables.items())]
        # The make that started these tests must not pass its own variables down.
        environment = os.environ | {"MAKEFLAGS": ""}
        process = subprocess.run(
            command, cwd=pytestconfig.rootpath, env=environment, capture_output=True, text=True, check=False
        )
        assert process.returncode == 0, process.stderr
        return tmp_path / "out"

    return run


@pytest.mark.parametrize(
    ("pipeline", "models", "epochs", "score"),
    [
        ("spooky", "glove-lstm", 1, "accuracy"),
        ("reuters", "word2vec-lstm,word2vec-mlp", 2, "micro_f1"),
        ("novels", "cnn-gru", 2, "accuracy"),
        ("names", "char-lstm", 2, "accuracy"),
    ],
)
def test_a_short_run_beats_the_baseline(make, pipeline, models, epochs, score):
    out = make(pipeline, MODELS=models, EPOCHS=epochs)
    for model in models.split(","):
        scores = json.loads((out / f"{model}.metrics.json").read_text())["test"]
        print(f"{model}: {score} {scores[score]:.3f}, baseline {scores['baseline'][score]:.3f}")
        assert scores["intervals"][score][0] > scores["baseline"][score] + 0.05
    assert (out / "report.html").read_text().count("<figcaption>Learning curves") == len(models.split(","))


def test_the_challenge_gets_an_answer_for_each_test_line(make, tmp_path):
    source, challenge = data_folder() / "novels-obfuscated", tmp_path / "challenge"
    challenge.mkdir()
    shutil.copyfile(source / "xval.txt", challenge / "xtrain_obfuscated.txt")
    shutil.copyfile(source / "yval.txt", challenge / "ytrain.txt")
    shutil.copyfile(source / "xtest_obfuscated.txt", challenge / "xtest_obfuscated.txt")
    out = make("novels", MODELS="cnn-gru", EPOCHS=2, CHALLENGE=challenge)
    answers = (out / "ytest.txt").read_text().splitlines()
    assert len(answers) == len((source / "xtest_obfuscated.txt").read_text().splitlines())
    assert set(answers) <= set((source / "yval.txt").read_text().splitlines())
