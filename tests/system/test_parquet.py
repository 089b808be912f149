"""Parquet files as pyarrow, pandas and Polars write them."""

import datetime
import decimal
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import check_points, fail, succeed

X = np.random.default_rng(0).permutation(127 * 40).reshape(127, 40) % 120


def lists(x: np.ndarray, kind: str = "f4") -> pa.Array:
    return pa.array(list(x.astype(kind)))


@pytest.mark.parametrize(
    ("kind", "container", "options"),
    [
        ("f2", pa.list_, {"compression": "snappy"}),
        ("f2", lambda t: pa.list_(t, 40), {"compression": "zstd", "use_dictionary": False}),
        ("f4", pa.large_list, {"compression": "gzip", "row_group_size": 10}),
        ("f8", pa.list_, {"compression": "lz4", "data_page_version": "2.0"}),
        ("i1", pa.list_, {"compression": "brotli", "use_compliant_nested_type": False}),
        ("u1", pa.list_, {"compression": "none"}),
    ],
)
def test_a_list_column_is_the_features(kind: str, container: Any, options: dict) -> None:
    column = lists(X, kind).cast(container(pa.from_numpy_dtype(kind)))
    table = pa.table({"score": np.arange(127.0), "tags": [["a"]] * 127, "embedding": column})
    # Small pages make the later ranks pass over some.
    pq.write_table(table, "t.parquet", data_page_size=300, write_batch_size=100, **options)
    check_points("t.parquet", X)


def test_a_wide_table_has_any_numbers() -> None:
    kinds = ["f2", "f4", "f8", "i1", "u2", "i4", "u4", "i8"]
    columns = {f"x{j}": pa.array(X[:, j].astype(kinds[j % 8])) for j in range(40)}
    columns["x0"] = pa.array([decimal.Decimal(f"{v}.00") for v in X[:, 0]])
    others = {"name": ["a"] * 127, "day": [datetime.date(2020, 1, 1)] * 127, "id": np.arange(127)}
    pq.write_table(pa.table(others | columns), "t.parquet", row_group_size=50)
    check_points("t.parquet", X)
    check_points("t.parquet", X[:, [9, 2, 5]], "--columns x9,x2,x5")
    succeed("kmeans t.parquet -k 3 -o fit")
    assert pq.read_table("fit/centers.parquet").column_names == list(columns)
    succeed("predict fit t.parquet -o again")
    assert pq.read_table("again/labels.parquet") == pq.read_table("fit/labels.parquet")


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([f"{i:03}" if i % 2 else f"{i}" for i in range(127)]),
        pa.array([str(i) for i in range(127)]),
        pa.array(np.arange(127, dtype="i4") - 5),
        pa.array(np.arange(127, dtype="u8") + 2**63),
        pa.array([bytes([i, 0, 255]) for i in range(127)]),
        pa.array([uuid.UUID(int=i * 10**30).bytes for i in range(127)], pa.uuid()),
        pa.array(np.arange(127).astype("datetime64[us]")),
        pa.array([(-1) ** i * 10**25 + i for i in range(127)], pa.decimal128(38)),
    ],
    ids=lambda ids: str(ids.type),
)
def test_ids_come_back_unchanged(ids: pa.Array) -> None:
    pq.write_table(pa.table({"id": ids, "v": lists(X)}), "t.parquet")
    succeed("kmeans t.parquet -k 5 --nearest 2 -o run", 3)
    table = pq.read_table("run/labels.parquet")
    assert table.column_names == ["id", "label", "nearest", "distances"]
    assert table["id"].combine_chunks() == ids
    centers = np.stack(pq.read_table("run/centers.parquet")["v"].to_numpy())
    distances = np.linalg.norm(X[:, None] - centers, axis=2)
    assert np.array_equal(table["label"], distances.argmin(1))
    assert np.allclose(table["distances"].to_pylist(), np.sort(distances)[:, :2])


def test_a_folder_of_shards_keeps_the_pandas_index() -> None:
    frame = pd.DataFrame({"v": list(X.astype("f2"))})
    Path("d/year=2").mkdir(parents=True)
    frame[:7].to_parquet("d/a.parquet")
    frame[:0].to_parquet("d/b.parquet")
    frame[7:100].to_parquet("d/c.parquet")
    frame[100:].to_parquet("d/year=2/a.parquet", index=True)
    for name in ("_SUCCESS", ".a.parquet.crc", "_metadata"):
        Path("d", name).write_text("no data")
    check_points("d", X)
    for ranks in (1, 4):
        succeed(f"kmeans d -k 3 -o on{ranks}", ranks)
    assert Path("on1/labels.parquet").read_bytes() == Path("on4/labels.parquet").read_bytes()
    assert list(pd.read_parquet("on4/labels.parquet")["id"]) == list(range(127))
    assert succeed("score on1/labels.parquet --truth on4/labels.parquet")["ari"] == 1


def test_nulls_are_gaps() -> None:
    rows = X.tolist()
    rows[0], rows[90], rows[100][3] = None, [], None
    pl.DataFrame({"v": rows}, schema={"v": pl.List(pl.UInt8)}).write_parquet("t.parquet")
    fail(2, "kmeans t.parquet -k 1", "row 0", "null", "--missing")
    succeed("kmeans t.parquet -k 1 --missing drop --format npy -o drop", 3)
    assert list(np.flatnonzero(np.load("drop/labels.npy") < 0)) == [0, 90, 100]
    assert np.allclose(np.load("drop/centers.npy"), np.delete(X, [0, 90, 100], 0).mean(0))
    x = X.astype(float)
    x[[0, 90]] = x[100, 3] = np.nan
    assert np.allclose(succeed("kmeans t.parquet -k 1 --missing mean")["means"], np.nanmean(x, 0))


