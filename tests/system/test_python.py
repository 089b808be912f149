"""The Python package against scikit-learn's contract, and the program's results."""

import json
import pickle
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import rowflock
from scipy import sparse
from scipy.spatial import distance
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from support import ROOT, succeed

X, TRUTH = make_blobs(600, 5, centers=4, random_state=0)
LARGE = make_blobs(60_000, 6, centers=9, cluster_std=3, random_state=1)[0].astype(np.float32)
MOONS, SIDES = make_moons(1000, noise=0.06, random_state=0)


def grid(length: int, width: int) -> Any:
    path = [sparse.eye_array(n, k=1) + sparse.eye_array(n, k=-1) for n in (length, width)]
    return sparse.csr_array(sparse.kronsum(*path))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [rowflock.KMeans(), rowflock.SpectralClustering()])
def test_scikit_learns_checks(estimator: Any) -> None:
    reason = "scikit-learn's KMeans is excused: repeated rows draw other seeds than weights do"
    excused = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    check_estimator(estimator, expected_failed_checks=dict.fromkeys(excused, reason))


@pytest.mark.parametrize("n_jobs", [None, 2, 3])
def test_kmeans_has_the_programs_bytes(n_jobs: int | None) -> None:
    weights = np.arange(len(LARGE)) % 3 + 0.5
    np.save("x.npy", LARGE)
    np.save("w.npy", weights)
    summary = succeed("kmeans x.npy -k 9 --seed 5 --weights w.npy -o run", 0)
    model = rowflock.KMeans(9, random_state=5, n_jobs=n_jobs).fit(LARGE, sample_weight=weights)
    assert model.cluster_centers_.tobytes() == np.load("run/centers.npy").tobytes()
    assert np.array_equal(model.labels_, np.load("run/labels.npy"))
    assert (model.inertia_, model.n_iter_) == (summary["inertia"], summary["iterations"])
    assert model.score(LARGE, sample_weight=weights) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_threads_label_and_measure_as_one_does(metric: str) -> None:
    x = np.random.default_rng(8).standard_t(2, (50_001, 13))
    model = rowflock.KMeans(7, metric=metric).fit(x[:500])
    distances = distance.cdist(x, model.cluster_centers_, metric)
    model.set_params(n_jobs=3)
    assert np.array_equal(model.predict(x), distances.argmin(axis=1))
    assert np.allclose(model.transform(x), distances, atol=1e-5)
    x[40_000, 2] = np.inf
    with pytest.raises(ValueError, match="row 40000"):
        model.predict(x)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_every_form_of_the_same_values_gives_the_same_fit(n_jobs: int | None) -> None:
    values = np.abs(LARGE).round()
    np.save("x.npy", values.astype(np.float16))
    wide = np.repeat(values, 2, axis=1)
    forms = [np.load("x.npy", mmap_mode="r"), values.astype(np.uint8), values.astype(">f4")]
    forms += [np.asfortranarray(values), wide[:, ::2], pd.DataFrame(values)]
    forms += [sparse.csr_array(values), sparse.coo_matrix(values)]
    expected = rowflock.KMeans(5).fit(values)
    for form in forms:
        model = rowflock.KMeans(5, n_jobs=n_jobs).fit(form)
        assert np.array_equal(model.labels_, expected.labels_)
        assert np.array_equal(model.predict(form), expected.labels_)


def test_contiguous_rows_are_not_copied() -> None:
    for x in (np.tile(LARGE, 10), np.tile(LARGE, 10).astype(np.float16)):
        tracemalloc.start()
        rowflock.KMeans(3).fit(x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < x.nbytes / 10


def test_ranks_read_rows_that_they_cannot_hold_from_the_caller() -> None:
    x = np.tile(LARGE, (8, 25))
    held = rowflock.KMeans(4, max_iter=3, refine=False).fit(x)
    streamed = rowflock.KMeans(4, max_iter=3, refine=False, memory=190 << 20, n_jobs=2).fit(x)
    assert np.array_equal(streamed.cluster_centers_, held.cluster_centers_)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_transform_and_score_equal_scipys_distances(metric: str) -> None:
    model = rowflock.KMeans(4, metric=metric).fit(X)
    expected = cdist(X, model.cluster_centers_, metric)
    for x in (X, sparse.csr_array(X)):
        assert np.allclose(model.transform(x), expected)
    squares = expected.min(axis=1) ** 2 if metric == "euclidean" else 2 * expected.min(axis=1)
    assert model.score(X) == pytest.approx(-squares.sum())
    assert model.score(X, sample_weight=TRUTH) == pytest.approx(-squares @ TRUTH)


def test_pipelines_searches_and_pickles() -> None:
    pipeline = make_pipeline(StandardScaler(), rowflock.KMeans())
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [2, 4]}, cv=2, n_jobs=2).fit(X)
    labels = pickle.loads(pickle.dumps(search.best_estimator_)).predict(X)
    assert adjusted_rand_score(TRUTH, labels) > 0.95


