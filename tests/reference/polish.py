"""Takes a library's convex fit to round-off, and proves it optimal.

Coefficients have one row per class. `x` includes the intercept's column, if any; `w` sums to 1;
`l1` and `l2` hold each column's penalty.
"""

import numpy as np
from scipy.special import expit, softmax

from tables import Array


def require(condition: object, failure: str) -> None:
    if not condition:
        raise ArithmeticError(failure)


def require_close(ours: Array, theirs: Array, rtol: float) -> None:
    error = np.abs(ours - theirs).max() / np.abs(ours).max()
    require(error <= rtol, f"the library's answer is {error:.1e} away")


def mean_response(scores: Array, family: str) -> Array:
    links = {"gaussian": lambda s: s, "binomial": expit, "multinomial": lambda s: softmax(s, 1)}
    return np.asarray(links[family](scores))


def smooth(start: Array, x: Array, y: Array, w: Array, l1: Array, l2: Array, family: str) -> Array:
    """Newton's method on the support of `start`, with its signs."""
    classes = len(start)
    targets = np.eye(classes)[y] if family == "multinomial" else y[:, None]
    l1, l2, b = np.tile(l1, classes), np.tile(l2, classes), start.flatten()
    free, signs = (b != 0) | (l1 == 0), np.sign(b)
    for _ in range(8):
        p = mean_response(x @ b.reshape(start.shape).T, family)
        gradient = ((p - targets).T * w @ x).ravel() + l2 * b + l1 * signs
        curvature = p[:, :, None] * (np.eye(classes) - p[:, None, :])
        if family == "gaussian":
            curvature = np.ones_like(curvature)
        blocks = [[x.T * (w * entry) @ x for entry in row] for row in curvature.transpose(1, 2, 0)]
        hessian = (np.block(blocks) + np.diag(l2))[np.ix_(free, free)]
        b[free] -= np.linalg.lstsq(hessian, gradient[free], rcond=1e-12)[0]
    require(np.abs(gradient[free]).max() < 1e-12 * max(1, np.abs(y).max()), "not stationary")
    require((np.abs(gradient) < l1)[~free].all(), "a zero coefficient should enter")
    require((np.sign(b) == signs)[l1 > 0].all(), "a sign flipped")
    require_close(b, start.ravel(), 1e-4)
    return b.reshape(start.shape)


def absolute(start: Array, x: Array, y: Array, w: Array, l1: Array, l2: Array) -> Array:
    """Solves the optimality conditions on the support and the rows that `start` interpolates.

    The inequalities are strict, so the optimum is unique.
    """
    residuals = y - x @ start[0]
    exact, free = np.abs(residuals) < 2e-5, (np.abs(start[0]) > 1e-7) | (l1 == 0)
    slopes, signs = np.sign(residuals) * ~exact * w, np.sign(start[0]) * free
    face = x[np.ix_(exact, free)]
    system = np.block([[np.diag(l2[free]), -face.T], [face, np.zeros((len(face), len(face)))]])
    right = np.concatenate([(slopes @ x - l1 * signs)[free], y[exact]])
    b = np.zeros(x.shape[1])
    b[free], slopes[exact] = np.split(np.linalg.solve(system, right), [free.sum()])
    require((np.abs(slopes) < w * (1 - 1e-7))[exact].all(), "a row should leave the fit")
    require((np.sign(y - x @ b) == np.sign(slopes))[~exact].all(), "a residual changed sign")
    require((np.abs(slopes @ x) < l1)[~free].all(), "a zero coefficient should enter")
    require((np.sign(b) == signs)[l1 > 0].all(), "a sign flipped")
    require_close(b, start[0], 1e-4)
    return b[None]
