"""The benchmark's graphs, as SciPy matrices and as files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from measure import rowflock_once
from points import Array, cached, points, public_sets

METIS_EXAMPLES = Path("/usr/share/doc/libmetis-dev/examples/graphs")


def from_pairs(rows: Array, columns: Array) -> Any:
    """Unit weights, no loops."""
    n = max(rows.max(), columns.max()) + 1
    keep = rows != columns
    w = sparse.csr_array((np.ones(keep.sum()), (rows[keep], columns[keep])), shape=(n, n))
    return ((w + w.T) > 0).astype(np.float64)


def largest_component(w: Any) -> Any:
    labels = sparse.csgraph.connected_components(w)[1]
    keep = labels == np.bincount(labels).argmax()
    return w[keep][:, keep]


def read_metis(path: Path) -> Any:
    lines = [line for line in path.read_text().splitlines() if not line.startswith("%")][1:]
    lists = [np.array(line.split(), np.int64) - 1 for line in lines]
    return from_pairs(
        np.repeat(np.arange(len(lists)), list(map(len, lists))), np.concatenate(lists)
    )


def ten_neighbors(name: str) -> Any:
    nearest = rowflock_once("graph", points(name), "--neighbors", 10, output="neighbors").output
    return from_pairs(np.repeat(np.arange(len(nearest)), 10), nearest.ravel())


def power_law(n: int = 300_000, edges: int = 2_400_000, blocks: int = 8) -> Any:
    """Pareto(2.2) degree weights; nine edges in ten stay inside their block."""
    rng = np.random.default_rng(0)
    cumulative = np.concatenate([[0], np.cumsum(1 + rng.pareto(2.2, n))])
    rows = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], edges)) - 1
    size = n // blocks
    block = np.where(rng.random(edges) < 0.9, rows // size, rng.integers(blocks, size=edges))
    within = rng.uniform(cumulative[block * size], cumulative[(block + 1) * size])
    shuffle = rng.permutation(n)
    return from_pairs(shuffle[rows], shuffle[np.searchsorted(cumulative, within) - 1])


def communities(n: int, k: int, mixing: float, seed: int = 0) -> tuple[Any, Array]:
    """Ten edges for each vertex, with uneven degrees, in communities of uneven sizes. The share
    `mixing` of the edges leads to any vertex."""
    rng = np.random.default_rng(seed)
    shares = rng.lognormal(0, 0.5, k)
    truth = np.sort(rng.choice(k, n, p=shares / shares.sum()))
    cumulative = np.concatenate([[0], np.cumsum(rng.lognormal(0, 0.5, n))])
    borders = cumulative[np.searchsorted(truth, np.arange(k + 1))]
    rows = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], 9 * n)) - 1
    rows = np.concatenate([rows, np.arange(n)])
    leaves = rng.random(len(rows)) < mixing
    low, high = borders[np.where(leaves, [[0], [k]], [truth[rows], truth[rows] + 1])]
    columns = np.searchsorted(cumulative, rng.uniform(low, high)) - 1
    shuffle = rng.permutation(n)
    return from_pairs(shuffle[rows], shuffle[columns]), truth[np.argsort(shuffle)]


def triangulated(corners: Array) -> Any:
    from scipy.spatial import Delaunay

    triangles = Delaunay(corners).simplices
    return from_pairs(triangles.ravel(), np.roll(triangles, 1, axis=1).ravel())


def delaunay(n: int) -> Any:
    return triangulated(np.random.default_rng(n).random((n, 2)) * [1.5, 1])


def tetrahedra(n: int) -> Any:
    """The edges of a mesh in a box that is finer towards its middle."""
    from scipy.spatial import Delaunay

    cells = Delaunay(np.random.default_rng(n).beta(2, 2, (n, 3)) * [3, 2, 1]).simplices
    first, second = np.triu_indices(4, 1)
    return from_pairs(cells[:, first].ravel(), cells[:, second].ravel())


def graded_mesh(n: int) -> Any:
    return triangulated(np.random.default_rng(n).laplace(size=(n, 2)) * [3, 1])


def lattice(*sides: int) -> Any:
    w = sparse.csr_array((1, 1))
    for side in sides:
        w = sparse.kronsum(w, sparse.eye_array(side, k=1) + sparse.eye_array(side, k=-1))
    return w


def roads() -> Any:
    """A random spanning tree of a planar mesh, and one in twelve of the mesh's other edges."""
    rng = np.random.default_rng(1)
    mesh = sparse.triu(delaunay(400_000)).tocsr()
    mesh.data = 1 + rng.random(mesh.nnz)
    return from_pairs(*(sparse.csgraph.minimum_spanning_tree(mesh) + (mesh > 2 - 1 / 12)).nonzero())


def weighted() -> Any:
    upper = sparse.triu(delaunay(100_000)).tocsr()
    upper.data = np.random.default_rng(2).integers(1, 20, upper.nnz).astype(np.float64)
    return upper + upper.T


MAKERS: dict[str, Callable[[], Any]] = {
    "4elt": lambda: read_metis(public_sets() / "graphs" / "4elt-walshaw.graph"),
    "copter2": lambda: read_metis(METIS_EXAMPLES / "copter2.graph"),
    "mdual": lambda: read_metis(METIS_EXAMPLES / "mdual.graph"),
    "fashion-10nn": lambda: ten_neighbors("fashion"),
    "moons-10nn": lambda: ten_neighbors("moons"),
    "power-law": power_law,
    "delaunay": lambda: delaunay(300_000),
    "grid-3d": lambda: lattice(80, 64, 50),
    "grid-2d": lambda: lattice(500, 330),
    "tetrahedra": lambda: tetrahedra(120_000),
    "roads": roads,
    "weighted": weighted,
    "small-power-law": lambda: power_law(60_000, 300_000),
    "medium-power-law": lambda: power_law(100_000, 800_000),
    **{f"mesh-{n}": partial(graded_mesh, n) for n in (1000, 100_000, 1_000_000)},
}


def matrix_file(name: str) -> Path:
    def write(path: Path) -> None:
        sparse.save_npz(path, largest_component(sparse.csr_array(MAKERS[name]())), compressed=False)

    return cached(f"{name}.npz", write)


def write_petsc(matrix: Any, path: Path) -> None:
    matrix = sparse.csr_array(matrix).sorted_indices()
    header = [1211216, *matrix.shape, matrix.nnz]
    integers = np.concatenate([header, np.diff(matrix.indptr), matrix.indices]).astype(">i4")
    path.write_bytes(integers.tobytes() + matrix.data.astype(">f8").tobytes())


def petsc_file(name: str, laplacian: bool = False) -> Path:
    def write(path: Path) -> None:
        w = sparse.load_npz(matrix_file(name))
        write_petsc(sparse.csgraph.laplacian(w) if laplacian else w, path)

    return cached(f"{name}{'-laplacian' if laplacian else ''}.petsc", write)


def metis_file(name: str) -> Path:
    def write(path: Path) -> None:
        w = sparse.load_npz(matrix_file(name))
        entries = np.column_stack([w.indices + 1, w.data.astype(np.int64)])
        lines = (" ".join(map(str, row.ravel())) for row in np.split(entries, w.indptr[1:-1]))
        path.write_text(f"{w.shape[0]} {w.nnz // 2} 1\n" + "\n".join(lines) + "\n")

    return cached(f"{name}.graph", write)
