"""Turns a workload into a spec for runexp and a task for its peers, with the same grid."""

import json
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import Any

from environments import BENCH, DATA, install_data_packages, python
from sources import Claims, Gaussian, Real, Sparse
from workloads import Workload

Keys = dict[str, Any]

# The low-dimensional setting of Hastie, Tibshirani and Tibshirani 2020.
SIMULATION = {
    "generator": "linear",
    "rows": 200,
    "features": 10,
    "nonzero": 5,
    "pattern": "leading",
    "correlation": "ar1",
    "rho": 0.35,
    "snr": [0.05, 0.09, 0.14, 0.25, 0.42, 0.71, 1.22, 2.07, 3.52, 6.0],
    "test_rows": 1000,
}


def inline(value: Any) -> str:
    """But for tables, these values read the same in JSON and TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {inline(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def write(name: str, spec: Keys) -> Path:
    """Writes tables and lists of tables."""
    lines: list[str] = []
    for title, value in spec.items():
        if title == "metrics":
            lines.insert(0, f"metrics = {json.dumps(value)}")
            continue
        is_list = isinstance(value, list)
        for table in value if is_list else [value]:
            lines.append(f"[[{title}]]" if is_list else f"[{title}]")
            lines += [f"{key} = {inline(item)}" for key, item in table.items()]
    DATA.mkdir(parents=True, exist_ok=True)
    path = DATA / f"{name}.toml"
    path.write_text("\n".join(lines) + "\n")
    return path


def facts(workload: Workload) -> Keys:
    """What generate.py found out about the data, which it writes on first use."""
    if workload.data is None:
        return {}
    path = DATA / f"{workload.data.file}.json"
    if not (path.exists() and path.with_suffix("").exists()):
        if isinstance(workload.data, Real):
            install_data_packages()
        subprocess.run([python(), str(BENCH / "generate.py"), workload.name], check=True)
    return dict(json.loads(path.read_text()))


def log_spaced(strongest: float, span: float, count: int) -> list[float]:
    return [strongest * span ** (index / (count - 1)) for index in range(count)]


def groups(data: Gaussian) -> dict[str, list[str]]:
    size = data.group_size
    return {f"g{g}": [f"x{g * size + j}" for j in range(size)] for g in range(data.columns // size)}


def penalised(workload: Workload, known: Keys) -> Keys:
    model: Keys = {"kind": "logistic" if workload.metric == "log_loss" else "linear"}
    strongest, span = known["strongest"], workload.span
    if workload.l1_ratios == (0.0,):
        model["penalty"] = "l2"
        strongest, span = 100.0 * max(known["rows"], known["columns"]), 1e-6
        # The logistic loss is a mean over the rows, where ridge's is a sum.
        strongest /= known["rows"] if model["kind"] == "logistic" else 1
    elif workload.l1_ratios == (1.0,):
        model["penalty"] = "l1"
    else:
        model |= {"penalty": "elasticnet", "l1_ratio": workload.l1_ratios}
    if workload.method == "absolute":
        model["loss"], strongest = "absolute", known["strongest_absolute"]
    if workload.family:
        model |= {"kind": "cox"} if workload.family == "cox" else {"loss": workload.family}
    if workload.method == "mcp":
        model["penalty"] = "mcp"
    if isinstance(workload.data, Gaussian) and workload.data.group_size:
        model |= {"penalty": "group", "groups": groups(workload.data)}
        strongest = known["strongest_group"]
    return model | {"alpha": log_spaced(strongest, span, workload.count)}


def subset(method: str, largest: int) -> Keys:
    return {"kind": "subset", "method": method, "size": list(range(1, largest + 1))}


def models(workload: Workload, known: Keys) -> dict[str, Keys]:
    method, count = workload.method, workload.count
    if method == "sweep":
        return {
            "lasso": {"penalty": "l1"},
            "relaxed": {"penalty": "l1", "relax": [step / 9 for step in range(10)]},
            **{name: subset(name, 10) for name in ["forward", "best"]},
        }
    if method == "nested":
        alphas, glmnet = penalised(workload, known)["alpha"], {"convention": "glmnet"}
        return {
            "ols": {"penalty": "none"},
            "ridge": glmnet | {"penalty": "l2", "alpha": [10 * alpha for alpha in alphas]},
            "lasso": glmnet | {"penalty": "l1", "alpha": alphas},
            "enet": glmnet | {"penalty": "elasticnet", "l1_ratio": 0.5, "alpha": alphas},
            "forward": subset("forward", known["columns"]),
        }
    steps = list(range(1, count + 1))
    network = {"hidden": [64, 32], "batch_size": 200, "learning_rate": 1e-3, "epochs": count}
    others: dict[str, Keys] = {
        "best": subset("best", count),
        "forward": subset("forward", count),
        "knn": {"kind": "knn", "k": steps},
        "tree": {"kind": "tree", "max_depth": steps},
        "pls": {"kind": "pls", "components": steps},
        "forest": {"kind": "forest", "trees": count, "min_samples_leaf": 5}
        | {"max_features": min(known["columns"] // 3, 50)},
        "boosting": {"kind": "boosting", "trees": count, "learning_rate": 0.1}
        | {"max_leaves": 31, "min_samples_leaf": 20},
        "mlp": {"kind": "mlp"} | network,
        "least-squares": {"penalty": "none"},
        "load": {"kind": "baseline"},
    }
    return {method: others.get(method) or penalised(workload, known)}


def data_and_splits(workload: Workload) -> Keys:
    data = workload.data
    if data is None:
        cv = {"scheme": "holdout", "rows": 100, "refit": False}
        return {"dataset": [SIMULATION | {"replicates": workload.count}], "cv": cv}
    blocks = {"folds": data.folds, "shuffle": False}
    task = "classification" if data.classes else "regression"
    if isinstance(data, Sparse):
        plain = {"stratify": False} if data.classes else {}
        return {"dataset": [{"path": data.file, "task": task}], "cv": blocks | plain}
    dataset: Keys = {"path": data.file, "target": "y", "task": task}
    if workload.family == "cox":
        dataset |= {"task": "survival", "event": "event"}
    if isinstance(data, Claims):
        dataset["exposure"] = "exposure"
    if isinstance(data, Real) and data.repeats:
        test = {"folds": data.folds, "repeats": data.repeats, "rng": "sklearn"}
        return {"dataset": [dataset | {"drop": ["fold"]}], "cv": blocks, "test": test}
    return {"dataset": [dataset], "cv": {"scheme": "column", "column": "fold"}}


def prepare(workload: Workload) -> Path:
    """Returns the spec's path. The peers' task lies beside it."""
    known = facts(workload)
    named = [{"name": name} | keys for name, keys in models(workload, known).items()]
    spec = {"metrics": [workload.metric], "model": named} | data_and_splits(workload)
    if workload.degrees != (1,):
        spec["features"] = {"degree": workload.degrees}
    path = write(workload.name, spec)
    task = asdict(workload) | known | {"spec": spec}
    if workload.data:
        task |= asdict(workload.data) | {"file": str(DATA / workload.data.file)}
    path.with_suffix(".json").write_text(json.dumps(task))
    return path
