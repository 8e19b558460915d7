"""Short runs of the network pipelines, held to the scores that they reach."""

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


# Each floor is 0.02 under what that run scores.
@pytest.mark.parametrize(
    ("pipeline", "epochs", "score", "floors"),
    [
        ("spooky", 1, "accuracy", {"glove-lstm": 0.705}),
        ("reuters", 2, "micro_f1", {"word2vec-lstm": 0.671, "word2vec-mlp": 0.782}),
        ("novels", 2, "accuracy", {"cnn-gru": 0.654}),
        ("names", 2, "accuracy", {"char-lstm": 0.679}),
    ],
)
def test_a_short_run_reaches_its_floor(make, pipeline, epochs, score, floors):
    out = make(pipeline, MODELS=",".join(floors), EPOCHS=epochs)
    for model, floor in floors.items():
        scores = json.loads((out / f"{model}.metrics.json").read_text())["test"]
        print(f"{model}: {score} {scores[score]:.3f}, baseline {scores['baseline'][score]:.3f}")
        assert scores[score] >= floor
    assert (out / "report.html").read_text().count("<figcaption>Learning curves") == len(floors)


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
