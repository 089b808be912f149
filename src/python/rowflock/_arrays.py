"""NumPy's and SciPy's arrays, in the forms that the library takes and gives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from ._calls import Values

POINT_TYPES = [np.float64, np.float32, np.float16, np.int8, np.uint8, np.int16, np.uint16]


def conversion(comm: Any, least_rows: int = 1) -> Values:
    """For scikit-learn's check_array. The library itself looks at the values."""
    return {
        "accept_sparse": "csr",
        "dtype": POINT_TYPES,
        "order": "C",
        "ensure_all_finite": False,
        "ensure_min_samples": least_rows if comm is None else 0,
    }


def rows_of(x: Any, column_type: Any = np.int32) -> Values:
    """Of what check_array has returned."""
    if not sparse.issparse(x):
        return {"points": np.require(x, requirements="A")}
    if not x.has_canonical_format:
        x = x.copy()
        x.sum_duplicates()
    if column_type is np.int32 and x.shape[1] > np.iinfo(np.int32).max:
        raise ValueError(f"X has {x.shape[1]} columns, above the limit of 2 billion")
    return {
        "offsets": np.ascontiguousarray(x.indptr, np.int64),
        "columns": np.ascontiguousarray(x.indices, column_type),
        "values": np.ascontiguousarray(x.data, np.float64),
        "dim": x.shape[1],
    }


def graph_of(w: Any, comm: Any) -> Values:
    w = check_array(w, **conversion(comm) | {"dtype": np.float64})
    return rows_of(w if sparse.issparse(w) else sparse.csr_array(w), None)


def check_square(rows: Values, comm: Any, name: str) -> None:
    count = len(rows["offsets"]) - 1
    n = count if comm is None else comm.allreduce(count)
    for width in [rows["dim"]] if comm is None else comm.allgather(rows["dim"]):
        if width != n:
            raise ValueError(f"{name} must be square, and is {n} × {width}")


def vector_of(values: Any, name: str, count: int) -> NDArray[np.float64] | None:
    """One number for each of so many rows."""
    if values is None:
        return None
    vector = np.asarray(values, np.float64, order="C")
    if vector.ndim == 0:
        return np.full(count, vector)
    if vector.shape != (count,):
        raise ValueError(f"{name} has the shape {vector.shape}, and needs ({count},)")
    return vector


def matrix_of(result: Values, comm: Any) -> Any:
    """W, or this rank's rows of it."""
    columns = result["columns"]
    offsets = np.zeros(
        len(result["lengths"]) + 1, columns.dtype if len(columns) < 2**31 else np.int64
    )
    np.cumsum(result["lengths"], out=offsets[1:])
    count = len(offsets) - 1
    shape = (count, count if comm is None else comm.allreduce(count))
    return sparse.csr_array((result["values"], columns, offsets), shape=shape)
