"""The Python package beside the program and scikit-learn."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np

from measure import CORES, Job, peer, rowflock
from points import cached, mixture, moons
from table import Table

Wanted = Callable[[str], bool]

SHAPES = ((16, 10), (128, 50))


def fit(package: str, estimator: str, path: str, k: int) -> Job:
    x = np.load(path)
    options: dict[str, object] = {"n_jobs": CORES} if package == "rowflock" else {}
    if estimator == "SpectralClustering":
        options |= {"affinity": "nearest_neighbors"}
    model = getattr(import_module(package), estimator)(k, **options)
    return partial(model.fit_predict, x)


def predict(package: str, path: str, k: int) -> Job:
    x = np.load(path)
    options: dict[str, object] = {"n_jobs": CORES} if package == "rowflock" else {}
    model = import_module(package).KMeans(k, random_state=0, **options).fit(x[:5000])
    return partial(model.predict, x)


def points_file(n: int, dim: int, k: int) -> Path:
    def write(path: Path) -> None:
        np.save(path, moons(n)[0] if dim == 2 else mixture(n, dim, k, 1.5))

    return cached(f"python-{n}-{dim}-{k}.npy", write)


def python(wanted: Wanted) -> None:
    table = Table("Fit", "Rows × columns, k", "Python", "The program", "scikit-learn")
    fits = [(n, dim, k) for n in (1000, 100_000, 1_000_000) for dim, k in SHAPES]
    workloads = [("KMeans", "kmeans", *shape) for shape in fits]
    workloads += [("SpectralClustering", "spectral", n, 2, 2) for n in (1000, 100_000, 1_000_000)]
    for estimator, command, n, dim, k in workloads:
        if not wanted(f"{command}-{n}"):
            continue
        path = points_file(n, dim, k)
        ours = peer("rowflock", fit, "rowflock", estimator, path, k)
        others = [rowflock(command, path, "-k", k)]
        if command == "kmeans" or n == 1000:
            others.append(peer("scikit-learn", fit, "sklearn.cluster", estimator, path, k))
        cells = [f"{r.seconds:.3g} s ({r.seconds / ours.seconds:.2f}×)" for r in others]
        table.row(estimator, f"{n:,} × {dim}, {k}", f"{ours.seconds:.3g} s", *[*cells, ""][:2])


def predictions(wanted: Wanted) -> None:
    table = Table("Rows × columns, k", "rowflock", "scikit-learn")
    for n, (dim, k) in product((1000, 100_000, 1_000_000), SHAPES):
        if not wanted(f"predict-{n}"):
            continue
        path = points_file(n, dim, k)
        ours, theirs = (
            peer(name, predict, name, path, k).seconds for name in ("rowflock", "sklearn.cluster")
        )
        table.row(f"{n:,} × {dim}, {k}", f"{ours:.2g} s", f"{theirs:.2g} s ({theirs / ours:.2f}×)")
