"""Scores a fit on the rows that its fold holds out."""

import numpy as np
from sklearn import metrics
from sksurv.metrics import integrated_brier_score
from sksurv.util import Surv

from fits import Keys
from loss_peers import call_r
from loss_problem import EVERY_ROW, Problem
from loss_table import OUTCOMES
from polish import require
from tables import Array

TIME, EVENT = OUTCOMES.time.to_numpy(), OUTCOMES.event.to_numpy()


def follow_up(p: Problem, rows: Array) -> Keys:
    return {"y": TIME[rows], "event": EVENT[rows], "w": p.all_w[rows]}


def curves(p: Problem, b: Array, train: Array, new: Array, times: Array) -> Array:
    """Survival of each new row at each time."""
    if p.family == "baseline":
        return np.tile(call_r("kaplan_meier", **follow_up(p, train), times=times), (new.sum(), 1))
    fit = follow_up(p, train) | {"eta": p.eta(b)[train], "ties": p.ties}
    return np.array(call_r("curves", new_eta=p.eta(b)[new], times=times, **fit))


def cox_deviance(p: Problem, b: Array, rows: Array) -> float:
    """In the saturated model, the rows that die together share all the risk equally."""
    saturated = 0.0
    for time in np.unique(TIME):
        if len(w := p.all_w[rows & np.equal(TIME, time) & (EVENT == 1)]):
            left = 1 - np.arange(len(w)) / len(w) * (p.ties == "efron")
            saturated -= w.mean() * np.log(w.sum() * left).sum()
    fitted = call_r("log_likelihood", eta=p.eta(b)[rows], **follow_up(p, rows), ties=p.ties)
    return float(2 * (saturated - fitted))


def integrated_brier(p: Problem, b: Array, held: Array) -> float:
    first, last = np.percentile(TIME[~held], [10, 90])
    times, outcomes = np.linspace(first, last, 50), Surv.from_arrays(EVENT == 1, TIME)
    require(np.abs(times - times.round())[1:-1].min() > 1e-9, "round-off decides a step")
    survival = curves(p, b, ~held, held, times)
    return float(integrated_brier_score(outcomes[~held], outcomes[held], survival, times))


def score(metric: str, p: Problem, b: Array, y: Array, held: Array) -> float:
    if metric == "partial_deviance":
        added = cox_deviance(p, b, EVERY_ROW) - cox_deviance(p, b, ~held)
        return float(added / p.all_w[held].sum())
    if metric == "c_index":
        return float(call_r("c_index", eta=p.eta(b)[held], **follow_up(p, held)))
    if metric == "integrated_brier":
        return integrated_brier(p, b, held)
    function, options = {
        "mae": (metrics.mean_absolute_error, {}),
        "poisson_deviance": (metrics.mean_poisson_deviance, {}),
        "gamma_deviance": (metrics.mean_gamma_deviance, {}),
        "tweedie_deviance": (metrics.mean_tweedie_deviance, {"power": p.model.get("power", 1.5)}),
        "pinball": (metrics.mean_pinball_loss, {"alpha": p.model.get("quantile", 0.5)}),
    }[metric]
    return float(function(y[held], p.predict(b)[held], sample_weight=p.all_w[held], **options))
