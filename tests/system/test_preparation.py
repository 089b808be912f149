"""Options that prepare the input, from the command line through to predict."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io

from support import ROOT, fail, succeed

GAPS = [3, 40, 119]


@pytest.fixture
def frame() -> pd.DataFrame:
    """Two groups that show in `small` alone, and only once `large` no longer drowns it."""
    rng = np.random.default_rng(1)
    small = np.arange(120) % 2 * 1e-3 + rng.normal(0, 1e-5, 120)
    table = pd.DataFrame({"key": np.arange(120) + 500, "large": rng.normal(0, 1e3, 120)})
    table = table.assign(small=small, other=rng.normal(0, 1, 120))
    table.loc[GAPS, "small"] = np.nan
    table.to_csv("t.csv", index=False)
    return table


@pytest.mark.parametrize("method", ["kmeans", "spectral"])
def test_predict_repeats_the_preparation(frame: pd.DataFrame, method: str) -> None:
    fail(2, f"{method} t.csv -k 2", "line 5, column 3", "--missing drop")
    choices = "--columns small,large --id-column key --missing drop --standardize"
    summary = succeed(f"{method} t.csv -k 2 {choices} -o run", 3)
    assert (summary["n"], summary["dropped"], summary["columns"]) == (120, 3, ["small", "large"])
    labels = pd.read_csv("run/labels.csv")
    assert list(labels["id"]) == list(frame["key"])
    assert list(np.flatnonzero(labels["label"] == -1)) == GAPS
    kept = labels["label"].drop(GAPS)
    assert (kept == (kept.index + kept[0]) % 2).all()
    if method == "kmeans":
        means = frame.drop(GAPS).groupby(kept)[["small", "large"]].mean()
        assert np.allclose(pd.read_csv("run/centers.csv"), means, rtol=1e-9)

    frame[frame.columns[::-1]][30:].to_csv("reordered.csv", index=False)
    np.save("bare.npy", frame[30:].to_numpy())
    for name in ("reordered.csv", "bare.npy"):
        succeed(f"predict run {name} --format csv -o new --overwrite")
        assert np.array_equal(pd.read_csv("new/labels.csv"), labels[30:])


def test_a_graph_numbers_rows_as_the_input_does(frame: pd.DataFrame) -> None:
    succeed("graph t.csv --columns 2-3 --missing drop --neighbors 1 --format npy -o run", 3)
    x = frame[["large", "small"]].to_numpy()
    squares = np.nan_to_num(((x[:, None] - x) ** 2).sum(axis=2), nan=np.inf)
    np.fill_diagonal(squares, np.inf)
    expected = squares.argmin(axis=1)
    expected[GAPS] = -1
    assert np.array_equal(np.load("run/neighbors.npy")[:, 0], expected)
    w = io.mmread("run/graph.mtx", spmatrix=False).toarray()
    assert list(np.flatnonzero(w.sum(axis=1) == 0)) == GAPS
    assert all(w[i, j] > 0 for i, j in enumerate(expected) if j >= 0)


@pytest.mark.usefixtures("frame")
def test_options_from_a_file() -> None:
    Path("job.toml").write_text(
        '\ufeff# job\r\ncolumns = ["small", "large"]\r\nmissing = "drop"\r\nstandardize = true\r\n'
        "[spectral]\nneighbors = 5\n[kmeans]\nk = 4\nmax_iter = 7\nno-refine = false\n"
    )
    options = succeed("kmeans t.csv --config job.toml --max-iter 9")["options"]
    assert (options["k"], options["max_iter"], options["standardize"]) == ("4", 9, True)
    assert (options["columns"], options["no_refine"]) == ("small,large", False)
    Path("job.toml").write_text("colour = 3\n")
    fail(2, "kmeans t.csv -k 2 --config job.toml", "job.toml", "--colour")


@pytest.mark.parametrize("name", ["kmeans", "spectral"])
def test_run_folders_of_format_1_still_predict(name: str) -> None:
    shutil.copytree(ROOT / "tests/stored/format-1", "old")
    succeed(f"predict old/{name} old/points.csv -o new")
    assert Path("new/labels.csv").read_text() == Path(f"old/{name}/labels.csv").read_text()
    succeed(f"kmeans old/points.csv -k 2 --format npy -o old/{name} --overwrite")
    assert not Path(f"old/{name}/labels.csv").exists()


@pytest.mark.parametrize("name", ["kmeans-csv", "kmeans-h5", "spectral-npy"])
def test_run_folders_of_format_2_still_predict_and_score(name: str) -> None:
    shutil.copytree(ROOT / "tests/stored/format-2", "old")
    kind = name.split("-")[1]
    succeed(f"predict old/{name} old/shops.csv --format {kind} -o new")
    assert Path(f"new/labels.{kind}").read_bytes() == Path(f"old/{name}/labels.{kind}").read_bytes()
    scores = succeed(f"score old/{name}/labels.{kind} --points old/shops.csv")
    assert scores["unlabelled"] > 0 and scores["silhouette"] > 0


@pytest.mark.parametrize("kind", ["csv", "npy", "h5"])
def test_score_takes_a_runs_preparation_and_ids(frame: pd.DataFrame, kind: str) -> None:
    frame = frame.assign(key="=" + frame["key"].astype(str))
    frame.to_csv("t.csv", index=False)
    choices = "--columns small,large --id-column key --missing drop --standardize"
    fit = succeed(f"kmeans t.csv -k 2 {choices} --format {kind} -o run")
    assert any("leading '" in note for note in fit["notes"]) == (kind == "csv")
    shuffled = frame.assign(kind=np.where(frame.index % 2, "odd", "even")).sample(
        frac=1, random_state=0
    )
    shuffled.to_csv("shuffled.csv", index=False)
    scores = succeed(f"score run/labels.{kind} --truth shuffled.csv --points shuffled.csv", 3)
    assert (scores["ari"], scores["unlabelled"]) == (1, len(GAPS))
    assert scores["inertia"] == pytest.approx(fit["inertia"])
    alone = "--points shuffled.csv --columns small --missing drop"
    assert succeed(f"score run/labels.{kind} {alone}")["silhouette"] > 0.9


def test_starting_centres_are_matched_by_name_and_odd_columns_are_pointed_out() -> None:
    pd.DataFrame({"key": np.arange(20) * 1000, "x": np.arange(20) % 2}).to_csv("t.csv", index=False)
    Path("start.csv").write_text("x,key\n1,0\n0,19000\n")
    notes = succeed("kmeans t.csv -k 2 --init start.csv --max-iter 0 -o run", 1)["notes"]
    assert Path("run/centers.csv").read_text() == "key,x\n0,1\n19000,0\n"
    assert "--id-column" in notes[0] and "--standardize" in notes[1]


def test_joined_files_are_pointed_out() -> None:
    part = "customer_id,a,b\n" + "".join(f"{i * 7 % 30},{i % 2},{i % 3}\n" for i in range(30))
    Path("joined.csv").write_text(part * 2)
    for missing in ("error", "mean"):
        fail(2, f"kmeans joined.csv -k 2 --missing {missing}", "line 32", "repeats the header")


@pytest.mark.parametrize("name", ["customer_id", "CustomerID", "Customer Id"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_columns_named_as_ids_are_no_features(name: str, kind: str) -> None:
    rng = np.random.default_rng(3)
    groups = rng.integers(2, size=40)
    table = pd.DataFrame(
        {
            name: rng.permutation(40) * 1000,
            "humid": groups * 9 + rng.random(40),
            "store_id": rng.integers(9999, size=40),
            "BID": rng.random(40),
        }
    )
    getattr(table, f"to_{kind}")(f"t.{kind}", index=False)
    assert succeed(f"kmeans t.{kind} -k 2 -o run")["columns"] == ["humid", "BID"]
    labels = getattr(pd, f"read_{kind}")(f"run/labels.{kind}")
    assert labels["id"].tolist() == table[name].tolist()
    truth = pd.DataFrame({"city": "Oslo", name: table[name], "segment": groups, "age": 1})[::-1]
    truth.to_csv("truth.csv", index=False)
    assert succeed(f"score run/labels.{kind} --truth truth.csv:/segment")["ari"] == 1
    assert "'age'" in succeed(f"score run/labels.{kind} --truth truth.csv")["notes"][0]
    fail(2, f"score run/labels.{kind} --truth truth.csv:/segmant", "no column", "segment")
    truth.rename(columns=str.upper).to_parquet("truth.parquet", index=False)
    assert succeed(f"score run/labels.{kind} --truth truth.parquet:/SEGMENT")["ari"] == 1
    pd.DataFrame({"group_id": groups, "w": 1.0}).to_parquet("more.parquet")
    assert succeed(f"score run/labels.{kind} --truth more.parquet:/group_id")["ari"] == 1
    succeed(f"kmeans t.{kind} -k 2 --weights more.parquet")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_weights_may_be_a_column_of_the_points_table(kind: str) -> None:
    rng = np.random.default_rng(5)
    table = pd.DataFrame(
        {"id": rng.permutation(30), "index": 7, "x": rng.random(30), "w": rng.random(30)}
    )
    getattr(table, f"to_{kind}")(f"t.{kind}", index=False)
    fit = f"kmeans t.{kind} -k 1 --weights ./t.{kind}:/w"
    fail(2, f"kmeans t.{kind}:/x -k 1 --columns w", "names a column")
    fail(2, fit, "--columns ^w")
    spread = table.w * (table.x - np.average(table.x, weights=table.w)) ** 2
    assert succeed(f"{fit} --columns ^w -o run")["inertia"] == pytest.approx(spread.sum())
    assert getattr(pd, f"read_{kind}")(f"run/labels.{kind}")["id"].tolist() == table["id"].tolist()


@pytest.mark.parametrize("name", ["id", "user_id"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_columns_of_one_name_join_rows(name: str, kind: str) -> None:
    rng = np.random.default_rng(6)
    table = pd.DataFrame({name: rng.permutation(30), "x": rng.random(30), "w": rng.random(30)})
    table["group"] = rng.integers(3, size=30)
    rows = table.iloc[[0, *range(29)]]
    getattr(rows, f"to_{kind}")(f"rows.{kind}", index=False)
    # With pandas' row numbers beside the IDs.
    getattr(table.sort_values("x"), f"to_{kind}")(f"sorted.{kind}")
    getattr(table.assign(**{name: table[name] + 99}), f"to_{kind}")(f"others.{kind}")

    def inertia(weights: pd.Series) -> float:
        return np.dot(weights, (rows.x - np.average(rows.x, weights=weights)) ** 2)

    fit = f"kmeans rows.{kind} -k 1 --columns x --weights"
    assert succeed(f"{fit} sorted.{kind}:/w")["inertia"] == pytest.approx(inertia(rows.w))
    assert succeed(f"score rows.{kind}:/group --truth sorted.{kind}:/group")["ari"] == 1
    fail(2, f"{fit} others.{kind}:/w", "no row with the ID", "--match position")
    in_order = succeed(f"{fit} others.{kind}:/w --match position")
    assert in_order["inertia"] == pytest.approx(inertia(table.w))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("own", "other"), [("id", "user_id"), ("name", "name"), ("index", "index")]
)
def test_shuffled_weights_are_joined_or_refused(own: str, other: str, kind: str) -> None:
    rng = np.random.default_rng(7)
    x, w = rng.random((2, 30))
    ids = np.array([f"a{i}" for i in range(30)]) if own == "index" else rng.permutation(30) + 5
    weights = pd.DataFrame({other: ids, "w": w})[::-1]
    getattr(pd.DataFrame({own: ids, "x": x}), f"to_{kind}")(f"p.{kind}", index=False)
    getattr(weights, f"to_{kind}")(f"w.{kind}", index=False)
    fit = f"kmeans p.{kind} -k 1 --id-column {own} --weights w.{kind}"
    assert succeed(fit)["inertia"] == pytest.approx(np.dot(w, (x - np.average(x, weights=w)) ** 2))
    getattr(weights.iloc[[0, *range(29)]], f"to_{kind}")(f"w.{kind}", index=False)
    fail(2, fit, "with the ID", "--match position")


def test_row_numbers_of_weights_are_no_ids_and_a_few_repeats_are_unclear() -> None:
    rng = np.random.default_rng(8)
    x, w = rng.random((2, 30))
    pd.DataFrame({"id": rng.permutation(30), "x": x}).to_csv("p.csv", index=False)
    pd.DataFrame({"w": w}).to_csv("w.csv")
    in_order = pytest.approx(np.dot(w, (x - np.average(x, weights=w)) ** 2))
    assert succeed("kmeans p.csv -k 1 --weights w.csv", 3)["inertia"] == in_order
    pd.DataFrame({"sale_id": range(30), "w": w}).to_csv("w.csv", index=False)
    pd.DataFrame({"store_id": np.arange(30) % 4, "x": x}).to_csv("p.csv", index=False)
    assert succeed("kmeans p.csv -k 1 --weights w.csv", 3)["inertia"] == in_order
    pd.DataFrame({"store_id": np.arange(30) % 25, "x": x}).to_csv("p.csv", index=False)
    fail(2, "kmeans p.csv -k 1 --weights w.csv", "share an ID", "--match position")


def test_weights_from_a_shuffled_frame_follow_its_index() -> None:
    x, w = np.random.default_rng(9).random((2, 30))
    frame = pd.DataFrame({"x": x, "w": w})
    joined = pytest.approx(np.dot(w, (x - np.average(x, weights=w)) ** 2))
    shuffled = frame.sample(frac=1, random_state=1)
    for points, weights in ((frame, shuffled), (shuffled, frame)):
        points[["x"]].to_csv("p.csv")
        weights[["w"]].to_csv("w.csv")
        assert succeed("kmeans p.csv -k 1 --weights w.csv", 3)["inertia"] == joined


def test_ids_are_not_taken_for_weights() -> None:
    Path("p.csv").write_text("key,x\n1,0.5\n2,1.5\n3,4\n")
    Path("w.csv").write_text("key,w\n1,heavy\n2,light\n3,heavy\n")
    fail(2, "kmeans p.csv -k 1 --id-column key --weights w.csv", "no numbers besides its IDs")


def test_one_distinct_point_is_one_cluster() -> None:
    np.save("z.npy", np.zeros((6, 6)))
    assert succeed("spectral z.npy --as distances -k auto", 2)["k"] == 1
    fail(2, "spectral z.npy --as distances -k 2", "there is only 1 distinct point;")


def test_only_guessed_ids_may_be_null() -> None:
    ids = pd.array([4, None, 6], dtype="Int64")
    pd.DataFrame({"user_id": ids, "x": [0.5, 1.5, 9.5]}).to_parquet("t.parquet")
    assert succeed("kmeans t.parquet -k 2")["columns"] == ["x"]
    fail(2, "kmeans t.parquet -k 2 --id-column user_id", "user_id", "null")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_columns_named_as_ids_can_be_features(kind: str) -> None:
    rows = np.random.default_rng(4).integers(99, size=(30, 3))
    table = pd.DataFrame(rows, columns=["user_id", "friend_id", "n"])
    getattr(table, f"to_{kind}")(f"t.{kind}", index=False)
    fit = f"kmeans t.{kind} -k 2 --columns user_id,n"
    inertia = succeed(f"{fit} -o run")["inertia"]
    assert succeed(f"predict run t.{kind}")["inertia"] == inertia
    assert succeed(f"{fit} --init run/centers.{kind} --max-iter 0")["inertia"] == inertia
    getattr(table.iloc[:, :2], f"to_{kind}")(f"ids.{kind}", index=False)
    inertia = succeed(f"kmeans ids.{kind} -k 2 --columns 1- -o ids")["inertia"]
    assert succeed(f"predict ids ids.{kind}")["inertia"] == inertia
    table.loc[3, "user_id"] = None
    getattr(table, f"to_{kind}")(f"gap.{kind}", index=False)
    assert succeed(f"kmeans gap.{kind} -k 2")["columns"] == ["n"]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_rows_are_joined_only_by_ids_that_name_them(kind: str) -> None:
    def save(name: str, table: pd.DataFrame) -> str:
        getattr(table, f"to_{kind}")(f"{name}.{kind}", index=False)
        return f"{name}.{kind}"

    rng = np.random.default_rng(5)
    groups, weights = rng.integers(2, size=60), rng.random(60)
    table = pd.DataFrame({"user_id": rng.permutation(60), "x": groups * 9 + rng.random(60)})
    facts = pd.DataFrame({"user_id": table["user_id"], "w": weights})
    np.save("w.npy", weights)
    fit = f"kmeans {save('t', table)} -k 2 --weights"
    assert (
        succeed(f"{fit} {save('w', facts[::-1])} -o run")["inertia"]
        == succeed(f"{fit} w.npy")["inertia"]
    )
    truth = facts.assign(w=groups)[::-1].reset_index(drop=True).reset_index()
    assert succeed(f"score run/labels.{kind} --truth {save('truth', truth)}:/w")["ari"] == 1

    stores = table.assign(user_id=table["user_id"] % 7)
    succeed(f"kmeans {save('stores', stores)} -k 2 -o stores")
    by_row = pd.DataFrame({"id": range(60), "label": groups})
    assert succeed(f"score stores/labels.{kind} --truth {save('rows', by_row)}")["ari"] == 1


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("names", ["user_id,friend_id,deal_id", "user_id,friend,deal_id"])
def test_pairs_of_ids_may_be_edges(kind: str, names: str) -> None:
    ring = pd.DataFrame([(i, (i + 1) % 20, i) for i in range(20)], columns=names.split(","))
    getattr(ring, f"to_{kind}")(f"ring.{kind}")
    fail(2, f"bisect ring.{kind}", "--as")
    assert succeed(f"bisect ring.{kind} --as edges")["cut_weight"] == 2


def test_columns_can_be_left_out() -> None:
    Path("t.csv").write_text(
        "id,a,town,b,^c\n" + "".join(f"{i},{i % 2},x,{i % 3},1\n" for i in range(9))
    )
    for words, used in {
        "^a": ["b", "^c"],
        "^a,^5": ["b"],
        "^c,a": ["^c", "a"],
        "2-,^town,^b": ["a", "^c"],
    }.items():
        assert succeed(f"kmeans t.csv -k 2 --columns {words} -o run --overwrite")["columns"] == used
        assert succeed("predict run t.csv")["columns"] == used
    fail(2, "kmeans t.csv -k 2 --columns ^2-", "leaves out all")
    x = np.random.default_rng(0).random((9, 3))
    np.save("x.npy", x)
    succeed("kmeans x.npy -k 1 --columns ^2 -o array")
    assert np.allclose(np.load("array/centers.npy"), x.mean(axis=0)[[0, 2]])
