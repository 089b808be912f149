"""Speed, memory and quality of neighbour search, eigenvectors, spectral clustering and cuts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import spectral_peers as peers
from graphs import matrix_file, metis_file, petsc_file
from measure import Result, peer, rowflock
from points import Array, points
from scipy import sparse
from sklearn import metrics
from table import Comparison

Wanted = Callable[[str], bool]

STANDARD = ["copter2", "mdual", "fashion-10nn", "moons-10nn", "power-law"]
FURTHER = ["delaunay", "grid-3d", "roads"]


def eigenvectors(names: list[str], count: int, wanted: Wanted) -> None:
    title = "Fiedler vector" if count == 2 else f"{count} eigenvectors"
    table = Comparison(f"{title} of D − W, to a residual of 1e-4·λ", f"λ{count}")
    for name in filter(wanted, names):
        command = ["bisect"] if count == 2 else ["spectral", "-k", str(count)]
        ours = rowflock(*command, petsc_file(name), "--laplacian", "unnormalized")
        ours.output = ours.summary["eigenvalues"][-1]
        others: list[Result] = []
        for kind in ("gamg", "jacobi"):
            others.append(
                peers.slepc_lobpcg(petsc_file(name, True), count - 1, kind, patience(ours))
            )
        for solver, kind in (("SciPy LOBPCG", "pyamg"), ("PRIMME", "pyamg"), ("PRIMME", "jacobi")):
            call = (matrix_file(name), count - 1, solver, kind, ours.output)
            others.append(
                peer(f"{solver} + {kind}", peers.preconditioned, *call, limit=patience(ours) + 6)
            )
        table.compare(name, ours, others, lambda result: f"{result.output:.6g}")
    table.close()


def patience(ours: Result) -> int:
    """How long a peer may take before it is called slower."""
    return int(10 + 5 * ours.seconds)


def recall(exact: Array, result: Result) -> str:
    return f"{(result.output[:, :, None] == exact[:, None, :]).any(axis=2).mean():.4f}"


def neighbors(wanted: Wanted) -> None:
    table = Comparison("Ten nearest neighbours", "recall")
    for name, methods in (
        ("fashion", ["scikit-learn", "FAISS"]),
        ("moons", ["scikit-learn", "cKDTree"]),
    ):
        if wanted(name):
            ours = rowflock("graph", points(name), "--neighbors", 10, output="neighbors")
            others = [peer(method, peers.neighbors, points(name), method) for method in methods]
            table.compare(f"{name}, exact", ours, others, partial(recall, others[0].output))


def agreement(truth: Array, result: Result) -> str:
    ari = metrics.adjusted_rand_score(truth, result.output)
    return f"{ari:.3f} / {metrics.normalized_mutual_info_score(truth, result.output):.3f}"


def whole_job(wanted: Wanted) -> None:
    table = Comparison("Spectral clustering of points", "ARI / NMI")
    for name, k, search in (("fashion", 10, "PyNNDescent"), ("moons", 2, "cKDTree")):
        if wanted(name):
            ours = rowflock("spectral", points(name), "-k", k)
            others = [
                peer(
                    f"{search} + scikit-learn {solver}",
                    peers.spectral_clustering,
                    points(name),
                    k,
                    search,
                    solver,
                    limit=60,
                )
                for solver in ("amg", "lobpcg")
            ]
            truth = np.load(points(f"{name}-labels"))
            table.compare(f"{name}, k = {k}", ours, others, partial(agreement, truth))


def cut(w: Any, result: Result) -> float:
    return float(w.data[result.output[w.row] != result.output[w.col]].sum() / 2)


def bisection(wanted: Wanted) -> None:
    table = Comparison("Balanced bisection", "cut weight")
    for name in filter(wanted, ["copter2", "mdual"]):
        weight = partial(cut, sparse.load_npz(matrix_file(name)).tocoo())
        ours = rowflock("bisect", metis_file(name), "--split", "median")
        others = [min((peers.metis(metis_file(name), seed) for seed in range(5)), key=weight)]
        for tool in ("KaFFPa strong", "KaMinPar"):
            others.append(peer(tool, peers.partitioner, matrix_file(name), metis_file(name), tool))
        table.compare(name, ours, others, lambda result, weight=weight: f"{weight(result):g}")  # type: ignore[misc]
