"""Times one Python peer on one workload: main.py PEER TASK.json.

Prints the load and fit seconds, and the best cross-validated score with its standard error.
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

import claims
import ensembles
import glms
import models
import penalties
import survival
from models import Array, Task, model

MAKERS = models.MAKERS | glms.MAKERS | penalties.MAKERS | survival.MAKERS | ensembles.MAKERS
CORES = len(os.sched_getaffinity(0))
LOSSES: dict[str, Callable[[Array, Array], Array]] = {
    "mse": lambda y, predicted: (y - predicted) ** 2,
    "mae": lambda y, predicted: np.abs(y - predicted),
    "log_loss": lambda y, log_odds: np.logaddexp(0, (1 - 2 * y) * log_odds),
    "poisson_deviance": glms.poisson_deviance,
    "gamma_deviance": glms.gamma_deviance,
}
# Forked workers inherit this instead of receiving copies.
shared: dict[str, Any] = {}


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
    """Every candidate's held-out loss. A fold that no row has gives the path on all rows."""
    x, y, task = shared["x"], shared["y"], shared["task"]
    held_out = shared["folds"] == fold
    train = x.T.compress(~held_out, axis=1).T
    means = train.mean(0)
    train -= means
    scales = np.sqrt(np.einsum("ij,ij->j", train, train) / len(train))
    train /= scales
    test = (x[held_out] - means) / scales
    widths = [shared["widths"][degree] for degree in task["degrees"]]
    paths = [shared["predict"](train[:, :n], y[~held_out], test[:, :n]) for n in widths]
    if task["method"] == "cox":
        return survival.partial_deviance(y[~held_out], y[held_out], paths[0])
    loss = LOSSES[task["spec"]["metrics"][0]]
    return np.asarray(loss(y[held_out, None], np.hstack(paths)).mean(0))


def read(task: Task) -> Any:
    # Small blocks are very slow on wide files.
    blocks = pyarrow.csv.ReadOptions(block_size=max(1 << 20, 2000 * task["columns"]))
    return pyarrow.csv.read_csv(task["file"], blocks)


def load_only(task: Task) -> tuple[float, float, Array]:
    """The baseline's losses, which are not timed, show that both sides read the same rows."""
    started = time.perf_counter()
    table = read(task)
    seconds = time.perf_counter() - started
    y, folds = table["y"].to_numpy(), table["fold"].to_numpy()
    losses = [np.mean((y[folds == k] - y[folds != k].mean()) ** 2) for k in range(task["folds"])]
    return seconds, 0, np.array(losses)[:, None]


def on_all_cores(work: Callable[[int], Array], task: Task) -> tuple[float, Array]:
    """The time at which the last fold ended, and each fold's losses."""
    # The other peers are spared the fit on all rows.
    first = -1 if "penalty" in model(task) or task["method"] in {"pls", "forest", "boosting"} else 0
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        losses = pool.map(work, range(first, task["folds"]), chunksize=1)
        return time.perf_counter(), np.array(losses[-task["folds"] :])


def cross_validate(peer: str, task: Task) -> tuple[float, float, Array]:
    predict = MAKERS[peer, task["method"]](task)
    started = time.perf_counter()
    *columns, y, folds = (column.to_numpy() for column in read(task).columns)
    if task["method"] == "cox":
        y = np.column_stack([y, columns.pop()])
    x = np.array(columns).T
    loaded = time.perf_counter()
    x, widths = expand(x, max(task["degrees"]))
    shared.update(x=x, y=y, folds=folds, task=task, widths=widths, predict=predict)
    fitted, losses = on_all_cores(fit_fold, task)
    return loaded - started, fitted - loaded, losses


def fit_claims_fold(fold: int) -> Array:
    table = shared["table"]
    held_out = table["fold"] == fold
    return np.asarray(shared["score"](table[~held_out], table[held_out]))


def cross_validate_claims(peer: str, task: Task) -> tuple[float, float, Array]:
    score = claims.MAKERS[peer](task)
    started = time.perf_counter()
    shared.update(table=read(task).to_pandas(strings_to_categorical=True), score=score)
    loaded = time.perf_counter()
    fitted, losses = on_all_cores(fit_claims_fold, task)
    return loaded - started, fitted - loaded, losses


def main() -> None:
    warnings.simplefilter("ignore")
    peer, task = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
    pyarrow.set_cpu_count(CORES)
    if task["method"] == "load":
        load, fit, losses = load_only(task)
    elif "exposure" in task["spec"]["dataset"][0]:
        load, fit, losses = cross_validate_claims(peer, task)
    else:
        load, fit, losses = cross_validate(peer, task)
    best = losses[:, losses.mean(0).argmin()]
    scores = {"scores": [best.mean()], "errors": [best.std(ddof=1) / np.sqrt(len(best))]}
    print(json.dumps({"load": load, "fit": fit} | scores))


if __name__ == "__main__":
    main()
