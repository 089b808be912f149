"""Narrow values, grids, AnnData and the benchmarks' vectors, from their usual writers."""

from pathlib import Path
from typing import Any

import anndata
import h5py
import ml_dtypes
import netCDF4
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from support import check_points, fail, succeed

GRID = np.random.default_rng(0).integers(-100, 100, (23, 3, 4, 5)).astype("f4")
X = GRID.reshape(23, -1)


@pytest.mark.parametrize("kind", ["f2", ">f2", ml_dtypes.bfloat16, "i1", "u1", "i2", "u2", "u4"])
def test_narrow_values_are_exact(kind: Any) -> None:
    x = np.abs(X).astype(kind)
    np.save("c.npy", x)
    np.save("f.npy", np.asfortranarray(x))
    check_points("c.npy", np.abs(X))
    check_points("f.npy", np.abs(X).T, "--transpose")


def test_narrow_values_in_hdf5() -> None:
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("half", data=X.astype("f2"), compression="gzip")
        file["bytes"] = X.astype("i1")
        file["names"] = [f"row {i}" for i in range(23)]
    check_points("a.h5:/half", X)
    check_points("a.h5:/bytes", X, "--id-column /names")
    assert list(np.load("run/ids.npy")) == [f"row {i}" for i in range(23)]
    fail(2, "kmeans a.h5:/bytes -k 2 --transpose --id-column /names", "60 rows", "23 IDs")


@pytest.mark.parametrize(
    ("name", "kind"), [("fbin", "f4"), ("f16bin", "f2"), ("u8bin", "u1"), ("i8bin", "i1")]
)
def test_benchmark_vectors(name: str, kind: str) -> None:
    x = np.abs(X) if kind == "u1" else X
    whole = np.array(x.shape, "u4").tobytes() + x.astype(kind).tobytes()
    Path(f"a.{name}").write_bytes(whole)
    check_points(f"a.{name}", x)
    Path(f"a.{name}").write_bytes(whole[:-1])
    fail(2, f"kmeans a.{name} -k 2", "cut short")


def test_bvecs() -> None:
    rows = np.abs(X).astype("u1")
    Path("a.bvecs").write_bytes(b"".join(np.int32(60).tobytes() + row.tobytes() for row in rows))
    check_points("a.bvecs", np.abs(X))
    check_points("a.bvecs", np.abs(X).T, "--transpose")


