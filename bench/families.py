"""Targets that are not Gaussian.

Each draw gives its columns, and the null model's residuals, which set the strongest alpha.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Draw = tuple[dict[str, Array], Array]


def relative_risks(signal: Array) -> Array:
    return np.asarray(np.exp(0.7 * (signal - signal.mean()) / signal.std()))


def poisson(random: np.random.Generator, risks: Array) -> Draw:
    y = random.poisson(2 * risks)
    return {"y": y}, y - y.mean()


def gamma(random: np.random.Generator, risks: Array) -> Draw:
    y = random.gamma(3, risks / 3).round(5)
    return {"y": y}, y / y.mean() - 1


def cox(random: np.random.Generator, risks: Array) -> Draw:
    """The times keep all their digits, so none tie."""
    failure, censoring = random.exponential(1 / risks), random.exponential(2, len(risks))
    time, event = np.minimum(failure, censoring), (failure <= censoring).astype(int)
    order = np.argsort(time)
    hazard = np.empty(len(time))
    hazard[order] = np.cumsum(event[order] / np.arange(len(time), 0, -1))
    return {"event": event, "y": time}, event - hazard


DRAWS = {"poisson": poisson, "gamma": gamma, "cox": cox}
