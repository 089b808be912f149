"""Carries a call to the library: in this process, in ranks of its own, or on a communicator."""

import atexit
import json
import math
import numbers
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import _core

Values = dict[str, Any]
"""Options and arrays by name. An option that is None has the library's default."""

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
        try:
            future = self.thread.submit(self.run_here, work)
            # A signal that another thread has taken is seen only between waits.
            while True:
                with suppress(TimeoutError):
                    return future.result(0.1)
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
    if n_jobs not in (None, 1):
        raise ValueError("n_jobs does not apply with comm, whose ranks do the work")
    return decode(*runner.run_here(partial(request.on_communicator, handle_of(comm))))


def call_on_files(name: str, values: Values) -> Values:
    """Another process does these, since this one may hold its own HDF5 and Arrow."""
    request = _core.Call(*encode(name, values), None)
    return decode(*runner.run(partial(request.in_helper, WORKER), request.cancel))


def encode(name: str, values: Values) -> tuple[str, Values]:
    arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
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


def seed_of(random_state: Any, comm: Any) -> Any:
    if isinstance(random_state, np.random.RandomState):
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