@pytest.mark.parametrize(
    "affinity", ["nearest_neighbors", "rbf", "precomputed", "precomputed_nearest_neighbors"]
)
def test_spectral_clustering_parts_two_moons(affinity: str) -> None:
    distances = cdist(MOONS, MOONS)
    given = {"precomputed": np.exp(-60 * distances**2), "precomputed_nearest_neighbors": distances}
    model = rowflock.SpectralClustering(2, affinity=affinity, gamma=60)
    assert adjusted_rand_score(SIDES, model.fit_predict(given.get(affinity, MOONS))) > 0.98
    assert model.affinity_matrix_.shape == (1000, 1000)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_graphs(n_jobs: int | None) -> None:
    w = grid(400, 150)
    halves = rowflock.bisect(w, n_jobs=n_jobs)
    assert halves.cut_weight == 150
    assert halves.eigenvalues[1] == pytest.approx(2 - 2 * np.cos(np.pi / 400), rel=1e-4)
    weights = np.arange(60_000) % 3
    parts = rowflock.partition(w, 7, vertex_weights=weights, n_jobs=n_jobs)
    assert np.array_equal(np.bincount(parts.labels, weights), parts.part_weights)
    assert parts.part_weights.max() <= 1.03 * np.ceil(60_000 / 7)
    rows, columns = w.nonzero()
    assert parts.cut_weight == (parts.labels[rows] != parts.labels[columns]).sum() / 2

    found = rowflock.neighbors(LARGE, 4, n_jobs=n_jobs)
    indices, distances = found
    brute = cdist(LARGE[-20:], LARGE)
    assert np.array_equal(indices[-20:], brute.argsort(axis=1)[:, 1:5])
    assert np.allclose(distances[-20:], np.sort(brute, axis=1)[:, 1:5])
    assert (found.graph != found.graph.T).nnz == 0 and found.graph[59_999, indices[-1, 0]] > 0


@pytest.mark.parametrize(
    "options", ["--standardize --missing mean", "--format parquet", "--metric cosine --format h5"]
)
def test_a_run_of_the_program_predicts_here_and_back(options: str) -> None:
    frame = pd.DataFrame(X * [1, 10, 100, 1, 1], columns=list("abcde"))
    frame.iloc[3, 1] = np.nan if "mean" in options else 0
    frame.to_csv("x.csv", index=False)
    succeed(f"kmeans x.csv -k 4 {options} -o run")
    model = rowflock.load_run("run")
    assert list(model.feature_names_in_) == list("abcde")
    assert np.array_equal(model.predict(frame), model.labels_)
    model.save("saved")
    succeed("predict saved x.csv --format npy -o again")
    assert np.array_equal(np.load("again/labels.npy"), model.labels_)
    with pytest.raises(ValueError, match="overwrite"):
        model.save("saved")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_spectral_model_is_saved_and_loaded(form: Any) -> None:
    model = rowflock.SpectralClustering(2).fit(form(MOONS))
    model.save("saved")
    np.save("x.npy", MOONS)
    succeed("predict saved x.npy -o again")
    assert np.array_equal(np.load("again/labels.npy"), model.labels_)
    assert np.array_equal(rowflock.load_run("saved").predict(MOONS), model.labels_)


def test_runs_of_earlier_releases_load() -> None:
    summaries = sorted(Path(ROOT, "tests/stored").glob("**/summary.json"))
    fits = [path for path in summaries if json.loads(path.read_text())["command"] == "kmeans"]
    assert len(fits) > 1
    for path in fits:
        model = rowflock.load_run(path.parent)
        assert np.array_equal(
            np.bincount(model.labels_[model.labels_ >= 0]), model.summary_["sizes"]
        )


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_clusters": 0}, "n_clusters must"),
        ({"n_clusters": 2.5}, "n_clusters takes a whole number"),
        ({"metric": "manhattan"}, "metric takes euclidean"),
        ({"max_size": 3}, "max_size 3 is impossible"),
        ({"init": np.zeros((2, 6))}, "init has 2"),
        ({"random_state": -1}, "random_state takes"),
        ({"tol": np.nan}, "tol takes"),
    ],
)
def test_errors_name_pythons_parameters(
    options: dict[str, Any], words: str, n_jobs: int | None
) -> None:
    with pytest.raises(ValueError, match=words):
        rowflock.KMeans(**options, n_jobs=n_jobs).fit(LARGE)


def test_bad_values_and_folders_are_named() -> None:
    x = LARGE.copy()
    x[45_000, 2] = np.nan
    with pytest.raises(rowflock.InputError, match=r"row 45000, column 2 .* NaN"):
        rowflock.KMeans(n_jobs=2).fit(x)
    with pytest.raises(ValueError, match="must be square"):
        rowflock.bisect(X)
    with pytest.raises(ValueError, match="not a complete run folder"):
        rowflock.load_run("absent")


def test_clusters_beyond_the_distinct_points_stay_empty() -> None:
    with pytest.warns(ConvergenceWarning, match="only 3 distinct"):
        model = rowflock.KMeans(5).fit(np.tile(X[:3], (4, 1)))
    assert model.inertia_ == 0 and len(model.cluster_centers_) == 5
    assert np.array_equal(model.predict(X[:3]), model.labels_[:3])


def test_kernels_that_underflow_and_lopsided_graphs_are_clustered() -> None:
    x, truth = make_blobs(300, 10, random_state=0)
    assert (
        adjusted_rand_score(truth, rowflock.SpectralClustering(3, affinity="rbf").fit_predict(x))
        == 1
    )
    with pytest.warns(UserWarning, match="not symmetric"):
        model = rowflock.SpectralClustering(3, affinity="precomputed").fit(kneighbors_graph(x, 10))
    assert adjusted_rand_score(truth, model.labels_) == 1


def test_progress_is_shown(capsys: pytest.CaptureFixture[str]) -> None:
    rowflock.KMeans(verbose=1).fit(X)
    assert capsys.readouterr().out.startswith("rowflock: 0 s: ")
