"""How a peer script reports to the harness."""

import json
import time
from collections.abc import Callable


def report_timed(work: Callable[[], int]) -> None:
    """Prints how long `work` took and how many rows it made, so start-up and imports are not counted."""
    start = time.perf_counter()
    rows = work()
    print(json.dumps({"seconds": time.perf_counter() - start, "rows": rows}))
