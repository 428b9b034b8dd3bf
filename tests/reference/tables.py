"""The data of the reference cases: small seeded files, and the shipped ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LABELS = np.array(["ash", "birch", "cedar", "elm", "fir"])


@dataclass(frozen=True)
class Table:
    file: str
    target: str
    features: list[str]
    weights: str | None = None
    missing: str | None = None

    def read(self) -> Any:
        return pd.read_csv(ROOT / self.file, float_precision="round_trip")


def shipped(name: str, target: str, missing: str | None = None) -> Table:
    file = f"experiments/data/{name}.csv"
    features = [column for column in pd.read_csv(ROOT / file) if column != target]
    return Table(file, target, features, missing=missing)


def correlated(random: np.random.Generator, rows: int, columns: int) -> Array:
    x = random.standard_normal((rows, columns))
    for j in range(1, columns):
        x[:, j] = 0.6 * x[:, j - 1] + 0.8 * x[:, j]
    return x


def labels(random: np.random.Generator, x: Array, classes: int) -> Array:
    """Noisy enough not to be separable, and unbalanced so that class weights matter."""
    scores = 0.8 * x[:, :4] @ random.standard_normal((4, classes)) + np.linspace(0.7, 0, classes)
    return np.asarray(LABELS[(scores + random.gumbel(size=scores.shape)).argmax(axis=1)])


def save(name: str, random: np.random.Generator, features: Any, **targets: Array) -> Table:
    """Adds weights and four folds of unequal size."""
    rows = len(features)
    folds = random.permutation(np.arange(rows) % 9 % 4)
    frame = features.assign(**targets, w=random.uniform(0.3, 3, rows).round(5), fold=folds)
    frame.to_csv(HERE / f"{name}.csv", index=False)
    return Table(f"tests/reference/{name}.csv", "y", list(features))


def numeric(name: str, seed: int, rows: int, columns: int, whole: bool = False) -> Table:
    """Targets: `y`, a positive `amount`, and labels `two`, `three` and `five`."""
    random = np.random.default_rng(seed)
    x = correlated(random, rows, columns)
    y = 3 + x[:, :5] @ [1.5, -2, 0, 1, 0.5] + 1.5 * random.standard_normal(rows)
    if whole:
        # Exact in f32, which scikit-learn's trees convert to.
        stored = (x * 1e6).astype(int)
    else:
        stored = (x * random.uniform(0.3, 8, columns) + random.uniform(-2, 2, columns)).round(4)
    features = pd.DataFrame(stored, columns=[f"x{j + 1}" for j in range(columns)])
    classes = {key: labels(random, x, n) for key, n in [("two", 2), ("three", 3), ("five", 5)]}
    return save(name, random, features, y=y.round(5), amount=np.exp(y / 4).round(5), **classes)


def untidy(seed: int, rows: int) -> Table:
    """Numbers and categories, both with gaps."""
    random = np.random.default_rng(seed)
    x = correlated(random, rows, 3)
    colour = random.choice(4, rows, p=[0.15, 0.45, 0.25, 0.15])
    side = random.choice(2, rows, p=[0.3, 0.7])
    y = x @ [2, -1, 0.3] + np.array([1, 0, -2, 0.5])[colour] + side + random.standard_normal(rows)
    features = pd.DataFrame((x * [1, 5, 0.5] + 2).round(4), columns=["x1", "x2", "x3"])
    features["colour"] = np.array(["blue", "green", "red", "white"])[colour]
    features["side"] = np.array(["left", "right"])[side]
    features = features.mask(random.random(features.shape) < 0.1)
    two = labels(random, np.column_stack([x, colour == 2]), 2)
    return save("untidy", random, features, y=y.round(5), two=two)
