"""The quality of spectral clustering on generated data with rare groups and strays."""

import random
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse
from sklearn import cluster, metrics, neighbors

from measure import rowflock_once
from points import Array, cached
from table import Table

SEEDS = range(20)
UNSCORED = -1


def untidy_mixture(seed: int) -> tuple[Array, Array]:
    """Gaussian groups of unequal size and spread, clearly apart. Odd seeds add 1% of far strays."""
    rng = np.random.default_rng([1, seed])
    k, d = int(rng.integers(3, 25)), int(rng.integers(5, 41))
    truth = np.repeat(
        np.arange(k), np.geomspace(25, 2500, 1000)[rng.integers(1000, size=k)].astype(int)
    )
    spreads, centers = rng.uniform(0.5, 1.5, k), rng.standard_normal((k, d))
    gaps = np.linalg.norm(centers[:, None] - centers, axis=2) / (spreads[:, None] + spreads)
    centers *= rng.uniform(3.2, 5) / gaps[gaps > 0].min()
    rows = centers[truth] + spreads[truth, None] * rng.standard_normal((len(truth), d))
    strays = 3 * centers.std() * rng.standard_normal((seed % 2 * len(truth) // 100, d))
    return np.vstack([rows, strays]), np.r_[truth, np.full(len(strays), UNSCORED)]


def block_model_with_strays(seed: int) -> tuple[Any, Array]:
    """Random blocks with 30 small cliques and paths, of which every third hangs from nothing."""
    rng = np.random.default_rng([2, seed])
    sizes = rng.integers(200, 1000, rng.integers(2, 9))
    blocks = np.repeat(np.arange(len(sizes)), sizes)
    sources = rng.integers(len(blocks), size=len(blocks) * int(rng.integers(5, 16)))
    own = (np.cumsum(sizes) - sizes)[blocks[sources]] + rng.integers(sizes[blocks[sources]])
    anywhere = rng.integers(len(blocks), size=len(sources))
    edges = [
        np.c_[sources, np.where(rng.random(len(own)) < rng.uniform(0.05, 0.25), anywhere, own)]
    ]
    truth: list[int] = blocks.tolist()
    for part in range(30):
        size = int(rng.integers(2, 100 if part % 2 else 12))
        path = np.c_[np.arange(size - 1), np.arange(1, size)]
        edges.append(len(truth) + (path if part % 2 else np.c_[np.triu_indices(size, 1)]))
        anchor = rng.integers(len(blocks))
        if part % 3:
            edges.append(np.array([[anchor, len(truth)]]))
        truth += [int(blocks[anchor]) if part % 3 else UNSCORED] * size
    ends = np.vstack(edges).T
    w = sparse.coo_matrix((ends[0] != ends[1], tuple(ends)), (len(truth),) * 2, dtype=float)
    return sparse.csr_matrix(w + w.T > 0, dtype=float), np.array(truth)


def leiden(w: Any) -> Array:
    import igraph

    random.seed(0)
    graph = igraph.Graph(w.shape[0], np.c_[sparse.triu(w + w.T).nonzero()].tolist())
    return np.array(graph.community_leiden("modularity").membership)


def save(data: Any, path: Path) -> None:
    if sparse.issparse(data):
        io.mmwrite(path, data)
    else:
        np.save(path, data)


def scores(name: str, data: Any, truth: Array) -> list[float]:
    k, is_graph = int(truth.max()) + 1, sparse.issparse(data)
    path = cached(name + (".mtx" if is_graph else ".npy"), partial(save, data))
    affinity = "precomputed" if is_graph else "nearest_neighbors"
    model = cluster.SpectralClustering(k, affinity=affinity, eigen_solver="lobpcg", random_state=0)
    with warnings.catch_warnings(action="ignore"):  # that the graph is not connected
        theirs = model.fit_predict(data)
    labels = [rowflock_once("spectral", path, "-k", k).output, theirs]
    labels.append(rowflock_once("spectral", path, "-k", "auto").output)
    labels.append(leiden(data if is_graph else neighbors.kneighbors_graph(data, 10)))
    known = truth != UNSCORED
    return [metrics.adjusted_rand_score(truth[known], found[known]) for found in labels]


def untidy(wanted: Callable[[str], bool]) -> None:
    table = Table(
        "Data", "rowflock, true k", "scikit-learn, true k", "rowflock, `-k auto`", "Leiden"
    )
    families = {"mixtures": untidy_mixture, "block-models": block_model_with_strays}
    for name in filter(wanted, families):
        found = np.array([scores(f"{name}-{seed}", *families[name](seed)) for seed in SEEDS])
        table.row(name, *(f"{column.mean():.3f} ({column.min():.2f})" for column in found.T))
