"""The manual's recipes, on files whose answers were planted."""

import json
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse, spatial

from support import ROOT, samples, shell

DEDUPLICATE, CELLS, REGIMES = samples(ROOT / "docs/recipes.md", "sh")


def are_one_partition(a: np.ndarray, b: np.ndarray) -> bool:
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def test_one_of_each_near_copy_is_kept() -> None:
    rng = np.random.default_rng(0)
    originals = rng.normal(size=(40, 64))[np.arange(3000) % 40] + 0.5 * rng.normal(size=(3000, 64))
    origin = rng.permutation(np.r_[:3000, :500])
    x = (originals[origin] + 1e-3 * rng.normal(size=(3500, 64))).astype("f2")
    rows = pd.DataFrame({"id": [f"{o}-{i}" for i, o in enumerate(origin)], "embedding": list(x)})
    Path("shards").mkdir()
    for first in range(0, 3500, 1200):
        rows[first : first + 1200].to_parquet(f"shards/{first:05}.parquet", index=False)
    shell(DEDUPLICATE)
    kept = [int(name.split("-")[0]) for name in pd.read_parquet("kept.parquet")["id"]]
    assert sorted(kept) == list(range(3000))


def test_cells_get_their_types() -> None:
    rng = np.random.default_rng(1)
    kinds = rng.integers(4, size=900)
    x = 6 * np.eye(10)[kinds] + rng.normal(size=(900, 10))
    near = spatial.KDTree(x).query(x, 11)[1][:, 1:]
    w = sparse.csr_matrix((np.ones(9000, "f4"), near.ravel(), np.arange(0, 9001, 10)))
    obs = pd.DataFrame({"cell_type": pd.Categorical(np.array(list("BTNM"))[kinds])})
    obs.index = [f"AAC{i}-1" for i in range(900)]
    anndata.AnnData(x, obs, obsp={"connectivities": w.maximum(w.T)}).write_h5ad("cells.h5ad")
    shell(CELLS)
    assert json.loads(Path("agreement/summary.json").read_text())["ari"] == 1
    assert are_one_partition(anndata.read_h5ad("clustered.h5ad").obs["cluster"], kinds)


def test_regimes_and_regions_go_back_onto_the_grid() -> None:
    rng = np.random.default_rng(2)
    north = np.repeat(np.arange(12) < 5, 20).reshape(12, 20)
    patterns = 20 * north + rng.normal(size=(3, 12, 20))
    regime = rng.integers(3, size=200)
    sst = patterns[regime] + 0.1 * rng.normal(size=(200, 12, 20))
    land = rng.random((12, 20)) < 0.3
    sst[:, land] = np.nan
    packing = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -32768, "zlib": True}
    xr.Dataset({"sst": (("time", "lat", "lon"), sst)}).to_netcdf(
        "sst.nc", encoding={"sst": packing}
    )
    shell(REGIMES)
    found = xr.load_dataset("regimes.nc")
    assert are_one_partition(found["regime"].values, regime)
    expected = np.where(land, np.nan, patterns[regime])
    assert np.allclose(found["pattern"][found["regime"]], expected, atol=0.1, equal_nan=True)
    assert np.array_equal(found["region"] == -1, land)
    assert are_one_partition(found["region"].values[~land], north[~land])
