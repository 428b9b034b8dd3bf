"""Fits a problem with other implementations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import glum
import numpy as np
import skglm
import statsmodels.api as sm  # type: ignore[import-not-found, import-untyped, unused-ignore]
from scipy.optimize import minimize
from skglm import datafits, penalties, solvers
from sklearn.linear_model import QuantileRegressor

from fits import Keys, with_ones
from loss_optimum import optimum
from loss_problem import Problem
from polish import require_close
from tables import Array
from workers import ask

call_r = partial(ask, "RSCRIPT", "losses.R")


def arrays(p: Problem) -> Keys:
    return {"x": p.x, "y": p.y, "event": p.event, "w": p.w, "offset": p.offset}


def by_glmnet(p: Problem) -> Any:
    family = {"squared": "gaussian", "logistic": "binomial"}.get(p.family, p.family)
    # JSON has no infinity.
    limits = {"low": np.maximum(p.low, -1e30), "high": np.minimum(p.high, 1e30)}
    penalty = {"alpha": p.alpha, "ratio": p.ratio, "factors": p.factors()}
    return call_r("penalised", **arrays(p), family=family, **penalty, **limits)


def by_coxph(p: Problem) -> Any:
    return call_r("cox", **arrays(p), ties=p.ties)


def by_glum(p: Problem) -> Any:
    family = {
        "squared": "normal",
        "logistic": "binomial",
        "tweedie": glum.TweedieDistribution(p.model.get("power", 1.5)),
        # glum's theta and statsmodels' alpha are 1 over ours, which is MASS's.
        "negative_binomial": glum.NegativeBinomialDistribution(1 / p.model.get("theta", 1)),
    }.get(p.family, p.family)
    limited = np.isfinite([p.low, p.high]).any()
    fit = glum.GeneralizedLinearRegressor(
        family=family,
        link={"squared": "identity", "logistic": "logit"}.get(p.family, "log"),
        alpha=p.alpha,
        l1_ratio=p.ratio,
        P1=p.factors(),
        P2=p.factors(),
        gradient_tol=1e-10,
        max_iter=1000,
        **({"lower_bounds": p.low, "upper_bounds": p.high} if limited else {}),
    ).fit(p.x, p.y, sample_weight=p.w, offset=p.offset)
    return np.append(fit.intercept_, fit.coef_)


def by_statsmodels(p: Problem) -> Any:
    x = with_ones(p.x)
    if p.family == "huber":
        robust = sm.RLM(p.y - p.offset, x, sm.robust.norms.HuberT(1.345))
        return robust.fit(conv="coefs", tol=1e-14, maxiter=1000).params
    family = sm.families.NegativeBinomial(alpha=1 / p.model.get("theta", 1))
    model = sm.GLM(p.y, x, family, offset=p.offset, var_weights=p.w)
    return model.fit(tol=1e-13, tol_criterion="params").params


def sparse_group(p: Problem) -> Any:
    """This penalty fails with skglm's own intercept, so a free first group stands for it."""
    groups = [np.array([0]), *(group + 1 for group in p.groups())]
    sizes = np.array([len(group) for group in groups])
    layout = np.append(0, sizes.cumsum()).astype("i4"), np.concatenate(groups).astype("i4")
    whole, single = (1 - p.ratio) * np.sqrt(sizes), np.full(sizes.sum(), p.ratio)
    whole[0] = single[0] = 0
    loss = datafits.QuadraticGroup if p.family == "squared" else datafits.LogisticGroup
    penalty = penalties.WeightedL1GroupL2(p.alpha, whole, single, *layout)
    solver = solvers.GroupBCD(tol=1e-11, fit_intercept=False, ws_strategy="fixpoint")
    y = 2 * p.y - 1 if p.family == "logistic" else p.y
    return solver.solve(with_ones(p.x), y, loss(*layout), penalty)[0]


