"""The benchmark's point sets. Each is made once, and kept in the build folder."""

import gzip
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measure import BUILD

Array = NDArray[Any]
CACHE = BUILD / "bench-data"
FASHION = Path("/usr/share/datasets/fashion-mnist")


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        partial = CACHE / f"partial-{name}"
        write(partial)
        partial.rename(path)
    return path


def public_sets() -> Path:
    """The folder of labelled public data; see docs/benchmarks.md."""
    if "ROWFLOCK_TEST_DATA" not in os.environ:
        raise FileNotFoundError("this needs ROWFLOCK_TEST_DATA")
    return Path(os.environ["ROWFLOCK_TEST_DATA"])


def idx(kind: str, header_bytes: int) -> Array:
    parts = [FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
    raw = b"".join(gzip.decompress(part.read_bytes())[header_bytes:] for part in parts)
    return np.frombuffer(raw, np.uint8)


def photographs() -> list[Array]:
    from sklearn.datasets import load_sample_images

    return [image.astype(np.float32) / 255 for image in load_sample_images().images]


def patches() -> Array:
    windows = [np.lib.stride_tricks.sliding_window_view(p, (4, 4, 3)) for p in photographs()]
    return np.concatenate([window.reshape(-1, 48) for window in windows])


def mixture(n: int, d: int, k: int, spread: float, dtype: type = np.float32) -> Array:
    rng = np.random.default_rng([n, d, k])
    centers = spread * rng.standard_normal((k, d))
    result: Array = (centers[rng.integers(k, size=n)] + rng.standard_normal((n, d))).astype(dtype)
    return result


def embeddings(n: int, d: int) -> Array:
    """Unit rows with overlapping topics and a decaying spectrum, as text embeddings have."""
    rng = np.random.default_rng(d)
    rotation = np.linalg.qr(rng.standard_normal((d, d)))[0].astype(np.float32)
    rows = (mixture(n, d, 500, 0.8) / np.sqrt(np.arange(1, d + 1, dtype=np.float32))) @ rotation
    result: Array = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return result


def token_embeddings(model: str) -> Array:
    """A language model's table of token embeddings, with rows of unit length."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download(model, "model.safetensors"), "np") as weights:
        names = list(weights.keys())
        rows = weights.get_tensor(next(n for n in names if n.endswith("word_embeddings.weight")))
    result: Array = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return result


def fashion_patches(n: int = 1_000_000, side: int = 12) -> Array:
    images = idx("images-idx3", 16).reshape(-1, 28, 28)
    windows = np.lib.stride_tricks.sliding_window_view(images, (side, side), axis=(1, 2))
    image, top, left = np.random.default_rng(side).integers(windows.shape[:3], size=(n, 3)).T
    result: Array = windows[image, top, left].reshape(n, -1).astype(np.float32) / 255
    return result


def moons(n: int = 500_000) -> Any:
    from sklearn.datasets import make_moons

    return make_moons(n, noise=0.08, random_state=0)


MAKERS: dict[str, Callable[[], Array]] = {
    "pixels": lambda: np.concatenate([image.reshape(-1, 3) for image in photographs()]),
    "patches": patches,
    "blobs": lambda: mixture(1_000_000, 32, 100, 1.5),
    "gaussian": lambda: mixture(300_000, 64, 1, 0),
    "fashion": lambda: idx("images-idx3", 16).reshape(-1, 784).astype(np.float32) / 255,
    "fashion-labels": lambda: idx("labels-idx1", 8),
    "moons": lambda: moons()[0],
    "moons-labels": lambda: moons()[1],
    "moons-10m": lambda: moons(10_000_000)[0],
    "moons-10m-labels": lambda: moons(10_000_000)[1],
    "stores": lambda: np.exp(0.5 * mixture(50_000, 2, 6, 1.5, np.float64)),
    "million": lambda: np.exp(0.3 * mixture(1_000_000, 8, 6, 1.5)),
    "line": lambda: mixture(2_000_000, 1, 20, 8),
    "float64": lambda: mixture(600_000, 13, 50, 1.2, np.float64),
    "skewed": lambda: np.exp(mixture(400_000, 13, 30, 0.7)),
    "unit-norm": lambda: embeddings(100_000, 300),
    "minilm": lambda: token_embeddings(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    ),
    "mbert": lambda: token_embeddings("google-bert/bert-base-multilingual-cased"),
    "fashion-patches": fashion_patches,
}


def points(name: str) -> Path:
    return cached(f"{name}.npy", lambda path: np.save(path, MAKERS[name]()))


def public_points(name: str) -> Path:
    text = public_sets() / "points" / f"{name}.txt"
    return cached(f"{name}.npy", lambda path: np.save(path, np.loadtxt(text)))


def starting_centers(name: str, k: int) -> Path:
    """k distinct rows, drawn at random."""

    def write(path: Path) -> None:
        x = np.load(points(name))
        drawn = x[np.random.default_rng(k).choice(len(x), 4 * k, replace=False)]
        np.save(path, drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:k]])

    return cached(f"{name}-start-{k}.npy", write)
