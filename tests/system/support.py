"""Runs the program as a user does."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["ROWFLOCK_BUILD_DIR"])
PROGRAM = str(BUILD / "rowflock")


def command(arguments: str, ranks: int) -> list[str]:
    """With 0 ranks there is no launcher."""
    launcher = ["mpirun", "-np", str(ranks)] if ranks else []
    return [*launcher, PROGRAM, *shlex.split(arguments)]


def run(arguments: str, ranks: int = 2, **options: Any) -> subprocess.CompletedProcess[str]:
    words = command(arguments, ranks)
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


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
