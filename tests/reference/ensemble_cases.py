"""Writes curved.csv and ensembles.json, by ranger, LightGBM and scikit-learn."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import sklearn
from sklearn import ensemble, metrics, model_selection

from output import write
from tables import HERE

Case = dict[str, Any]
FILE = HERE / "curved.csv"
FEATURES = [*(f"x{j}" for j in range(6)), "town", "gappy"]
ROWS = 3000
SCORES: dict[str, Callable[..., float]] = {
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "log_loss": metrics.log_loss,
    "poisson_deviance": metrics.mean_poisson_deviance,
    "gamma_deviance": metrics.mean_gamma_deviance,
    "tweedie_deviance": partial(metrics.mean_tweedie_deviance, power=1.5),
    "pinball": partial(metrics.mean_pinball_loss, alpha=0.8),
}


def draw_table() -> Any:
    random = np.random.default_rng(0)
    x = random.standard_normal((ROWS, 6)).round(1)
    towns, gappy = random.integers(8, size=ROWS), random.standard_normal(ROWS).round(2)
    is_gap = random.random(ROWS) < 0.2
    signal = x[:, 0] + x[:, 1] * x[:, 2] / 2 + np.sin(2 * x[:, 3]) + np.cos(3 * towns)
    signal += np.where(is_gap, 1, gappy / 2)
    y, means = signal + 1.5 * random.standard_normal(ROWS), np.exp(0.3 * signal)
    three = np.argmax([signal, x[:, 4], -signal] + random.gumbel(size=(3, ROWS)), axis=0)
    columns = {f"x{j}": x[:, j] for j in range(6)} | {
        "town": np.array(list("abcdefgh"))[towns],
        "gappy": np.where(is_gap, np.nan, gappy),
        "y": y.round(3),
        "two": np.where(y > 0.5, "yes", "no"),
        "three": np.array(list("pqr"))[three],
        "count": random.poisson(2 * means),
        "amount": random.gamma(3, means).round(3),
        "w": random.integers(1, 4, ROWS),
        "fold": np.arange(ROWS) % 5,
    }
    return pd.DataFrame(columns).astype({"town": "category"})


def case(
    target: str, model: str, metric: str, expected: Case, rtol: float, dataset: str = ""
) -> Case:
    columns = dataset if "columns" in dataset else f"columns = {json.dumps(FEATURES)}\n{dataset}"
    cv = "[cv]\nscheme = 'column'\ncolumn = 'fold'"
    spec = f"{columns}\nmissing = 'indicate'\n[[model]]\n{model}\n{cv}"
    name = f"{target}, {model}, {dataset}".replace("\n", ", ")
    keys = {"name": name, "file": "tests/reference/curved.csv", "target": target, "spec": spec}
    return keys | {"metrics": [metric], "rtol": rtol, "expected": expected}


def forests() -> Iterator[Case]:
    """With gaps, ranger 0.18 nearly doubles its loss, so scikit-learn judges those."""
    for target, tried, leaf, weights in [
        ("y", 3, 5, []),
        ("y", 7, 1, []),
        ("y", 3, 5, ["w"]),
        ("two", 2, 3, []),
        ("three", 3, 10, []),
    ]:
        arguments = [str(own) for own in [HERE / "forests.R", FILE, target, tried, leaf]]
        score = float(subprocess.check_output([os.environ["RANGER_RSCRIPT"], *arguments, *weights]))
        model = f"kind = 'forest'\nmax_features = {tried}\nmin_samples_leaf = {leaf}"
        metric = "mse" if target == "y" else "brier"
        dataset = f"columns = {json.dumps(FEATURES[:-1])}\n" + "weights = 'w'" * len(weights)
        yield case(target, model, metric, {"grid": {f"cv_{metric}": score}}, 0.02, dataset)


def forest_with_gaps(table: Any) -> Case:
    columns = [name for name in FEATURES if name != "town"]
    forest = ensemble.RandomForestRegressor(500, max_features=7, min_samples_leaf=1, random_state=0)
    folds, scoring = model_selection.PredefinedSplit(table["fold"]), "neg_mean_squared_error"
    scores = model_selection.cross_val_score(
        forest, table[columns], table["y"], cv=folds, scoring=scoring
    )
    model = "kind = 'forest'\nmax_features = 7\nmin_samples_leaf = 1"
    expected = {"grid": {"cv_mse": -scores.mean()}}
    return case("y", model, "mse", expected, 0.02, f"columns = {json.dumps(columns)}")


def lightgbm_score(table: Any, target: str, metric: str, settings: Case, weighted: bool) -> float:
    kind = lightgbm.LGBMClassifier if metric == "log_loss" else lightgbm.LGBMRegressor
    scores = []
    for fold in range(5):
        train, test = table[table["fold"] != fold], table[table["fold"] == fold]
        fit = kind(n_estimators=80, num_leaves=8, n_jobs=1, verbose=-1, **settings)
        fit.fit(train[FEATURES], train[target], sample_weight=train["w"] if weighted else None)
        found = (fit.predict_proba if metric == "log_loss" else fit.predict)(test[FEATURES])
        weights = test["w"] if weighted else None
        scores.append(SCORES[metric](test[target], found, sample_weight=weights))
    return float(np.mean(scores))


def boosting(table: Any) -> Iterator[Case]:
    # Without this, LightGBM halves its steps under a Poisson loss.
    poisson = {"objective": "poisson", "poisson_max_delta_step": 1e-9}
    quantile = {"objective": "quantile", "alpha": 0.8}
    sampling = {"subsample": 0.5, "subsample_freq": 1, "feature_fraction_bynode": 0.5}
    variants: list[tuple[str, str, str, Case]] = [
        ("y", "mse", "", {}),
        ("y", "mse", "leaf_penalty = 200", {"reg_lambda": 200}),
        ("y", "mse", "max_depth = 2", {"max_depth": 2}),
        ("y", "mse", "min_samples_leaf = 150", {"min_child_samples": 150}),
        ("y", "mse", "subsample = 0.5\nmax_features = 4", sampling),
        ("y", "mae", "loss = 'absolute'", {"objective": "l1"}),
        ("y", "mae", "loss = 'huber'\ndelta = 4", {"objective": "huber", "alpha": 4}),
        ("y", "pinball", "loss = 'quantile'\nquantile = 0.8", quantile),
        ("count", "poisson_deviance", "loss = 'poisson'", poisson),
        ("count", "tweedie_deviance", "loss = 'tweedie'", {"objective": "tweedie"}),
        ("amount", "gamma_deviance", "loss = 'gamma'", {"objective": "gamma"}),
        ("two", "log_loss", "", {}),
        ("three", "log_loss", "", {}),
    ]
    for target, metric, keys, settings in variants:
        for weighted in [False] if keys else [False, True]:
            score = lightgbm_score(table, target, metric, settings, weighted)
            model = f"kind = 'boosting'\ntrees = 80\nmax_leaves = 8\n{keys}"
            model += "" if "min_samples_leaf" in keys else "\nmin_samples_leaf = 20"
            expected = {"grid": {f"cv_{metric}": score}}
            yield case(target, model, metric, expected, 0.02, "weights = 'w'" * weighted)


def exact_boosting(table: Any) -> Iterator[Case]:
    """These features have so few values that each gets a bin, so the trees are the same."""
    x, dataset = table[FEATURES[:4]], f"columns = {json.dumps(FEATURES[:4])}"
    model = "kind = 'boosting'\ntrees = 12\nmax_leaves = 5\nlearning_rate = 0.3"
    common = {"max_leaf_nodes": 5, "learning_rate": 0.3, "max_depth": None, "min_samples_leaf": 5}
    fit = ensemble.GradientBoostingRegressor(n_estimators=12, **common).fit(x, table["y"])
    expected = {"predictions": {"prediction": fit.predict(x[:20])}}
    yield case("y", model, "mse", expected, 1e-6, dataset)
    common |= {"max_iter": 12, "min_samples_leaf": 1, "l2_regularization": 30}
    model += "\nmin_samples_leaf = 1\nleaf_penalty = 30"
    fit = ensemble.HistGradientBoostingClassifier(**common).fit(x, table["two"])
    expected = {"predictions": {"p_yes": fit.predict_proba(x[:20])[:, 1]}}
    yield case("two", model, "log_loss", expected, 1e-6, dataset)


if __name__ == "__main__":
    curved = draw_table()
    curved.to_csv(FILE, index=False)
    versions = {"lightgbm": lightgbm.__version__, "scikit-learn": sklearn.__version__}
    cases = [*forests(), forest_with_gaps(curved), *boosting(curved), *exact_boosting(curved)]
    write("ensembles.json", versions, cases)
