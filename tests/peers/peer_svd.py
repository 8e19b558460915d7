"""scikit-learn: `TruncatedSVD` alone, on the train rows of Quire's sparse features."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from scipy.sparse import csr_matrix
from sklearn.decomposition import TruncatedSVD


def train_matrix(features: Path) -> Any:
    rows = pq.read_table(features, filters=[("split", "==", "train")])["features"].combine_chunks()
    indices, values = rows.field("indices"), rows.field("values")
    starts = np.concatenate([[0], np.cumsum(indices.value_lengths().to_numpy())])
    return csr_matrix((values.flatten().to_numpy(), indices.flatten().to_numpy(), starts), copy=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path)
    parser.add_argument("dimensions", type=int)
    args = parser.parse_args()
    matrix = train_matrix(args.features)
    start = time.perf_counter()
    svd = TruncatedSVD(args.dimensions, random_state=0).fit(matrix)
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "explained_variance": float(svd.explained_variance_ratio_.sum())}))
