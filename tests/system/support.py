"""Runs the program as a user does."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["ROWFLOCK_BUILD_DIR"])
PROGRAM = str(BUILD / "rowflock")


def command(arguments: str, ranks: int) -> list[str]:
    """With 0 ranks there is no launcher."""
    launcher = ["mpirun", "-np", str(ranks)] if ranks else []
    return [*launcher, PROGRAM, *shlex.split(arguments)]


def launch(words: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    # After an abort has ended every rank, Open MPI 4.1's mpirun now and then crashes in its own
    # cleanup. The job's exit code is then the one that mpirun has just reported.
    aborted = re.search(r"with errorcode (\d+)", done.stderr)
    if aborted and done.returncode < 0 and "mpirun(+0x" in done.stderr:
        done.returncode = int(aborted[1])
    return done


def run(arguments: str, ranks: int = 2, **options: Any) -> subprocess.CompletedProcess[str]:
    return launch(command(arguments, ranks), **options)


def succeed(arguments: str, ranks: int = 2) -> Any:
    done = run(f"{arguments} --json", ranks)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def fail(code: int, arguments: str, *causes: str, ranks: int = 2, **options: Any) -> None:
    done = run(arguments, ranks, **options)
    assert done.returncode == code, done.stderr
    assert done.stderr.count("rowflock: error") == 1, done.stderr
    for cause in causes:
        assert cause in done.stderr


def start(
    arguments: str, ranks: int, until: Callable[[], bool], wrapper: Sequence[str] = ()
) -> subprocess.Popen[bytes]:
    words = [*wrapper, *command(f"{arguments} --quiet", ranks)]
    job = subprocess.Popen(words, stderr=subprocess.DEVNULL)
    while job.poll() is None and not until():
        time.sleep(0.001)
    return job


def traced(words: list[str], *options: str, code: int = 0, cause: str = "") -> str:
    """Runs a command under strace, and returns the trace."""
    Path("trace").touch()
    words = ["strace", "-o", "trace", *options, *words]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300)
    if "ptrace" in done.stderr.lower():
        pytest.skip("no privilege to trace a process")
    assert done.returncode == code and cause in done.stderr, done.stderr
    return Path("trace").read_text()


def check_points(name: str, expected: np.ndarray, options: str = "") -> None:
    """With one centre started on each row, the centres are the rows as they were read."""
    np.save("start.npy", expected)
    fixed = f"-k {len(expected)} --init start.npy --max-iter 0 --format npy -o run --overwrite"
    assert succeed(f"kmeans {name} {fixed} {options}", 3)["inertia"] == 0
    assert np.array_equal(np.load("run/labels.npy"), np.arange(len(expected)))


def samples(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def shell(script: str) -> None:
    environment = os.environ | {
        "PATH": f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    }
    subprocess.run(["bash", "-e", "-c", script], env=environment, check=True, timeout=300)
