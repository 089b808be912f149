"""Narrow rows in memory, and a file that does not fit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from measure import CORES, rowflock_once
from points import cached, embeddings
from table import Table

Wanted = Callable[[str], bool]

COLUMNS = 384
LIMIT = "400M"
FOUR_GIGABYTES = 2_600_000


def rows_file(n: int, kind: str) -> Path:
    def write(path: Path) -> None:
        x = embeddings(n, COLUMNS)
        np.save(path, (x * (127 / np.abs(x).max()) if kind == "int8" else x).astype(kind))

    return cached(f"embeddings-{n}-{kind}.npy", write)


def narrow_rows(wanted: Wanted) -> None:
    table = Table("Cosine fit", "Seconds", "Peak MB of a rank", "1.7 × its share + 150 MB")
    for kind in filter(wanted, ("float16", "int8")):
        path = rows_file(FOUR_GIGABYTES, kind)
        for k in (100, 4096):
            run = rowflock_once("kmeans", path, "-k", k, "--metric", "cosine")
            allowed = 1.7 * path.stat().st_size / CORES + 150e6
            cells = (f"{run.seconds:.3g}", f"{run.peak_bytes / 1e6:.0f}", f"{allowed / 1e6:.0f}")
            table.row(f"{kind}, {FOUR_GIGABYTES:,} × {COLUMNS}, k = {k}", *cells)


def streaming(wanted: Wanted) -> None:
    table = Table("float32", "In memory: s, MB", f"`--memory {LIMIT}`: s, MB", "Passes", "Ratio")
    for n in (FOUR_GIGABYTES // 10, FOUR_GIGABYTES):
        for k in (100, 4096):
            name = f"{n:,} × {COLUMNS}, k = {k}"
            if not wanted(name):
                continue
            fit = partial(rowflock_once, "kmeans", rows_file(n, "float32"), "-k", k)
            runs = held, streamed = fit(), fit("--memory", LIMIT)
            if not np.array_equal(held.output, streamed.output):
                raise AssertionError(f"{name}: streaming gave other labels")
            seconds = [run.summary["seconds"]["total"] for run in runs]
            cells = (
                f"{s:.3g}, {r.peak_bytes / 1e6:.0f}" for s, r in zip(seconds, runs, strict=True)
            )
            ratio = f"{seconds[1] / seconds[0]:.2f}×"
            table.row(name, *cells, str(streamed.summary["passes"]), ratio)
