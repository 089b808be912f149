"""Run folders as fitted estimators."""

import os

import numpy as np

from ._calls import call_on_files
from ._kmeans import KMeans
from ._spectral import SpectralClustering


def load_run(path: str | os.PathLike[str]) -> KMeans | SpectralClustering:
    """Read a run folder of ``rowflock kmeans``, of ``rowflock spectral`` on points, or of ``save``.

    The model predicts as ``rowflock predict`` does. It takes points in the units of the run's
    input, and fills gaps and standardizes them if the run did. Its ``summary_`` is the run's
    summary.json, and its ``labels_`` are the run's, with -1 for rows that were dropped.
    """
    run = call_on_files("load_run", path, {})
    summary = run["summary"]
    model: KMeans | SpectralClustering
    if "centers" in run:
        model = KMeans(summary["k"], metric=run["metric"])
        model.cluster_centers_ = run["centers"]
        model.inertia_, model.n_iter_ = summary["inertia"], summary["iterations"]
    else:
        model = SpectralClustering(summary["k"], metric=run["metric"])
        model.n_clusters_ = summary["k"]
    renamed = {"neighbors": "n_neighbors", "max_k": "max_clusters"}  # the program's names
    options = {renamed.get(name, name): value for name, value in summary["options"].items()}
    alike = (
        "max_iter",
        "tol",
        "solver",
        "search",
        "min_size",
        "max_size",
        "max_clusters",
        "n_neighbors",
    )
    model.set_params(
        **{name: options[name] for name in alike if name in options.keys() & model.get_params()}
    )
    model.random_state = options.get("seed")
    model.n_features_in_ = run.get("model_dim") or run["model_points"].shape[1]
    if "centers" in run and "scales" not in run:
        del run["model_points"]
    model._store(run)
    model.summary_ = summary
    if "labels" in run:
        model.labels_ = run["labels"].astype(np.int32)
    if len(summary.get("columns", ())) == model.n_features_in_:
        model.feature_names_in_ = np.array(summary["columns"], object)
    return model
