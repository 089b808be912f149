"""The Python package among other libraries, processes and signals."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from support import BUILD, ROOT, launch

PREAMBLE = """
import os, sys, time
import numpy as np
x = np.random.default_rng(0).normal(size=(60_000, 4))
def children(pid="self"):
    tasks = os.listdir(f"/proc/{pid}/task")
    return [int(p) for t in tasks for p in open(f"/proc/{pid}/task/{t}/children").read().split()]
"""


def python(script: str, *launcher: str, program: str = sys.executable) -> None:
    done = launch([*launcher, program, "-c", PREAMBLE + textwrap.dedent(script)])
    assert done.returncode == 0, done.stderr


def descendants(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    direct = [int(word) for children in lists for word in children.read_text().split()]
    return direct + [later for child in direct for later in descendants(child)]


def is_running(pid: int) -> bool:
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("order", ["others(); ours()", "ours(); others(); ours()"])
def test_other_copies_of_our_libraries(order: str) -> None:
    python(f"""
        def others():
            import h5py, pyarrow as pa, pyarrow.parquet as pq
            from mpi4py import MPI
            pq.write_table(pa.table({{"a": x[:, 0]}}), "t.parquet")
            assert pq.read_table("t.parquet").num_rows == MPI.COMM_WORLD.allreduce(len(x))
            with h5py.File("t.h5", "w") as file:
                file["x"] = x.T @ x
        def ours():
            import rowflock
            rowflock.SpectralClustering(2).fit(x[:500])
            rowflock.KMeans(3, n_jobs=2).fit(x).save("run", overwrite=True)
            assert len(rowflock.load_run("run").labels_) == len(x)
        {order}
    """)


def test_ranks_start_late_and_once_and_leave_the_interpreter_as_it_was() -> None:
    python(f"""
        import multiprocessing, subprocess, rowflock
        assert not rowflock._core.mpi_is_started() and "mpi4py" not in sys.modules
        before = subprocess.check_output("env")
        rowflock.KMeans(3, n_jobs=2).fit(x[:1000])
        assert not children() and subprocess.check_output("env") == before
        def fit():
            return rowflock.KMeans(3, n_jobs=2).fit(x).inertia_
        inertia, launcher = fit(), children()
        assert fit() == inertia and children() == launcher and len(launcher) == 1
        forking = multiprocessing.get_context("fork")
        child = forking.Process(target=lambda: sys.exit(fit() != inertia))
        child.start()
        child.join()
        assert child.exitcode == 0 and fit() == inertia and children() == launcher
        os.kill(children(launcher[0])[0], 9)
        time.sleep(0.2)
        assert fit() == inertia
        subprocess.run(["mpirun", "-np", "2", "{BUILD}/rowflock", "--version"], check=True)
    """)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_and_no_rank_outlives_its_caller(n_jobs: int) -> None:
    script = f"""
        import threading, rowflock
        endless = rowflock.KMeans(40, n_init=10**6, n_jobs={n_jobs})
        # Only a fit that has released the GIL lets this through.
        threading.Timer(1.5, print, ["fitting"], {{"flush": True}}).start()
        try:
            endless.fit(x)
        except KeyboardInterrupt:
            print(len(rowflock.KMeans(3, n_jobs={n_jobs}).fit(x).cluster_centers_), flush=True)
        endless.fit(x)
    """
    words = [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)]
    with subprocess.Popen(
        words,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        try:
            assert caller.stdout and caller.stdout.readline() == "fitting\n"
            caller.send_signal(signal.SIGINT)
            assert caller.stdout.readline() == "3\n"
            ranks = descendants(caller.pid)
        finally:
            caller.kill()
    assert bool(ranks) == (n_jobs > 1)
    deadline = time.monotonic() + 30
    while any(map(is_running, ranks)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_each_rank_of_a_communicator_passes_its_own_rows() -> None:
    script = """
        import pickle, pytest, rowflock
        from mpi4py import MPI
        from sklearn.base import clone
        comm = MPI.COMM_WORLD.Dup()
        mine = [slice(0, 700), slice(0, 0), slice(700, 2000)][comm.rank]
        x = x[:2000]
        alone = rowflock.KMeans(5).fit(x)
        model = clone(rowflock.KMeans(5, comm=comm)).fit(x[mine])
        assert np.array_equal(model.cluster_centers_, alone.cluster_centers_)
        assert np.array_equal(model.labels_, alone.labels_[mine])
        assert model.score(x[mine]) == alone.score(x)
        assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(x), alone.labels_)
        model.save("run")
        assert np.array_equal(rowflock.load_run("run").predict(x), alone.labels_)

        found, whole = rowflock.neighbors(x[mine], comm=comm), rowflock.neighbors(x)
        assert np.array_equal(found.indices, whole.indices[mine])
        assert rowflock.partition(found.graph, 4, comm=comm).part_weights.sum() == 2000
        spectral = rowflock.SpectralClustering(3, comm=comm).fit(x[mine])
        assert spectral.affinity_matrix_.shape == (len(spectral.labels_), 2000)
        with pytest.raises(ValueError, match="2D array"):
            model.fit(x[0] if comm.rank == 2 else x[mine])
        with pytest.raises(ValueError, match="n_clusters differs"):
            rowflock.KMeans(3 + comm.rank, comm=comm).fit(x[mine])
    """
    python(script, "mpirun", "--mca", "mpi_yield_when_idle", "1", "-np", "3")


def test_one_process_under_a_launcher_can_fit_alone() -> None:
    script = """
        import rowflock
        if os.environ["OMPI_COMM_WORLD_RANK"] == "1":
            assert len(rowflock.KMeans(3).fit(x[:100]).labels_) == 100
    """
    python(script, "mpirun", "-np", "2")


def pip(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["new/bin/pip", *words], capture_output=True, text=True)


def test_pip_installs_from_git_and_from_a_wheel() -> None:
    """With ROWFLOCK_TEST_WHOLE_BUILD, pip also compiles the library, which takes ten minutes."""
    subprocess.run([sys.executable, "-m", "venv", "new"], check=True)
    url = f"rowflock @ git+file://localhost{ROOT}#subdirectory=src/python"
    lacking = pip(
        "install",
        "--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_fmt=ON",
        url,
        "--no-deps",
    )
    assert lacking.returncode != 0 and "libfmt-dev" in lacking.stdout + lacking.stderr
    reuse = (
        []
        if "ROWFLOCK_TEST_WHOLE_BUILD" in os.environ
        else [f"--config-settings=cmake.define.ROWFLOCK_BUILD={BUILD}"]
    )
    for source in ([*reuse, url], [str(wheel) for wheel in BUILD.glob("wheel/*.whl")]):
        done = pip("install", "--no-compile", *source)
        assert done.returncode == 0, done.stderr
        script = """
            import rowflock
            rowflock.KMeans(3, n_jobs=2).fit(x).save("run", overwrite=True)
            assert "libarrow" not in open("/proc/self/maps").read()
        """
        python(script, program="new/bin/python")
        pip("uninstall", "--yes", "rowflock")
