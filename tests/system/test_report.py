"""What a run shows: its page in a browser, and its progress."""

import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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
        "kmeans -k 2:4": ["Points (600 shown)", "Cluster sizes", "Choice of k"],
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


def cells(document: str, title: str) -> list[list[str]]:
    """The text of the table under a heading, without its first row."""
    table = document.split(f"<h2>{title}</h2>")[1].split("</table>")[0]
    rows = [re.split(r"<t[dh]\b[^>]*>", row)[1:] for row in table.split("<tr>")[2:]]
    return [[re.sub(r"<[^>]*>", "", cell).strip() for cell in row] for row in rows]


@pytest.mark.parametrize("job", ["kmeans", "kmeans --weights w.npy", "spectral"])
def test_the_page_says_what_sets_each_cluster_apart(job: str) -> None:
    rng = np.random.default_rng(0)
    group = np.arange(900) % 3
    income = 40_000 + 50_000 * (group == 1) + rng.normal(0, 2000, 900)
    table = pd.DataFrame({"id": [f"<c{i}>" for i in range(900)], "income": income})
    table["age"] = 30 + 35 * (group == 2) + rng.normal(0, 2, 900)
    table["postcode"] = 50_000 + 20_000 * (group > 0) + rng.normal(0, 900, 900)
    table.loc[4, "age"] = np.nan
    table.to_csv("t.csv", index=False)
    np.save("w.npy", np.full(900, 2.0))
    options = "t.csv -k 3 --missing drop"
    assert "'income' and 'postcode' have" in succeed(f"{job} {options}")["notes"][0]
    succeed(f"{job} {options} --standardize -o run", 3)

    table = table.set_index("id").dropna()
    labels = pd.read_csv("run/labels.csv", index_col="id")["label"][table.index]
    scaled = (table - table.mean()) / table.std(ddof=0)
    squares = ((scaled - scaled.groupby(labels).transform("mean")) ** 2).sum(axis=1)
    page = Path("run/report.html").read_text().replace("&#60;", "[").replace("&#62;", "]")
    centres = cells(page, "Their centres")
    for label, rows, _, spread, traits, typical, distant in cells(page, "The clusters"):
        own = squares[labels == int(label)].sort_values().rename(lambda name: f"[{name[1:-1]}]")
        assert int(rows) == len(own) and float(spread) == pytest.approx(own.mean() ** 0.5, 0.01)
        assert (typical, distant) == (" ".join(own.index[:3]), " ".join(own.index[:-4:-1]))
        first = int(own.index[0][2:-1]) % 3
        assert traits.startswith(["low postcode", "high income", "high age"][first])
        means = [float(cell.replace(",", "")) for cell in centres[1 + int(label)][1:]]
        assert means == pytest.approx(list(table[labels == int(label)].mean()), 0.01)
    assert re.search(r"\d+% of the variance: [+−](income|age|postcode)", page)


def test_many_clusters_get_distributions_and_empty_plots_are_left_out() -> None:
    succeed("generate blobs -n 5000 -d 64 -k 300 -o x.npy")
    succeed("kmeans x.npy -k 300 -o run")
    page = Path("run/report.html").read_text()
    extremes = cells(page, "The extremes among the clusters")
    sizes = np.bincount(np.load("run/labels.npy"))
    assert len(extremes) == 20 and extremes[0][0].endswith("largest")
    assert (int(extremes[0][1]), int(extremes[5][1])) == (sizes.max(), sizes.min())
    assert "Cluster spreads" in page and page.count("<rect") <= 82
    assert "Their centres" not in page and "of the variance" not in page
    succeed("generate blobs -n 5000 -k 3 -o few.npy")
    succeed("kmeans few.npy -k 3 -o flat")
    assert "<h2>Loss" not in Path("flat/report.html").read_text()


@pytest.mark.parametrize("job", ["kmeans", "kmeans --weights w.npy"])
def test_constant_and_rare_columns_are_no_traits_and_close_values_differ(job: str) -> None:
    rng = np.random.default_rng(1)
    n = 60_000
    table = pd.DataFrame({"lat": 52.46 + 0.08 * (np.arange(n) % 2) + rng.normal(0, 0.004, n)})
    table = table.assign(constant=0.1, rare=1e-4 * (rng.random(n) < 0.0005))
    table.insert(0, "id", [f"{'a-long-path/' * 20}é{i}" for i in range(n)])
    table.to_parquet("t.parquet")
    np.save("w.npy", np.ones(n))
    succeed(f"{job} t.parquet -k 2 -o run", 2)
    rows = cells(Path("run/report.html").read_text(), "The clusters")
    assert sorted(row[4] for row in rows) == ["high lat: 52.54", "low lat: 52.46"]
    assert all(len(set(row[5].split())) == 3 for row in rows)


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
