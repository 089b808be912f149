"""Jobs on more than fits in --memory."""

import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from support import command, fail, start, succeed

LIMIT = 150 << 20
TIGHT = "--memory 150M"


def mixture(n: int, d: int) -> np.ndarray:
    rng = np.random.default_rng(d)
    centers = 3 * rng.standard_normal((20, d), "f4")
    return centers[rng.integers(20, size=n)] + rng.standard_normal((n, d), "f4")


@pytest.fixture(scope="module")
def large(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("large") / "x.npy"
    np.save(path, mixture(200_000, 192))
    return path


@pytest.fixture(autouse=True)
def scratch(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> Iterator[None]:
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield
    assert not list(tmp_path.glob("tmp/rowflock*"))


def check_same(first: str, second: str, names: str = "labels centers") -> None:
    for name in names.split():
        assert Path(first, f"{name}.npy").read_bytes() == Path(second, f"{name}.npy").read_bytes()


def check_streams(job: str, names: str = "labels centers") -> None:
    assert not succeed(f"{job} --format npy -o held")["streamed"]
    summary = succeed(f"{job} --format npy -o streamed {TIGHT}")
    assert summary["streamed"] and summary["peak_rss_bytes"] < LIMIT
    check_same("held", "streamed", names)


@pytest.mark.parametrize(
    "options", ["-k 20 --standardize", "-k 600 --metric cosine --max-iter 2 --columns 2-"]
)
def test_an_array_streams(large: Path, options: str) -> None:
    check_streams(f"kmeans {large} {options}")


def test_predict_reads_once(large: Path) -> None:
    succeed(f"kmeans {large} -k 20 -o fit")
    summary = succeed(f"predict fit {large} -o new")
    assert summary["streamed"] and summary["passes"] == 1 and summary["peak_rss_bytes"] < LIMIT
    check_same("fit", "new", "labels")


def test_uneven_shards_of_parquet_are_spooled(large: Path) -> None:
    x = np.load(large)
    Path("d").mkdir()
    for number, rows in enumerate(np.split(x, [60_000, 140_000])):
        column = pa.FixedSizeListArray.from_arrays(rows.ravel(), x.shape[1])
        pq.write_table(pa.table({"v": column}), f"d/{number}.parquet", use_dictionary=False)
    check_streams("kmeans d -k 20")


def test_text_is_spooled() -> None:
    rows = "".join(",".join(map(str, row)) + "\n" for row in mixture(1000, 100).astype(int))
    Path("t.csv").write_text(rows * 200 + "1,2\n")
    check_streams("kmeans t.csv -k 20 --missing drop --header no")


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix])
def test_sparse_rows_are_spooled(large: Path, form: Any) -> None:
    x = np.load(large)
    # The first rows are far longer than the others.
    x *= x > np.where(np.arange(len(x)) < 30_000, -9, 6)[:, None]
    x[:, 0] = 1
    anndata.AnnData(form(x)).write_h5ad("c.h5ad")
    check_streams("kmeans c.h5ad -k 4 --metric cosine --max-iter 3")


def test_a_killed_job_resumes_on_other_ranks(large: Path) -> None:
    job = f"kmeans {large} -k 60 --max-iter 20"
    succeed(f"{job} -o whole")
    saved = Path("run/checkpoint.bin").exists
    running = start(f"{job} {TIGHT} --checkpoint-every 0 -o run", 0, saved)
    running.kill()
    assert running.wait() == -signal.SIGKILL
    summary = succeed(f"{job} --memory 130M --resume -o run", 3)
    assert summary["resumed"]
    check_same("whole", "run")


@pytest.mark.parametrize("truncates", [False, True])
def test_a_file_that_changes_is_an_error(large: Path, truncates: bool) -> None:
    Path("x.npy").write_bytes(large.read_bytes())
    words = command(f"kmeans x.npy -k 100 --n-init 99 {TIGHT} --checkpoint-every 0 -o run", 2)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None and not Path("run/checkpoint.bin").exists():
            pass
        with open("x.npy", "r+b") as file:
            os.ftruncate(file.fileno(), 1000) if truncates else os.pwrite(
                file.fileno(), b"abcd", 999
            )
        errors = job.communicate(timeout=60)[1]
    assert job.returncode == 2 and errors.count("x.npy has changed") == 1
    assert not Path("run/labels.npy").exists()


def test_what_cannot_fit_is_refused(large: Path) -> None:
    fail(2, f"kmeans {large} -k 100000 {TIGHT}", "needs", "--memory")
    fail(2, f"kmeans {large} -k 2 --memory 400", "400M")
