"""Peers for the options of k-means. Each job returns an inertia or a score."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import cluster, datasets, metrics, preprocessing

from measure import CORES, Job


def kmeans(path: str, k: int, options: dict[str, Any]) -> Job:
    x = sparse.load_npz(path) if path.endswith(".npz") else np.load(path)
    weights = np.load(options.pop("weights")) if "weights" in options else None
    if "init" in options:
        options["init"] = np.load(options["init"])
    model = cluster.KMeans(k, random_state=0, **options)
    return lambda: model.fit(x, sample_weight=weights).inertia_


def spherical(path: str, k: int) -> Job:
    import faiss

    x = np.load(path)

    def job() -> Any:
        rows = preprocessing.normalize(x)
        model = faiss.Kmeans(x.shape[1], k, spherical=True)
        model.train(rows)
        return 2 * (1 - model.assign(rows)[0].astype(np.float64)).sum()

    return job


def minibatch(path: str, k: int) -> Job:
    x = np.load(path)
    return lambda: cluster.MiniBatchKMeans(k, random_state=0).fit(x).inertia_


def constrained(path: str, k: int, least: int, most: int) -> Job:
    from joblib import parallel_config
    from k_means_constrained import KMeansConstrained

    x = np.load(path)
    model = KMeansConstrained(k, size_min=least, size_max=most, random_state=0, n_jobs=CORES)
    parallel_config(max_nbytes=None)  # it fails on arrays that joblib shares read-only
    return lambda: model.fit(x).inertia_


def best_by_silhouette(path: str, least: int, most: int) -> Job:
    x = np.load(path)

    def score(model: Any) -> Any:
        return metrics.silhouette_score(x, model.labels_, sample_size=5000, random_state=0)

    ks = range(least, most + 1)
    return lambda: max((cluster.KMeans(k, random_state=0).fit(x) for k in ks), key=score).inertia_


def predict(path: str, centers_path: str) -> Job:
    x = np.load(path)
    centers = np.load(centers_path).astype(x.dtype)
    model = cluster.KMeans(len(centers), init=centers, n_init=1, max_iter=1).fit(centers)
    return lambda: -model.score(x)


def scores(path: str, labels_path: str) -> Job:
    x, labels = np.load(path), np.load(labels_path)
    sample = 10_000 if len(x) > 10_000 else None
    return lambda: [
        metrics.silhouette_score(x, labels, sample_size=sample),
        metrics.davies_bouldin_score(x, labels),
    ]


def blobs(n: int, d: int, k: int) -> Job:
    return lambda: datasets.make_blobs(n, d, centers=k)[0].shape
