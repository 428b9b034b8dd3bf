"""Scores three untuned peers on the splits of a runexp run: untuned.py SPEC SPLITS.csv.

They get the columns that the spec keeps. Prints each one's mean RMSE or log loss over the splits.
"""

import json
import multiprocessing
import os
import sys
import tomllib
import warnings
from pathlib import Path
from typing import Any

# The cores go to the splits, one process each.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Forked workers inherit this instead of receiving copies.
shared: dict[str, Any] = {}


def features(table: Any, spec: dict[str, Any]) -> Any:
    dataset = spec["dataset"][0]
    x = table.drop(columns=[dataset["target"], *dataset.get("drop", [])])
    x = x.drop(columns=[spec["test"].get(key) for key in ["group", "order"]], errors="ignore")
    for name in dataset.get("dates", []):
        dates = pd.to_datetime(table[name], utc=True)
        parts = {"month": dates.dt.month, "weekday": dates.dt.weekday, "hour": dates.dt.hour}
        x = x.assign(**{f"{name}.{part}": values for part, values in parts.items()})
        x[name] = (dates - dates.min()).dt.total_seconds()
    words = [*x.select_dtypes(exclude="number"), *dataset.get("categorical", [])]
    x = x.astype(dict.fromkeys(words, "str")).astype(dict.fromkeys(words, "category"))
    # LightGBM refuses some characters in names.
    return x.set_axis([f"x{j}" for j in range(x.shape[1])], axis=1)


def encoded(estimator: Any) -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (levels, make_column_selector(dtype_include="category")),
    )
    return make_pipeline(encoder, estimator)


def estimators(has_classes: bool) -> dict[str, Any]:
    boosting = LGBMClassifier if has_classes else LGBMRegressor
    forest = RandomForestClassifier if has_classes else RandomForestRegressor
    logistic = LogisticRegressionCV(scoring="neg_log_loss", cv=3)
    return {
        "LightGBM": boosting(n_jobs=1, verbose=-1),
        "forest": encoded(forest(random_state=0)),
        "ridge": encoded(logistic if has_classes else RidgeCV(np.logspace(-6, 6, 49))),
    }


def score(rows: tuple[Any, Any]) -> dict[str, float]:
    (train, test), x, y = rows, shared["x"], shared["y"]

    def loss(estimator: Any) -> float:
        fit = estimator.fit(x.iloc[train], y.iloc[train])
        if not shared["has_classes"]:
            return float(root_mean_squared_error(y.iloc[test], fit.predict(x.iloc[test])))
        return float(log_loss(y.iloc[test], fit.predict_proba(x.iloc[test]), labels=fit.classes_))

    return {name: loss(estimator) for name, estimator in estimators(shared["has_classes"]).items()}


def main() -> None:
    warnings.simplefilter("ignore")
    path, splits = Path(sys.argv[1]), pd.read_csv(sys.argv[2])
    spec = tomllib.loads(path.read_text())
    dataset = spec["dataset"][0]
    table = pd.read_csv(path.parent / dataset["path"], low_memory=False)
    has_classes = dataset["task"] == "classification"
    shared.update(x=features(table, spec), y=table[dataset["target"]], has_classes=has_classes)
    rows = [
        tuple(own["row"][own["role"] == role].to_numpy() for role in ["train", "test"])
        for _, own in splits.groupby("split")
    ]
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        losses = pool.map(score, rows, chunksize=1)
    print(json.dumps(pd.DataFrame(losses).mean().to_dict()))


if __name__ == "__main__":
    main()
