"""k-means as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state

from ._arrays import rows_of, vector_of
from ._calls import Values, call, required, seed_of, together
from ._estimator import Estimator


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """k-means clustering, with the same result on any number of ranks.

    It takes NumPy arrays, SciPy sparse matrices and data frames. A C-contiguous array of float64,
    float32, float16 or an 8-bit or 16-bit integer is used where it lies, and is never changed.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : {"k-means++", "random"}, array or callable, default="k-means++"
        How the centres start. A callable gets ``(X, n_clusters, random_state)``.
    n_init : int or "auto", default="auto"
        Independent starts, of which the best is kept. "auto" is one, which ``refine`` makes enough.
    max_iter : int, default=300
        The most iterations.
    tol : float, default=1e-4
        Stop when the centres' squared shift is this part of the mean variance. 0 waits until no
        label moves.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", rows and centres are scaled to unit length.
    solver : {"als", "minibatch", "gd"}, default="als"
        Lloyd's or Hartigan's method; stochastic steps; gradient descent on centres and memberships.
    refine : bool, default=True
        Whether to move badly placed centres for as long as that lowers the inertia.
    min_size, max_size : int or None, default=None
        Bounds on the rows in each cluster.
    search : {"exact", "approximate"}, default="exact"
        With "approximate", a label need not be its row's nearest centre.
    memory : int or None, default=None
        The most bytes that a rank may hold.
    random_state : int, RandomState, Generator or None, default=None
        The seed, as the program's ``--seed``. None is 0, so a fit can always be repeated.
    verbose : int, default=0
        Whether to print the progress now and then.
    n_jobs : int or None, default=None
        The ranks to use on this machine; -1 is one for each core. They start with the first input
        that is large enough to gain from them, and stay for later calls.
    comm : mpi4py communicator or None, default=None
        Each of its ranks calls ``fit`` with its own rows, and gets the labels of those.
    copy_x : bool, default=True
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        In scikit-learn, these two choose between ways to the same result. Here there is one way.

    Attributes
    ----------
    cluster_centers_ : float64 array of shape (n_clusters, n_features)
    labels_ : int32 array of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances to the centres.
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : array of str
        If the columns had names.
    """

    cluster_centers_: NDArray[np.float64]
    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        metric: str = "euclidean",
        solver: str = "als",
        refine: bool = True,
        min_size: int | None = None,
        max_size: int | None = None,
        search: str = "exact",
        memory: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        comm: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.solver = solver
        self.refine = refine
        self.min_size = min_size
        self.max_size = max_size
        self.search = search
        self.memory = memory
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.comm = comm
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres and label the rows. ``y`` is not used."""
        with together(self.comm):
            if self.algorithm not in ("lloyd", "elkan"):
                raise ValueError(f"algorithm takes lloyd | elkan, not {self.algorithm!r}")
            x = self._checked(X, reset=True)
            weights = vector_of(sample_weight, "sample_weight", x.shape[0])
            values = rows_of(x) | self._start(x) | self._columns() | {"weights": weights}
        values["n_clusters"] = required(self.n_clusters)
        options = ("max_iter", "tol", "metric", "solver", "refine", "min_size")
        values |= {name: getattr(self, name) for name in (*options, "max_size", "search", "memory")}
        values["seed"] = seed_of(self.random_state, self.comm)
        result = call("kmeans", values, self.n_jobs, self.comm, self.verbose)
        if result["filled"] < self.n_clusters:
            found = f"there are only {result['filled']} distinct points"
            warnings.warn(
                f"{found}, so other clusters stay empty", ConvergenceWarning, stacklevel=2
            )
        self._store({"metric": self.metric})
        self.cluster_centers_, self.labels_ = result["centers"], result["labels"]
        self.inertia_, self.n_iter_ = result["inertia"], result["iterations"]
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> NDArray[np.int32]:
        """Fit, and return ``labels_``."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The nearest centre of each row."""
        return self._apply("predict", "labels", X, search=self.search)

    def transform(self, X: Any) -> Any:
        """The distance from each row to every centre: Euclidean, or 1 − cos."""
        return self._apply("transform", "distances", X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows. With ``comm``, every rank calls this with its own."""
        with together(self.comm):
            model = self._model()
            x = self._checked(X, reset=False)
            weights = vector_of(sample_weight, "sample_weight", x.shape[0])
            values = rows_of(x) | model | {"weights": weights}
        return -float(call("score", values, self.n_jobs, self.comm)["inertia"])

    def _start(self, x: Any) -> Values:
        if isinstance(self.init, str):
            return {"init": self.init, "n_init": None if self.n_init == "auto" else self.n_init}
        centers = self.init
        if callable(centers):
            if self.comm is not None:
                raise ValueError("with comm, init must be the same on all ranks, and no callable")
            centers = centers(
                x,
                self.n_clusters,
                random_state=check_random_state(seed_of(self.random_state, None) or 0),
            )
        # Further starts from the same centres would end as the first does.
        return {
            "initial_centers": check_array(centers, dtype=np.float64, order="C", input_name="init")
        }

    def _model(self) -> Values:
        # A standardized run has stored centres in its own units.
        stored = super()._model()
        centers = np.ascontiguousarray(self.cluster_centers_, np.float64)
        return {"metric": self.metric, "model_points": centers} | stored

    def _facts(self) -> Values:
        return {"inertia": self.inertia_, "iterations": self.n_iter_}

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
