"""Writes a workload's data, and the facts about it that grids need: generate.py WORKLOAD."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.sparse
from numpy.typing import NDArray
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import RepeatedKFold
from sklearn.preprocessing import StandardScaler

import families
import real
from environments import DATA
from sources import Claims, Gaussian, Real, Sparse
from workloads import WORKLOADS

Array = NDArray[Any]
SIGNAL_TO_NOISE = 3
CLAIM_LEVELS = [3, 4, 5, 6, 8, 11, 15, 22, 35, 50]
# Claims a year, for a typical policy.
CLAIM_RATE = 0.08


def draw_signal(random: np.random.Generator, x: Any) -> Array:
    columns = x.shape[1]
    used = random.choice(columns, min(20, columns), replace=False)
    return np.asarray(x[:, used] @ random.standard_normal(len(used)))


def respond(random: np.random.Generator, x: Any) -> Array:
    signal = draw_signal(random, x)
    noise = random.standard_normal(len(signal)) * signal.std() / np.sqrt(SIGNAL_TO_NOISE)
    return np.asarray(signal + noise).round(5)


def target(random: np.random.Generator, x: Any, classes: int) -> Array:
    if classes > 2:
        return np.asarray(np.argmax([respond(random, x) for _ in range(classes)], axis=0))
    return (respond(random, x) > 0).astype(int) if classes else respond(random, x)


def curved(x: Array) -> Array:
    """Ten columns, five squares and five products."""
    return np.hstack([x[:, :10], x[:, :5] ** 2, x[:, :5] * x[:, 5:10]])


def describe(x: Any, y: Array, classes: int) -> dict[str, Any]:
    """The shape, and the smallest alphas that zero the lasso. A family's residuals can be `y`."""
    scales = StandardScaler(with_mean=False)
    for start in range(0, len(y), 50_000):
        scales.partial_fit(x[start : start + 50_000])

    def steepest(residuals: Array) -> float:
        return float(np.abs((residuals - residuals.mean(0)).T @ x / scales.scale_).max() / len(y))

    return {
        "rows": len(y),
        "columns": x.shape[1],
        "strongest": steepest(np.eye(classes)[y] if classes else y),
        "strongest_absolute": steepest(np.sign(y - np.median(y))),
    }


def strongest_group(x: Array, y: Array, size: int) -> float:
    """The smallest alpha that zeroes the group lasso."""
    slopes = (y - y.mean()) @ x / x.std(0) / len(y)
    return float(np.linalg.norm(slopes.reshape(-1, size), axis=1).max() / np.sqrt(size))


def write_csv(table: dict[str, Any], path: Path) -> None:
    pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_header="none"))


def gaussian(source: Gaussian, path: Path) -> dict[str, Any]:
    random, rho = np.random.default_rng(0), source.correlation
    columns = random.standard_normal((source.columns, source.rows))
    for j in range(1, source.columns):
        columns[j] = rho * columns[j - 1] + np.sqrt(1 - rho**2) * columns[j]
    x = columns.round(5, out=columns).T
    # A decimal type is the quick way to print exactly five places.
    decimal = pa.decimal128(12, 5)
    if source.family:
        means = families.relative_risks(draw_signal(random, x))
        outcome, y = families.DRAWS[source.family](random, means)
    else:
        y = target(random, curved(x) if source.is_curved else x, source.classes)
        outcome = {"y": y if source.classes else pa.array(y).cast(decimal)}
    folds = random.permutation(source.rows) % source.folds
    table = {f"x{j}": pa.array(column).cast(decimal) for j, column in enumerate(columns)}
    for j in range(source.texts):
        stem = ["north", "Zürich", "small, blue", 'the "best" one'][j % 4]
        words = np.array([f"{stem} {level}" for level in range(3 + 12 * j)], dtype=object)
        table[f"t{j}"] = pa.array(random.choice(words, source.rows))
    write_csv(table | outcome | {"fold": folds}, path)
    facts = describe(x, y, source.classes)
    if source.group_size:
        facts["strongest_group"] = strongest_group(x, y, source.group_size)
    return facts


def claims(source: Claims, path: Path) -> dict[str, Any]:
    random, rows = np.random.default_rng(0), source.rows
    numbers = random.standard_normal((rows, 2)).round(5)
    table: dict[str, Any] = {f"x{j}": column for j, column in enumerate(numbers.T)}
    terms = [scipy.sparse.csr_array(numbers)]
    for j, levels in enumerate(CLAIM_LEVELS):
        # Zipf's law, as real categories have a few common levels and many rare ones.
        shares = 1 / np.arange(1, levels + 1)
        codes = random.choice(levels, rows, p=shares / shares.sum())
        table[f"t{j}"] = np.array([f"level {code}" for code in range(levels)], dtype=object)[codes]
        terms.append(scipy.sparse.eye_array(levels, format="csr")[codes])
    x = scipy.sparse.hstack(terms, format="csr")
    # Both numbers matter, and about a third of the levels.
    effects = random.standard_normal(x.shape[1])
    effects[2:] *= random.random(x.shape[1] - 2) < 1 / 3
    exposure = random.uniform(0.05, 1.3, rows).clip(max=1).round(3)
    y = random.poisson(CLAIM_RATE * exposure * families.relative_risks(x @ effects))
    folds = random.permutation(rows) % source.folds
    write_csv(table | {"exposure": exposure, "y": y, "fold": folds}, path)
    return describe(x, y - exposure * y.sum() / exposure.sum(), source.classes)


def sparse(source: Sparse, path: Path) -> dict[str, Any]:
    random = np.random.default_rng(0)
    x = scipy.sparse.random_array(
        (source.rows, source.columns),
        density=source.density,
        format="csr",
        rng=random,
        data_sampler=lambda size: np.round(random.standard_normal(size), 5),
    )
    y = target(random, x, source.classes)
    dump_svmlight_file(x, y, str(path), zero_based=False)
    return describe(x, y, source.classes)


def from_package(source: Real, path: Path) -> dict[str, Any]:
    features, target = real.READERS[source.name]()
    y, order = target.to_numpy(), np.random.default_rng(0).permutation(len(target))
    if source.classes:
        y = np.unique(y, return_inverse=True)[1]
        # Dealing the rows out class by class stratifies the folds.
        order = order[np.argsort(y[order], kind="stable")]
    folds = np.argsort(order) % source.folds
    features.copy().assign(y=y, fold=folds).to_csv(path, index=False)
    facts = describe(pd.get_dummies(features).to_numpy(float), y, source.classes)
    if source.repeats:
        outer = RepeatedKFold(n_splits=source.folds, n_repeats=source.repeats, random_state=0)
        facts["outer"] = [held_out.tolist() for _, held_out in outer.split(y)]
    return facts


def main() -> None:
    source = WORKLOADS[sys.argv[1]].data
    assert source is not None
    DATA.mkdir(parents=True, exist_ok=True)
    partial = DATA / f"{source.file}.partial"
    if isinstance(source, Gaussian):
        facts = gaussian(source, partial)
    elif isinstance(source, Sparse):
        facts = sparse(source, partial)
    elif isinstance(source, Claims):
        facts = claims(source, partial)
    else:
        facts = from_package(source, partial)
    partial.rename(DATA / source.file)
    (DATA / f"{source.file}.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main()
