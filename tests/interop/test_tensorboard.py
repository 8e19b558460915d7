"""TensorBoard's own reader finds the figures that training printed."""

import re
import subprocess

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def test_each_epoch_is_an_event(binaries, quire, saved, tickets, tmp_path):
    quire("featurize", "tfidf", saved(tickets), "--svd", 20, "-o", tmp_path / "features.parquet")
    flags = ["--epochs", "4", "--patience", "0", "--schedule", "constant", "--rate", "0.02"]
    command = [binaries / "quire-train", "mlp", "features.parquet", *flags, "--tensorboard", "logs"]
    training = subprocess.run(
        [*command, "-o", "model.safetensors"], cwd=tmp_path, capture_output=True, text=True, check=True
    )

    def printed(name):
        return [float(figure) for figure in re.findall(rf"{name} ([\d.]+)", training.stderr)]

    expected = {
        "loss/train": printed("train loss"),
        "loss/valid": printed("valid loss"),
        "accuracy/valid": printed("top class right"),
        "rate": [0.02] * 4,
    }
    events = EventAccumulator(str(tmp_path / "logs")).Reload()
    assert set(events.Tags()["scalars"]) == set(expected)
    for tag, values in expected.items():
        assert [event.step for event in events.Scalars(tag)] == [1, 2, 3, 4]
        assert [event.value for event in events.Scalars(tag)] == pytest.approx(values, abs=6e-4)
