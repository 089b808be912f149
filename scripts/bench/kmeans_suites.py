"""Speed, memory and quality of k-means."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import kmeans_peers as peers
from measure import Result, peer, race, rowflock, rowflock_once
from points import Array, points, public_points, starting_centers
from table import Comparison, Table

Wanted = Callable[[str], bool]

STANDARD = [
    ("pixels", 64),
    ("patches", 256),
    ("blobs", 100),
    ("gaussian", 256),
    ("fashion", 10),
    ("fashion", 256),
]
FURTHER = [
    ("line", 2),
    ("line", 37),
    ("float64", 2),
    ("float64", 37),
    ("skewed", 37),
    ("skewed", 4096),
    ("unit-norm", 2),
    ("unit-norm", 37),
    ("unit-norm", 4096),
]
REFERENCE_INERTIA = {
    "s1": (15, 8.917616e12),
    "s2": (15, 1.327919e13),
    "s3": (15, 1.688960e13),
    "s4": (15, 1.570427e13),
    "a1": (20, 1.214626e10),
    "a2": (35, 2.028674e10),
    "a3": (50, 2.893742e10),
    "unbalance": (8, 2.144921e11),
    "birch1": (100, 9.277286e13),
}
THIRTY_ITERATIONS = ["--no-refine", "--max-iter", 30, "--tol", 0]


def inertia(path: Path, centers: Array) -> float:
    """Over all rows and in float64, whatever the program itself reports."""
    x = np.load(path, mmap_mode="r")
    c = centers.astype(np.float64)
    # With so many centres, float32 picks the nearest in half the time, and errs only in near ties.
    quick: Array = c.astype(np.float32 if c.size > 1 << 20 else np.float64)
    halves = (quick * quick).sum(axis=1) / 2
    total = 0.0
    for first in range(0, len(x), 1024):
        rows = x[first : first + 1024].astype(quick.dtype)
        scores = rows @ quick.T
        nearest = np.subtract(halves, scores, out=scores).argmin(axis=1)
        total += float(((rows - c[nearest]) ** 2).sum())
    return total


def shown_inertia(path: Path, result: Result) -> str:
    return f"{inertia(path, result.output):.6g}"


def label(name: str, k: int) -> str:
    rows, columns = np.load(points(name), mmap_mode="r").shape
    return f"{name}, {rows:,} × {columns}, k = {k}"


def chosen(workloads: list[tuple[str, int]], wanted: Wanted) -> list[tuple[str, int]]:
    return [(name, k) for name, k in workloads if wanted(f"{name}-{k}")]


def iterations(workloads: list[tuple[str, int]], wanted: Wanted) -> None:
    table = Comparison("inertia")
    for name, k in chosen(workloads, wanted):
        path, start = points(name), starting_centers(name, k)
        ours = rowflock(
            "kmeans", path, "-k", k, "--init", start, *THIRTY_ITERATIONS, output="centers"
        )
        others: list[tuple[Any, ...]] = [
            ("scikit-learn", peers.scikit_learn, path, k, start, "lloyd"),
            ("oneDAL", peers.scikit_learn, path, k, start, "onedal"),
        ]
        if k <= 256:  # Elkan's bounds take n × k memory
            others.append(("scikit-learn Elkan", peers.scikit_learn, path, k, start, "elkan"))
        if name != "float64":
            # The likely winner goes first, so that the others can be stopped.
            faiss = ("FAISS", peers.faiss_kmeans, path, k, start, 30, False)
            others.insert(0 if k > 256 and name != "unit-norm" else len(others), faiss)
        table.compare(label(name, k), ours, race(*others), partial(shown_inertia, path))
    table.close()


def default_fit(workloads: list[tuple[str, int]], wanted: Wanted) -> None:
    table = Comparison("inertia")
    for name, k in chosen(workloads, wanted):
        path = points(name)
        ours = rowflock("kmeans", path, "-k", k, output="centers")
        others = [
            ("scikit-learn", peers.scikit_learn, path, k, None, "lloyd"),
            ("oneDAL", peers.scikit_learn, path, k, None, "onedal"),
        ]
        table.compare(label(name, k), ours, race(*others), partial(shown_inertia, path))
    table.close()


def scaling(wanted: Wanted) -> None:
    columns = ("30 iterations", "Default fit", "Peak MB of a rank", "Twice its share + 150 MB")
    table = Table("Workload", *columns)
    for name, k in chosen(STANDARD, wanted):
        default = ["kmeans", points(name), "-k", k]
        fixed = [*default, "--init", starting_centers(name, k), *THIRTY_ITERATIONS]
        runs = [(rowflock(*words, ranks=1), rowflock(*words)) for words in (fixed, default)]
        table.row(
            label(name, k),
            *(f"{one.seconds / two.seconds:.2f}×" for one, two in runs),
            f"{max(two.peak_bytes for _, two in runs) / 1e6:.0f}",
            f"{points(name).stat().st_size / 1e6 + 150:.0f}",
        )


def quality(wanted: Wanted) -> None:
    from sklearn.cluster import KMeans

    columns = ("rowflock", "scikit-learn", "rowflock, median s", "bkmeans: s, excess")
    table = Table("Data", *columns)
    for name, (k, reference) in REFERENCE_INERTIA.items():
        if not wanted(name):
            continue
        path = public_points(name)
        x = np.load(path)
        ours = [rowflock_once("kmeans", path, "-k", k, "--seed", seed) for seed in range(20)]
        theirs = [KMeans(k, random_state=seed).fit(x).inertia_ for seed in range(20)]
        breathing = peer("bkmeans", peers.breathing, path, k)
        table.row(
            f"{name}, k = {k}",
            sum(run.summary["inertia"] <= 1.002 * reference for run in ours),
            sum(value <= 1.002 * reference for value in theirs),
            f"{np.median([run.seconds for run in ours]):.2g}",
            f"{breathing.seconds:.2g}, {inertia(path, breathing.output) / reference - 1:.2%}",
        )


def equal_inertia(wanted: Wanted) -> None:
    """Approximate peers set the inertia; rowflock runs the fewest iterations that reach it."""
    columns = ("Peer", "Its inertia", "Its seconds", "rowflock's iterations", "Seconds", "Speed-up")
    table = Table("Workload", *columns)
    for name, k in chosen([("fashion", 256)], wanted):
        path = points(name)
        ladder = [
            (count, rowflock_once("kmeans", path, "-k", k, "--no-refine", "--max-iter", count))
            for count in (1, 2, 3, 4, 6, 8, 12, 16, 24, 48)
        ]
        rungs = [*ladder, ("default fit", rowflock("kmeans", path, "-k", k))]
        others = [
            peer("FAISS, defaults", peers.faiss_kmeans, path, k, None, 25, True),
            peer("SuperKMeans, defaults", peers.super_kmeans, path, k, 10, {}),
        ]
        for quantizer in ("f32", "rabitq"):  # its others are ten times slower than these
            options = {"quantizer": quantizer, "hierarchical": False, "sampling_fraction": 1.0}
            options["max_points_per_cluster"] = 1 << 20
            title = f"SuperKMeans {quantizer}, flat, all rows"
            others.append(peer(title, peers.super_kmeans, path, k, 10, options, limit=30))
        for other in others:
            if other.output is None:
                table.row(label(name, k), other.name, *[""] * 5)
                continue
            goal = inertia(path, other.output)
            reached = [rung for rung in rungs if rung[1].summary["inertia"] <= goal]
            count, ours = reached[0] if reached else ("not reached", rungs[-1][1])
            times = (f"{other.seconds:.3g}", count, f"{ours.seconds:.3g}")
            ratio = f"{other.seconds / ours.seconds:.1f}×"
            table.row(label(name, k), other.name, f"{goal:.6g}", *times, ratio)
