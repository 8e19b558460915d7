"""Quire's stages over one table. Each step first makes, untimed, the files that it reads."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import Argument, Command, run
from networks import NETWORKS
from word_vectors import GLOVE_FLAGS, WORD2VEC_FLAGS
from workspace import Workspace

SVD_DIMENSIONS = 100
HIDDEN_UNITS = 256
BATCH_SIZE = 64
RATE = 0.01
# The names in `NETWORKS` that stand for each kind.
RECURRENT = {"lstm": "spooky", "cnn-gru": "novels"}

ONE_EPOCH = ["--epochs=1", "--valid=0", f"--batch-size={BATCH_SIZE}", f"--rate={RATE}", "--schedule=constant"]

FEATURIZERS = {
    **{kind: [kind] for kind in ("tfidf", "style", "tokens")},
    # The peers here read n-grams alone. The group `meaning` has the encoder.
    "auto": ["auto", "--encoder=none"],
    "svd": ["tfidf", f"--svd={SVD_DIMENSIONS}"],
    "word2vec": ["word2vec", *WORD2VEC_FLAGS],
    "glove": ["glove", *GLOVE_FLAGS],
    **{kind: NETWORKS[name].featurize.split() for kind, name in RECURRENT.items()},
}

# Each learner's featurizer and flags.
LEARNERS = {
    "auto": ("auto", ["auto"]),
    "linear": ("tfidf", ["linear"]),
    "perceptron": ("svd", ["perceptron", *ONE_EPOCH]),
    "mlp": ("svd", ["mlp", f"--hidden={HIDDEN_UNITS}", *ONE_EPOCH]),
    **{kind: (kind, [*NETWORKS[name].train_flags(), "--epochs=1"]) for kind, name in RECURRENT.items()},
    "verifier": ("style", ["verifier"]),
}


@dataclass(frozen=True)
class Step:
    command: Command
    output: Path

    def made(self) -> Path:
        if not self.output.exists():
            run(self.command)
        return self.output


@dataclass(frozen=True)
class Chain:
    workspace: Workspace
    source: Path
    folder: Path
    ingest_flags: Sequence[str]

    def step(self, output: str, stage: str, *arguments: Argument) -> Step:
        return Step(self.workspace.stage(stage, *arguments, "-o", self.folder / output), self.folder / output)

    def ingest(self) -> Step:
        return self.step("documents.parquet", "ingest", "table", self.source, *self.ingest_flags)

    def split(self) -> Step:
        return self.step("split.parquet", "split", self.ingest().made())

    def pair(self) -> Step:
        return self.step("pairs.parquet", "pair", self.split().made())

    def featurize(self, kind: str) -> Step:
        return self.step(f"{kind}.features.parquet", "featurize", *FEATURIZERS[kind], self.split().made())

    def apply(self, kind: str) -> Step:
        featurizer = self.featurize(kind).made().with_suffix(".featurizer")
        return self.step(
            "applied.parquet", "featurize", "apply", self.ingest().made(), "--featurizer", featurizer
        )

    def model(self, learner: str) -> Path:
        """The trained model, whose features may have been removed since."""
        path = self.folder / f"{learner}.safetensors"
        return path if path.exists() else self.train(learner).made()

    def train(self, learner: str) -> Step:
        featurizer, flags = LEARNERS[learner]
        return self.step(f"{learner}.safetensors", "train", *flags, self.featurize(featurizer).made())

    def predict(self, learner: str, suffix: str = "parquet", *flags: str) -> Step:
        rows = self.pair() if learner == "verifier" else self.split()
        return self.step(
            f"{learner}.predictions.{suffix}", "predict", self.model(learner), rows.made(), *flags
        )

    def evaluate(self, learner: str, *flags: Argument) -> Step:
        return self.step(f"{learner}.metrics.json", "evaluate", self.predict(learner).made(), *flags)


@contextmanager
def chain_over(workspace: Workspace, source: Path, name: str, *ingest_flags: str) -> Iterator[Chain]:
    """A chain in an empty folder, which is removed afterwards."""
    shutil.rmtree(workspace.folder(name))
    try:
        yield Chain(workspace, source, workspace.folder(name), ingest_flags)
    finally:
        shutil.rmtree(workspace.folder(name))
