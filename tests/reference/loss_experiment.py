"""Builds a case of losses.json: one fit's coefficients, or cross-validated scores."""

from importlib.metadata import version

import numpy as np
from scipy.special import expit

from experiment import BY_COLUMN, PREDICTED_ROWS
from fits import Keys
from loss_peers import call_r, solve
from loss_problem import Problem, spec
from loss_scores import score
from loss_table import FILE, OUTCOMES
from tables import Array

OWN_METRIC = {
    "squared": "mse",
    "logistic": "log_loss",
    "multinomial": "log_loss",
    "poisson": "poisson_deviance",
    "gamma": "gamma_deviance",
    "tweedie": "tweedie_deviance",
    "negative_binomial": "poisson_deviance",
    "huber": "mae",
    "quantile": "pinball",
    "cox": "partial_deviance",
}


def versions() -> dict[str, str]:
    names = ["glum", "skglm", "statsmodels", "scikit-survival", "scikit-learn", "scipy", "numpy"]
    return {name: version(name) for name in names} | dict(call_r("versions"))


def described(name: str, source: str, dataset: Keys, model: Keys, cv: Keys) -> Keys:
    where = {"name": name, "source": source, "file": FILE, "target": dataset["target"]}
    return where | {"spec": spec(dataset, model, cv), "rtol": 1e-6}


def trained(p: Problem, source: str) -> Array:
    return np.zeros((1, len(p.columns) + 1)) if p.family == "baseline" else solve(p, source)


def fitted(name: str, source: str, dataset: Keys, model: Keys) -> Keys:
    p = Problem(dataset, model)
    b = solve(p, source)
    expected: Keys = {"coefficients": p.reported(b)}
    if p.offset.any() and p.family != "cox":
        shown = p.predict(b)[:PREDICTED_ROWS]
        binary = p.family == "logistic"
        expected["predictions"] = {"p_birch": expit(shown)} if binary else {"prediction": shown}
    case = described(name, source, dataset, model, {"scheme": "none"})
    return case | {"expected": expected, "metrics": [OWN_METRIC[p.family]]}


def validated(name: str, source: str, dataset: Keys, model: Keys, metrics: list[str]) -> Keys:
    """A list of alphas is the grid. The first metric is a loss."""
    candidates = [model | {"alpha": alpha} for alpha in model.get("alpha", [])] or [model]
    y, scores = OUTCOMES[dataset["target"]].to_numpy(), []
    for candidate in candidates:
        for held in np.equal.outer(np.unique(OUTCOMES.fold), OUTCOMES.fold.to_numpy()):
            p = Problem(dataset, candidate, ~held)
            b = trained(p, source)
            scores.append([score(metric, p, b, y, held) for metric in metrics])
    means = np.reshape(scores, (len(candidates), -1, len(metrics))).mean(axis=1)
    columns, best = [f"cv_{metric}" for metric in metrics], means[:, 0].argmin()
    expected: Keys = {"folds": dict(zip(metrics, np.transpose(scores), strict=True))}
    expected["summary"] = dict(zip(columns, means[best], strict=True))
    if "alpha" in model:
        expected["grid"] = {"alpha": model["alpha"]} | dict(zip(columns, means.T, strict=True))
        expected["summary"]["alpha"] = model["alpha"][best]
    case = described(name, source, dataset, model, BY_COLUMN)
    return case | {"expected": expected, "metrics": metrics}
