"""Matrices to and from a `features` column, laid out as Quire's is."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def train_mask(table: Any) -> Any:
    return pc.equal(table["split"], "train").to_numpy()


def write_features(table: Any, matrix: Any, output: Path) -> None:
    """Saves the table with a dense or CSR matrix as its `features`."""
    if isinstance(matrix, np.ndarray):
        features = pa.FixedSizeListArray.from_arrays(matrix.astype(np.float32).ravel(), matrix.shape[1])
    else:
        parts = [pa.ListArray.from_arrays(matrix.indptr, part) for part in (matrix.indices, matrix.data)]
        features = pa.StructArray.from_arrays(parts, ["indices", "values"])
    pq.write_table(
        table.append_column("features", features), output, compression="zstd", use_dictionary=False
    )


def dense_matrix(column: Any) -> Any:
    return column.flatten().to_numpy().reshape(len(column), -1)


def csr_parts(column: Any) -> tuple[Any, Any, Any]:
    """The values, their columns, and where each row starts."""
    indices, values = column.field("indices"), column.field("values")
    starts = np.concatenate([[0], np.cumsum(indices.value_lengths().to_numpy())])
    return values.flatten().to_numpy(), indices.flatten().to_numpy(), starts
