"""The Debian package and the CMake package, used from outside the checkout."""

import subprocess
from pathlib import Path

from support import BUILD, ROOT


def call(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], text=True, timeout=300)


def test_the_debian_package_runs_both_jobs_and_serves_cmake() -> None:
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (package,) = Path().glob("*.deb")
    assert "libslepc" in call("dpkg-deb", "--field", package, "Depends")
    call("dpkg-deb", "--extract", package, "root")
    prefix = Path("root/usr").resolve()
    assert (prefix / "share/rowflock/slurm/srun.sbatch").exists()
    launch = ("mpirun", "-np", 2, prefix / "bin/rowflock")
    call(*launch, "generate", "moons", "-o", "moons.npy")
    for job in ("kmeans", "spectral"):
        assert "sizes" in call(*launch, job, "moons.npy", "-k", 2)

    call("cmake", "-S", ROOT / "docs/example", "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "example")
    lines = sorted(call("mpirun", "-np", 4, "example/two_teams").splitlines())
    assert lines[0].startswith("k-means: ARI 0.2")
    assert lines[1] == "spectral: ARI 1.00"
