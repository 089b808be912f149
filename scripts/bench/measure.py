"""Runs rowflock and its peers, each in a process of its own, on the same two cores."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(os.environ["ROWFLOCK_BUILD_DIR"])
CORES = 2
TIME_LIMIT = 300
PEER_LIMIT = 60

Job = Callable[[], Any]
"""The timed part of a peer's run. A peer is a function that loads its input and returns one."""


@dataclass
class Result:
    name: str
    seconds: float
    peak_bytes: float = float("nan")
    output: Any = None
    summary: dict[str, Any] = field(default_factory=dict)
    wall_seconds: float = float("inf")
    """From launch to the first answer."""


def fastest(run: Callable[[], Result]) -> Result:
    """The best of up to five runs: as many as start within two seconds, and two if short."""
    start = time.perf_counter()
    results = [run()]
    while len(results) < 5 and time.perf_counter() - start < (2 if len(results) > 1 else 4):
        results.append(run())
    return min(results, key=lambda result: result.seconds)


def mpirun(ranks: int, *words: object, limit: float = TIME_LIMIT) -> str:
    command = ["mpirun", "--timeout", str(int(limit)), "-np", str(ranks), *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def rowflock_once(*words: object, ranks: int = CORES, output: str | None = "labels") -> Result:
    """Compute time, which is the total less reading and writing; the largest rank's memory."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["-o", folder, "--json", "--format", "npy"]
        summary = json.loads(mpirun(ranks, BUILD / "rowflock", *words, *options))
        times = summary["seconds"]
        seconds = times["total"] - times["read"] - times["write"]
        array = np.load(Path(folder) / f"{output}.npy") if output else None
    return Result("rowflock", seconds, summary["peak_rss_bytes"], array, summary)


def rowflock(*words: object, ranks: int = CORES, output: str | None = "labels") -> Result:
    return fastest(lambda: rowflock_once(*words, ranks=ranks, output=output))


def peer(name: str, function: Callable[..., Job], *args: Any, limit: float = PEER_LIMIT) -> Result:
    """A peer that fails or passes the time limit gets infinite seconds."""
    # A forced BLAS kernel, as some machines set, would hold the peers back.
    environment = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
    environment |= {"OMP_NUM_THREADS": str(CORES), "NUMBA_NUM_THREADS": str(CORES)}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "output.npy"
        call = json.dumps([function.__module__, function.__name__, args, output], default=str)
        launched = time.time()
        words = [sys.executable, __file__, call]
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # In a group of its own, a peer's workers can be stopped with it.
        with subprocess.Popen(words, env=environment, start_new_session=True, **pipes) as process:
            try:
                printed, errors = process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return Result(f"{name} (over {limit:g} s)", float("inf"))
        if process.returncode != 0:
            print(f"{name} failed: {errors[-500:]}", file=sys.stderr)
            return Result(f"{name} (failed)", float("inf"))
        seconds, peak_bytes, answered = json.loads(printed.splitlines()[-1])
        return Result(name, seconds, peak_bytes, np.load(output), wall_seconds=answered - launched)


def race(*entries: tuple[Any, ...], limit: float = PEER_LIMIT) -> list[Result]:
    """Runs peer(*entry) for each, and stops those that fall far behind the fastest so far."""
    results: list[Result] = []
    for entry in entries:
        best = min((result.seconds for result in results), default=limit)
        results.append(peer(*entry, limit=int(min(limit, 6 + 1.2 * best))))
    return results


def serve(module: str, function: str, args: list[Any], output: str) -> None:
    job = getattr(import_module(module), function)(*args)

    answered: list[float] = []

    def timed() -> Result:
        start = time.perf_counter()
        answer = job()
        answered.append(time.time())
        return Result(function, time.perf_counter() - start, output=answer)

    best = fastest(timed)
    np.save(output, best.output)
    kibibytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(json.dumps([best.seconds, 1024 * int(kibibytes), answered[0]]))


if __name__ == "__main__":
    serve(*json.loads(sys.argv[1]))
