"""The processor's float32 matrix-product peak, as numpy or PyTorch reaches it."""

import argparse
import importlib
import json
import timeit

import numpy as np

SIZE = 2048
ATTEMPTS = 8

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=("numpy", "torch"))
    library = importlib.import_module(parser.parse_args().library)
    left, right, out = library.asarray(np.random.default_rng(0).random((3, SIZE, SIZE), np.float32))
    seconds = min(timeit.repeat(lambda: library.matmul(left, right, out=out), number=1, repeat=ATTEMPTS))
    print(json.dumps({"seconds": seconds, "gflops": 2 * SIZE**3 / seconds / 1e9}))
