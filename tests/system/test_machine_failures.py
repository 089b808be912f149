"""Too little memory, full disks and unwanted threads end in one message, never in a hang."""

import gzip
import os
import resource
import subprocess
from functools import partial
from pathlib import Path

import pytest

from support import BUILD, PROGRAM, ROOT, command, launch, run, succeed, traced


def failing_allocation(number: int, rank: int | None) -> dict[str, str]:
    faults = {"LD_PRELOAD": str(BUILD / "tests/libfailing_new.so"), "FAIL_ALLOCATION": str(number)}
    return os.environ | faults | ({} if rank is None else {"FAIL_RANK": str(rank)})


def test_under_any_limit_on_memory_bisect_ends() -> None:
    succeed("generate grid -n 60000 -o grid.mtx", 0)
    codes = set()
    for megabytes in [*range(400, 551, 15), 1000]:
        limit = partial(resource.setrlimit, resource.RLIMIT_AS, (megabytes << 20,) * 2)
        done = run("bisect grid.mtx", 0, preexec_fn=limit)
        assert done.returncode == 0 or "memory" in done.stderr, done.stderr
        codes.add(done.returncode)
    # The job is refused if its check sees that too little is left.
    assert 0 in codes and codes <= {0, 1, 2}


@pytest.mark.parametrize(
    ("job", "rank"),
    [("kmeans x.csv.gz -k 5", 0), ("spectral x.csv x.csv.gz -k 2", 2), ("bisect x.csv.gz", None)],
)
def test_any_failed_allocation_gives_one_message(job: str, rank: int | None) -> None:
    succeed("generate moons -n 9000 --noise 0.15 -o x.csv", 0)
    Path("x.csv.gz").write_bytes(gzip.compress(Path("x.csv").read_bytes()))
    number = 1
    while (done := run(f"{job} -o run", 3, env=failing_allocation(number, rank))).returncode:
        assert done.returncode == 1, (number, done.stderr)
        assert done.stderr.count("rowflock: error") == 1, (number, done.stderr)
        assert "memory" in done.stderr and not Path("run/summary.json").exists()
        number += 1 + number // 2
    assert number > 20


def test_a_caller_that_catches_and_aborts_does_not_hang() -> None:
    words = ["mpirun", "-np", "4", str(BUILD / "tests/two_teams")]
    number = 1
    while (done := launch(words, env=failing_allocation(number, 3))).returncode:
        assert done.returncode == 1, done.stderr
        number += 1 + number // 2
    assert number > 20


def test_blas_starts_no_threads(monkeypatch: pytest.MonkeyPatch) -> None:
    succeed("generate grid -n 500 -o grid.mtx", 0)
    counts = []
    for threads in ("1", "8"):
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", threads)
        trace = traced(command("bisect grid.mtx", 0), "-f", "-e", "trace=/^clone")
        counts.append(trace.count("CLONE_THREAD"))
    assert counts[0] == counts[1] > 0


def test_a_summary_that_cannot_be_printed_is_a_failure() -> None:
    succeed("generate moons -o x.npy", 0)
    with open("/dev/full", "w") as full:
        words = [PROGRAM, "kmeans", "x.npy", "-k", "2", "--json"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "standard output" in done.stderr


def test_fast_math_is_refused() -> None:
    configure = ["cmake", "-S", ROOT, "-B", "build", "-DCMAKE_CXX_FLAGS=-Ofast"]
    includes = [f"-I{ROOT / folder}" for folder in ("src", "include")]
    header = ROOT / "src/core/fixed_point.hpp"
    for words in (configure, ["c++", "-std=c++23", "-ffast-math", "-E", *includes, header]):
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode != 0 and "cannot be built with" in done.stderr
