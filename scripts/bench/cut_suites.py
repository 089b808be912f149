"""Balanced cuts beside other partitioners. Every cut is counted here, from the labels."""

import statistics
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

import cut_peers as peers
from graphs import matrix_file, metis_file
from measure import Result, peer, rowflock, rowflock_once
from table import Table

Wanted = Callable[[str], bool]
Workloads = list[tuple[str, int]]

STANDARD = [(name, k) for name in ("4elt", "copter2", "mdual") for k in (8, 64)]
STANDARD += [("medium-power-law", 64)]
FURTHER = [("copter2", 300), ("mdual", 21), ("mesh-100000", 5), ("mesh-100000", 48)]
FURTHER += [("tetrahedra", 6), ("tetrahedra", 96), ("grid-2d", 30), ("delaunay", 7), ("roads", 32)]
SMALLEST_MESH = 50_000


def cut(name: str, result: Result) -> float:
    w = sparse.load_npz(matrix_file(name)).tocoo()
    return float(w.data[result.output[w.row] != result.output[w.col]].sum() / 2)


def cell(name: str, k: int, result: Result) -> str:
    if result.output is None:
        return result.name
    limit = (1 + peers.IMBALANCE) * np.ceil(len(result.output) / k)
    remark = ", unbalanced" if np.bincount(result.output).max() > limit else ""
    return f"{cut(name, result):,.0f}, {result.seconds:.2g} s{remark}"


def bisection(wanted: Wanted) -> None:
    table = Table("Graph", "rowflock", "METIS, best of 5", "KaFFPa strong", "KaMinPar")
    names = ["4elt", "copter2", "mdual", "delaunay", "grid-3d", "roads", "weighted"]
    for name in filter(wanted, [*names, "small-power-law"]):
        path = metis_file(name)
        results = [
            rowflock("bisect", path, "--balance", peers.IMBALANCE),
            min((peers.metis(path, 2, seed) for seed in range(5)), key=partial(cut, name)),
            peer("KaFFPa", peers.kaffpa_strong, matrix_file(name), limit=40),
            peer("KaMinPar", peers.kaminpar, path, 2),
        ]
        table.row(name, *(cell(name, 2, result) for result in results))


def partition(workloads: Workloads, wanted: Wanted) -> None:
    others = ("METIS", "KaMinPar", "Mt-KaHyPar default", "Mt-KaHyPar quality")
    table = Table("Graph, k", "rowflock", *others, "Against the last: cut, speed")
    of_meshes = []
    for name, k in workloads:
        if not wanted(f"{name}-{k}"):
            continue
        path = metis_file(name)
        is_mesh = "power-law" not in name
        ours = rowflock("partition", path, "-k", k)
        results = [ours, peers.metis(path, k), peer("KaMinPar", peers.kaminpar, path, k)]
        for preset in ("DEFAULT", "QUALITY") if is_mesh else ("DEFAULT",):
            results.append(peer("Mt-KaHyPar", peers.mtkahypar, path, k, preset))
        cells = [cell(name, k, result) for result in results] + ([] if is_mesh else [""])
        if (last := results[-1]).output is None:
            table.row(f"{name}, {k}", *cells, "")
            continue
        ratios = cut(name, ours) / cut(name, last), last.seconds / ours.seconds
        table.row(f"{name}, {k}", *cells, "{:.3f}, {:.1f}×".format(*ratios))
        if is_mesh and len(ours.output) >= SMALLEST_MESH:
            of_meshes.append(ratios)
    if of_meshes:
        means = map(statistics.geometric_mean, zip(*of_meshes, strict=True))
        table.row(
            "geometric mean of the large meshes", *[""] * 5, "**{:.3f}, {:.1f}×**".format(*means)
        )


def on_ranks(wanted: Wanted) -> None:
    counts = (1, 4, 16)
    table = Table("Graph, k", *(f"On {ranks}: cut, MB of a rank" for ranks in counts), "Spread")
    for name, k in (("copter2", 8), ("mdual", 64), ("tetrahedra", 24), ("mesh-1000000", 16384)):
        if wanted(f"{name}-{k}"):
            runs = [rowflock_once("partition", metis_file(name), "-k", k, ranks=r) for r in counts]
            cuts = [cut(name, run) for run in runs]
            cells = (f"{cut(name, run):,.0f}, {run.peak_bytes / 1e6:.0f}" for run in runs)
            table.row(f"{name}, {k}", *cells, f"{max(cuts) / min(cuts) - 1:.1%}")
