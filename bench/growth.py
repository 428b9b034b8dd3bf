"""Every model, split scheme, format and command, at ten times the rows and the columns."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from environments import BENCH, DATA, python
from measure import Usage, clear_results, printed, time_command
from scoreboard import Scoreboard, megabytes
from specs import Keys, facts, write
from workloads import SIZES, Workload

LASSO, RIDGE = {"penalty": "l1"}, {"penalty": "l2"}
LOGISTIC = {"kind": "logistic"}
TITLES = ["Usual", "10× rows", "10× columns"]
# Small inputs stay in the cache, so large ones may cost this much more per operation.
SLACK = 2.5


@dataclass(frozen=True)
class Case:
    model: Keys
    splits: Keys = field(default_factory=lambda: {"cv": {"folds": 5}})
    classes: int = 0
    # The powers of the rows and of the columns that the job's arithmetic grows with.
    powers: tuple[int, int] = (1, 2)


CASES = {
    "baseline": Case({"kind": "baseline"}, powers=(1, 1)),
    "least squares": Case({"penalty": "none"}),
    "ridge": Case(RIDGE),
    "lasso": Case(LASSO),
    "elastic net": Case({"penalty": "elasticnet", "l1_ratio": 0.5}),
    "relaxed lasso": Case(LASSO | {"relax": [0, 0.5, 1]}),
    "penalty factors": Case(LASSO | {"penalty_factor": {"x1": 0}}),
    "absolute loss": Case(LASSO | {"loss": "absolute"}),
    "best 3": Case({"kind": "subset", "size": [1, 2, 3]}, powers=(1, 3)),
    "forward": Case({"kind": "subset", "method": "forward"}),
    "backward": Case({"kind": "subset", "method": "backward"}),
    "logistic": Case(LOGISTIC | {"penalty": "none"}, classes=2),
    "L1 logistic": Case(LOGISTIC | LASSO, classes=2),
    "L2 logistic": Case(LOGISTIC | RIDGE, classes=2),
    "L1 multinomial": Case(LOGISTIC | LASSO, classes=4),
    "L2 multinomial": Case(LOGISTIC | RIDGE, classes=4),
    "neighbours": Case({"kind": "knn"}, powers=(2, 1)),
    "tree": Case({"kind": "tree"}, classes=2, powers=(1, 1)),
    "naive Bayes": Case({"kind": "naive_bayes"}, classes=4, powers=(1, 1)),
    "network": Case({"kind": "mlp", "epochs": 10}, powers=(1, 1)),
    "repeated folds": Case(LASSO, {"cv": {"folds": 10, "repeats": 5}}),
    "grouped folds": Case(LASSO, {"cv": {"folds": 5, "group": "fold"}}),
    "fold column": Case(LASSO, {"cv": {"scheme": "column", "column": "fold"}}),
    "holdouts": Case(LASSO, {"cv": {"scheme": "holdout", "repeats": 20}}),
    "time series": Case(LASSO, {"cv": {"scheme": "time_series"}}),
    "nested": Case(LASSO, {"cv": {"folds": 5}, "test": {"folds": 5}}),
    "leave-one-out": Case({"penalty": "none"}, {"cv": {"scheme": "loo"}}),
    "leave-one-out ridge": Case(
        RIDGE | {"alpha": [1, 10, 100, 1000]}, {"cv": {"scheme": "loo"}}, powers=(1, 3)
    ),
}
FORMATS = {"CSV": ".csv", "gzip": ".csv.gz", "Parquet": ".parquet", "xlsx": ".xlsx"}
FORMATS["LIBSVM"] = ".libsvm"


def file_of(size: Workload, suffix: str = ".csv") -> Path:
    assert size.data is not None
    facts(size)
    source = DATA / size.data.file
    path = source.with_suffix(suffix)
    if not path.exists():
        subprocess.run([python(), BENCH / "convert.py", source, path], check=True)
    return path


def spec_of(case: Case, size: Workload, suffix: str = ".csv") -> Path:
    dataset: Keys = {"path": file_of(size, suffix).name}
    if suffix != ".libsvm":
        dataset |= {"target": "y", "task": "classification" if case.classes else "regression"}
        dataset |= {} if "fold" in case.splits["cv"].values() else {"drop": ["fold"]}
    return write("growth", {"dataset": [dataset], "model": [case.model]} | case.splits)


def report(board: Scoreboard, name: str, case: Case, run: Callable[[Workload], Usage]) -> None:
    with board.attempt(name):
        usages = [
            min((run(size) for _ in range(board.repeats)), key=lambda usage: usage.seconds)
            for size in SIZES[case.classes]
        ]
        cells = [f"{usage.seconds:.3f} s, {megabytes(usage.peak_bytes)} MB" for usage in usages]
        board.row({"Job": name} | dict(zip(TITLES, cells, strict=True)))
        for title, usage, power in zip(TITLES[1:], usages[1:], case.powers, strict=True):
            factor = usage.seconds / usages[0].seconds
            board.expect(factor <= SLACK * 10**power, f"{name} takes {factor:.0f}× at {title}")


def first_run(case: Case, suffix: str, size: Workload) -> Usage:
    clear_results()
    return time_command(spec_of(case, size, suffix), "--json")


def fits(board: Scoreboard) -> None:
    for name, case in CASES.items():
        report(board, name, case, partial(first_run, case, ".csv"))


def formats(board: Scoreboard) -> None:
    case = CASES["baseline"]
    for name, suffix in FORMATS.items():
        report(board, name, case, partial(first_run, case, suffix))


def after_a_run(command: str, size: Workload) -> Usage:
    spec, file = spec_of(CASES["lasso"], size), file_of(size)
    first_run(CASES["lasso"], ".csv", size)
    run = printed()["folder"]
    time_command("accept", spec)
    arguments: dict[str, list[str | Path]] = {
        "init": [file, "--target", "y"],
        "predict": [run, file],
        "show": [run],
        "diff": [run, run],
        "list": [],
        "clean": [],
    }
    return time_command(command, *arguments.get(command, [spec]))


def commands(board: Scoreboard) -> None:
    for name in ["init", "plan", "accept", "check", "predict", "show", "diff", "list", "clean"]:
        report(board, f"`{name}`", CASES["lasso"], partial(after_a_run, name))
