"""Quire's networks against PyTorch on the CPU: an epoch of training, and prediction."""

from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import pyarrow.parquet as pq

import networks
from comparison import Bench, Comparison, Group, Result
from measure import Run, best_of, run
from networks import NETWORKS, SAMPLE_ROWS, Files, Network, Sequences
from split_table import write_test_table

SLOW_EPOCH_SECONDS = 5


def epoch_operations(network: Network, data: Sequences) -> int:
    """The floating-point operations of an epoch's matrix products, counting real tokens only."""
    tokens, units, conv = sum(map(len, data.train)), network.units, network.convolution
    if conv:
        steps, gates, directions, width = (
            sum(len(text) // conv.pool for text in data.train),
            3,
            2,
            conv.filters,
        )
        products = first_layer = tokens * conv.width * network.embedding * conv.filters
    else:
        steps, gates, directions, width = tokens, 4, 1, network.embedding
        products, first_layer = 0, tokens * width * gates * units
    for _ in range(network.layers):
        products += steps * directions * gates * units * (width + units)
        width = directions * units
    products += len(data.train) * sum(a * b for a, b in pairwise([width, *network.hidden, data.classes]))
    # Each product is made forward, for its weights' gradient and, unless that is frozen, for its input's.
    return 2 * (3 * products - (first_layer if network.frozen else 0))


@cache
def trained(bench: Bench, name: str) -> tuple[Files, Run]:
    files = networks.prepare(bench, name)

    def attempt() -> Run:
        child = run(networks.training(bench, name, files, epochs=2), keep_stderr=True)
        return replace(child, seconds=networks.epoch_seconds(child.stderr))

    return files, best_of(attempt, bench.repeats, SLOW_EPOCH_SECONDS)


def epoch(name: str, bench: Bench) -> list[Result]:
    files, best = trained(bench, name)
    data = networks.read_sequences(files.features)
    scores = {"rows": len(data.train), "gflops": epoch_operations(NETWORKS[name], data) / best.seconds / 1e9}
    peers = [
        bench.time_peer(f"PyTorch, {work}", "torch.epoch", name, files.features, work)
        for work in ("padded", "sorted")
    ]
    return [Result("Quire", best.seconds, best.peak_mb, scores), *peers]


def predict(name: str, bench: Bench) -> list[Result]:
    files, _ = trained(bench, name)
    test, predictions = write_test_table(files.split), files.split.with_name("predictions.parquet")
    quire = bench.time_quire(bench.stage("predict", files.model, test, "-o", predictions))
    peer = bench.time_peer("PyTorch, sorted", "torch.predict", name, files.features)
    return [quire.with_scores({"rows": pq.read_metadata(test).num_rows}), peer]


def peak(bench: Bench) -> list[Result]:
    results = [bench.time_peer(library, "matmul.multiply", library) for library in ("numpy", "torch")]
    return [min(results, key=lambda result: result.seconds)]


COMPARISONS: dict[str, Comparison] = {
    **{name: partial(epoch, name) for name in NETWORKS},
    **{f"{name}-predict": partial(predict, name) for name in NETWORKS},
    "peak": peak,
}

NETWORKS_ON_CPU = Group(
    "networks",
    "An epoch on the CPU at the same sizes and batch size: Quire's second, and for PyTorch random batches of "
    f"about {SAMPLE_ROWS:,} rows in all, after a warm-up, scaled to an epoch. Padded is to the longest row; "
    "sorted is by length, and padded to each batch's longest. PyTorch has no recurrent dropout, so its "
    "`spooky` leaves that out, which favours it. `-predict` answers the test rows: Quire's whole process "
    "against PyTorch's forward passes alone. GFLOP/s counts the network's matrix products on real tokens, "
    "forward and backward, including any that Quire saves by projecting each distinct token once. `peak` is "
    "a large float32 matrix product on all cores, by the faster of numpy and PyTorch.",
    COMPARISONS,
)
