"""Writes steps.json: the feature steps and PLS, by R's `ns` and by scikit-learn."""

import json
import os
import subprocess
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PowerTransformer
from sklearn.preprocessing import StandardScaler as Scaler

from output import write
from tables import HERE

Case = dict[str, Any]
AUTO, WIDE = "experiments/data/auto.csv", "tests/reference/wide.csv"
TARGETS = {AUTO: "mpg", WIDE: "y"}
CARS = ["displacement", "horsepower", "weight", "acceleration"]
TERMS = [f"x{j}" for j in range(1, 91)]


def case(file: str, columns: list[str], model: str, expected: Case, dataset: str = "") -> Case:
    cv = "[cv]\nfolds = 5\nshuffle = false"
    spec = f"columns = {json.dumps(columns)}\n{dataset}\n[[model]]\n{model}\n{cv}"
    name = model.replace("\n", ", ")
    keys = {"name": name, "file": file, "target": TARGETS[file], "spec": spec}
    return keys | {"rtol": 1e-6, "expected": expected}


def by_sklearn(
    file: str, columns: list[str], model: str, estimator: Any, dataset: str = ""
) -> Case:
    table = pd.read_csv(HERE.parents[1] / file)
    x, y = table[columns], table[TARGETS[file]]
    losses = -cross_val_score(estimator, x, y, cv=KFold(5), scoring="neg_mean_squared_error")
    predictions = estimator.fit(x, y).predict(x[:20])
    expected: Case = {"grid": {"cv_mse": losses.mean()}, "predictions": {"prediction": predictions}}
    if isinstance(last := getattr(estimator, "steps", [(0, 0)])[-1][1], LinearRegression):
        expected["coefficients"] = np.append(last.intercept_, last.coef_)
    return case(file, columns, model, expected, dataset)


def by_r(columns: list[str], features: str, formula: str, dataset: str = "") -> Case:
    command = [os.environ["RSCRIPT"], f"{HERE}/splines.R", str(HERE.parents[1] / AUTO), formula]
    expected = json.loads(subprocess.check_output(command))
    # R orders the terms of a product otherwise.
    if "*" in formula:
        del expected["coefficients"]
    return case(AUTO, columns, f"penalty = 'none'\nfeatures = {{ {features} }}", expected, dataset)


def splines() -> Iterator[Case]:
    for terms in range(2, 9):
        formula = f"ns(horsepower, {terms}) + ns(weight, {terms})"
        yield by_r(["horsepower", "weight"], f"splines = {terms}", formula)
    features = "splines = 3, expand = ['weight'], transform = 'log'"
    yield by_r(["weight", "year"], features, "ns(log(weight), 3) + log(year)")
    pair, origin = "products = [['weight', 'origin']]", "categorical = ['origin']"
    yield by_r(["weight", "origin"], pair, "weight * factor(origin)", origin)
    formula = "ns(weight, 3) * factor(origin)"
    yield by_r(["weight", "origin"], f"splines = 3, {pair}", formula, origin)


def transforms() -> Iterator[Case]:
    power = PowerTransformer(standardize=False)
    for file, columns in [(AUTO, CARS), (WIDE, TERMS[:5])]:
        model = "penalty = 'none'\nfeatures.transform = 'yeo_johnson'"
        yield by_sklearn(file, columns, model, make_pipeline(power, LinearRegression()))
    functions = {"log": (np.log, np.exp), "log1p": (np.log1p, np.expm1)}
    for name, (function, inverse) in (functions | {"sqrt": (np.sqrt, np.square)}).items():
        steps = make_pipeline(FunctionTransformer(function), LinearRegression())
        yield by_sklearn(AUTO, CARS, f"penalty = 'none'\nfeatures.transform = '{name}'", steps)
        models = {
            "penalty = 'ridge'\nalpha = 3": Ridge(3),
            "penalty = 'lasso'\nalpha = 0.01": Lasso(0.01, tol=1e-14, max_iter=10**6),
            "kind = 'knn'\nk = 7": KNeighborsRegressor(7),
            "kind = 'pls'\ncomponents = 2": PLSRegression(2),
        }
        for model, estimator in models.items():
            steps = make_pipeline(Scaler(), estimator)
            wrapped = TransformedTargetRegressor(steps, func=function, inverse_func=inverse)
            yield by_sklearn(AUTO, CARS, f"{model}\ntarget_transform = '{name}'", wrapped)


def pooled_levels() -> Iterator[Case]:
    columns = ["weight", "cylinders", "year"]
    for rows in [5, 28]:
        levels = OneHotEncoder(
            min_frequency=rows, handle_unknown="infrequent_if_exist", sparse_output=False
        )
        encoder = make_column_transformer((levels, columns[1:]), remainder="passthrough")
        model = f"penalty = 'ridge'\nalpha = 5\nfeatures.min_level = {rows}"
        steps = make_pipeline(encoder, Scaler(), Ridge(5))
        yield by_sklearn(AUTO, columns, model, steps, "categorical = ['cylinders', 'year']")


def components() -> Iterator[Case]:
    for file, columns, counts in [(AUTO, CARS, [1, 2, 4]), (WIDE, TERMS, [1, 3, 12])]:
        for count in counts:
            pca, key = PCA(count, svd_solver="full"), f"features.pca = {count}"
            steps = make_pipeline(Scaler(), pca, LinearRegression())
            yield by_sklearn(file, columns, f"penalty = 'none'\n{key}", steps)
            steps = make_pipeline(Scaler(), pca, Ridge(50))
            yield by_sklearn(file, columns, f"penalty = 'ridge'\nalpha = 50\n{key}", steps)
            model = f"kind = 'pls'\ncomponents = {count}"
            yield by_sklearn(file, columns, model, PLSRegression(count))
            unscaled = PLSRegression(count, scale=False)
            yield by_sklearn(file, columns, f"{model}\nfeatures.scale = 'none'", unscaled)


if __name__ == "__main__":
    cases = [*splines(), *transforms(), *pooled_levels(), *components()]
    write("steps.json", {"scikit-learn": sklearn.__version__}, cases)
