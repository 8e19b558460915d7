"""pandas: a CSV file to Parquet with zstd."""

import argparse
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow.csv  # pandas would import these on first use, inside the timed part.
import pyarrow.parquet  # noqa: F401

from stopwatch import report_timed


def convert(source: Path, output: Path, engine: Literal["c", "pyarrow"]) -> int:
    frame = pd.read_csv(source, engine=engine)
    frame.to_parquet(output, compression="zstd", index=False)
    return len(frame)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("engine", choices=["c", "pyarrow"])
    args = parser.parse_args()
    report_timed(lambda: convert(args.source, args.output, args.engine))
