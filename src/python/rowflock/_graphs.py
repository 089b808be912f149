"""Neighbour graphs, and cuts of graphs."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ._arrays import check_square, conversion, graph_of, matrix_of, rows_of, vector_of
from ._calls import Values, call, required, seed_of, together


@dataclass(frozen=True)
class Neighbors:
    """Each row's neighbours, nearest first. It unpacks as ``indices, distances``."""

    indices: NDArray[np.int64]
    distances: NDArray[np.float64]
    """Euclidean, or 1 − cos."""
    graph: Any
    """The symmetric sparse matrix of similarities, for ``bisect`` or ``partition``."""
    recall: float | None
    """After an approximate search, the share of true neighbours found in a sample."""

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.indices, self.distances))


@dataclass(frozen=True)
class Bisection:
    """A graph's two sides."""

    labels: NDArray[np.int32]
    fiedler: NDArray[np.float64]
    eigenvalues: NDArray[np.float64]
    sizes: NDArray[np.int64]
    cut_weight: float


@dataclass(frozen=True)
class Partition:
    """A graph's parts."""

    labels: NDArray[np.int32]
    part_weights: NDArray[np.float64]
    cut_weight: float
    communication_volume: int
    """The sum over the vertices of how many other parts each has a neighbour in."""


Result = TypeVar("Result", Neighbors, Bisection, Partition)


def filled(kind: type[Result], result: Values) -> Result:
    return kind(*(result[field.name] for field in fields(kind)))


def weighted_graph(w: Any, vertex_weights: Any, comm: Any) -> Values:
    with together(comm):
        values = graph_of(w, comm)
        values["vertex_weights"] = vector_of(
            vertex_weights, "vertex_weights", len(values["offsets"]) - 1
        )
    check_square(values, comm, "w")
    return values


def neighbors(
    X: Any,
    n_neighbors: int = 10,
    *,
    metric: str = "euclidean",
    search: str = "auto",
    affinity: str = "nearest_neighbors",
    random_state: Any = None,
    verbose: int = 0,
    n_jobs: int | None = None,
    comm: Any = None,
) -> Neighbors:
    """Find the nearest other rows of each row.

    Parameters
    ----------
    X : array, sparse matrix or data frame
    n_neighbors, metric, search, affinity
        As for ``SpectralClustering``.
    random_state, verbose, n_jobs, comm
        As for ``KMeans``. With ``comm``, each rank passes its own rows.
    """
    with together(comm):
        values = rows_of(check_array(X, **conversion(comm)))
    values |= {"n_neighbors": n_neighbors, "metric": metric, "search": search, "affinity": affinity}
    result = call(
        "neighbors", values | {"seed": seed_of(random_state, comm)}, n_jobs, comm, verbose
    )
    return filled(Neighbors, {"recall": None, "graph": matrix_of(result, comm)} | result)


def bisect(
    w: Any,
    *,
    split: str = "sign",
    balance: float | None = None,
    vertex_weights: Any = None,
    laplacian: str = "unnormalized",
    eigen_tol: float = 1e-4,
    random_state: Any = None,
    verbose: int = 0,
    n_jobs: int | None = None,
    comm: Any = None,
) -> Bisection:
    """Split a graph in two along its Fiedler vector.

    Parameters
    ----------
    w : sparse matrix or array
        Symmetric and not negative. The diagonal is left out.
    split : {"sign", "median", "sweep"}, default="sign"
        Where the vector is cut. "sweep" takes the least cut over the product of the sides' sizes.
    balance : float or None, default=None
        Go on from the median to the smallest cut found with each side at most 1 + balance times
        half the vertex weight.
    vertex_weights : array or None, default=None
        For "median" and ``balance``.
    laplacian : {"unnormalized", "symmetric", "random_walk"}, default="unnormalized"
    eigen_tol : float, default=1e-4
        The largest residual, as a part of the eigenvalue.
    random_state, verbose, n_jobs, comm
        As for ``KMeans``. With ``comm``, each rank passes its own rows.
    """
    values = weighted_graph(w, vertex_weights, comm) | {"seed": seed_of(random_state, comm)}
    values |= {"split": split, "balance": balance, "laplacian": laplacian, "eigen.tol": eigen_tol}
    return filled(Bisection, call("bisect", values, n_jobs, comm, verbose))


def partition(
    w: Any,
    n_parts: int,
    *,
    balance: float = 0.03,
    vertex_weights: Any = None,
    random_state: Any = None,
    verbose: int = 0,
    n_jobs: int | None = None,
    comm: Any = None,
) -> Partition:
    """Cut a graph into parts of nearly equal weight, along as little edge weight as can be found.

    Parameters
    ----------
    w : sparse matrix or array
        Symmetric and not negative. The diagonal is left out.
    n_parts : int
        None of them is empty.
    balance : float, default=0.03
        Each part weighs at most 1 + balance times the mean, rounded up.
    vertex_weights : array or None, default=None
        Without them, each vertex weighs 1.
    random_state, verbose, n_jobs, comm
        As for ``KMeans``. With ``comm``, each rank passes its own rows.
    """
    values = weighted_graph(w, vertex_weights, comm) | {"seed": seed_of(random_state, comm)}
    values |= {"n_parts": required(n_parts), "balance": balance}
    return filled(Partition, call("partition", values, n_jobs, comm, verbose))
