"""The site's own settings of MPI stand."""

import os
import subprocess
from pathlib import Path

import pytest

from support import command, fail, succeed


@pytest.mark.parametrize("ranks", [0, 2])
def test_parameter_files_beat_our_defaults(ranks: int, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("OMPI_MCA_pml")
    monkeypatch.delenv("OMPI_MCA_btl")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path(".openmpi").mkdir()
    for choice in ("ob1", "unheard_of"):
        Path(".openmpi/mca-params.conf").write_text(f"# the site's choice\npml = {choice}\n")
        done = subprocess.run(command("--version", ranks), capture_output=True, text=True)
        assert (done.returncode == 0) == (choice == "ob1")
    if ranks == 0:  # mpirun sometimes fails to relay the help text of its ranks
        assert "unheard_of" in done.stderr


def test_j_starts_ranks_and_changes_no_byte() -> None:
    succeed("generate blobs -n 40000 -o large.npy -j 2", 0)
    succeed("generate blobs -n 100 -o small.npy", 0)
    assert succeed("kmeans large.npy -k 5 -j 3 -o three", 0)["ranks"] == 3
    assert succeed("kmeans large.npy -k 5 -j 1 -o one", 0)["ranks"] == 1
    assert Path("one/centers.npy").read_bytes() == Path("three/centers.npy").read_bytes()
    assert succeed("kmeans large.npy -k 5 -j all", 0)["ranks"] <= len(os.sched_getaffinity(0))
    assert succeed("kmeans small.npy -k 5 -j all", 0)["ranks"] == 1
    fail(2, "kmeans large.npy -k 0 -j 2", "-k must", ranks=0)
    fail(2, "kmeans large.npy -k 2 -j 0", "-j takes", ranks=0)
    fail(2, "kmeans large.npy -k 2 -j 3", "under a launcher", ranks=2)
