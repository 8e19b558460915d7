"""Times a function of a peer's module, without its imports, and prints its figures as a line of JSON.

`call_peer.py sklearn.classify SPLIT OUTPUT 1` calls `classify` in peer_sklearn.py. With no arguments, each
line of standard input is such a call, as a JSON list.

A function may return figures. Its `seconds` replace the clock's, for a peer that times only a part. Its
`skipped_seconds` are added, for a peer that does a sample of the work.
"""

import importlib
import json
import sys
import time
from collections.abc import Sequence
from typing import get_type_hints


def call(words: Sequence[str]) -> dict[str, float]:
    library, name = words[0].split(".")
    function = getattr(importlib.import_module(f"peer_{library}"), name)
    kinds = [kind for parameter, kind in get_type_hints(function).items() if parameter != "return"]
    arguments = [kind(word) for kind, word in zip(kinds, words[1:], strict=True)]
    if "pyarrow" in sys.modules:
        importlib.import_module("pandas")  # pyarrow would import it on first use, inside the timed part.
    start = time.perf_counter()
    figures = function(*arguments) or {}
    return {"seconds": time.perf_counter() - start + figures.get("skipped_seconds", 0), **figures}


if __name__ == "__main__":
    for words in [sys.argv[1:]] if sys.argv[1:] else map(json.loads, sys.stdin):
        print(json.dumps(call(words)), flush=True)
