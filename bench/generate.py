"""Writes a workload's data, grid and spec: generate.py WORKLOAD FOLDER."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from workloads import WORKLOADS, Workload

SIGNAL_TO_NOISE = 3


def draw(workload: Workload) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    random = np.random.default_rng(0)
    rho = workload.correlation
    x = random.standard_normal((workload.columns, workload.rows))
    for j in range(1, workload.columns):
        x[j] = rho * x[j - 1] + np.sqrt(1 - rho**2) * x[j]
    x = x.T.round(5)
    used = random.choice(workload.columns, min(20, workload.columns), replace=False)
    signal = x[:, used] @ random.standard_normal(len(used))
    noise = random.standard_normal(workload.rows) * signal.std() / np.sqrt(SIGNAL_TO_NOISE)
    return x, (signal + noise).round(5), random.permutation(workload.rows) % workload.folds


def main() -> None:
    workload, folder = WORKLOADS[sys.argv[1]], Path(sys.argv[2])
    x, y, folds = draw(workload)
    data = folder / f"{workload.data_name}.csv"
    if not data.exists():
        header = ",".join([f"x{j}" for j in range(workload.columns)] + ["y", "fold"])
        formats = ["%.5f"] * (workload.columns + 1) + ["%d"]
        partial = data.with_suffix(".partial")
        np.savetxt(
            partial, np.column_stack([x, y, folds]), formats, ",", header=header, comments=""
        )
        partial.rename(data)
    if workload.is_ridge:
        strongest, span = 100.0 * max(workload.rows, workload.columns), 1e-6
    else:
        slopes = ((x - x.mean(0)) / x.std(0)).T @ (y - y.mean())
        strongest, span = float(np.abs(slopes).max()) / workload.rows, workload.span
    alphas = np.geomspace(strongest, strongest * span, workload.alphas).tolist()
    (folder / f"{workload.name}.toml").write_text(workload.spec(alphas))
    task = asdict(workload) | {"data": str(data), "alphas": alphas}
    (folder / f"{workload.name}.json").write_text(json.dumps(task))


if __name__ == "__main__":
    main()
