"""The manual's tables, each of which follows a mark with the name of its suite."""

import re
from pathlib import Path

PAGES = Path(__file__).parents[2] / "docs"


def find_table(suite: str) -> tuple[Path, str, str, str]:
    """The page, and its text before the table, of the table, and after it."""
    mark = f"<!-- scripts/benchmark {suite} -->\n"
    (page,) = (page for page in PAGES.glob("*.md") if mark in page.read_text())
    before, table, after = re.split(re.escape(mark) + r"((?:\|.*\n)*)", page.read_text())
    return page, before + mark, table, after


def replace_table(suite: str, table: str) -> None:
    page, before, _, after = find_table(suite)
    page.write_text(before + table + after)


def read_table(suite: str) -> list[dict[str, str]]:
    _, _, table, _ = find_table(suite)
    header, _, *rows = (line[2:-2].split(" | ") for line in table.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]
