"""Quire's columns of vectors as NumPy and SciPy matrices."""

import numpy as np
from scipy import sparse


def dense_matrix(column):
    return np.array(column.to_pylist(), dtype=np.float64)


def sparse_matrix(column):
    rows = column.combine_chunks()
    indices, values = rows.field("indices"), rows.field("values")
    parts = values.flatten().to_numpy(), indices.flatten().to_numpy(), indices.offsets.to_numpy()
    return sparse.csr_matrix(parts, dtype=np.float64, copy=True)
