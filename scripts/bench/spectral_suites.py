"""Speed, memory and quality of neighbour search, eigenvectors and spectral clustering."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import metrics

import spectral_peers as peers
from graphs import communities, matrix_file, petsc_file, write_petsc
from measure import Result, peer, race, rowflock, rowflock_once
from points import Array, cached, points, public_points, public_sets
from table import Comparison, Table

Wanted = Callable[[str], bool]

STANDARD = ["copter2", "mdual", "fashion-10nn", "moons-10nn", "power-law"]
FURTHER = ["delaunay", "grid-3d", "roads"]


def eigenvectors(names: list[str], count: int, wanted: Wanted) -> None:
    table = Comparison(f"λ{count}")
    for name in filter(wanted, names):
        command = ["bisect"] if count == 2 else ["spectral", "-k", str(count)]
        ours = rowflock(*command, petsc_file(name), "--laplacian", "unnormalized")
        ours.output = ours.summary["eigenvalues"][-1]
        others: list[Result] = []
        for kind in ("gamg", "jacobi"):
            others.append(
                peers.slepc_lobpcg(petsc_file(name, True), count - 1, kind, patience(ours))
            )
        for solver, kind in (("SciPy LOBPCG", "pyamg"), ("PRIMME", "pyamg"), ("PRIMME", "jacobi")):
            call = (matrix_file(name), count - 1, solver, kind, ours.output)
            others.append(
                peer(f"{solver} + {kind}", peers.preconditioned, *call, limit=patience(ours) + 3)
            )
        table.compare(name, ours, others, lambda result: f"{result.output:.6g}")
    table.close()


def patience(ours: Result) -> int:
    """How long a peer may take before it is called slower."""
    return int(5 + 3 * ours.seconds)


def recall(exact: Array, result: Result) -> str:
    return f"{(result.output[:, :, None] == exact[:, None, :]).any(axis=2).mean():.4f}"


def neighbors(wanted: Wanted) -> None:
    table = Comparison("recall")
    exact_peers = {"fashion": ["scikit-learn", "FAISS"], "moons": ["cKDTree", "scikit-learn"]}
    for name in filter(wanted, exact_peers):
        words = ["graph", points(name), "--neighbors", 10, "--search"]
        exact = rowflock(*words, "exact", output="neighbors")
        entries = ((method, peers.neighbors, points(name), method) for method in exact_peers[name])
        # The first peer's answer is the reference, so it must have time to finish.
        others = race(*entries, limit=300)
        table.compare(f"{name}, exact", exact, others, partial(recall, others[0].output))
        if name == "fashion":
            ours = rowflock(*words, "approximate", output="neighbors")
            others = [peer("PyNNDescent", peers.neighbors, points(name), "PyNNDescent")]
            table.compare(f"{name}, approximate", ours, others, partial(recall, exact.output))


def labelled_sets(wanted: Wanted) -> None:
    from sklearn.cluster import SpectralClustering

    table = Table("Data", "rowflock", "scikit-learn, 10-NN")
    scores = []
    for path in sorted((public_sets() / "points").glob("*.labels")):
        truth = np.loadtxt(path)
        if len(truth) > 10_000 or not wanted(path.stem):
            continue
        known, k = truth > 0, len(set(truth) - {0})
        x = public_points(path.stem)
        ours = rowflock_once("spectral", x, "-k", k, "--as", "points").output
        model = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
        with warnings.catch_warnings(action="ignore"):  # that the graph is not connected
            theirs = model.fit_predict(np.load(x))
        scores.append(
            [metrics.adjusted_rand_score(truth[known], labels[known]) for labels in (ours, theirs)]
        )
        if min(scores[-1]) < 0.9:
            table.row(path.stem, *(f"{score:.2f}" for score in scores[-1]))
    table.row(
        f"mean of all {len(scores)}", *(f"**{score:.3f}**" for score in np.mean(scores, axis=0))
    )


def scaling(wanted: Wanted) -> None:
    columns = ("Seconds on two ranks", "Against one rank", "Peak MB of a rank", "ARI / NMI")
    table = Table("Workload", *columns)
    for name, k in (("fashion", 10), ("moons", 2), ("moons-10m", 2)):
        if wanted(name):
            one, two = (rowflock("spectral", points(name), "-k", k, ranks=r) for r in (1, 2))
            cells = (
                f"{two.seconds:.3g}",
                f"{one.seconds / two.seconds:.2f}×",
                f"{two.peak_bytes / 1e6:.0f}",
            )
            table.row(name, *cells, agreement(np.load(points(f"{name}-labels")), two))


def agreement(truth: Array, result: Result) -> str:
    ari = metrics.adjusted_rand_score(truth, result.output)
    return f"{ari:.3f} / {metrics.normalized_mutual_info_score(truth, result.output):.3f}"


def whole_job(wanted: Wanted) -> None:
    table = Comparison("ARI / NMI")
    for name, k, search in (("fashion", 10, "PyNNDescent"), ("moons", 2, "cKDTree")):
        if wanted(name):
            ours = rowflock("spectral", points(name), "-k", k)
            others = [
                peer(
                    f"{search} + scikit-learn {solver}",
                    peers.spectral_clustering,
                    points(name),
                    k,
                    search,
                    solver,
                    limit=30 if name == "moons" else 90,
                )
                for solver in ("amg", "lobpcg")
            ]
            truth = np.load(points(f"{name}-labels"))
            table.compare(f"{name}, k = {k}", ours, others, partial(agreement, truth))


def many_clusters(wanted: Wanted) -> None:
    table = Comparison("ARI / NMI")
    for n, k, mixing in ((100_000, 100, 0.2), (100_000, 100, 0.4), (300_000, 40, 0.1)):
        name = f"communities-{n}-{k}-{mixing}"
        if wanted(name):
            w, truth = communities(n, k, mixing)
            ours = rowflock("spectral", cached(f"{name}.petsc", partial(write_petsc, w)), "-k", k)
            matrix = cached(f"{name}.npz", partial(sparse.save_npz, matrix=w))
            title = f"{n:,} vertices, k = {k}, mixing {mixing}"
            others = [peer("Leiden", peers.leiden, matrix)]
            table.compare(title, ours, others, partial(agreement, truth))
