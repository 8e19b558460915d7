"""The notebooks' four networks, as Quire's flags and as sizes for a peer."""

import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from measure import Command, CommandFailed, run_in_turn
from split_table import label_column, label_lists, rows_on
from workspace import Workspace

CLIP = 5
SAMPLE_ROWS = 4_000
EPOCH_LINE = re.compile(r"^epoch \d+ of \d+: train loss .*\(([\d.]+) s\)", re.MULTILINE)


@dataclass(frozen=True)
class Convolution:
    filters: int
    width: int
    pool: int


@dataclass(frozen=True)
class Network:
    """An LSTM or, with a convolution, a bidirectional GRU. `ingest` is a reader, a data path and flags."""

    ingest: str
    featurize: str
    embedding: int
    units: int
    batch_size: int
    rate: float
    dropout: float
    layers: int = 1
    convolution: Convolution | None = None
    pooling: str = "max"
    hidden: tuple[int, ...] = ()
    frozen: bool = False
    spatial_dropout: float = 0
    recurrent_dropout: float = 0
    hidden_dropout: float = 0.2
    weight_decay: float = 0

    def train_flags(self) -> list[str]:
        if conv := self.convolution:
            kind = f"cnn-gru --filters {conv.filters} --width {conv.width} --pool {conv.pool}"
        else:
            kind = f"lstm --pooling {self.pooling}"
        # Word vectors bring their own length.
        embedding = f"--embedding {self.embedding}" if self.featurize.startswith("tokens") else ""
        return (
            f"{kind} {embedding} {'--frozen' if self.frozen else ''} --units {self.units} "
            f"--layers {self.layers} --hidden {','.join(map(str, self.hidden)) or 'none'} "
            f"--spatial-dropout {self.spatial_dropout} --dropout {self.dropout} "
            f"--recurrent-dropout {self.recurrent_dropout} --hidden-dropout {self.hidden_dropout} "
            f"--batch-size {self.batch_size} --rate {self.rate} --weight-decay {self.weight_decay} "
            f"--clip {CLIP} --valid 0 --patience 0"
        ).split()


# The vectors train for one epoch, since their values do not change a network's speed.
NETWORKS = {
    "spooky": Network(
        ingest="table spooky/train.csv --label author",
        featurize="glove --sequence --dimensions 100 --epochs 1",
        embedding=100,
        units=100,
        hidden=(512, 256),
        batch_size=256,
        rate=0.01,
        spatial_dropout=0.3,
        dropout=0.3,
        recurrent_dropout=0.3,
        hidden_dropout=0.3,
    ),
    "reuters": Network(
        ingest="reuters reuters21578.tar.gz --subset modapte-90",
        featurize="word2vec --stop-words --lemmas --dimensions 500 --window 10 --min-count 1 --epochs 1 "
        "--sequence --max-length 100",
        embedding=500,
        frozen=True,
        units=150,
        batch_size=128,
        rate=0.01,
        dropout=0.3,
    ),
    "novels": Network(
        ingest="folders novels --strip-gutenberg --chunk 225",
        featurize="tokens --chars --keep-case --max-length 452",
        embedding=40,
        convolution=Convolution(filters=100, width=4, pool=4),
        units=60,
        hidden=(50,),
        batch_size=32,
        rate=0.003,
        dropout=0.2,
    ),
    "names": Network(
        ingest="lines names",
        featurize="tokens --chars --keep-case --max-length 60",
        embedding=40,
        units=250,
        layers=2,
        pooling="last",
        hidden=(500,),
        batch_size=500,
        rate=0.008,
        dropout=0.1,
        weight_decay=0.1,
    ),
}


@dataclass(frozen=True)
class Sequences:
    """The rows of a features table: token ids, and for the train rows class numbers."""

    train: list[list[int]]
    labels: list[list[int]]
    test: list[list[int]]
    classes: int
    vocabulary: int
    several_labels: bool


def read_sequences(path: Path) -> Sequences:
    table = pq.read_table(path)
    train, column = rows_on(table, "train"), label_column(table)
    names = label_lists(train[column].to_pylist())
    numbers = {name: number for number, name in enumerate(sorted({name for row in names for name in row}))}
    return Sequences(
        train=train["features"].to_pylist(),
        labels=[[numbers[name] for name in row] for row in names],
        test=rows_on(table, "test")["features"].to_pylist(),
        classes=len(numbers),
        vocabulary=1 + int(table["features"].combine_chunks().flatten().to_numpy().max()),
        several_labels=column == "labels",
    )


@dataclass(frozen=True)
class Files:
    split: Path
    features: Path
    model: Path


def prepare(workspace: Workspace, name: str) -> Files:
    folder = workspace.folder(f"networks/{name}")
    documents = folder / "documents.parquet"
    files = Files(
        folder / "split.parquet",
        folder / "features.parquet",
        folder / "model.safetensors",
    )
    reader, source, *flags = NETWORKS[name].ingest.split()
    featurize = NETWORKS[name].featurize.split()
    run_in_turn(
        [
            workspace.stage("ingest", reader, workspace.data / source, *flags, "-o", documents),
            workspace.stage("split", documents, "-o", files.split),
            workspace.stage("featurize", *featurize, files.split, "-o", files.features),
        ]
    )
    return files


def training(workspace: Workspace, name: str, files: Files, epochs: int) -> Command:
    flags = [*NETWORKS[name].train_flags(), "--epochs", str(epochs)]
    return workspace.stage("train", *flags, files.features, "-o", files.model, quiet=False)


def epoch_seconds(log: str) -> float:
    """The fastest epoch after the first, from what `quire-train` wrote to stderr."""
    if not (later := EPOCH_LINE.findall(log)[1:]):
        raise CommandFailed(f"quire-train reported no second epoch:\n{log}")
    return min(map(float, later))
