"""On the same weights, every layer gives PyTorch's outputs and gradients.

PyTorch sees one row at a time, so it has no padding to get wrong.
"""

import json
import subprocess

import numpy as np
import pytest
import torch
from torch.nn import functional

CLASSES = 3
ACTIVATIONS = {"none": lambda x: x, "relu": torch.relu, "tanh": torch.tanh}


def dense(units, activation="none"):
    return {"dense": {"units": units, "activation": activation}}


def convolution(width, activation):
    return {"convolution": {"filters": 7, "width": width, "activation": activation}}


def recurrent(cell, bidirectional=False, units=5):
    return {"recurrent": {"cell": cell, "units": units, "bidirectional": bidirectional, "dropout": 0.0}}


def tokens(vocabulary=9, frozen=False):
    return {"tokens": {"vocabulary": vocabulary, "dimensions": 6, "frozen": frozen}}


DENSE, SPARSE = {"dense": {"width": 11}}, {"sparse": {"width": 30, "units": 8}}
POOL = {"max_pool": {"width": 3}}
# Each ends in a dense layer of logits, which the test adds.
NETWORKS = {
    "perceptron": (DENSE, []),
    "mlp": (DENSE, [dense(19, "relu"), dense(6, "tanh")]),
    "sparse mlp": (SPARSE, [{"bias": {"activation": "relu"}}]),
    "embedding": (tokens(), ["global_max_pool"]),
    "frozen embedding": (tokens(frozen=True), [recurrent("lstm"), "final_state"]),
    # Products are taken once a distinct token where tokens repeat, and once a use where they do not.
    "lstm of rare tokens": (tokens(500), [recurrent("lstm"), "final_state"]),
    "convolution of rare tokens": (tokens(500), [convolution(4, "relu"), "global_max_pool"]),
    "two convolutions": (tokens(), [convolution(3, "tanh"), POOL, convolution(2, "relu"), "global_max_pool"]),
    "cnn-gru": (
        tokens(),
        [convolution(4, "relu"), POOL, recurrent("gru", True), "final_state", dense(6, "relu")],
    ),
}
for cell in "lstm", "gru":
    NETWORKS |= {
        cell: (tokens(), [recurrent(cell), "final_state"]),
        f"wide pooled {cell}": (tokens(), [recurrent(cell, units=37), "global_max_pool"]),
        f"stacked two-way {cell}": (tokens(), [recurrent(cell, True), recurrent(cell, True), "final_state"]),
    }


def kind_and_settings(part):
    return (part, {}) if isinstance(part, str) else next(iter(part.items()))


def random_rows(source, multi_label):
    random, (kind, settings) = np.random.default_rng(0), kind_and_settings(source)
    rows = []
    for number, length in enumerate([5, 1, 13, 6, 2, 13, 7]):
        if kind == "tokens":
            indices, values = random.integers(settings["vocabulary"], size=length).tolist(), []
        elif kind == "sparse":
            indices = sorted(random.choice(settings["width"], length, replace=False).tolist())
            values = random.normal(size=length).tolist()
        else:
            indices, values = [], random.normal(size=settings["width"]).tolist()
        classes = sorted(random.choice(CLASSES, number % 3 if multi_label else 1, replace=False).tolist())
        rows.append({"indices": indices, "values": values, "classes": classes})
    return rows


def read(source, table, row):
    kind, settings = kind_and_settings(source)
    values = torch.tensor(row["values"], dtype=torch.float64)
    if kind == "tokens":
        return (table.detach() if settings["frozen"] else table)[row["indices"]]
    return values @ table[row["indices"]] if kind == "sparse" else values


def recur(steps, settings, inputs, bias, carried, carried_bias=None):
    """The outputs of torch.nn.LSTM or GRU, and the state in which each direction ends."""
    is_lstm, both = settings["cell"] == "lstm", settings["bidirectional"]
    module = (torch.nn.LSTM if is_lstm else torch.nn.GRU)(len(inputs), settings["units"], bidirectional=both)
    parts = {
        "weight_ih": inputs.T,
        "bias_ih": bias[0],
        "weight_hh": torch.cat([matrix.T for matrix in carried.chunk(1 + both)]),
        "bias_hh": torch.zeros_like(bias[0]) if is_lstm else carried_bias[0],
    }
    weights = {
        f"{name}_l0{suffix}": part
        for name, whole in parts.items()
        for suffix, part in zip(["", "_reverse"], whole.chunk(1 + both), strict=False)
    }
    outputs, state = torch.func.functional_call(module.double(), weights, steps, strict=True)
    return outputs, (state[0] if is_lstm else state).flatten()


def forward(x, layers, parameters):
    final_state = None
    for layer, weights in zip(layers, parameters, strict=True):
        kind, settings = kind_and_settings(layer)
        match kind:
            case "dense":
                x = functional.linear(x, weights[0].T, weights[1][0])
            case "bias":
                x = x + weights[0][0]
            case "convolution":
                kernel = weights[0].unflatten(1, (settings["width"], -1)).permute(2, 0, 1)
                padded = functional.pad(x.T, (0, settings["width"] - 1))
                x = functional.conv1d(padded, kernel, weights[1][0]).T
            case "max_pool":
                x = functional.max_pool1d(x.T, settings["width"], ceil_mode=True).T
            case "global_max_pool":
                x = x.max(dim=0).values
            case "recurrent":
                x, final_state = recur(x, settings, *weights)
            case "final_state":
                x = final_state
        x = ACTIVATIONS[settings.get("activation", "none")](x)
    return x


def mean_loss(logits, rows, multi_label):
    truth = torch.tensor([[c in row["classes"] for c in range(CLASSES)] for row in rows]).double()
    loss = functional.binary_cross_entropy_with_logits if multi_label else functional.cross_entropy
    return loss(logits, truth, reduction="sum") / len(rows)


@pytest.mark.parametrize("multi_label", [False, True], ids=["softmax", "sigmoid"])
@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_and_gradients_match(binaries, name, multi_label):
    source, hidden = NETWORKS[name]
    layers, rows = [*hidden, dense(CLASSES)], random_rows(source, multi_label)
    request = {"architecture": {"input": source, "layers": layers, "multi_label": multi_label}, "rows": rows}
    engine = [binaries / "examples" / "gradient"]
    ours = json.loads(subprocess.check_output(engine, input=json.dumps(request), text=True))
    weights = torch.tensor(ours["weights"], dtype=torch.float64, requires_grad=True)

    def matrix(offset, rows, columns):
        return weights[offset : offset + rows * columns].view(rows, columns)

    table = matrix(**ours["table"])
    parameters = [[matrix(**place) for place in layer] for layer in ours["parameters"]]
    logits = torch.stack([forward(read(source, table, row), layers, parameters) for row in rows])
    loss = mean_loss(logits, rows, multi_label)
    loss.backward()

    print(f"largest gradient error {np.abs(ours['gradient'] - weights.grad.numpy()).max():.1e}")
    np.testing.assert_allclose(ours["logits"], logits.detach().flatten(), rtol=0, atol=1e-4)
    assert ours["loss"] == pytest.approx(loss.item(), abs=1e-4)
    np.testing.assert_allclose(ours["gradient"], weights.grad, rtol=0, atol=1e-4)
