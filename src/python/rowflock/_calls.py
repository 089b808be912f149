"""Carries a call to the library: in this process, in ranks of its own, or on a communicator."""

import atexit
import hashlib
import json
import math
import numbers
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import _core

Values = dict[str, Any]
"""Options and arrays by name. An option that is None has the library's default."""

OWN_ROWS = ("points", "offsets", "columns", "values", "weights", "vertex_weights")
FURTHER_ARRAYS = ("initial_centers", "model_", "means", "shifts", "scales", "clusters", "labels")

T = TypeVar("T")
WORKER = str(Path(_core.__file__).with_name("rowflock-worker"))


class Runner:
    """One call runs at a time, on a thread of its own, so that Ctrl-C need not wait for it."""

    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)
        atexit.register(self.close, os.getpid())

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.thread = ThreadPoolExecutor(1, "rowflock")

    def close(self, owner: int) -> None:
        if os.getpid() == owner:
            _core.shut_down()

    def run_here(self, work: Callable[[], T]) -> T:
        with self.lock:
            return work()

    def run(self, work: Callable[[], T], cancel: Callable[[], None]) -> T:
        if threading.current_thread() is not threading.main_thread():
            return self.run_here(work)
        try:
            future = self.thread.submit(self.run_here, work)
            # A signal that another thread has taken is seen only between waits.
            while not future.done():
                wait([future], 0.1)
            return future.result()
        finally:
            cancel()


runner = Runner()


def call(
    name: str, values: Values, n_jobs: Any = None, comm: Any = None, verbose: Any = 0
) -> Values:
    """Under a communicator, arrays with a row for each point hold this rank's rows."""
    show = progress_printer() if verbose and (comm is None or comm.rank == 0) else None
    request = _core.Call(*encode(name, values), show)
    if comm is None:
        work = partial(request.on_this_machine, WORKER, count_ranks(n_jobs))
        return decode(*runner.run(work, request.cancel))
    check_alike(
        comm,
        {key: value for key, value in values.items() if key not in OWN_ROWS} | {"n_jobs": n_jobs},
    )
    if n_jobs not in (None, 1):
        raise ValueError("n_jobs does not apply with comm, whose ranks do the work")
    return decode(*runner.run_here(partial(request.on_communicator, handle_of(comm))))


def call_on_files(name: str, path: Any, values: Values) -> Values:
    """Another process does these, since this one may hold its own HDF5 and Arrow."""
    folder = os.path.abspath(os.fsdecode(path)).encode().decode()  # it must be valid text
    request = _core.Call(*encode(name, values | {"path": folder}), None)
    return decode(*runner.run(partial(request.in_helper, WORKER), request.cancel))


def encode(name: str, values: Values) -> tuple[str, Values]:
    arrays = {
        key: value
        for key, value in values.items()
        if isinstance(value, np.ndarray) and key.startswith(OWN_ROWS + FURTHER_ARRAYS)
    }
    fields = {key: plain(value) for key, value in values.items() if key not in arrays}
    return json.dumps({"call": name, **fields}), arrays


def plain(value: Any) -> Any:
    """As JSON holds it. Anything else becomes text, which the library refuses by name."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value if isinstance(value, int | float | str | dict | None) else repr(value)


def decode(fields: str, arrays: Values) -> Values:
    return {**json.loads(fields), **arrays}


def count_ranks(n_jobs: Any) -> int:
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs takes a whole number other than 0, not {n_jobs!r}")
    ranks = int(n_jobs)
    return ranks if ranks > 0 else max(1, _core.available_cores() + 1 + ranks)


def handle_of(comm: Any) -> int:
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
        raise TypeError(f"comm takes an mpi4py communicator, not {comm!r}")
    theirs, ours = mpi.Get_library_version().rstrip("\0"), _core.mpi_version()
    if theirs != ours or not _core.mpi_is_started():
        raise ValueError(f"comm is of {theirs.splitlines()[0]}, and rowflock uses its own {ours}")
    return int(comm.py2f())


@contextmanager
def together(comm: Any) -> Iterator[None]:
    """What one rank raises in here, all do, so that none is left waiting."""
    if comm is None:
        yield
        return
    handle_of(comm)
    try:
        yield
    except Exception as error:
        comm.allgather(error)
        raise
    for failure in filter(None, comm.allgather(None)):
        raise failure


def check_alike(comm: Any, values: Values) -> None:
    """Ranks that disagree would wait for each other, or mix unlike sums."""
    handle_of(comm)
    digests = {
        key: hashlib.sha1(value.tobytes()).hexdigest()
        if isinstance(value, np.ndarray)
        else plain(value)
        for key, value in values.items()
    }
    first = comm.bcast(digests)
    with together(comm):
        for key in sorted(first.keys() | digests.keys()):
            if first.get(key) != digests.get(key):
                name = {"dim": "the number of columns", "initial_centers": "init"}.get(key, key)
                raise ValueError(f"{name} differs between rank 0 and rank {comm.rank}")


def required(value: Any) -> Any:
    """For an option that has no default."""
    return "None" if value is None else value


def seed_of(random_state: Any, comm: Any) -> Any:
    if random_state is np.random or isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    elif isinstance(random_state, np.random.Generator):
        random_state = random_state.integers(2**31)
    return random_state if comm is None else comm.bcast(random_state)


def progress_printer() -> Callable[[str], None]:
    start = time.monotonic()
    due = start

    def show(text: str) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            # The log of a long job should stay short.
            due = now + min(max((now - start) / 4, 1), 60)
            with suppress(OSError, ValueError):
                print(f"rowflock: {now - start:.0f} s: {text}", flush=True)

    return show
