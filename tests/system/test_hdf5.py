"""HDF5 arrays whose meaning is in their attributes, or in other files."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse

from support import check_points, fail, succeed

X = np.random.default_rng(0).integers(1, 100, (61, 5)) + 0.5


@pytest.mark.parametrize("marker", ["_FillValue", "missing_value"])
@pytest.mark.parametrize(
    ("dtype", "gap"), [("i2", -32767), ("f2", -999.9), ("f4", 1e20), ("f8", -999.9)]
)
def test_packed_values_and_gaps(marker: str, dtype: str, gap: float) -> None:
    stored = (2 * X - 7).astype(dtype)
    attributes = {
        marker: np.float32(gap) if dtype == "f8" else gap,
        "scale_factor": 0.5,
        "add_offset": 3.5,
    }
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("whole", data=stored).attrs.update(attributes)
        stored[[4, 60], [1, 3]] = gap
        file.create_dataset("gaps", data=stored).attrs.update(attributes)
    check_points("a.h5:/whole", X)
    fail(2, "kmeans a.h5:/gaps -k 2", "row 4", "--missing drop")
    succeed("kmeans a.h5:/gaps -k 1 --missing drop --format npy -o one")
    assert list(np.flatnonzero(np.load("one/labels.npy") == -1)) == [4, 60]
    assert np.allclose(np.load("one/centers.npy"), np.delete(X, [4, 60], 0).mean(0))


def test_matlab_arrays_have_the_axes_that_matlab_shows() -> None:
    columns = sparse.csc_array(X)
    with h5py.File("m.mat", "w", userblock_size=512) as file:
        file.create_dataset("X", data=X.T).attrs["MATLAB_class"] = np.bytes_("double")
        group = file.create_group("S")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(len(X)))
        group.update(data=columns.data, ir=columns.indices, jc=columns.indptr)
    check_points("m.mat:/X", X)
    check_points("m.mat:/S", X)


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_a_sparse_group_is_one_matrix(layout: str) -> None:
    x = X * (X > 30)
    matrix = sparse.coo_array(x).asformat(layout)
    with h5py.File("c.h5ad", "w") as file:
        group = file.create_group("X")
        group.attrs.update({"encoding-type": f"{layout}_matrix", "shape": x.shape})
        group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
    check_points("c.h5ad", x)
    fail(2, "kmeans c.h5ad:/X/data -k 2", "part of a sparse matrix")
    with h5py.File("c.h5ad", "r+") as file:
        file["X/indices"][-1] = 999
    fail(2, "kmeans c.h5ad:/X -k 2", "damaged", "999")


def test_a_virtual_dataset_needs_all_of_its_sources() -> None:
    Path("data").mkdir()
    layout = h5py.VirtualLayout(X.shape, "f8")
    for name, rows in (("a.h5", slice(0, 20)), ("b.h5", slice(20, 61))):
        with h5py.File(f"data/{name}", "w") as file:
            file["x"] = X[rows]
        layout[rows] = h5py.VirtualSource(name, "x", X[rows].shape)
    with h5py.File("data/v.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    check_points("data/v.h5", X)
    with h5py.File("data/b.h5", "w") as file:
        file["y"] = X[20:]
    fail(2, "kmeans data/v.h5 -k 2", "b.h5:x", "missing")
    Path("data/b.h5").unlink()
    fail(2, "kmeans data/v.h5 -k 2", "b.h5", "missing")


def test_a_sparse_similarity_matrix_cannot_come_in_parts() -> None:
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(3000, 3000)).tocsr()
    for name, half in {"a": path[:1500], "b": path[1500:]}.items():
        with h5py.File(f"{name}.h5", "w") as file:
            group = file.create_group("W")
            group.attrs.update({"encoding-type": "csr_matrix", "shape": half.shape})
            group.update(data=half.data, indices=half.indices, indptr=half.indptr)
    fail(2, "bisect a.h5:/W b.h5:/W --as similarity", "only points can come in several")


def test_a_grid_of_weights_goes_by_position_whatever_ids_it_has() -> None:
    x, w = np.random.default_rng(3).random((2, 600))
    with h5py.File("p.h5", "w") as points, h5py.File("w.h5", "w") as weights:
        points.update(x=x, ids=np.arange(600))
        weights.update(w=w.reshape(2, 20, 15), ids=[1, 0])
    found = succeed("kmeans p.h5:/x --id-column /ids -k 1 --weights w.h5:/w", 2)
    assert found["inertia"] == pytest.approx(np.dot(w, (x - np.average(x, weights=w)) ** 2))
