"""The Python peers for the Poisson and gamma losses. They predict the log of the mean."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models import Array, Predictor, Task, adelie_options, alphas


def poisson_deviance(y: Array, eta: Array) -> Array:
    # The floor only changes counts of 0, whose logarithm is multiplied by 0.
    return np.asarray(2 * (y * (np.log(np.maximum(y, 1)) - 1 - eta) + np.exp(eta)))


def gamma_deviance(y: Array, eta: Array) -> Array:
    return np.asarray(2 * (eta - np.log(y) - 1 + y * np.exp(-eta)))


def glum_lasso(task: Task) -> Any:
    from glum import GeneralizedLinearRegressor

    path = {"alpha": list(alphas(task)), "alpha_search": True}
    return GeneralizedLinearRegressor(family=task["family"], link="log", l1_ratio=1, **path)


def glum(task: Task) -> Predictor:
    lasso = glum_lasso(task)

    def predict(x: Array, y: Array, test: Array) -> Array:
        fit = lasso.fit(x, y)
        return np.asarray(test @ fit.coef_path_.T + fit.intercept_path_)

    return predict


def adelie(task: Task) -> Predictor:
    import adelie as ad

    def predict(x: Array, y: Array, test: Array) -> Array:
        state = ad.grpnet(x, ad.glm.poisson(y.astype(float)), **adelie_options(task))
        return np.asarray(test @ state.betas.toarray().T + state.intercepts)

    return predict


MAKERS: dict[tuple[str, str], Callable[[Task], Predictor]] = {
    ("glum", "poisson"): glum,
    ("glum", "gamma"): glum,
    ("adelie", "poisson"): adelie,
}