@pytest.mark.parametrize("version", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF4"])
def test_a_grid_with_a_mask(version: str) -> None:
    land = np.arange(60) % 7 == 0
    with netCDF4.Dataset("g.nc", "w", format=version) as file:
        for name, size in zip("tzyx", (None, 3, 4, 5), strict=True):
            file.createDimension(name, size)
        file.createVariable("t", "i4", "t")[:] = 10 * np.arange(23)
        variable = file.createVariable("v", "i2", tuple("tzyx"), fill_value=-999)
        variable.scale_factor = 0.5
        variable[:] = np.ma.masked_where(np.broadcast_to(land, X.shape).reshape(GRID.shape), GRID)
    expected = np.where(land, np.nan, X)
    check_points("g.nc:/v", expected, "--id-column /t")
    assert np.array_equal(np.load("run/centers.npy"), expected, equal_nan=True)
    assert np.array_equal(np.load("run/ids.npy"), 10 * np.arange(23))
    assert succeed("predict run g.nc -o again")["inertia"] == 0
    succeed("kmeans g.nc --transpose -k 1 -o cells", 3)
    assert np.array_equal(np.load("cells/labels.npy"), np.where(land, -1, 0))
    assert np.allclose(np.load("cells/centers.npy"), X.T[~land].mean(0))
    assert np.array_equal(np.load("again/ids.npy"), 10 * np.arange(23))
    assert succeed("predict cells g.nc -o cells-again")["n"] == 60
    with netCDF4.Dataset("g.nc", "r+") as file:
        file["v"][5, 0, 0, 1] = np.ma.masked
    fail(2, "kmeans g.nc:/v -k 2", "row 5, column 1", "--missing")
    Path("g.nc").write_bytes(Path("g.nc").read_bytes()[:-20])
    fail(2, "kmeans g.nc:/v -k 2", "g.nc", "cut short" if "3" in version else "NetCDF")


def test_hdf5_of_four_axes() -> None:
    with h5py.File("g.h5", "w") as file:
        file.create_dataset("chunked", data=GRID, chunks=(5, 2, 3, 2))
        file.create_dataset("matlab", data=GRID.T).attrs["MATLAB_class"] = np.bytes_("single")
    for name in ("chunked", "matlab"):
        check_points(f"g.h5:/{name}", X)
        check_points(f"g.h5:/{name}", X.T, "--transpose")
    with h5py.File("swapped.h5", "w") as file:
        file["x"] = GRID.swapaxes(2, 3)
    fail(2, "kmeans g.h5:/chunked swapped.h5 -k 2", "grids of different shapes")


def test_values_beyond_the_valid_range_are_gaps() -> None:
    with netCDF4.Dataset("v.nc", "w") as file:
        file.createDimension("t", 4)
        variable = file.createVariable("v", "f4", "t")
        variable[:] = [0.1, -999, 0.7, 0.7]
        variable.valid_range = [0.1, 0.7]
    assert np.allclose(succeed("kmeans v.nc -k 1 --missing mean")["means"], 0.5)


def test_a_transposed_table_swaps_its_names() -> None:
    cells = [f"cell{j}" for j in range(60)]
    pd.DataFrame(X + 0.5, [f"gene{i}" for i in range(23)], cells).to_csv("t.csv")
    io.mmwrite("t.mtx", sparse.coo_array(X + 0.5))
    check_points("t.mtx", X.T + 0.5, "--transpose")
    check_points("t.csv", X.T[:, [3, 1, 7]] + 0.5, "--transpose --columns gene3,gene1,gene7")
    assert list(np.load("run/ids.npy")) == cells


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(form: Any) -> None:
    x = X * (X > 0)
    obs = pd.DataFrame({"batch": pd.Categorical(["a", "b"] * 11 + ["a"])})
    obs.index = [f"c{i}" for i in range(23)]
    data = anndata.AnnData(form(x), obs, layers={"twice": form(2 * x)}, obsm={"pca": X[:, :4]})
    data.var_names = [f"g{j}" for j in range(60)]
    data.write_h5ad("c.h5ad", compression="gzip")
    check_points("c.h5ad:/obsm/pca", X[:, :4])
    check_points("c.h5ad:/layers/twice", 2 * x[:, 9:], "--columns g9,11-")
    check_points("c.h5ad", x)
    assert list(np.load("run/ids.npy")) == list(obs.index)
    pd.DataFrame({"id": obs.index, "label": np.arange(23) % 2})[::-1].to_csv("l.csv", index=False)
    assert succeed("score l.csv --truth c.h5ad:/obs/batch")["ari"] == 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_points_have_the_neighbours_of_dense_ones(metric: str) -> None:
    rng = np.random.default_rng(3)
    topic = np.arange(600) % 3
    x = rng.random((600, 3000)) * (rng.random((600, 3000)) < 0.003)
    x[:, :30] = (np.arange(30) // 10 == topic[:, None]) * (1 + rng.random((600, 30)))
    np.save("x.npy", x)
    io.mmwrite("x.mtx", sparse.coo_array(x))
    for name in ("npy", "mtx"):
        succeed(f"graph x.{name} --metric {metric} --format npy -o {name}", 3)
    assert np.array_equal(np.load("npy/neighbors.npy"), np.load("mtx/neighbors.npy"))
    assert np.allclose(np.load("npy/distances.npy"), np.load("mtx/distances.npy"))
    fit = succeed(f"spectral x.mtx --as points -k 3 --metric {metric} --format npy -o fit")
    assert "landmarks.mtx" in fit["files"] and fit["sizes"] == [200] * 3
    for name in ("npy", "mtx"):
        succeed(f"predict fit x.{name} --format npy -o new --overwrite")
        assert np.array_equal(np.load("new/labels.npy"), np.load("fit/labels.npy"))


def test_predict_fills_gaps_with_the_runs_means() -> None:
    Path("a.csv").write_text("x,y\n0.5,1\n0.5,\n10.5,11\n10.5,12\n")
    assert succeed("kmeans a.csv -k 2 --missing mean -o run")["means"] == [5.5, 8]
    Path("b.csv").write_text("x,y\n,11.5\n")
    assert succeed("predict run b.csv -o new")["inertia"] == 25
