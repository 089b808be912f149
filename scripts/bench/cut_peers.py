"""Other partitioners, each at 3% imbalance."""

import subprocess
from pathlib import Path

import numpy as np
from scipy import sparse

from measure import CORES, Job, Result

IMBALANCE = 0.03


def kaminpar(path: str, k: int) -> Job:
    import kaminpar as package

    solver = package.KaMinPar(CORES, package.default_context())
    graph = package.load_graph(path, package.GraphFileFormat.METIS)
    return lambda: solver.compute_partition(graph, k=k, eps=IMBALANCE)


def mtkahypar(path: str, k: int, preset: str) -> Job:
    import mtkahypar as package

    library = package.initialize(CORES, False)
    context = library.context_from_preset(getattr(package.PresetType, preset))
    context.set_partitioning_parameters(k, IMBALANCE, package.Objective.CUT)
    context.logging = False
    graph = library.graph_from_file(path, context, package.FileFormat.METIS)
    return lambda: graph.partition(context).get_partition()


def kaffpa_strong(matrix_path: str) -> Job:
    import kahip

    w = sparse.load_npz(matrix_path)
    arrays = [[1] * w.shape[0], w.indptr.tolist(), w.data.astype(int).tolist(), w.indices.tolist()]
    strong = 2
    return lambda: kahip.kaffpa(*arrays, 2, IMBALANCE, True, 0, strong)[1]


def metis(path: Path, k: int, seed: int | None = None) -> Result:
    options = [f"-ufactor={1000 * IMBALANCE:.0f}", *([] if seed is None else [f"-seed={seed}"])]
    command = ["gpmetis", *options, str(path), str(k)]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds, megabytes = (
        float(printed.split(key)[1].split()[0]) for key in ("Partitioning:", "Max memory used:")
    )
    return Result("METIS", seconds, 1e6 * megabytes, np.loadtxt(f"{path}.part.{k}", np.int32))
