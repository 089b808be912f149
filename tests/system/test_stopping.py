"""Signals, kills, time limits and full disks, and resuming after them."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

from support import ROOT, fail, run, start, succeed

JOB = "kmeans x.npy -k 40 --n-init 2 --max-iter 25"
ENDLESS = "kmeans x.npy -k 40 --n-init 100000 -o run"
CHECKPOINT = Path("run/checkpoint.bin")


@pytest.fixture(autouse=True)
def points() -> None:
    succeed("generate blobs -n 30000 -d 8 -k 1 -o x.npy", 0)


def results(folder: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.npy")}


def has_started() -> bool:
    return Path("run/.rowflock-lock").exists()


def ranks_of(job: subprocess.Popen[bytes]) -> list[int]:
    lists = Path(f"/proc/{job.pid}/task").glob("*/children")
    return [int(word) for children in lists for word in children.read_text().split()]


def test_fifty_kills_each_resume_to_the_same_bytes() -> None:
    seconds = succeed(f"{JOB} --checkpoint-every 0 -o straight", 1)["seconds"]["total"]
    moments = random.Random(0)
    resumed = 0
    for attempt in range(50):
        shutil.rmtree("run", ignore_errors=True)
        job = start(f"{JOB} --checkpoint-every 0 -o run", 0, has_started)
        time.sleep(moments.uniform(0, seconds))
        job.kill()
        job.wait()
        resumed += CHECKPOINT.exists()
        succeed(f"{JOB} --resume -o run", 1 + attempt % 3)
        assert results("run") == results("straight")
        assert sorted(os.listdir("run")) == sorted(os.listdir("straight"))
    assert resumed > 10


def test_sigusr1_saves_and_stops_and_the_folder_is_held_until_then() -> None:
    job = start(ENDLESS, 2, has_started)
    try:
        fail(2, "kmeans x.npy -k 2 -o run --overwrite", "another job", ranks=1)
    finally:
        job.send_signal(signal.SIGUSR1)
    assert job.wait(60) == 75
    assert os.listdir("run") == [CHECKPOINT.name]
    fail(2, ENDLESS, "--resume")
    fail(2, f"{ENDLESS} --resume --tol 0", "--tol 0.0001")
    fail(2, "spectral x.npy -k 2 -o run --resume", "k-means")
    os.truncate(CHECKPOINT, CHECKPOINT.stat().st_size - 1)
    fail(2, f"{ENDLESS} --resume", "cut short")


def test_ranks_of_j_save_and_stop_on_sigterm() -> None:
    job = start(f"{ENDLESS} -j 2 --resume", 0, has_started)
    job.terminate()
    assert job.wait(60) == 75
    assert CHECKPOINT.exists()


@pytest.mark.parametrize("victim", ["launcher", "rank"])
def test_the_last_checkpoint_survives_the_end_of_a_job(victim: str) -> None:
    job = start(f"{ENDLESS} --checkpoint-every 0", 3, CHECKPOINT.exists)
    if victim == "launcher":
        job.terminate()
    else:
        os.kill(ranks_of(job)[-1], signal.SIGKILL)
    assert job.wait(60) != 0
    before = CHECKPOINT.read_bytes()
    assert run(f"{ENDLESS} --resume --time-limit 2").returncode == 75
    assert CHECKPOINT.read_bytes() != before


@pytest.mark.parametrize("job", ["kmeans x.npy -k 40 --n-init 12", "bisect x.npy --balance 0.1"])
def test_one_command_line_serves_from_start_to_finish(job: str) -> None:
    fail(1, f"{job} -o run --resume --time-limit 0", "no progress")
    codes = []
    while 0 not in codes:
        done = run(f"{job} -o run --resume --time-limit {0.005 * 1.4 ** len(codes)}")
        assert done.returncode in (0, 75) or "no progress" in done.stderr
        codes.append(done.returncode)
    assert 75 in codes
    summary = Path("run/summary.json").read_text()
    assert json.loads(summary)["resumed"]
    shutil.copy("x.npy", "copy.npy")
    assert succeed(f"{job.replace('x.npy', 'copy.npy')} -o run --resume") == json.loads(summary)
    fail(2, f"{job} -o run --resume --seed 1", "--seed", "--overwrite")
    succeed("generate blobs -n 30000 -d 8 -k 2 -o x.npy --overwrite", 0)
    fail(2, f"{job} -o run --resume", "other data")
    assert Path("run/summary.json").read_text() == summary


@pytest.mark.parametrize("options", ["", "--format h5", "--format csv", "--checkpoint-every 0"])
def test_a_failed_write_leaves_the_earlier_run(options: str) -> None:
    succeed("kmeans x.npy -k 2 -o run", 0)
    before = results("run")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (50_000, 50_000))
    fail(1, f"{JOB} -o run --overwrite {options}", "cannot write", ranks=0, preexec_fn=limit)
    assert results("run") == before
    assert not list(Path("run").glob(".*"))


def test_checkpoints_of_format_1_still_resume() -> None:
    shutil.copytree(ROOT / "tests/stored/format-1", "old")
    for job in ("kmeans old/many.csv -k 5 --n-init 2", "spectral old/many.csv -k 3"):
        name = job.split()[0]
        assert succeed(f"{job} --resume -o old/stopped-{name}", 3)["resumed"]
        succeed(f"{job} -o {name}")
        assert succeed(f"score {name}/labels.csv --truth old/stopped-{name}/labels.csv")["ari"] == 1


def test_a_finished_run_is_not_taken_for_one_on_other_files() -> None:
    Path("t.csv").write_text("x\n1\nNA\n2\n9\n")
    Path("w.txt").write_text("1\n1\n1\n1\n")
    job = "kmeans t.csv -k 2 --missing drop --weights w.txt -o run"
    succeed(job)
    succeed(f"{job} --resume")
    Path("w.txt").write_text("1\n1\n5\n1\n")
    fail(2, f"{job} --resume", "older data")
    succeed(f"{job} --resume --overwrite")
    Path("t.csv").write_text("x\n1\n2\nNA\n9\n")
    Path("w.txt").write_text("1\n5\n1\n1\n")
    fail(2, f"{job} --resume", "other data")
    fail(2, "score run/labels.csv --truth w.txt -o run --overwrite", "would replace")
