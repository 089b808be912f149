from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    # Shared memory alone starts faster.
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")
    monkeypatch.setenv("OMPI_MCA_btl", "^openib,ofi,uct,tcp")
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")
