"""Times one Python peer on one workload: peers.py PEER TASK.json.

Prints the load and fit seconds and the best cross-validated MSE. Imports are not timed.
"""

import json
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

# The cores go to the folds, one process each.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
import pyarrow
import pyarrow.csv
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Centred and scaled x, centred y, alphas and L1 shares give a matrix of coefficients per share.
Solver = Callable[[Array, Array, Array, list[float]], list[Array]]

CORES = len(os.sched_getaffinity(0))
# Forked workers inherit this instead of receiving copies.
shared: dict[str, Any] = {}


def scikit_learn() -> Solver:
    from sklearn.linear_model import enet_path

    def solve(x: Array, y: Array, alphas: Array, ratios: list[float]) -> list[Array]:
        products = {"precompute": x.T @ x, "Xy": x.T @ y, "check_input": False, "copy_X": False}
        return [enet_path(x, y, l1_ratio=ratio, alphas=alphas, **products)[1] for ratio in ratios]

    return solve


def celer() -> Solver:
    from celer import celer_path

    def solve(x: Array, y: Array, alphas: Array, ratios: list[float]) -> list[Array]:
        return [celer_path(x, y, "lasso", alphas=alphas, l1_ratio=r, tol=1e-4)[1] for r in ratios]

    return solve


def adelie() -> Solver:
    import adelie as ad

    def solve(x: Array, y: Array, alphas: Array, ratios: list[float]) -> list[Array]:
        options = {"lmda_path": alphas, "early_exit": False, "progress_bar": False}
        if len(x) > x.shape[1]:
            a, v = np.asfortranarray(x.T @ x / len(x)), x.T @ y / len(x)
            states = [ad.gaussian_cov(a, v, alpha=ratio, **options) for ratio in ratios]
        else:
            glm = ad.glm.gaussian(y)
            states = [ad.grpnet(x, glm, alpha=r, intercept=False, **options) for r in ratios]
        return [state.betas.toarray().T for state in states]

    return solve


def numpy() -> Solver:
    def solve(x: Array, y: Array, alphas: Array, _: list[float]) -> list[Array]:
        is_tall = len(x) > x.shape[1]
        values, vectors = np.linalg.eigh(x.T @ x if is_tall else x @ x.T)
        rotated = vectors.T @ (x.T @ y if is_tall else y)
        solutions = vectors @ (rotated[:, None] / (values[:, None] + alphas))
        return [solutions if is_tall else x.T @ solutions]

    return solve


def expand(x: Array, degree: int) -> tuple[Array, dict[int, int]]:
    """All monomials by rising degree, and the number up to each degree."""
    if degree == 1:
        return x, {1: x.shape[1]}
    terms: dict[tuple[int, ...], Array] = {(j,): x[:, j] for j in range(x.shape[1])}
    widths = {1: len(terms)}
    for power in range(2, degree + 1):
        for factors in combinations_with_replacement(range(x.shape[1]), power):
            terms[factors] = terms[factors[:-1]] * x[:, factors[-1]]
        widths[power] = len(terms)
    return np.array(list(terms.values())).T, widths


def fit_fold(fold: int) -> Array:
    """Every candidate's held-out MSE. A fold that no row has gives the path on all rows."""
    x, y, task = shared["x"], shared["y"], shared["task"]
    held_out = shared["folds"] == fold
    train = x.T.compress(~held_out, axis=1).T
    means = train.mean(0)
    train -= means
    scales = np.sqrt(np.einsum("ij,ij->j", train, train) / len(train))
    train /= scales
    level = y[~held_out].mean()
    test, errors = (x[held_out] - means) / scales, []
    for degree in task["degrees"]:
        width, alphas = shared["widths"][degree], np.array(task["alphas"])
        paths = shared["solve"](train[:, :width], y[~held_out] - level, alphas, task["l1_ratios"])
        for coefs in paths if held_out.any() else []:
            errors.append(((test[:, :width] @ coefs + level - y[held_out, None]) ** 2).mean(0))
    return np.array(errors)


def main() -> None:
    warnings.simplefilter("ignore")
    peers = {"scikit-learn": scikit_learn, "celer": celer, "adelie": adelie, "numpy": numpy}
    solve, task = peers[sys.argv[1]](), json.loads(Path(sys.argv[2]).read_text())
    pyarrow.set_cpu_count(CORES)
    started = time.perf_counter()
    # Small blocks are very slow on wide files.
    blocks = pyarrow.csv.ReadOptions(block_size=max(1 << 20, 2000 * task["columns"]))
    *columns, y, folds = (c.to_numpy() for c in pyarrow.csv.read_csv(task["data"], blocks).columns)
    x = np.array(columns).T
    loaded = time.perf_counter()
    x, widths = expand(x, max(task["degrees"]))
    shared.update(x=x, y=y, folds=folds, task=task, widths=widths, solve=solve)
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        errors = pool.map(fit_fold, range(-1, task["folds"]), chunksize=1)[1:]
        fitted = time.perf_counter()
    score = float(np.mean(errors, axis=0).min())
    print(json.dumps({"load": loaded - started, "fit": fitted - loaded, "score": score}))


if __name__ == "__main__":
    main()
