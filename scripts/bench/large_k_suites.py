"""k-means with thousands of centres, on real embeddings and image patches."""

import math
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import kmeans_peers as peers
from kmeans_suites import chosen, inertia, label
from manual import PAGES
from measure import BUILD, CORES, Result, mpirun, peer, rowflock, rowflock_once
from points import cached, points
from table import Table, pictures

Wanted = Callable[[str], bool]
Curves = dict[str, list[tuple[float, float]]]
"""For each program, the seconds and the inertia of its runs."""

WORKLOADS = [("minilm", 4096), ("minilm", 16384), ("fashion-patches", 32768), ("mbert", 4096)]
PEER_LIMIT = 200


def plot(curves: Curves, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, runs in curves.items():
        axes.plot(*zip(*sorted(runs), strict=True), marker="o", label=name)
    axes.set(xscale="log", xlabel="seconds", ylabel="inertia", title=title)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend()
    figure.savefig(path, dpi=110, metadata={"Software": None})


def measured(path: Path, result: Result) -> tuple[float, float]:
    return result.seconds, math.nan if result.output is None else inertia(path, result.output)


def default_fit(wanted: Wanted) -> None:
    names = ("rowflock", "With `--search approximate`", "QGKMeans", "SuperKMeans")
    table = Table("Seconds, inertia", *names, "Against QGKMeans")
    ratios = []
    for name, k in chosen(WORKLOADS, wanted):
        path = points(name)
        fit = ["kmeans", path, "-k", k]
        ours = rowflock_once(*fit, output="centers")
        rough = rowflock_once(*fit, "--search", "approximate")
        runs = [
            measured(path, ours),
            (rough.seconds, rough.summary["inertia"]),
            measured(path, peer("QGKMeans", peers.qg_kmeans, path, k, {}, limit=PEER_LIMIT)),
            measured(path, peer("SuperKMeans", peers.super_kmeans, path, k, 10, {})),
        ]
        cells = [f"{seconds:.3g}, {value:,.0f}" for seconds, value in runs]
        cells[1] += f" (recall {rough.summary['recall']:.3f})"
        ratios.append(runs[2][0] / runs[0][0])
        table.row(label(name, k), *cells, f"{ratios[-1]:.1f}×, {runs[0][1] / runs[2][1] - 1:+.1%}")
    if len(ratios) > 1:
        table.row("geometric mean", *[""] * 4, f"**{statistics.geometric_mean(ratios):.1f}×**")


def inertia_against_time(_: Wanted) -> None:
    name, k = WORKLOADS[0]
    path = points(name)
    fit = ["kmeans", path, "-k", k]
    efforts: list[list[object]] = [["--max-iter", 1], ["--max-iter", 2], [], ["--tol", 1e-5]]
    results = {
        "rowflock": [rowflock_once(*fit, *words, output="centers") for words in efforts],
        "QGKMeans": [peer("", peers.qg_kmeans, path, k, {"niter": n}) for n in (3, 10, 25)],
        "SuperKMeans": [peer("", peers.super_kmeans, path, k, n, {}) for n in (10, 25)],
        "FAISS": [
            peer("", peers.faiss_kmeans, path, k, None, n, True, limit=PEER_LIMIT) for n in (3, 10)
        ],
    }
    curves = {key: [measured(path, run) for run in runs] for key, runs in results.items()}
    table = Table("Program", "Seconds, inertia")
    for key, runs in curves.items():
        table.row(key, "; ".join(f"{seconds:.3g}, {value:,.0f}" for seconds, value in runs))
    pictures.append(lambda: plot(curves, label(name, k), PAGES / "large-k.png"))


def some_rows(name: str, count: int) -> Path:
    def write(path: Path) -> None:
        x = np.load(points(name))
        np.save(path, x[:: len(x) // count][:count])

    return cached(f"{name}-{count}.npy", write)


def options(wanted: Wanted) -> None:
    """Each beside the plain job that it adds to."""
    table = Table("Job", "Seconds", "Times the plain job's", "Recall")

    def rows(title: str, plain: list[object], *further: list[object]) -> None:
        base = rowflock(*plain).seconds
        table.row(title, f"{base:.3g}", "", "")
        for words in further:
            run = rowflock(*plain, *words)
            cells = (f"{run.seconds:.3g}", f"{run.seconds / base:.2g}")
            recall = f"{run.summary['recall']:.3f}" if "recall" in run.summary else ""
            table.row(f"with `{' '.join(map(str, words))}`", *cells, recall)

    path = points("minilm")
    if wanted("predict"):
        with tempfile.TemporaryDirectory() as folder:
            mpirun(CORES, BUILD / "rowflock", "kmeans", path, "-k", 16384, "-o", folder)
            rough: list[object] = ["--search", "approximate"]
            five: list[object] = ["--nearest", 5]
            title = f"predict, {label('minilm', 16384)}"
            rows(title, ["predict", folder, path], rough, five, five + rough)
    for name in filter(wanted, ("minilm", "stores")):
        part = some_rows(name, 20_000)
        bounds: list[list[object]] = [["--max-size", 15], ["--min-size", 5], ["--max-size", 10]]
        rows(f"kmeans, 20,000 rows of {name}, k = 2000", ["kmeans", part, "-k", 2000], *bounds)
