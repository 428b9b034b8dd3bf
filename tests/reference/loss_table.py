"""Writes outcomes.csv: one set of features, with a target for every loss."""

from typing import Any

import numpy as np
import pandas as pd

from tables import HERE, LABELS

FILE = "tests/reference/outcomes.csv"
NUMBERS = [f"x{j}" for j in range(1, 8)]
ROWS, LAST_TIME = 157, 60


def draw(seed: int) -> Any:
    random = np.random.default_rng(seed)
    x = random.standard_normal((ROWS, len(NUMBERS)))
    # Mild correlation keeps least squares convex under MCP and SCAD.
    x[:, 1:] += 0.25 * x[:, :-1]
    level = random.choice(4, ROWS, p=[0.3, 0.2, 0.35, 0.15])
    signal = x @ [0.5, -0.4, 0, 0.25, -0.12, 0, 0.08] + np.array([0, 0.5, -0.3, 0.1])[level]
    exposure, offset = random.uniform(0.3, 3, ROWS).round(3), random.normal(0, 0.4, ROWS).round(3)
    mean = np.exp(0.7 + signal) * exposure
    scores = np.column_stack([signal, -signal, x[:, 3] + (level == 3)])
    death = np.ceil(22 * random.weibull(1.3, ROWS) * np.exp(-signal))
    exit_time = np.minimum(np.ceil(random.exponential(70, ROWS)), LAST_TIME)

    stored = x * [1, 6, 0.3, 15, 0.5, 2.5, 4] + [0.5, -3, 1, 20, 0, -1, 6]
    rows = pd.DataFrame(stored.round(4), columns=NUMBERS)
    rows["zone"] = np.array(["east", "north", "south", "west"])[level]
    rows["y"] = (2 + 3 * signal + offset + random.standard_t(3, ROWS)).round(4)
    rows["visits"] = random.poisson(mean * random.gamma(5, 1 / 5, ROWS))
    rows["amount"] = (mean * random.gamma(3, 1 / 3, ROWS)).round(4)
    rows["claim"] = random.gamma(2 * random.poisson(mean / 2), 1).round(4)
    rows["two"] = LABELS[(1.5 * signal + offset + random.logistic(size=ROWS) > 0).astype(int)]
    rows["three"] = LABELS[(scores + random.gumbel(size=scores.shape)).argmax(axis=1)]
    rows["time"] = np.minimum(death, exit_time).astype(int)
    rows["event"] = (death <= exit_time).astype(int)
    rows["exposure"], rows["offset"] = exposure, offset
    rows["w"] = random.uniform(0.3, 3, ROWS).round(4)
    # Whole weights, for peers that can only repeat rows.
    rows["copies"] = random.integers(1, 4, ROWS)
    rows["fold"] = random.permutation(np.arange(ROWS) % 9 % 4)
    return rows


OUTCOMES = draw(1)
OUTCOMES.to_csv(HERE / "outcomes.csv", index=False)
