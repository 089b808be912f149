"""Puts a suite's output into the manual, in place of the table that follows its mark."""

import re
from pathlib import Path

PAGES = Path(__file__).parents[2] / "docs"


def replace_table(suite: str, table: str) -> None:
    mark = f"<!-- scripts/benchmark {suite} -->\n"
    pattern = re.compile(re.escape(mark) + r"(\|.*\n)*")
    (page,) = (page for page in PAGES.glob("*.md") if mark in page.read_text())
    page.write_text(pattern.sub(lambda _: mark + table, page.read_text()))
