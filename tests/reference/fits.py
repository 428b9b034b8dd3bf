"""Fits one candidate with a reference library, given the keys of its [[model]] table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn import linear_model, naive_bayes, neighbors, tree
from sklearn.utils.class_weight import compute_class_weight

import polish
from tables import Array
from workers import ask

Keys = dict[str, Any]


@dataclass(frozen=True)
class Training:
    x: Array
    # Class numbers, if there are classes.
    y: Array
    w: Array
    terms: list[str]
    classes: int


@dataclass(frozen=True)
class Fit:
    source: str
    # Gives values, or one column of probabilities per class.
    predict: Callable[[Array], Array]
    # One row per class, intercept first.
    coefficients: Array | None = None


class TiedSplitsError(Exception):
    """The tree depends on how ties are broken, so it is no reference."""


def call_r(call: str, **arguments: Any) -> Any:
    return ask("RSCRIPT", "make.R", call, **arguments)


def with_ones(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


def linear_fit(source: str, b: Array, family: str = "gaussian") -> Fit:
    def predict(x: Array) -> Array:
        p = polish.mean_response(with_ones(x) @ b.T, family)
        return {"gaussian": p[:, 0], "binomial": np.hstack([1 - p, p]), "multinomial": p}[family]

    return Fit(source, predict, b)


def least_squares(data: Training, columns: Array) -> Array:
    used, b = np.append(0, columns + 1), np.zeros((1, data.x.shape[1] + 1))
    root = np.sqrt(data.w)
    b[0, used] = np.linalg.lstsq(with_ones(data.x)[:, used] * root[:, None], data.y * root)[0]
    return b


def strength(model: Keys, data: Training) -> tuple[float, float]:
    """Alpha and the L1 share, for a mean loss plus α(ρ‖b‖₁ + (1−ρ)‖b‖²/2)."""
    n, ratio = data.w.sum(), model.get("l1_ratio", float(model["penalty"] == "l1"))
    alpha = 1 / (n * model["C"]) if "C" in model else model.get("alpha", 0.0)
    if model.get("convention") == "glmnet":
        stretch = ratio + (1 - ratio) / data.y.std()
        return alpha * stretch, ratio / stretch
    is_ridge = model["penalty"] == "l2" and not data.classes and "loss" not in model
    return alpha / n if is_ridge else alpha, ratio


def absolute_start(data: Training, alpha: float, ratio: float) -> tuple[str, Array]:
    if alpha * (1 - ratio) == 0:
        # The pinball loss at the median is half the absolute loss.
        fit = linear_model.QuantileRegressor(alpha=alpha / 2).fit(data.x, data.y, data.w)
        return "scikit-learn QuantileRegressor", np.append(fit.intercept_, fit.coef_)[None]
    w, ridge = data.w / data.w.mean(), alpha * (1 - ratio) * len(data.y)

    def primal(u: Array) -> Array:
        slopes = u @ data.x
        shrunk = np.maximum(np.abs(slopes) - alpha * ratio * len(u), 0)
        return np.asarray(np.sign(slopes) * shrunk / ridge)

    def dual(u: Array) -> tuple[float, Array]:
        b = primal(u)
        return ridge * b @ b / 2 - u @ data.y, data.x @ b - data.y

    u = minimize(
        dual,
        np.zeros(len(w)),
        jac=True,
        method="SLSQP",
        bounds=np.column_stack([-w, w]),
        constraints={"type": "eq", "fun": np.sum, "jac": np.ones_like},
        options={"ftol": 1e-15, "maxiter": 2000},
    ).x
    level = (data.y - data.x @ primal(u))[np.argmin(np.abs(u) / w)]
    return "SciPy SLSQP on the dual", np.append(level, primal(u))[None]


def convex(model: Keys, data: Training) -> Fit:
    alpha, ratio = strength(model, data)
    family = {0: "gaussian", 2: "binomial"}.get(data.classes, "multinomial")
    intercept, w = model.get("intercept", True), data.w
    factors = np.array([model.get("penalty_factor", {}).get(term, 1.0) for term in data.terms])
    if "class_weight" in model:
        classes = np.arange(data.classes)
        w = w * compute_class_weight("balanced", classes=classes, y=data.y, sample_weight=w)[data.y]
    problem = {"x": data.x, "y": data.y, "weights": w, "family": family, "lambda": alpha}
    problem |= {"ratio": ratio, "factors": factors, "intercept": intercept}
    if "loss" in model:
        source, start = absolute_start(data, alpha, ratio)
    elif data.classes and ratio == 0 and "penalty_factor" not in model:
        c = 1 / (w.sum() * alpha) if alpha else np.inf
        fit = linear_model.LogisticRegression(
            C=c, fit_intercept=intercept, solver="newton-cg", tol=1e-11, max_iter=1000
        ).fit(data.x, data.y, w)
        source = "scikit-learn LogisticRegression"
        start = np.column_stack([fit.intercept_, fit.coef_])
    else:
        source, start = "glmnet", np.array(call_r("penalised", **problem), float)
    used, b = slice(0 if intercept else 1, None), np.zeros_like(start)
    penalty = alpha * np.append(0, factors)[used]
    terms = with_ones(data.x)[:, used], data.y, w / w.sum(), ratio * penalty, (1 - ratio) * penalty
    if "loss" in model:
        b[:, used] = polish.absolute(start[:, used], *terms)
    else:
        b[:, used] = polish.smooth(start[:, used], *terms, family)
    if (gamma := model.get("relax")) is not None:
        b = gamma * b + (1 - gamma) * least_squares(data, np.flatnonzero(b[0, 1:]))
        # glmnet raises a gamma of 0 to 1e-5.
        polish.require_close(b, np.array(call_r("penalised", **problem, gamma=gamma)), 1e-4)
    return linear_fit(source, b, family)


def subset(model: Keys, data: Training) -> Fit:
    keep = model.get("keep", [])
    order = np.argsort([term not in keep for term in data.terms], kind="stable")
    method = model["method"].replace("best", "exhaustive")
    search = {"method": method, "size": model["size"], "kept": len(keep)}
    chosen = call_r("subset_of", x=data.x[:, order], y=data.y, weights=data.w, **search)
    return linear_fit("leaps regsubsets", least_squares(data, order[chosen]))


def estimator_fit(fitted: Any, data: Training) -> Fit:
    predict = fitted.predict_proba if data.classes else fitted.predict
    return Fit(f"scikit-learn {type(fitted).__name__}", predict)


def knn(model: Keys, data: Training) -> Fit:
    kind = neighbors.KNeighborsClassifier if data.classes else neighbors.KNeighborsRegressor
    # The k-d tree measures distances directly, so a training row is at exactly 0 from itself.
    estimator = kind(model["k"], weights=model["weighting"], algorithm="kd_tree")
    return estimator_fit(estimator.fit(data.x, data.y), data)


def cart(model: Keys, data: Training) -> Fit:
    kind = tree.DecisionTreeClassifier if data.classes else tree.DecisionTreeRegressor
    keys = {key: value for key, value in model.items() if key != "kind"}
    # Another seed reorders the columns, and mirroring reorders the thresholds.
    signs = [1, -1] * 4
    fits = [
        estimator_fit(kind(random_state=seed, **keys).fit(sign * data.x, data.y, data.w), data)
        for seed, sign in enumerate(signs)
    ]

    def predict(x: Array) -> Array:
        first, *others = (fit.predict(sign * x) for fit, sign in zip(fits, signs, strict=True))
        if not np.allclose(first, others, rtol=1e-12, atol=1e-12):
            raise TiedSplitsError
        return first

    return Fit(fits[0].source, predict)


def bayes(model: Keys, data: Training) -> Fit:
    estimator = naive_bayes.GaussianNB(var_smoothing=model.get("var_smoothing", 1e-9))
    return estimator_fit(estimator.fit(data.x, data.y, data.w), data)


def fit(model: Keys, data: Training) -> Fit:
    kinds = {"subset": subset, "knn": knn, "tree": cart, "naive_bayes": bayes}
    return kinds.get(model.get("kind", "linear"), convex)(model, data)
