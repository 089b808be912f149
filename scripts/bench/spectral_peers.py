"""Other programs for neighbours, eigenvectors, spectral clustering and bisection."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from measure import BUILD, CORES, Job, Result, fastest, mpirun

EIGEN_TOL = 1e-4


def neighbors(path: str, method: str) -> Job:
    """Ten for each row, after the row itself."""
    x = np.load(path)
    if method == "scikit-learn":
        from sklearn.neighbors import NearestNeighbors

        return lambda: NearestNeighbors(n_neighbors=11, n_jobs=CORES).fit(x).kneighbors(x)[1][:, 1:]
    if method == "cKDTree":
        from scipy.spatial import cKDTree

        return lambda: cKDTree(x).query(x, 11, workers=CORES)[1][:, 1:]
    if method == "FAISS":
        import faiss

        return lambda: faiss.knn(x, x, 11)[1][:, 1:]
    from pynndescent import NNDescent

    NNDescent(x[:5000], n_neighbors=11, n_jobs=CORES)  # compiles
    return lambda: NNDescent(x, n_neighbors=15, n_jobs=CORES).neighbor_graph[0][:, 1:11]


def spectral_clustering(path: str, k: int, search: str, solver: str) -> Job:
    from sklearn.cluster import spectral_clustering

    search_job = neighbors(path, search)

    def job() -> Any:
        nearest = search_job()
        starts = np.arange(0, nearest.size + 1, 10, dtype=np.int32)
        w = sparse.csr_matrix((np.ones(nearest.size), nearest.ravel(), starts), (len(nearest),) * 2)
        return spectral_clustering((w + w.T) / 2, n_clusters=k, eigen_solver=solver, random_state=0)

    return job


def leiden(path: str) -> Job:
    import igraph

    w = sparse.load_npz(path)
    graph = igraph.Graph(w.shape[0], np.c_[sparse.triu(w).nonzero()].tolist())
    return lambda: graph.community_leiden("modularity").membership


def slepc_lobpcg(laplacian: Path, count: int, preconditioner: str, limit: float) -> Result:
    """The `count` smallest eigenvalues after 0. The output is the last of them."""
    name = f"SLEPc LOBPCG + {preconditioner}"
    options = ["-eps_nev", count, "-eps_tol", EIGEN_TOL, "-eps_max_it", 100_000]
    options += ["-st_ksp_type", "preonly", "-st_pc_type", preconditioner]

    def run() -> Result:
        printed = mpirun(CORES, BUILD / "lobpcg_peer", laplacian, *options, limit=limit)
        facts = json.loads(printed.splitlines()[-1])
        return Result(name, facts["seconds"], facts["bytes"], facts["value"])

    try:
        return fastest(run)
    except subprocess.CalledProcessError:
        return Result(f"{name} (failed or over {limit:g} s)", float("inf"))


def preconditioned(path: str, count: int, solver: str, preconditioner: str, value: float) -> Job:
    """These solvers take an absolute tolerance, so they are told the eigenvalue."""
    import primme
    import pyamg

    laplacian = sparse.csr_matrix(sparse.csgraph.laplacian(sparse.load_npz(path)))
    n = laplacian.shape[0]
    constant = np.full((n, 1), n**-0.5)
    start = np.random.default_rng(0).standard_normal((n, count))

    def job() -> Any:
        if preconditioner == "pyamg":
            m = pyamg.smoothed_aggregation_solver(laplacian, max_coarse=100).aspreconditioner()
        else:
            m = sparse.diags(1 / laplacian.diagonal())
        tol = EIGEN_TOL * value
        if solver == "PRIMME":
            options = {"which": "SA", "OPinv": m, "lock": constant, "aNorm": 1.0}
            return primme.eigsh(laplacian, count, tol=tol, **options)[0].max()
        options = {"M": m, "Y": constant, "largest": False, "maxiter": 5000}
        return sparse.linalg.lobpcg(laplacian, start, tol=tol, **options)[0].max()

    return job
