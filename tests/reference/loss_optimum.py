"""Takes a peer's fit to round-off on the documented objective, and proves it optimal."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax
from scipy.stats import norm

from fits import with_ones
from loss_problem import Problem
from polish import require
from tables import Array


def cox_slopes(p: Problem, eta: Array) -> Array:
    risk, slopes = p.w * np.exp(eta), -p.w * p.event
    for time in np.unique(p.y[p.event == 1]):
        dead = (p.y == time) & (p.event == 1)
        for removed in np.arange(dead.sum()) / dead.sum() * (p.ties == "efron"):
            shares = risk * ((p.y >= time) - removed * dead)
            slopes += p.w[dead].mean() * shares / shares.sum()
    return np.asarray(slopes / p.w)


def row_slopes(p: Problem, eta: Array) -> Array:
    """The derivative of each row's loss by its linear predictor."""
    mean = np.exp(eta)
    match p.family:
        case "squared":
            slopes = eta - p.y
        case "logistic":
            slopes = expit(eta) - p.y
        case "huber":
            delta = p.model.get("delta", 1.345 * np.median(np.abs(eta - p.y)) / norm.ppf(0.75))
            slopes = np.clip(eta - p.y, -delta, delta)
        case "negative_binomial":
            slopes = (mean - p.y) / (1 + mean / p.model.get("theta", 1))
        case "cox":
            slopes = cox_slopes(p, eta)
        case family:
            power = {"poisson": 1, "gamma": 2, "tweedie": p.model.get("power", 1.5)}[family]
            slopes = (mean - p.y) * mean ** (1 - power)
    return np.asarray(slopes)


def loss_gradient(p: Problem, b: Array) -> Array:
    x = with_ones(p.x)
    if p.family == "multinomial":
        slopes = (softmax(x @ b.T, axis=1) - np.eye(p.outputs)[p.y.astype(int)]).T
    else:
        slopes = row_slopes(p, x @ b[0] + p.offset)[None]
    return np.asarray(slopes * p.w / p.w.sum() @ x)


def group_weight(p: Problem, group: Array) -> float:
    return float(p.alpha * (1 - p.ratio) * np.sqrt(len(group) * p.outputs))


def gradient(p: Problem, b: Array) -> Array:
    """Of the whole objective, leaving out the penalty's kinks at 0."""
    total, size, sign = loss_gradient(p, b), np.abs(b[:, 1:]), np.sign(b[:, 1:])
    if p.penalty == "mcp":
        total[:, 1:] += sign * np.maximum(p.alpha - size / p.gamma, 0)
    elif p.penalty == "scad":
        total[:, 1:] += sign * np.clip((p.gamma * p.alpha - size) / (p.gamma - 1), 0, p.alpha)
    elif p.penalty == "group":
        total[:, 1:] += sign * p.alpha * p.ratio
        for group in p.groups():
            if length := np.linalg.norm(b[:, group + 1]):
                total[:, group + 1] += group_weight(p, group) * b[:, group + 1] / length
    else:
        total[:, 1:] += sign * p.alpha * p.factors() * (p.ratio + (1 - p.ratio) * size)
    return total


def jacobian(function: Callable[[Problem, Array], Array], p: Problem, b: Array, on: Array) -> Array:
    steps = 1e-6 * np.eye(b.size)[on.ravel()].reshape(-1, *b.shape)
    return np.array([(function(p, b + s) - function(p, b - s))[on] / 2e-6 for s in steps]).T


def require_held(p: Problem, b: Array, held: Array) -> None:
    """No coefficient at 0 or at a limit gains by moving, with room to spare."""
    slopes, b = gradient(p, b)[:, 1:], b[:, 1:]
    kink = p.alpha * p.ratio * p.factors() * (b == 0)
    up, down = (-slopes - kink + 1e-7) * (b < p.high), (slopes - kink + 1e-7) * (b > p.low)
    pull = np.maximum(np.maximum(up, down), 0) * held
    for group in p.groups():
        idle = p.penalty == "group" and not b[:, group].any()
        allowed = group_weight(p, group) if idle else 0
        require(np.linalg.norm(pull[:, group]) <= allowed, "a held coefficient should move")


def require_convex(p: Problem, b: Array) -> None:
    """From the null fit to `b`, the loss curves up more than MCP or SCAD curves down."""
    concavity = 1 / (p.gamma - (p.penalty == "scad"))
    for share in np.linspace(0, 1, 5):
        point = np.column_stack([b[:, 0], share * b[:, 1:]])
        hessian = jacobian(loss_gradient, p, point, np.ones(b.shape, bool))
        least = np.linalg.eigvalsh(hessian - concavity * np.diag(np.arange(b.size) > 0))[0]
        require(least > 0, "the optimum may not be unique")


def optimum(p: Problem, start: Array) -> Array:
    """Newton's method on the coefficients that `start` leaves free."""
    b, held = start.copy(), np.zeros(start.shape, bool)
    for stop in np.broadcast_arrays(0.0, p.low, p.high):
        near = np.abs(b[:, 1:] - stop) < 1e-9
        b[:, 1:], held[:, 1:] = np.where(near, stop, b[:, 1:]), held[:, 1:] | near
    # Cox has no intercept, and one of a multinomial's is redundant.
    held[0, 0] = p.family in ("cox", "multinomial")
    hessian = jacobian(gradient, p, b, ~held)
    require(np.linalg.cond(hessian) < 1e6, "the optimum is not unique")
    for _ in range(5):
        b[~held] -= np.linalg.solve(hessian, gradient(p, b)[~held])
    require(np.abs(gradient(p, b)[~held]).max() < 1e-12, "not stationary")
    require(((p.low <= b[:, 1:]) & (b[:, 1:] <= p.high)).all(), "a limit is broken")
    require_held(p, b, held[:, 1:])
    if p.penalty in ("mcp", "scad"):
        require_convex(p, b)
    return b
