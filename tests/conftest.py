"""Fixtures that run the real binaries, from the folder that QUIRE_BIN names."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Outputs:
    """The files that one model leaves on its way from a split table to its scores."""

    split: Path
    features: Path
    model: Path
    predictions: Path
    metrics: Path

    def scores(self, side="test"):
        return json.loads(self.metrics.read_text())[side]


@pytest.fixture(scope="session")
def binaries():
    folder = Path(os.environ.get("QUIRE_BIN", "target/release")).absolute()
    if not (folder / "quire-ingest").exists():
        pytest.fail(f"{folder} has no binaries; run `make build`, or set QUIRE_BIN", pytrace=False)
    return folder


@pytest.fixture(scope="session")
def quire(binaries):
    """`quire("split", ...)` runs `quire-split ...`, checks its exit code and returns the process."""

    def run(stage, *arguments, exit_code=0, cwd=None):
        command = [binaries / f"quire-{stage}", *map(str, arguments), "--quiet"]
        process = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
        assert process.returncode == exit_code, process.stderr
        return process

    return run


@pytest.fixture(scope="session")
def pipeline(quire, tmp_path_factory):
    """Featurizes, trains, predicts and evaluates. Each kind may be followed by flags: "linear -c 2"."""

    def run(split, featurizer="tfidf", learner="linear"):
        folder = tmp_path_factory.mktemp("pipeline")
        names = "features.parquet", "model.safetensors", "predictions.parquet", "metrics.json"
        outputs = Outputs(split, *(folder / name for name in names))
        quire("featurize", *featurizer.split(), split, "-o", outputs.features)
        quire("train", *learner.split(), outputs.features, "-o", outputs.model)
        quire("predict", outputs.model, split, "-o", outputs.predictions)
        quire("evaluate", outputs.predictions, "-o", outputs.metrics)
        return outputs

    return run
