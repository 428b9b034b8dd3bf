"""The Python peers for partial least squares, forests and boosting."""

import numpy as np

from models import Array, Predictor, Task, model, one_by_one


def pls(task: Task) -> Predictor:
    """One fit gives every number of components, since each only adds to the earlier ones."""
    from sklearn.cross_decomposition import PLSRegression

    def predict(x: Array, y: Array, test: Array) -> Array:
        fit = PLSRegression(max(model(task)["components"]), scale=False, copy=False)
        fit.fit(x, y.copy())
        return np.asarray(y.mean() + np.cumsum(test @ fit.x_rotations_ * fit.y_loadings_, axis=1))

    return predict


def forest(task: Task) -> Predictor:
    from sklearn.ensemble import RandomForestRegressor

    keys = model(task)
    settings = {key: keys[key] for key in ["max_features", "min_samples_leaf"]}
    return one_by_one([RandomForestRegressor(keys["trees"], random_state=0, **settings)])


def lightgbm(task: Task) -> Predictor:
    from lightgbm import LGBMRegressor

    keys = model(task)
    settings = {"n_estimators": keys["trees"], "learning_rate": keys["learning_rate"]}
    return one_by_one(
        [LGBMRegressor(num_leaves=keys["max_leaves"], n_jobs=1, verbose=-1, **settings)]
    )


def histogram_boosting(task: Task) -> Predictor:
    from sklearn.ensemble import HistGradientBoostingRegressor

    keys = model(task)
    settings = {"max_iter": keys["trees"], "max_leaf_nodes": keys["max_leaves"]}
    return one_by_one(
        [
            HistGradientBoostingRegressor(
                learning_rate=keys["learning_rate"], early_stopping=False, **settings
            )
        ]
    )


def xgboost(task: Task) -> Predictor:
    from xgboost import XGBRegressor

    keys = model(task)
    settings = {"n_estimators": keys["trees"], "learning_rate": keys["learning_rate"]}
    growth = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": keys["max_leaves"]}
    limits = {"min_child_weight": keys["min_samples_leaf"], "reg_lambda": 0}
    return one_by_one([XGBRegressor(n_jobs=1, **settings, **growth, **limits)])


MAKERS = {
    ("scikit-learn", "pls"): pls,
    ("scikit-learn", "forest"): forest,
    ("scikit-learn", "boosting"): histogram_boosting,
    ("lightgbm", "boosting"): lightgbm,
    ("xgboost", "boosting"): xgboost,
}
