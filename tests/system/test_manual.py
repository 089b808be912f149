"""The manual's samples run as written. Those marked `bash`, not `sh`, build or need a cluster."""

import re
from pathlib import Path

import pytest

from support import BUILD, ROOT, samples, shell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if samples(p, "sh") and p.name != "recipes.md"], ids=lambda p: p.name
)
def test_commands(page: Path) -> None:
    shell("".join(samples(page, "sh")))


@pytest.mark.parametrize("page", [p for p in PAGES if samples(p, "python")], ids=lambda p: p.name)
def test_python(page: Path) -> None:
    for sample in samples(page, "python"):
        Path("sample.py").write_text(sample)
        shell(f"{'mpirun -np 2' if 'mpi4py' in sample else ''} python sample.py")


def test_code() -> None:
    (program,) = samples(ROOT / "docs/library.md", "cpp")
    assert all(line in program for page in PAGES for line in samples(page, "cpp"))
    Path("sample.cpp").write_text(program)
    flags = f"-std=c++20 -DOMPI_SKIP_MPICXX -I'{ROOT}/include' -L'{BUILD}' -Wl,-rpath,'{BUILD}'"
    shell(f"mpicxx sample.cpp {flags} -lrowflock && mpirun -np 2 ./a.out | grep 'inertia 2;'")


def test_every_array_of_a_checkpoint_is_documented() -> None:
    source = (ROOT / "src/jobs/arrays.cpp").read_text()
    page = (ROOT / "docs/checkpoints.md").read_text()
    names = re.findall(r'"(\w+/(?:\w+/)*)?(\w*)",', source)
    assert len(names) > 70
    assert all(f"`{part}`" in page for name in names for part in name if part)


def test_links_and_named_tests_exist() -> None:
    tests = "".join(path.read_text() for path in (ROOT / "tests/library").glob("*.cpp"))
    for page in PAGES:
        text = page.read_text()
        for name in re.findall(r"Test:\s+`\w+/(\w+)`", text):
            assert f"BOOST_AUTO_TEST_CASE({name})" in tests
        for file, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists()
            assert not anchor or f"#-{anchor}\n" in target.read_text().lower().replace(" ", "-")
