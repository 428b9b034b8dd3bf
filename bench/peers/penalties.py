"""The Python peers for the group lasso and MCP."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models import Array, Predictor, Solver, Task, adelie_options, alphas, centred


def adelie(task: Task) -> Predictor:
    import adelie as ad

    options = adelie_options(task) | {"groups": np.arange(0, task["columns"], task["group_size"])}

    def solve(x: Array, y: Array) -> list[Array]:
        if len(x) > x.shape[1]:
            a, v = np.asfortranarray(x.T @ x / len(x)), x.T @ y / len(x)
            state = ad.gaussian_cov(a, v, **options)
        else:
            state = ad.grpnet(x, ad.glm.gaussian(y), intercept=False, **options)
        return [state.betas.toarray().T]

    def log_odds(x: Array, y: Array, test: Array) -> Array:
        state = ad.grpnet(x, ad.glm.binomial(y.astype(float)), **options)
        return np.asarray(test @ state.betas.toarray().T + state.intercepts)

    return log_odds if task["classes"] else centred(solve)


def warmed(solve: Solver) -> Predictor:
    """skglm compiles on its first call. Forked workers inherit the code."""
    x = np.asfortranarray(np.random.default_rng(0).standard_normal((100, 50)))
    solve(x, x.sum(axis=1))
    return centred(solve)


def skglm_group(task: Task) -> Predictor:
    from skglm.datafits import QuadraticGroup
    from skglm.penalties import WeightedGroupL2
    from skglm.solvers import GroupBCD
    from skglm.utils.data import grp_converter

    size = task["group_size"]

    def solve(x: Array, y: Array) -> list[Array]:
        indices, starts = grp_converter(size, x.shape[1])
        loss, weights = QuadraticGroup(starts, indices), np.full(len(starts) - 1, np.sqrt(size))
        # This solver has no path function, so each fit starts from a copy of the last.
        path: list[Any] = [np.zeros(x.shape[1])]
        for alpha in alphas(task):
            penalty = WeightedGroupL2(alpha, weights, starts, indices)
            path.append(GroupBCD().solve(x, y, loss, penalty, path[-1].copy(), x @ path[-1])[0])
        return [np.column_stack(path[1:])]

    return warmed(solve)


def skglm_mcp(task: Task) -> Predictor:
    from skglm.datafits import Quadratic
    from skglm.penalties import MCPenalty
    from skglm.solvers import AndersonCD

    def solve(x: Array, y: Array) -> list[Array]:
        solver = AndersonCD(fit_intercept=False)
        return [solver.path(x, y, Quadratic(), MCPenalty(1.0, 3.0), alphas(task))[1]]

    return warmed(solve)


MAKERS: dict[tuple[str, str], Callable[[Task], Predictor]] = {
    ("adelie", "group"): adelie,
    ("skglm", "group"): skglm_group,
    ("skglm", "mcp"): skglm_mcp,
}
