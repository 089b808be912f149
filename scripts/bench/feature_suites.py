"""A benchmark row for each option of k-means, and a check of the scores against their peers'."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse
from sklearn import cluster, metrics

import feature_peers as peers
from graphs import matrix_file, petsc_file
from kmeans_suites import THIRTY_ITERATIONS
from measure import BUILD, mpirun, peer, rowflock, rowflock_once
from points import cached, points, public_points
from table import Comparison, Table

Wanted = Callable[[str], bool]


def documents() -> tuple[Path, Path, Path]:
    """200,000 × 50,000 with about 100 entries a row, from 50 topics; and 50 starting centres."""

    def write(path: Path) -> None:
        rng = np.random.default_rng(0)
        rows = np.repeat(np.arange(200_000), 105)
        ranks = (50_000 ** rng.random(len(rows)) ** 0.6).astype(np.int64)
        columns = (ranks + (rng.random(len(rows)) < 0.4) * (rows % 50) * 1000) % 50_000
        values = rng.integers(1, 1000, len(rows)) / 1000
        indices = (rows.astype(np.int32), columns.astype(np.int32))
        sparse.save_npz(path, sparse.csr_matrix((values, indices)), compressed=False)

    def start(path: Path) -> None:
        x = sparse.load_npz(matrix)
        np.save(path, [x[first : first + 5].toarray().mean(axis=0) for first in range(0, 350, 7)])

    matrix = cached("documents.npz", write)
    text = cached("documents.mtx", lambda path: io.mmwrite(path, sparse.load_npz(matrix)))
    return matrix, text, cached("documents-start.npy", start)


def speed(wanted: Wanted) -> None:
    table = Comparison("inertia")

    other: tuple[Any, ...]

    def row(name: str, words: list[Any], *others: tuple[Any, ...]) -> None:
        if wanted(name):
            ours = rowflock(*words)
            ours.output = ours.summary["inertia"]
            results = [peer(*other) for other in others]
            table.compare(name, ours, results, lambda result: f"{result.output:.6g}")

    for name, k in (("pixels", 64), ("blobs", 100), ("fashion", 10), ("fashion", 256)):
        words = ["kmeans", points(name), "-k", k, "--solver", "minibatch"]
        row(
            f"minibatch, {name}, k = {k}", words, ("scikit-learn", peers.minibatch, points(name), k)
        )

    path = points("pixels")
    draws = np.random.default_rng(0).exponential(size=546_560)
    weights = cached("pixel-weights.npy", partial(np.save, arr=draws))
    words = ["kmeans", path, "-k", 64, "--weights", weights]
    row(
        "weights, pixels, k = 64",
        words,
        ("scikit-learn", peers.kmeans, path, 64, {"weights": weights}),
    )
    words = ["kmeans", path, "-k", "4:12"]
    row("range, pixels, k = 4:12", words, ("scikit-learn", peers.best_by_silhouette, path, 4, 12))

    path = points("fashion")
    words = ["kmeans", path, "-k", 64, "--metric", "cosine"]
    other = ("FAISS spherical", peers.spherical, path, 64)
    row("cosine, fashion, k = 64", words, other)
    brief = ["--no-refine", "--max-iter", 10]
    row("cosine, fashion, k = 64, 10 iterations alone", [*words, *brief], other)

    if wanted("sparse"):
        matrix, text, start = documents()
        options = {"init": start, "max_iter": 30, "tol": 0}
        words = ["kmeans", text, "-k", 50, "--init", start, *THIRTY_ITERATIONS]
        row(
            "sparse, k = 50, given centres",
            words,
            ("scikit-learn", peers.kmeans, matrix, 50, options),
        )
        other = ("scikit-learn", peers.kmeans, matrix, 20, {})
        row("sparse, k = 20, default fit", ["kmeans", text, "-k", 20], other)

    path = points("stores")
    words = ["kmeans", path, "-k", 10, "--min-size", 4500, "--max-size", 5500]
    other = ("k-means-constrained", peers.constrained, path, 10, 4500, 5500)
    row("size bounds ±10%, 50,000 × 2, k = 10", words, other)
    words = ["kmeans", points("million"), "-k", 20, "--min-size", 45_000, "--max-size", 55_000]
    row("size bounds ±10%, 1,000,000 × 8, k = 20", words)

    with tempfile.TemporaryDirectory() as run:
        path = points("blobs")
        mpirun(2, BUILD / "rowflock", "kmeans", path, "-k", 100, "-o", run)
        other = ("scikit-learn", peers.predict, path, f"{run}/centers.npy")
        row("predict, blobs, k = 100", ["predict", run, path], other)


def gradient_descent(wanted: Wanted) -> None:
    columns = ("gd: mean inertia", "worst", "seconds", "scikit-learn's default: mean inertia")
    table = Table("Data", *columns)
    for name, k in (("s1", 15), ("a1", 20), ("fashion", 10)):
        if not wanted(name):
            continue
        path = points(name) if name == "fashion" else public_points(name)
        words = ["kmeans", path, "-k", k, "--solver", "gd", "--seed"]
        runs = [rowflock_once(*words, seed) for seed in range(10)]
        ours = [run.summary["inertia"] for run in runs]
        theirs = [cluster.KMeans(k, random_state=s).fit(np.load(path)).inertia_ for s in range(10)]
        seconds = f"{np.median([run.seconds for run in runs]):.2g}"
        cells = (f"{np.mean(ours):.6g}", f"{max(ours):.6g}", seconds, f"{np.mean(theirs):.6g}")
        table.row(f"{name}, k = {k}", *cells)


def scores(_: Wanted) -> None:
    import networkx as nx

    table = Table("Score", "rowflock", "scikit-learn or NetworkX", "Seconds", "Theirs")
    x, truth = np.load(points("fashion"))[:10_000], np.load(points("fashion-labels"))[:10_000]
    labels = cluster.KMeans(10, random_state=0).fit_predict(x)
    graph = nx.from_scipy_sparse_array(sparse.load_npz(matrix_file("copter2")))
    sides = np.arange(len(graph)) // 30_000
    parts = [set(np.flatnonzero(sides == side).tolist()) for side in (0, 1)]

    def compare(words: list[Any], theirs: dict[str, Callable[[], float]]) -> None:
        ours = rowflock("score", *words, output=None)
        for key, compute in theirs.items():
            start = time.perf_counter()
            value = f"{compute():.7g}"
            seconds = f"{time.perf_counter() - start:.2g}"
            table.row(key, f"{ours.summary[key]:.7g}", value, f"{ours.seconds:.2g}", seconds)

    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"x": x, "truth": truth, "labels": labels, "sides": sides}.items():
            np.save(f"{folder}/{name}.npy", array)
        compare(
            [f"{folder}/labels.npy", "--truth", f"{folder}/truth.npy"],
            {
                "ari": partial(metrics.adjusted_rand_score, truth, labels),
                "nmi": partial(metrics.normalized_mutual_info_score, truth, labels),
            },
        )
        compare(
            [f"{folder}/labels.npy", "--points", f"{folder}/x.npy"],
            {
                "silhouette": partial(metrics.silhouette_score, x.astype(np.float64), labels),
                "davies_bouldin": partial(
                    metrics.davies_bouldin_score, x.astype(np.float64), labels
                ),
            },
        )
        compare(
            [f"{folder}/sides.npy", "--graph", petsc_file("copter2")],
            {
                "cut_weight": partial(nx.cut_size, graph, *parts),
                "normalized_cut": partial(nx.normalized_cut_size, graph, *parts),
                "modularity": partial(nx.community.modularity, graph, parts),
            },
        )
