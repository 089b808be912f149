"""Every command and solver at three sizes, through the program and the library, launch included."""

import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import cut_peers
import feature_peers
import kmeans_peers
import spectral_peers
from graphs import matrix_file, metis_file
from measure import BUILD, CORES, Result, fastest, mpirun, race, rowflock_once
from points import Array, cached
from table import Table

Wanted = Callable[[str], bool]
Workload = tuple[str, Path, list[Any], list[tuple[Any, ...]]]

K = 24
PEER_LIMIT = 20


def heavy_tails(n: int) -> Array:
    """Clusters of unequal sizes in 20 columns, which vary along 6 directions each."""
    rng = np.random.default_rng(n)
    labels = rng.choice(K, n, p=rng.dirichlet(np.full(K, 4)))
    rows = 2 * rng.standard_normal((K, 20))[labels] + 0.1 * rng.standard_normal((n, 20))
    for label in range(K):
        inside = labels == label
        rows[inside] += rng.standard_t(5, (inside.sum(), 6)) @ rng.normal(0, 0.5, (6, 20))
    result: Array = rows.astype(np.float32)
    return result


def chain(n: int) -> Array:
    """Four linked rings that touch, in three columns."""
    rng = np.random.default_rng(n)
    ring, angle = rng.integers(4, size=n), rng.uniform(0, 2 * np.pi, n)
    rows = np.c_[
        np.cos(angle) + 1.4 * ring, np.sin(angle) * (ring % 2), np.sin(angle) * (1 - ring % 2)
    ]
    result: Array = rows + rng.normal(0, 0.1, (n, 3))
    return result


def workloads(n: int, run: str) -> Iterator[Workload]:
    x = cached(f"tails-{n}.npy", lambda path: np.save(path, heavy_tails(n)))
    fit = ["kmeans", x, "-k", K]
    mpirun(CORES, BUILD / "rowflock", *fit, "-o", run)
    lloyd = [
        ("oneDAL", kmeans_peers.scikit_learn, x, K, None, "onedal"),
        ("scikit-learn", kmeans_peers.scikit_learn, x, K, None, "lloyd"),
    ]
    most = n * 11 // 10 // K
    yield "als", x, fit, lloyd
    yield "gd", x, [*fit, "--solver", "gd"], lloyd
    yield (
        "minibatch",
        x,
        [*fit, "--solver", "minibatch"],
        [("scikit-learn", feature_peers.minibatch, x, K)],
    )
    yield "cosine", x, [*fit, "--metric", "cosine"], [("FAISS", feature_peers.spherical, x, K)]
    yield (
        "size bounds",
        x,
        [*fit, "--max-size", most],
        [("k-means-constrained", feature_peers.constrained, x, K, 1, most)],
    )
    yield (
        "predict",
        x,
        ["predict", run, x],
        [("scikit-learn", feature_peers.predict, x, f"{run}/centers.npy")],
    )
    labels = f"{run}/labels.npy"
    yield (
        "score",
        x,
        ["score", labels, "--points", x],
        [("scikit-learn", feature_peers.scores, x, labels)],
    )
    searches = ["cKDTree", "FAISS" if n < 10_000 else "PyNNDescent"]
    yield "graph", x, ["graph", x], [(name, spectral_peers.neighbors, x, name) for name in searches]
    yield (
        "generate",
        x,
        ["generate", "blobs", "-n", n, "-d", 20, "-k", K],
        [("scikit-learn", feature_peers.blobs, n, 20, K)],
    )

    rings = cached(f"chain-{n}.npy", lambda path: np.save(path, chain(n)))
    solvers = ["amg", "arpack"] if n < 10_000 else ["amg"]
    others = [
        (f"scikit-learn {s}", spectral_peers.spectral_clustering, rings, 4, "cKDTree", s)
        for s in solvers
    ]
    yield "spectral", rings, ["spectral", rings, "-k", 4], others

    mesh, w = metis_file(f"mesh-{n}"), matrix_file(f"mesh-{n}")
    value = rowflock_once("bisect", mesh).summary["eigenvalues"][1]
    solvers = ["SciPy LOBPCG", "PRIMME"]
    yield (
        "bisect",
        mesh,
        ["bisect", mesh],
        [(f"{s} + pyamg", spectral_peers.preconditioned, w, 1, s, "pyamg", value) for s in solvers],
    )
    yield (
        "balance",
        mesh,
        ["bisect", mesh, "--balance", 0.03],
        [("KaFFPa strong", cut_peers.kaffpa_strong, w)],
    )


def launch(words: list[Any]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/x.npy" if words[0] == "generate" else folder
        start = time.perf_counter()
        printed = mpirun(CORES, BUILD / "rowflock", *words, "-o", output, "--json")
        wall = time.perf_counter() - start
    times = json.loads(printed)["seconds"]
    return Result("rowflock", times["total"] - times["read"] - times["write"], wall_seconds=wall)


def against(theirs: float, ours: float) -> str:
    if math.isinf(theirs):
        return f"{ours:.2g} s"
    return (
        f"{ours:.2g} s ({theirs / ours:.2g}×)"
        if theirs < 10 * ours
        else f"{ours:.2g} s ({theirs / ours:.0f}×)"
    )


def sizes(wanted: Wanted) -> None:
    table = Table("Job", "Rows", "Fastest peer", "Program", "Library", "Launch to exit")
    for n in (1000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as run:
            for job, path, words, others in workloads(n, run):
                if not wanted(f"{job}-{n}"):
                    continue
                ours = fastest(partial(launch, words))
                k = 4 if job == "spectral" else K
                called = float(mpirun(CORES, BUILD / "library_caller", job, path, k).split()[0])
                best = min(race(*others, limit=PEER_LIMIT), key=lambda result: result.seconds)
                peer = best.name + (f" {best.seconds:.2g} s" if math.isfinite(best.seconds) else "")
                times = (against(best.seconds, ours.seconds), against(best.seconds, called))
                table.row(
                    job, f"{n:,}", peer, *times, against(best.wall_seconds, ours.wall_seconds)
                )
