"""Rewrites comparisons.json: paired tests and ranks, from NumPy's fits and SciPy's statistics."""

import json
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

ROWS, FOLDS = 30, 5
# Ridge's alpha. Least squares is its lower limit, and the training mean its upper one.
ALPHAS = {"ols": 0.0, "ridge": 2.0, "baseline": 1e300}
FOLD = np.arange(ROWS) % FOLDS


def draw(seed: int, signal: float) -> Floats:
    """The columns a, b, c and y."""
    values = np.random.default_rng(seed).normal(size=(ROWS, 4))
    values[:, 3] += signal * (values[:, 0] - values[:, 1] / 2)
    return values.round(3)


def errors(data: Floats, held_out: Mask, alpha: float) -> Floats:
    x, y = data[~held_out, :3], data[~held_out, 3]
    scaled = (data[:, :3] - x.mean(axis=0)) / x.std(axis=0)
    z = scaled[~held_out]
    slopes = np.linalg.solve(z.T @ z + alpha * np.eye(3), z.T @ (y - y.mean()))
    return np.asarray(y.mean() + scaled[held_out] @ slopes - data[held_out, 3])


def fold_mses(data: Floats, alpha: float) -> Floats:
    return np.array([np.mean(errors(data, np.equal(FOLD, k), alpha) ** 2) for k in range(FOLDS)])


def compare(units: dict[str, Floats], overlap: float = 0) -> dict[str, list[float]]:
    """The columns of comparisons.csv. `overlap` is the test rows over the training rows."""
    rows = []
    for a, b in combinations(units.values(), 2):
        difference, freedom = np.mean(a - b), len(a) - 1
        se = stats.sem(a - b) * np.sqrt(1 + len(a) * overlap)
        p_value = 2 * stats.t.sf(abs(difference) / se, freedom)
        assert overlap or np.isclose(p_value, stats.ttest_rel(a, b).pvalue)
        rows.append([difference, se, *stats.t.interval(0.95, freedom, difference, se), p_value])
    columns = dict(
        zip(["difference", "se", "low", "high", "p_value"], np.array(rows).T, strict=True)
    )
    p = columns["p_value"]
    holm = [max(np.sum(p >= lower) * lower for lower in p[p <= own]) for own in p]
    columns["p_adjusted"] = np.minimum(holm, 1)
    return {name: column.tolist() for name, column in columns.items()}


def friedman(datasets: list[Floats]) -> dict[str, Any]:
    """Least squares comes twice, which makes a tie on every dataset."""
    alphas = [*ALPHAS.values(), 0.0]
    scores = np.array([[fold_mses(data, alpha).mean() for alpha in alphas] for data in datasets])
    statistic, p_value = stats.friedmanchisquare(*scores.T)
    ranks = stats.rankdata(scores, axis=1).mean(axis=0)
    return {"mean_rank": ranks.tolist(), "statistic": statistic, "p_value": p_value}


def csv(data: Floats) -> str:
    lines = [",".join(map(str, [*row, fold])) for row, fold in zip(data, FOLD, strict=True)]
    return "\n".join(["a,b,c,y,fold", *lines, ""])


def main() -> None:
    datasets = [draw(seed, signal) for seed, signal in enumerate([4.0, 0.1, 0.6, 3.0])]
    data, models = datasets[0], ALPHAS.items()
    left_out = {
        name: np.concatenate([errors(data, np.arange(ROWS) == i, alpha) for i in range(ROWS)])
        for name, alpha in models
    }
    values = {
        "datasets": [csv(data) for data in datasets],
        "folds": compare({name: fold_mses(data, alpha) for name, alpha in models}, 1 / (FOLDS - 1)),
        "holdout": compare({name: errors(data, FOLD == 0, alpha) ** 2 for name, alpha in models}),
        "loo_mae": compare({name: np.abs(own) for name, own in left_out.items()}),
        "friedman": friedman(datasets),
        "critical_at_9": stats.t.ppf(0.975, 9),
        "student": [
            [freedom, t, stats.t.ppf(0.975, freedom), 2 * stats.t.sf(t, freedom)]
            for freedom in [0.5, 1, 4, 29.3, 999, 1e6]
            for t in [0.1, 1.7, 2.5, 12]
        ],
    }
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items()]
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
