"""The site's own settings of MPI stand."""

import subprocess
from pathlib import Path

import pytest

from support import command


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
