"""Files that other tools write are read correctly, and those tools read ours."""

import gzip
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from support import check_points, fail, succeed

X = np.random.default_rng(0).integers(0, 100, (301, 5)) + 0.5


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "u1", ">i8"])
def test_numpy_and_h5py(dtype: str) -> None:
    x = X.astype(dtype)
    np.save("c.npy", x[:100])
    np.save("f.npy", np.asfortranarray(x[100:200]))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("g/x", data=x[200:], chunks=(7, 2), compression="gzip", shuffle=True)
    check_points("c.npy f.npy a.h5", x)


def test_hdf5_that_cannot_be_used_says_why() -> None:
    with h5py.File("a.h5", "w") as file:
        file["obsm/pca"] = X
        file["names"] = ["a", "b"]
        file.create_dataset("lzf", data=X, compression="lzf")
        file.create_dataset("huge", (10**15, 8), "f4", chunks=(100, 8))
    check_points("a.h5:/obsm/pca", X)
    fail(2, "kmeans a.h5 -k 2", "/names", "/obsm/pca")
    fail(2, "kmeans a.h5:/names -k 2", "numbers")
    fail(2, "kmeans a.h5:/lzf -k 2", "lzf", "gzip")
    fail(2, "kmeans a.h5:/huge -k 2", "GB", "ranks")


def test_pandas_and_savetxt() -> None:
    frame = pd.DataFrame(X, columns=list("abcde"), index=[f"=é{i}" for i in range(len(X))])
    frame.assign(note='a, "b"').to_csv("named.csv.gz")
    frame.to_csv("german.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    pd.DataFrame(X).to_csv("unnamed.csv", index=False)
    np.savetxt("plain.txt", X, header="five columns")
    for name in ("unnamed.csv", "plain.txt", "german.csv", "named.csv.gz"):
        check_points(name, X)
    assert list(np.load("run/ids.npy")) == list(frame.index)

    for kind in ("csv", "h5"):
        succeed(f"kmeans named.csv.gz -k 3 --format {kind} -o {kind}")
    labels = pd.read_csv("csv/labels.csv")
    assert list(labels["id"]) == [f"'{name}" for name in frame.index]
    centers = pd.read_csv("csv/centers.csv", float_precision="round_trip")
    assert np.allclose(centers, frame.groupby(labels["label"].to_numpy()).mean())
    assert np.array_equal(h5py.File("h5/labels.h5")["labels"], labels["label"])
    assert np.array_equal(h5py.File("h5/centers.h5")["centers"], centers)
    assert list(h5py.File("h5/ids.h5")["ids"].asstr()) == list(frame.index)
    succeed("predict h5 german.csv -o again")
    assert succeed("score again/labels.csv --truth h5/labels.h5 -o score")["ari"] == 1


def test_scipy_and_petsc(monkeypatch: pytest.MonkeyPatch) -> None:
    io.mmwrite("dense.mtx", X)
    io.mmwrite("sparse.mtx", sparse.coo_array(X))
    Path("sparse.mtx.gz").write_bytes(gzip.compress(Path("sparse.mtx").read_bytes()))
    for name in ("dense.mtx", "sparse.mtx.gz"):
        check_points(name, X)

    succeed("graph dense.mtx -o knn")
    w = sparse.csr_matrix(io.mmread("knn/graph.mtx", spmatrix=False))
    io.mmwrite("w.mtx", w)
    np.save("w.npy", w.toarray())
    home = subprocess.check_output(["pkg-config", "--variable=prefix", "PETSc"], text=True).strip()
    monkeypatch.setattr(sys, "path", [*sys.path, f"{home}/lib/petsc/bin"])
    from PetscBinaryIO import PetscBinaryIO

    for bits in (32, 64):
        with open(f"w{bits}.petsc", "wb") as file:
            PetscBinaryIO("double", f"{bits}bit", False).writeMatSciPy(file, w)
    expected = np.linalg.eigvalsh(sparse.csgraph.laplacian(w).toarray())[1]
    for name in ("w.mtx", "w.npy --as similarity", "w32.petsc", "w64.petsc"):
        assert succeed(f"bisect {name}")["eigenvalues"][1] == pytest.approx(expected, rel=1e-6)


def test_a_gzip_header_may_lie_anywhere_in_the_file() -> None:
    def member(text: bytes, name: str) -> bytes:
        with gzip.GzipFile(f"{name}.gz", "wb", compresslevel=0) as file:
            file.write(text)
        return Path(f"{name}.gz").read_bytes()

    # The reader takes 64 KiB at a time.
    for rows in range(16_350, 16_380, 3):
        Path("t.csv.gz").write_bytes(member(b"1,2\n" * rows, "a") + member(b"3,4\n", "b" * 100))
        assert sorted(succeed("kmeans t.csv.gz -k 2", 0)["sizes"]) == [1, rows]
