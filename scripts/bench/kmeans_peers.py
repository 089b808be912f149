"""Other k-means programs. Each job returns its centres."""

from typing import Any

import numpy as np

from measure import CORES, Job


def scikit_learn(path: str, k: int, start: str | None, algorithm: str, seed: int = 0) -> Job:
    if algorithm == "onedal":
        from sklearnex.cluster import KMeans

        algorithm = "lloyd"
    else:
        from sklearn.cluster import KMeans

    x = np.load(path)
    fixed = {"init": np.load(start), "n_init": 1, "max_iter": 30, "tol": 0} if start else {}
    model = KMeans(k, algorithm=algorithm, random_state=seed, **fixed)
    return lambda: model.fit(x).cluster_centers_


def faiss_kmeans(path: str, k: int, start: str | None, iterations: int, sample: bool) -> Job:
    import faiss

    x = np.load(path)
    centers = np.load(start) if start else None
    options: dict[str, Any] = {} if sample else {"max_points_per_centroid": len(x)}

    def job() -> Any:
        model = faiss.Kmeans(x.shape[1], k, niter=iterations, **options)
        model.train(x, init_centroids=centers)
        model.assign(x)
        return model.centroids

    return job


def super_kmeans(path: str, k: int, iterations: int, options: dict[str, Any]) -> Job:
    from superkmeans import SuperKMeans

    x = np.load(path)

    def job() -> Any:
        model = SuperKMeans(k, x.shape[1], iters=iterations, n_threads=CORES, **options)
        centers = model.train(x)
        model.assign_training_points(x, centers)
        return centers

    return job


def qg_kmeans(path: str, k: int, options: dict[str, Any]) -> Job:
    from rabitqlib import QGKMeans

    x = np.load(path)

    def job() -> Any:
        model = QGKMeans(x.shape[1], k, num_threads=CORES, **options)
        model.train(x)  # which labels every row too
        return model.centroids

    return job


def breathing(path: str, k: int) -> Job:
    from bkmeans import BKMeans

    x = np.load(path)
    return lambda: BKMeans(n_clusters=k, random_state=0).fit(x).cluster_centers_
