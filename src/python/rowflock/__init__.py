"""k-means, spectral clustering and graph partitioning, on one core or many nodes.

``KMeans`` and ``SpectralClustering`` follow scikit-learn's classes of those names. Everything takes
``n_jobs`` for the cores of this machine, or ``comm`` for the ranks of an mpi4py communicator.
"""

from ._core import ConvergenceError, InputError, MachineError
from ._core import version as __version__
from ._graphs import Bisection, Neighbors, Partition, bisect, neighbors, partition
from ._kmeans import KMeans
from ._runs import load_run
from ._spectral import SpectralClustering

__all__ = [
    "Bisection",
    "ConvergenceError",
    "InputError",
    "KMeans",
    "MachineError",
    "Neighbors",
    "Partition",
    "SpectralClustering",
    "__version__",
    "bisect",
    "load_run",
    "neighbors",
    "partition",
]
