"""What a run shows: its page in a browser, and its progress."""

import os
import pty
import re
import subprocess
from pathlib import Path

from support import command, run, succeed


def rendered(folder: str) -> str:
    """The document as Chromium has built it."""
    page = Path(folder, "report.html").resolve()
    words = ["chromium", "--headless", "--no-sandbox", "--user-data-dir=browser", "--dump-dom"]
    words += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    return subprocess.check_output([*words, page.as_uri()], text=True, timeout=120)


def test_each_page_has_its_plots_and_keeps_text_as_text() -> None:
    succeed("generate moons -n 600 --noise 0.1 -o moons.csv")
    rows = Path("moons.csv").read_text().split("\n", 1)[1]
    Path("<script>.csv").write_text(f"<img src=x>,</svg><b>\n{rows}")
    plots = {
        "kmeans -k 2:4": ["Points (600 shown)", "Cluster sizes", "Loss", "Choice of k"],
        "spectral -k auto": ["Points (600 shown)", "Eigenvalues", "gap after k"],
        "bisect": ["spectral coordinates", "Fiedler vector", "split"],
    }
    for job, texts in plots.items():
        succeed(f"{job} '<script>.csv' -o run --overwrite")
        document = rendered("run")
        for text in [*texts, "Time by phase", "&lt;script&gt;.csv"]:
            assert text in document
        assert len(re.findall(r"M\d+ \d+h0", document)) >= 600
        assert not re.search(r"<(script|img|b|link)\b|https?:|url\(", document)


def test_progress_is_a_bar_on_a_terminal_and_lines_elsewhere() -> None:
    succeed("generate blobs -n 100000 -d 20 -k 1 -o x.npy")
    endless = "kmeans x.npy -k 200 --n-init 1000000"

    def watch(ranks: int, reader: int, writer: int, wanted: bytes) -> bytes:
        with subprocess.Popen(command(endless, ranks), stderr=writer) as job:
            os.close(writer)
            seen = b""
            while wanted not in seen and len(seen) < 2000:
                seen += os.read(reader, 999)
            job.terminate()
        os.close(reader)
        return seen

    assert re.search(rb"\r.*\[#* +\] \d+%, loss", watch(0, *pty.openpty(), b"loss"))
    lines = watch(2, *os.pipe(), b"loss")
    assert re.search(rb"rowflock: \d+ s: .*loss", lines)
    assert b"\r" not in lines
    assert run("kmeans x.npy -k 2 --quiet").stderr == ""
