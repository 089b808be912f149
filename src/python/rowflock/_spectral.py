"""Spectral clustering as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from ._arrays import check_square, conversion, graph_of, matrix_of, rows_of
from ._calls import Values, call, required, seed_of, together
from ._estimator import Estimator

OF_NEIGHBORS = ("nearest_neighbors", "gaussian", "binary")
PRECOMPUTED = ("precomputed", "precomputed_nearest_neighbors")
FINEST_TOL = 1e-10
OF_KERNELS = {"gamma": 1.0, "degree": 3, "coef0": 1, "kernel_params": None}
WITHOUT_EFFECT = {
    "eigen_solver": None,
    "n_components": None,
    "n_init": 10,
    "assign_labels": "kmeans",
}


class SpectralClustering(ClusterMixin, Estimator):
    """Clustering by the first eigenvectors of a graph's Laplacian.

    Unlike scikit-learn's, it uses a sparse graph of nearest neighbours by default, and can then
    label new points. Results on different numbers of ranks agree up to ``eigen_tol``.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        "auto" takes the widest gap in the spectrum, up to ``max_clusters``.
    affinity : str or callable, default="nearest_neighbors"
        "nearest_neighbors" weighs each edge by a Gaussian of its two points' own scales, "gaussian"
        by one of a common scale, and "binary" by 1. With "precomputed", X is the symmetric matrix
        of similarities, and with "precomputed_nearest_neighbors", that of distances. Any other name
        or callable is one of scikit-learn's pairwise kernels, such as "rbf", and takes n² memory.
    n_neighbors : int, default=10
        The neighbours of each point, not counting itself.
    metric : {"euclidean", "cosine"}, default="euclidean"
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found. "auto" is exact where that is quick.
    laplacian : {"symmetric", "random_walk", "unnormalized"}, default="symmetric"
    regularization : float or "auto", default="auto"
        What is added to the degrees. "auto" adds nothing, and sets strays aside.
    max_clusters : int, default=30
    eigen_tol : float or "auto", default="auto"
        The largest residual, as a part of its eigenvalue. "auto" is 1e-3, and 0 is 1e-10.
    random_state, verbose, n_jobs, comm
        As for ``KMeans``.
    gamma, degree, coef0, kernel_params
        Of a pairwise kernel, as in scikit-learn.
    eigen_solver, n_components, n_init, assign_labels
        These choose among scikit-learn's methods. They have no effect, and warn of that if set.

    Attributes
    ----------
    labels_ : int32 array of shape (n_samples,)
    affinity_matrix_ : array or sparse array of shape (n_samples, n_samples)
    embedding_ : array of shape (n_samples, n_clusters_)
        The unit eigenvectors.
    eigenvalues_ : array
    n_clusters_ : int
    n_features_in_ : int
    feature_names_in_ : array of str
        If the columns had names.
    """

    affinity_matrix_: Any
    embedding_: NDArray[np.float64]
    eigenvalues_: NDArray[np.float64]
    n_clusters_: int

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        affinity: Any = "nearest_neighbors",
        n_neighbors: int = 10,
        metric: str = "euclidean",
        search: str = "auto",
        laplacian: str = "symmetric",
        regularization: float | str = "auto",
        max_clusters: int = 30,
        eigen_tol: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        comm: Any = None,
        gamma: float = 1.0,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: Values | None = None,
        eigen_solver: str | None = None,
        n_components: int | None = None,
        n_init: int = 10,
        assign_labels: str = "kmeans",
    ) -> None:
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.search = search
        self.laplacian = laplacian
        self.regularization = regularization
        self.max_clusters = max_clusters
        self.eigen_tol = eigen_tol
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.comm = comm
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.eigen_solver = eigen_solver
        self.n_components = n_components
        self.n_init = n_init
        self.assign_labels = assign_labels

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows, or the vertices of a precomputed matrix. ``y`` is not used."""
        takes_kernel = self.affinity not in OF_NEIGHBORS + PRECOMPUTED
        for name, default in (WITHOUT_EFFECT | ({} if takes_kernel else OF_KERNELS)).items():
            if getattr(self, name) != default:
                warnings.warn(
                    f"{name} has no effect with affinity={self.affinity!r}"
                    if name in OF_KERNELS
                    else f"{name} has no effect in rowflock",
                    stacklevel=2,
                )
        with together(self.comm):
            values, w = self._input(X)
        if w is not None:
            check_square(values, self.comm, "X")
        options = ("n_neighbors", "metric", "search", "laplacian", "max_clusters")
        values |= {name: getattr(self, name) for name in options}
        automatic = {
            "n_clusters": required(self.n_clusters),
            "regularization": self.regularization,
            "eigen.tol": FINEST_TOL if self.eigen_tol == 0 else self.eigen_tol,
        }
        values |= {name: value for name, value in automatic.items() if value != "auto"}
        values["seed"] = seed_of(self.random_state, self.comm)
        result = call("spectral", values, self.n_jobs, self.comm, self.verbose)
        if "was_asymmetric" in result:
            warnings.warn(
                "X is not symmetric, so its mean with its transpose is used", stacklevel=2
            )
        self._store(result)
        self.labels_, self.embedding_ = result["labels"], result["embedding"]
        self.eigenvalues_, self.n_clusters_ = result["eigenvalues"], self.embedding_.shape[1]
        self.affinity_matrix_ = matrix_of(result, self.comm) if w is None else w
        return self

    def fit_predict(self, X: Any, y: Any = None) -> NDArray[np.int32]:
        """Fit, and return ``labels_``."""
        return self.fit(X).labels_

    @available_if(lambda self: self.affinity in OF_NEIGHBORS)
    def predict(self, X: Any) -> NDArray[np.int32]:
        """The cluster of each row's nearest among up to 50,000 of the fitted points."""
        return self._apply("predict", "labels", X)

    def _input(self, x: Any) -> tuple[Values, Any]:
        """The call's rows, and W unless the library is to build it."""
        if self.affinity in OF_NEIGHBORS:
            rows = rows_of(self._checked(x, reset=True, least=2)) | self._columns()
            return rows | {"as": "points", "affinity": self.affinity}, None
        if self.affinity == "precomputed_nearest_neighbors":
            return rows_of(self._checked(x, reset=True)) | {"as": "distances"}, None
        w = validate_data(self, x, **conversion(self.comm) | {"dtype": np.float64})
        if self.affinity != "precomputed":
            w = self._kernel(w)
        return graph_of(w, self.comm) | {"as": "similarity"}, w

    def _kernel(self, x: Any) -> Any:
        if not callable(self.affinity) and self.affinity not in kernel_metrics():
            names = " | ".join([*OF_NEIGHBORS, *PRECOMPUTED, *kernel_metrics()])
            raise ValueError(f"affinity takes {names}, not {self.affinity!r}")
        if self.comm is not None:
            raise ValueError(
                f"affinity={self.affinity!r} needs all rows in one process, and no comm"
            )
        usual = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        options = ({} if callable(self.affinity) else usual) | (self.kernel_params or {})
        return pairwise_kernels(x, metric=self.affinity, filter_params=True, **options)

    def _model(self) -> Values:
        model = super()._model()
        if not model:
            raise ValueError("only a model of points and their neighbours can predict or be saved")
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity in PRECOMPUTED
        return tags
