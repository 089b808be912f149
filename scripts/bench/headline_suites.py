"""The table and the picture that open the benchmark page, made from the tables below them."""

import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from manual import PAGES, read_table
from table import Table, pictures

Row = dict[str, str]
SpeedUp = Callable[[Row], float]


def as_printed(row: Row, column: int = -1) -> float:
    """The least of the speed-ups in one of the row's cells."""
    return min(map(float, re.findall(r"([\d.]+)×", list(row.values())[column])))


def against(peer: str, seconds: str) -> SpeedUp:
    """From the peer's column and ours, in whose cells the pattern finds the time."""

    def speed_up(row: Row) -> float:
        theirs, ours = (float(re.findall(seconds, row[name])[0]) for name in (peer, "rowflock"))
        return theirs / ours

    return speed_up


@dataclass(frozen=True)
class Headline:
    job: str
    peer: str
    answer: str
    suite: str
    rows: str = "geometric mean"
    speed_up: SpeedUp = as_printed

    def value(self) -> float:
        table = read_table(self.suite)
        chosen = [row for row in table if re.match(self.rows, next(iter(row.values())))]
        return statistics.geometric_mean(map(self.speed_up, chosen))


HEADLINES = [
    Headline(
        "k-means, default fit", "scikit-learn or oneDAL", "Equal or less inertia, to 0.01%", "fit"
    ),
    Headline("k-means, 30 iterations", "scikit-learn, oneDAL or FAISS", "The same", "iterations"),
    Headline("k-means, thousands of centres", "QGKMeans", "Less inertia", "large-k"),
    Headline(
        "k-means, thousands of centres",
        "SuperKMeans",
        "Much less inertia",
        "large-k",
        ".* k = ",
        against("SuperKMeans", r"^[\d.]+"),
    ),
    Headline(
        "Cosine k-means, few centres",
        "FAISS",
        "Less inertia",
        "sizes",
        "cosine",
        partial(as_printed, column=3),
    ),
    Headline("Fiedler vector", "SLEPc LOBPCG, PRIMME or SciPy", "The same", "fiedler"),
    Headline("Approximate neighbours", "PyNNDescent", "Equal recall", "neighbors", ".*approximate"),
    Headline("Spectral clustering of points", "scikit-learn", "Higher ARI", "spectral", ""),
    Headline("100 communities", "Leiden", "Equal or higher ARI", "many-clusters", ".*k = 100"),
    Headline("Balanced cuts of meshes", "Mt-KaHyPar quality", "Slightly smaller cuts", "partition"),
    Headline(
        "Balanced cuts of meshes",
        "METIS",
        "Smaller cuts",
        "partition",
        "copter2|mdual",
        against("METIS", r"([\d.]+) s"),
    ),
    Headline("Reading CSV", "pandas or pyarrow", "The same", "reading", "CSV, (?!gzip)"),
    Headline("Reading gzipped CSV", "pyarrow", "The same", "reading", "CSV, gzip"),
    Headline("Reading Parquet, lists", "pyarrow", "The same", "parquet", ".*lists"),
    Headline("Reading Parquet, 300 columns", "pyarrow", "The same", "parquet", ".*columns"),
]


def plot(bars: list[tuple[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    names, values = zip(*reversed(bars), strict=True)
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.subplots()
    colours = ["#2873bd" if value >= 1 else "#d9593a" for value in values]
    drawn = axes.barh(names, [value - 1 for value in values], left=1, color=colours)
    axes.bar_label(drawn, [f"{value:.1f}×" for value in values], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="rowflock's speed-up over the peer")
    axes.set_xlim(min(*values, 1) / 2, max(values) * 2)
    axes.xaxis.set_major_formatter("{x:g}×")
    figure.savefig(path, dpi=100, metadata={"Software": None})


def headlines(_wanted: Callable[[str], bool]) -> None:
    table = Table("Job", "Peer", "Speed-up", "rowflock's answer")
    for line in HEADLINES:
        table.row(line.job, line.peer, f"{line.value():.1f}×", line.answer)
    bars = [(f"{line.job}: {line.peer}", line.value()) for line in HEADLINES]
    pictures.append(lambda: plot(bars, PAGES / "headlines.png"))
