"""The processor's float32 matrix-product peak, as numpy or PyTorch reaches it."""

import importlib
import timeit

import numpy as np

SIZE = 2048
ATTEMPTS = 8


def multiply(name: str) -> dict[str, float]:
    library = importlib.import_module(name)
    left, right, out = library.asarray(np.random.default_rng(0).random((3, SIZE, SIZE), np.float32))
    seconds = min(timeit.repeat(lambda: library.matmul(left, right, out=out), number=1, repeat=ATTEMPTS))
    return {"seconds": seconds, "gflops": 2 * SIZE**3 / seconds / 1e9}
