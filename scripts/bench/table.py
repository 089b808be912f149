"""Prints results as Markdown, a row at a time."""

import math
import statistics
from collections.abc import Callable, Sequence

from measure import Result

printed: list[str] = []
pictures: list[Callable[[], None]] = []
"""Each draws one into the manual."""


def emit(line: str) -> None:
    printed.append(line + "\n")
    print(line, flush=True)


class Table:
    def __init__(self, *columns: str) -> None:
        self.row(*columns)
        emit("|" + "---|" * len(columns))

    def row(self, *cells: object) -> None:
        emit("| " + " | ".join(map(str, cells)) + " |")


class Comparison(Table):
    """Each cell holds seconds, peak memory and a measure of quality."""

    def __init__(self, quality: str) -> None:
        cell = f"seconds, MB, {quality}"
        super().__init__("Workload", f"rowflock: {cell}", "Peers, fastest first", "Speed-up")
        self.ratios: list[float] = []

    def compare(
        self, name: str, ours: Result, peers: Sequence[Result], quality: Callable[[Result], str]
    ) -> None:
        def cell(result: Result) -> str:
            if math.isinf(result.seconds):
                return ""
            return f"{result.seconds:.3g} s, {result.peak_bytes / 1e6:.0f} MB, {quality(result)}"

        ranked = sorted(peers, key=lambda result: result.seconds)
        ratio = ranked[0].seconds / ours.seconds if ranked else math.inf
        if math.isfinite(ratio):
            self.ratios.append(ratio)
        others = "<br>".join(f"{result.name} {cell(result)}".strip() for result in ranked)
        self.row(name, cell(ours), others, f"{ratio:.1f}×" if math.isfinite(ratio) else "–")

    def close(self) -> None:
        if len(self.ratios) > 1:
            self.row("geometric mean", "", "", f"**{statistics.geometric_mean(self.ratios):.1f}×**")
