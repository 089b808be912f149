"""Speed of reading each file format."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graphs import matrix_file, metis_file
from measure import Job, Result, fastest, peer, rowflock_once
from points import cached, mixture, points
from table import Table

Wanted = Callable[[str], bool]
Files = dict[str, tuple[Callable[[], Path], list[str], dict[str, Any]]]
"""For each workload: its file, its peers, and their options."""

PARQUET_FILES: list[tuple[str, str, dict[str, Any]]] = [
    ("float16 lists, one row group", "lists", {}),
    ("float16 lists, 30 row groups", "lists", {"row_group_size": 10_000}),
    ("float16 lists, plain and zstd", "lists", {"use_dictionary": False, "compression": "zstd"}),
    ("300 float32 columns", "columns", {}),
]


def reader(tool: str, path: str, options: dict[str, Any]) -> Job:
    import h5py
    import pandas as pd
    from pyarrow import csv, parquet
    from scipy import io

    arrow = csv.ParseOptions(delimiter=options.get("sep", ","))
    marks = csv.ConvertOptions(decimal_point=options.get("decimal", "."))
    readers: dict[str, Callable[[], Any]] = {
        "pandas": lambda: pd.read_csv(path, **options),
        "loadtxt": lambda: np.loadtxt(path, delimiter=options.get("sep", ","), skiprows=1),
        "pyarrow": lambda: csv.read_csv(path, parse_options=arrow, convert_options=marks),
        "read_table": lambda: parquet.read_table(path),
        "mmread": lambda: io.mmread(path, spmatrix=False),
        "plain read": lambda: np.fromfile(path, np.uint8),
        "h5py": lambda: h5py.File(path)["x"][:],
    }
    return lambda: readers[tool]().shape


def write_table(kind: str, options: dict[str, Any], path: Path) -> None:
    import pandas as pd

    if kind == "integers":
        frame = pd.DataFrame((np.load(points("fashion"))[:30_000] * 255).round().astype(int))
    elif kind == "narrow":
        frame = pd.DataFrame(mixture(3_000_000, 2, 9, 5, np.float64).round(4))
    else:
        frame = pd.DataFrame(mixture(200_000, 32, 9, 5, np.float64))
    frame = frame.add_prefix("x")
    if kind == "mixed":
        frame = frame.iloc[:, :8].round(3).assign(city="Lyon, France", id=frame.index * 7)
    frame.to_csv(path, index=False, **options)


def write_hdf5(options: dict[str, Any], path: Path) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=np.load(points("blobs")), **options)


def write_parquet(form: str, options: dict[str, Any], path: Path) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    x = np.load(points("unit-norm"))
    if form == "lists":
        table = pa.table({"embedding": list(np.tile(x, (3, 1)).astype(np.float16))})
    else:
        table = pa.table({f"x{j}": column for j, column in enumerate(x.T)})
    parquet.write_table(table, path, **options)


def write_fvecs(path: Path) -> None:
    np.insert(np.load(points("blobs")).view(np.int32), 0, 32, axis=1).tofile(path)


def write_graph(path: Path) -> None:
    from scipy import io, sparse

    w = sparse.tril(sparse.load_npz(matrix_file("power-law"))).tocoo()
    if path.suffix == ".mtx":
        io.mmwrite(path, w * 0.37, symmetry="symmetric")
    else:
        np.savetxt(path, np.c_[w.row, w.col] * 1001, "%d", header="from to", comments="")


def files() -> Files:
    text = ["pandas", "loadtxt", "pyarrow"]
    german = {"sep": ";", "decimal": ","}

    def file(name: str, write: Callable[..., object], *args: Any) -> Callable[[], Path]:
        return partial(cached, name, partial(write, *args))

    def pack(path: Path) -> None:
        path.write_bytes(gzip.compress(full().read_bytes(), 4))

    full = file("full.csv", write_table, "full", {})
    chunked = {"chunks": (4096, 32), "compression": "gzip"}
    return {
        "CSV, 32 columns of 17 digits": (full, text, {}),
        "CSV, 2 short columns": (file("narrow.csv", write_table, "narrow", {}), text, {}),
        "CSV, 784 integers": (file("integers.csv", write_table, "integers", {}), text, {}),
        "CSV, IDs and quoted text": (file("mixed.csv", write_table, "mixed", {}), text[::2], {}),
        "CSV, decimal commas": (file("german.csv", write_table, "full", german), text[::2], german),
        "CSV, gzipped": (file("full.csv.gz", pack), text, {}),
        "edge list": (file("graph.edges", write_graph), text, {"sep": " "}),
        "Matrix Market": (file("graph.mtx", write_graph), ["mmread"], {}),
        "METIS": (partial(metis_file, "delaunay"), [], {}),
        ".npy": (partial(points, "fashion"), ["plain read"], {}),
        ".fvecs": (file("blobs.fvecs", write_fvecs), ["plain read"], {}),
        "HDF5": (file("plain.h5", write_hdf5, {}), ["h5py"], {}),
        "HDF5, gzip chunks": (file("packed.h5", write_hdf5, chunked), ["h5py"], {}),
    }


def parquet_files() -> Files:
    found: Files = {}
    for i, (name, form, options) in enumerate(PARQUET_FILES):
        make = partial(cached, f"{i}.parquet", partial(write_parquet, form, options))
        found[name] = (make, ["read_table"], {})
    return found


def read_once(path: Path) -> Result:
    is_graph = path.suffix in (".mtx", ".edges", ".graph")
    words = ["spectral", "-k", 1] if is_graph else ["kmeans", "-k", 1, "--max-iter", 0]
    return Result("rowflock", rowflock_once(*words, path).summary["seconds"]["read"])


def reading(workloads: Callable[[], Files], wanted: Wanted) -> None:
    table = Table("File", "MB", "rowflock, s", "Peers: seconds (our speed-up)")
    for name, (make, tools, options) in workloads().items():
        if not wanted(name):
            continue
        path = make()
        ours = fastest(partial(read_once, path)).seconds
        others = [peer(tool, reader, tool, path, options) for tool in tools]
        cells = (f"{r.name} {r.seconds:.3g} ({r.seconds / ours:.1f}×)" for r in others)
        table.row(name, f"{path.stat().st_size / 1e6:.0f}", f"{ours:.3g}", ", ".join(cells))
