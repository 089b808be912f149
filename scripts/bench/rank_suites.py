"""Traffic and memory as the ranks and the rows grow."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from measure import BUILD, mpirun, rowflock
from points import cached, mixture, moons, points
from table import Table

Wanted = Callable[[str], bool]


def traffic_of(ranks: int, words: list[Any]) -> tuple[list[float], float]:
    """What traffic.cpp counts, and the peak memory."""
    preload = ["-x", f"LD_PRELOAD={BUILD / 'libtraffic.so'}", "--mca", "mpi_yield_when_idle", 1]
    with tempfile.TemporaryDirectory() as folder:
        counts = mpirun(ranks, *preload, BUILD / "rowflock", *words, "-o", folder, "--quiet")
        summary = json.loads(Path(folder, "summary.json").read_text())
    return [float(word) for word in counts.split()], summary["peak_rss_bytes"]


def blobs(n: int) -> Path:
    return cached(f"blobs-{n}.npy", lambda path: np.save(path, mixture(n, 32, 100, 1.5)))


def curves(n: int) -> Path:
    return cached(f"moons-{n}.npy", lambda path: np.save(path, moons(n)[0]))


def traffic(wanted: Wanted) -> None:
    columns = ("Collectives", "Their MB", "Messages", "MB sent", "Peak MB above idle")
    table = Table("Job", "Ranks", *columns)
    jobs = {
        "k-means": (["kmeans", blobs(4_000_000), "-k", 100], ["kmeans", blobs(200), "-k", 2]),
        "spectral": (
            ["spectral", curves(2_000_000), "-k", 2],
            # So many neighbours join the two moons, so that SLEPc is started here too.
            ["spectral", curves(200), "-k", 2, "--neighbors", 40],
        ),
    }
    for name in filter(wanted, jobs):
        for ranks in (2, 4, 8, 16, 32, 64):
            (counts, peak), (_, idle) = (traffic_of(ranks, words) for words in jobs[name])
            calls, gathered, messages, sent = counts
            cells = (f"{calls:,.0f}", f"{gathered / 1e6:.1f}", f"{messages:,.0f}")
            table.row(name, ranks, *cells, f"{sent / 1e6:.1f}", f"{(peak - idle) / 1e6:.0f}")


def growth(wanted: Wanted) -> None:
    table = Table("Job", "Rows", "Time an iteration", "Peak memory")
    start = cached("blobs-spread.npy", lambda path: np.save(path, np.load(points("blobs"))[:100]))

    def kmeans(n: int) -> tuple[float, float]:
        fixed = ["--init", start, "--no-refine", "--max-iter", 30, "--tol", 0]
        run = rowflock("kmeans", blobs(n), "-k", 100, *fixed)
        return run.summary["seconds"]["iterate"] / run.summary["iterations"], run.peak_bytes

    def spectral(n: int) -> tuple[float, float]:
        run = rowflock("spectral", curves(n), "-k", 2)
        products = run.summary["applications"]["krylov_schur"]
        return run.summary["seconds"]["krylov_schur"] / products, run.peak_bytes

    for name, job, n in (("k-means", kmeans, 400_000), ("spectral", spectral, 200_000)):
        if wanted(name):
            ratios = (
                f"{large / small:.1f}×" for small, large in zip(job(n), job(10 * n), strict=True)
            )
            table.row(name, f"{n:,} to {10 * n:,}", *ratios)
