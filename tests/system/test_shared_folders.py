"""Results stay whole on file systems that cache pages, and whose locks are local or absent."""

import re
import signal
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from support import command, fail, start, succeed, traced

ENOTSUPP = 524


@pytest.fixture(autouse=True)
def points() -> None:
    succeed("generate blobs -n 3000 -d 4 -k 1 -o x.npy", 0)


def contents(folder: str) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("kind", ["npy", "csv", "h5"])
def test_each_page_has_one_writer_and_only_one_rank_grows_a_file(kind: str) -> None:
    words = command(f"generate blobs -n 600001 -d 3 -o big.{kind}", 4)
    traced(words, "-ff", "-y", "-s", "0", "-e", "trace=pwrite64,ftruncate")
    writers = defaultdict(set)
    ends = defaultdict(int)
    sized = 0
    for trace in Path().glob("trace.*"):
        calls = "\n".join(re.findall(rf".*/big\.{kind}>.*", trace.read_text()))
        sized = max([sized, *map(int, re.findall(r"ftruncate.*, (\d+)\)", calls))])
        for size, offset in re.findall(r"pwrite64.*, (\d+), (\d+)\)", calls):
            end = int(offset) + int(size)
            ends[trace] = max(ends[trace], end)
            for page in range(int(offset) >> 16, ((end - 1) >> 16) + 1):
                writers[page].add(trace)
    assert len(ends) == 4 and all(len(ranks) == 1 for ranks in writers.values())
    assert sum(end > sized for end in ends.values()) <= 1


@pytest.mark.parametrize("error", ["ENOLCK", "ENOSYS", ENOTSUPP])
def test_hdf5_needs_no_locks(error: str) -> None:
    for job in ("generate moons -o m.h5", "kmeans m.h5 -k 2 -o run", "predict run m.h5 -o again"):
        traced(command(job, 0), "-e", f"inject=flock:error={error}")
    assert Path("run/labels.h5").read_bytes() == Path("again/labels.h5").read_bytes()


def test_a_job_on_another_node_holds_its_folder_until_it_dies() -> None:
    # Its process cannot be looked up from here, and every lock seems to be free.
    elsewhere = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*elsewhere, "true"], capture_output=True).returncode:
        pytest.skip("no privilege to make a namespace")
    endless = "kmeans x.npy -k 40 --n-init 1000000 --checkpoint-every 0.1 -o run"
    checkpoint = Path("run/checkpoint.bin")
    job = start(endless, 0, checkpoint.exists, elsewhere)
    try:
        second = command("kmeans x.npy -k 2 -o run --overwrite", 0)
        traced(second, "-e", "inject=flock:retval=0", code=2, cause="another job")
        staging = set(Path("run").glob(".rowflock-staging-*"))
        fail(2, "predict run x.npy", "run", ranks=0)
        # A checkpoint's own folder comes and goes.
        assert any(folder.exists() for folder in staging)
    finally:
        job.kill()
        job.wait()
    left = checkpoint.read_bytes()
    heir = start(f"{endless} --resume", 0, lambda: checkpoint.read_bytes() != left)
    heir.send_signal(signal.SIGUSR1)
    assert heir.wait(60) == 75
    assert [path.name for path in Path("run").iterdir()] == ["checkpoint.bin"]


def test_a_kill_at_each_rename_leaves_the_old_run_or_the_new() -> None:
    for k in (2, 3):
        succeed(f"kmeans x.npy -k {k} -o {k}", 0)
    found = []
    for call in range(1, 10):
        succeed("kmeans x.npy -k 2 -o run --overwrite", 0)
        assert not list(Path("run").glob(".*"))
        words = command("kmeans x.npy -k 3 -o run --overwrite", 0)
        traced(words, "-e", f"inject=/^rename:signal=KILL:when={call}", code=-9)
        left = contents("run")
        k = succeed("predict run x.npy -o p --overwrite", 0)["k"]
        assert Path("p/labels.npy").read_bytes() == Path(f"{k}/labels.npy").read_bytes()
        assert contents("run") == left
        found.append(k)
    assert found == [2] + [3] * 8


@pytest.mark.parametrize("held_at", ["summary.json", "standardized_centers.npy"])
def test_predict_sees_one_whole_run_while_it_is_replaced(held_at: str) -> None:
    np.save("y.npy", 7 * np.load("x.npy") + 100)
    succeed("kmeans x.npy -k 5 --standardize -o run", 0)
    # The reader stops just before it opens the file, for long enough that the run is replaced.
    delay = ["strace", "-o", "trace", "-P", f"run/{held_at}"]
    delay += ["-e", "inject=openat:delay_enter=2s:when=1"]
    traced(["true"])
    Path("trace").write_text("")
    reader = start("predict run y.npy -o p", 0, lambda: "open" in Path("trace").read_text(), delay)
    succeed("kmeans y.npy -k 5 --standardize --seed 1 -o run --overwrite", 0)
    assert reader.wait(60) == 0
    assert np.array_equal(np.load("p/labels.npy"), np.load("run/labels.npy"))