def by_skglm(p: Problem) -> Any:
    if p.penalty == "group":
        return sparse_group(p)
    concave = {"mcp": penalties.MCPenalty, "scad": penalties.SCAD}.get(p.penalty)
    penalty = concave(p.alpha, p.gamma) if concave else penalties.L1_plus_L2(p.alpha, p.ratio)
    datafit = {
        "squared": datafits.Quadratic(),
        "logistic": datafits.Logistic(),
        "poisson": datafits.Poisson(),
        "huber": datafits.Huber(p.model.get("delta", 1.0)),
    }[p.family]
    method = solvers.ProxNewton if p.family == "poisson" else solvers.AndersonCD
    solver = method(tol=1e-11, max_iter=1000, fit_intercept=True)
    # skglm has neither weights nor offsets.
    rows = np.repeat(np.arange(len(p.y)), p.w.astype(int))
    y = 2 * p.y - 1 if p.family == "logistic" else p.y - p.offset
    fit = skglm.GeneralizedLinearEstimator(datafit, penalty, solver).fit(p.x[rows], y[rows])
    return np.append(fit.intercept_, fit.coef_)


def by_adelie(p: Problem) -> Any:
    grouped = p.penalty == "group"
    groups = p.groups() if grouped else list(np.arange(len(p.columns))[:, None])
    order, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups[:-1])])
    given = arrays(p) | {"x": p.x[:, order], "starts": starts, "family": p.family, "ties": p.ties}
    given |= {"alpha": p.alpha, "ratio": 1.0 if grouped else p.ratio}
    b = np.array(ask("ADELIE_PYTHON", "loss_adelie.py", "fit", **given))
    return b[:, np.append(0, 1 + np.argsort(order))]


def by_scipy(p: Problem) -> Any:
    """Least squares on the positive and negative parts of the slopes, so that it is smooth."""
    w, signed = p.w / p.w.sum(), np.hstack([p.x, -p.x])
    level, l1, l2 = w @ p.y, p.alpha * p.ratio, p.alpha * (1 - p.ratio)

    def objective(parts: Array) -> tuple[float, Array]:
        r = level + signed @ parts - p.y
        value = w @ r**2 / 2 + l1 * parts.sum() + l2 * parts @ parts / 2
        return value, w * r @ signed + l1 + l2 * parts

    limits = np.maximum(np.column_stack([[*p.low, *-p.high], [*p.high, *-p.low]]), 0)
    tight = {"ftol": 0, "gtol": 1e-12}
    parts = minimize(objective, limits[:, 0], jac=True, bounds=limits, options=tight).x
    return np.append(level, np.subtract(*np.split(parts, 2)))


def by_sklearn(p: Problem) -> Any:
    """A vertex of the linear programme. It is the only optimum if tilts both ways keep it."""
    tight = {"dual_feasibility_tolerance": 1e-10, "primal_feasibility_tolerance": 1e-10}
    model = QuantileRegressor(
        quantile=p.model.get("quantile", 0.5), alpha=p.alpha, solver_options=tight
    )
    tilt, found = np.random.default_rng(0).normal(0, 1e-6, len(p.y)), []
    for w in [p.w, p.w + tilt, p.w - tilt]:
        model.fit(p.x, p.y - p.offset, w)
        found.append(np.append(model.intercept_, model.coef_))
        require_close(found[0], found[-1], 1e-9)
    return found[0]


PEERS: dict[str, Callable[[Problem], Any]] = {
    "glmnet": by_glmnet,
    "survival": by_coxph,
    "glum": by_glum,
    "statsmodels": by_statsmodels,
    "skglm": by_skglm,
    "adelie": by_adelie,
    "SciPy": by_scipy,
    "scikit-learn": by_sklearn,
}


def solve(p: Problem, source: str) -> Array:
    """The optimum, which each peer in `source` must give to better than six digits."""
    answers = [np.atleast_2d(PEERS[peer](p)).astype(float) for peer in source.split(", ")]
    best = answers[0] if p.family == "quantile" else optimum(p, answers[0])
    for answer in answers:
        require_close(p.reported(best), p.reported(answer), 3e-7)
    return best
