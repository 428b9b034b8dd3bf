"""The benchmark's workloads, and the runexp spec for each."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    columns: int
    correlation: float
    folds: int
    peers: tuple[str, ...]
    # The L1 shares to try. (0,) is ridge.
    l1_ratios: tuple[float, ...] = (1.0,)
    degrees: tuple[int, ...] = (1,)
    # The weakest alpha over the strongest.
    span: float = 1e-3
    alphas: int = 100
    # Standard workloads make up the geometric mean; the others guard against tuning to them.
    standard: bool = True

    @property
    def data_name(self) -> str:
        return f"{self.rows}x{self.columns}-{self.correlation}-{self.folds}"

    @property
    def is_ridge(self) -> bool:
        return self.l1_ratios == (0.0,)

    def spec(self, alphas: list[float]) -> str:
        if self.is_ridge:
            penalty = 'penalty = "l2"'
        elif self.l1_ratios == (1.0,):
            penalty = 'penalty = "l1"'
        else:
            penalty = f'penalty = "elasticnet"\nl1_ratio = {list(self.l1_ratios)}'
        return (
            f'metrics = ["mse"]\n'
            f'[[dataset]]\npath = "{self.data_name}.csv"\ntarget = "y"\n'
            f"[features]\ndegree = {list(self.degrees)}\n"
            f"[[model]]\n{penalty}\nalpha = {json.dumps(alphas)}\n"
            f'[cv]\nscheme = "column"\ncolumn = "fold"\n'
        )


TALL = ("scikit-learn", "glmnet", "adelie")
WIDE = ("glmnet", "celer", "adelie")

WORKLOADS = {
    workload.name: workload
    for workload in [
        Workload("tall", 100_000, 200, 0.7, 10, TALL),
        Workload("wide", 500, 10_000, 0.5, 10, WIDE, span=1e-2),
        Workload("wide-enet", 500, 10_000, 0.5, 10, ("glmnet", "adelie"), (0.1,), span=1e-2),
        Workload("grid", 5_000, 500, 0.7, 10, TALL, (0.1, 0.5, 0.9, 1.0)),
        Workload("poly", 4_000, 8, 0.3, 5, TALL, degrees=(1, 2, 3, 4)),
        Workload("ridge", 20_000, 500, 0.7, 10, ("numpy",), (0.0,)),
        Workload("square", 1_500, 1_500, 0.5, 5, TALL, standard=False),
        Workload("wide-ridge", 500, 10_000, 0.5, 10, ("numpy",), (0.0,), standard=False),
        Workload("correlated", 5_000, 500, 0.95, 10, TALL, standard=False),
        Workload("wide-correlated", 300, 20_000, 0.95, 5, WIDE, span=1e-2, standard=False),
        Workload("high-degree", 3_000, 3, 0.3, 5, TALL, degrees=(3, 6, 9), standard=False),
        Workload("million", 1_000_000, 20, 0.5, 5, (), standard=False),
    ]
}