def test_bad_files_are_named() -> None:
    rows = X.tolist()
    rows[99].pop()
    pq.write_table(pa.table({"v": rows, "w": lists(X)}), "t.parquet")
    fail(2, "kmeans t.parquet -k 1", "several columns", "--columns")
    fail(2, "kmeans t.parquet -k 1 --columns v", "row 99", "39 values")
    Path("cut.parquet").write_bytes(Path("t.parquet").read_bytes()[:-50])
    fail(2, "kmeans cut.parquet -k 1", "cut.parquet", "cut short")
    with pa.ipc.new_file("t.arrow", pa.schema([])):
        pass
    fail(2, "kmeans t.arrow -k 1", "Arrow")
    fail(2, "kmeans t.arrow:/v -k 1", "Arrow")


@pytest.mark.parametrize("name", [int, "n{}".format])
def test_edges_make_a_graph(name: Any) -> None:
    pairs = [(i, j) for i in range(10) for j in range(i) if i // 5 == j // 5] + [(4, 5)]
    edges = pd.DataFrame([(0.25, name(j), name(i)) for i, j in pairs])
    edges.set_axis(["weight", "target", "source"], axis=1).to_parquet("g.parquet")
    assert succeed("bisect g.parquet -o cut", 3)["cut_weight"] == 0.25
    table = pd.read_parquet("cut/labels.parquet")
    assert list(table["id"]) == [name(i) for i in range(10)]
    assert list(table["label"] == table["label"][0]) == [True] * 5 + [False] * 5
    assert np.isclose(np.linalg.norm(table["fiedler"]), 1)


def test_weights_and_truth_go_by_id() -> None:
    frame = pd.DataFrame({"v": list(X), "w": 1.0 + X[:, 0], "kind": np.arange(127) % 2})
    frame.index = pd.RangeIndex(0, 253, 2)
    frame.to_parquet("t.parquet")
    Path("other").mkdir()
    backwards = frame[::-1].assign(kind=lambda rows: rows["kind"].mask(rows.index < 9))
    backwards[:50].to_parquet("other/0.parquet")
    backwards[50:].to_parquet("other/1.parquet")
    succeed("kmeans t.parquet -k 1 --weights other:/w --format npy -o run", 3)
    assert np.allclose(np.load("run/centers.npy"), np.average(X, 0, frame["w"]))
    assert succeed("score t.parquet:/kind --truth other:/kind", 3)["ari"] == 1
    fail(2, "kmeans t.parquet -k 1 --weights t.parquet:/w --columns w,kind", "a feature too")
    np.savetxt("t.csv", np.c_[X[:, :2], frame["w"]], delimiter=",")
    fail(2, "kmeans t.csv -k 1 --weights t.csv:/3", "a feature too")
    succeed("kmeans t.csv -k 1 --weights t.csv:/3 --columns ^3 --format npy -o text", 2)
    assert np.allclose(np.load("text/centers.npy"), np.average(X[:, :2], 0, frame["w"]))


def test_weights_in_shards_are_no_feature_and_labels_go_by_any_spelling() -> None:
    Path("e").mkdir()
    for name in "ab":
        pd.DataFrame({"x": X[:, 0], "Kind": np.arange(len(X)) % 3 + 1}).to_parquet(
            f"e/{name}.parquet"
        )
    fail(2, "kmeans e/a.parquet e/b.parquet -k 1 --weights e:/kind", "a feature too")
    fail(2, "kmeans e/b.parquet -k 1 --weights e:/kind", "a feature too")
    Path("linked.parquet").hardlink_to("e/b.parquet")
    fail(2, "kmeans e/b.parquet -k 1 --weights linked.parquet:/kind", "a feature too")
    assert succeed("score e/a.parquet:/kind --truth e/b.parquet:/2", 2)["ari"] == 1


def test_shards_of_edges_keep_vertices_of_different_widths() -> None:
    Path("e").mkdir()
    ends = np.array([[1, 2], [2, 3]])
    for name, listed in {"a": ends + 2**32, "b": ends.astype(np.int32)}.items():
        pd.DataFrame(listed, columns=["source", "target"]).to_parquet(f"e/{name}.parquet")
    succeed("bisect e -o run", 2)
    assert pd.read_parquet("run/labels.parquet")["id"].tolist() == [
        1,
        2,
        3,
        *range(2**32 + 1, 2**32 + 4),
    ]


def test_shards_must_hold_the_same_lists() -> None:
    for name in ("text", "image"):
        pq.write_table(pa.table({name: lists(X)}), f"{name}.parquet")
    fail(2, "kmeans text.parquet image.parquet -k 2", "differently")


@pytest.mark.parametrize("third", ["year", "strength"])
def test_the_weights_of_edges_are_chosen_as_in_text(third: str) -> None:
    ring = np.arange(12)
    edges = pd.DataFrame({"source": ring, "target": (ring + 1) % 12, third: 2000 + ring})
    edges.to_parquet("g.parquet")
    edges.to_csv("g.csv", index=False)
    ours, text = (succeed(f"bisect g.{kind} --as edges") for kind in ("parquet", "csv"))
    assert ours["cut_weight"] == text["cut_weight"]
    assert (ours["cut_weight"] == 2) == (third == "year")
