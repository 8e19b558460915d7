"""PyTorch: an epoch of one of the notebooks' networks, or its answers for the test rows."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch._dynamo  # The first optimizer would import this, inside the timed part.
from torch import Tensor, nn
from torch.nn import functional

from networks import CLIP, NETWORKS, SAMPLE_ROWS, Network, Sequences, read_sequences

WARM_UP_BATCHES = 2


@dataclass(frozen=True)
class Batch:
    ids: Tensor
    last_steps: Tensor
    rows: Tensor


class Model(nn.Module):
    """As the notebooks have it: padding goes through the layers unmasked, which is the fastest way."""

    def __init__(self, network: Network, vocabulary: int, classes: int) -> None:
        super().__init__()
        self.network = network
        self.embedding = nn.Embedding(vocabulary, network.embedding).requires_grad_(not network.frozen)
        self.convolution: nn.Module | None = None
        self.recurrent: nn.Module
        between = network.dropout if network.layers > 1 else 0
        if conv := network.convolution:
            self.convolution = nn.Sequential(
                nn.Conv1d(network.embedding, conv.filters, conv.width), nn.MaxPool1d(conv.pool), nn.ReLU()
            )
            self.recurrent = nn.GRU(
                conv.filters, network.units, network.layers, dropout=between, bidirectional=True
            )
        else:
            self.recurrent = nn.LSTM(network.embedding, network.units, network.layers, dropout=between)
        width = network.units * (2 if conv else 1)
        head: list[nn.Module] = [] if network.hidden else [nn.Dropout(network.hidden_dropout)]
        for units in network.hidden:
            head += [nn.Linear(width, units), nn.ReLU(), nn.Dropout(network.hidden_dropout)]
            width = units
        self.head = nn.Sequential(*head, nn.Linear(width, classes))

    def drop_channels(self, steps: Tensor, share: float) -> Tensor:
        if not (self.training and share):
            return steps
        return steps * functional.dropout(steps.new_ones(steps.shape[1:]), share)

    def forward(self, batch: Batch) -> Tensor:
        steps = self.drop_channels(self.embedding(batch.ids), self.network.spatial_dropout)
        if self.convolution is not None:
            steps = self.convolution(steps.permute(1, 2, 0)).permute(2, 0, 1)
        states, _ = self.recurrent(self.drop_channels(steps, self.network.dropout))
        if self.network.pooling == "last":
            pooled = states.gather(0, batch.last_steps.expand(1, -1, states.shape[2])).squeeze(0)
        else:
            pooled = states.max(dim=0).values
        logits: Tensor = self.head(pooled)
        return logits


def make_batches(network: Network, texts: Sequence[list[int]], by_length: bool) -> list[Batch]:
    """Steps-first batches in random order, each padded to its own longest text or to the longest of all."""
    generator = random.Random(0)
    order = generator.sample(range(len(texts)), len(texts))
    if by_length:
        order.sort(key=lambda row: len(texts[row]))
    shortest = conv.width + conv.pool - 1 if (conv := network.convolution) else 1
    lengths = np.array([max(len(text), shortest) for text in texts])
    ids = np.zeros((len(texts), lengths.max()), np.int64)
    for row, text in enumerate(texts):
        ids[row, : len(text)] = text
    batches = []
    for start in range(0, len(order), network.batch_size):
        rows = np.array(order[start : start + network.batch_size])
        steps = lengths[rows].max() if by_length else ids.shape[1]
        parts = ids[rows, :steps].T.copy(), lengths[rows].reshape(1, -1, 1) - 1, rows
        batches.append(Batch(*(torch.from_numpy(part) for part in parts)))
    generator.shuffle(batches)
    return batches


def make_model(network: Network, data: Sequences) -> Model:
    torch.manual_seed(0)
    return Model(network, data.vocabulary, data.classes)


def pass_seconds(step: Callable[[Batch], object], batches: Sequence[Batch]) -> float:
    start = time.perf_counter()
    for batch in batches:
        step(batch)
    return time.perf_counter() - start


def sample_epoch(model: Model, data: Sequences, by_length: bool) -> tuple[float, float]:
    """The seconds of an epoch, scaled by tokens from a sample after a warm-up, and the seconds spent on both."""
    network = model.network
    tuned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(tuned, network.rate, weight_decay=network.weight_decay, fused=True)
    indicators = np.zeros((len(data.train), data.classes), np.float32)
    for row, labels in enumerate(data.labels):
        indicators[row, labels] = 1
    targets = torch.from_numpy(indicators if data.several_labels else indicators.argmax(axis=1))
    loss = nn.BCEWithLogitsLoss() if data.several_labels else nn.CrossEntropyLoss()

    def step(batch: Batch) -> None:
        optimizer.zero_grad()
        loss(model(batch), targets[batch.rows]).backward()
        nn.utils.clip_grad_norm_(tuned, CLIP, foreach=True)
        optimizer.step()

    batches = make_batches(network, data.train, by_length)
    timed = batches[: SAMPLE_ROWS // network.batch_size]
    scale = sum(batch.ids.numel() for batch in batches) / sum(batch.ids.numel() for batch in timed)
    warm_up, sample = pass_seconds(step, timed[:WARM_UP_BATCHES]), pass_seconds(step, timed)
    return scale * sample, warm_up + sample


def epoch(name: str, features: Path, batches: str) -> dict[str, float]:
    data = read_sequences(features)
    seconds, _ = sample_epoch(make_model(NETWORKS[name], data), data, by_length=batches == "sorted")
    return {"seconds": seconds, "rows": len(data.train)}


def train(name: str, features: Path, output: Path) -> dict[str, float]:
    data = read_sequences(features)
    model = make_model(NETWORKS[name], data)
    seconds, spent = sample_epoch(model, data, by_length=True)
    torch.save(model.state_dict(), output)
    return {"skipped_seconds": seconds - spent}


def predict(name: str, features: Path) -> dict[str, float]:
    network, data = NETWORKS[name], read_sequences(features)
    model = make_model(network, data).eval()
    batches = make_batches(network, data.test, by_length=True)
    with torch.no_grad():
        pass_seconds(model, batches[:WARM_UP_BATCHES])
        return {"seconds": pass_seconds(model, batches), "rows": len(data.test)}
